// The edits. Each is called at the moment of the key or click, and notes then what the person was looking at.

import { counted } from "../dom.js";
import { arcIn, kindOf } from "./labels.js";
import { nextWaitingWord, step } from "./navigation.js";
import { Prompt } from "./prompt.js";
import { send } from "./server.js";
import { currentKey, movedGuesses, rival, say, selected, shown, state, update, valueOf } from "./store.js";
import { act, dropWaiting, report } from "./turns.js";

/** @type {Record<Field, string>} */
export const TITLES = {
  head: "Head",
  deprel: "Relation",
  upos: "UPOS",
  lemma: "Lemma",
  xpos: "XPOS",
  feats: "Features",
  Gloss: "Gloss",
  MSeg: "Morphs",
  MGloss: "Morph glosses",
  misc: "MISC",
};

/**
 * @typedef {object} Query
 * @property {() => import("./prompt.js").Kind} kind
 * @property {() => [question: string, value: string]} pose
 * @property {(answer: string) => Promise<unknown>} save
 */

/** An action on the sentence that is shown now, and on no other. @type {typeof act} */
export function actHere(action, drop) {
  const key = currentKey();
  act(() => {
    if (key === currentKey()) return action();
    const typed = drop?.();
    throw new Error(`Another sentence had opened meanwhile, so ${typed ? `“${typed}”` : "that"} was not applied to it.`);
  }, drop);
}

/** The server may ask how a gloss or a translation is divided. @type {(action: string, details?: object) => Promise<void>} */
export async function edit(action, details = {}) {
  /** @type {Record<string, string>} */
  const answers = {};
  for (;;) {
    const stamp = action === "set" || action === "confirm" ? selected().stamp : shown().stamp;
    const change = { action, sentence: state.index, word: state.word, hold: state.isAccepting, answers, ...details };
    const { question, name = "", proposal = "" } = await send("edit", { stamp, edit: change });
    if (!question) return;
    const dropped = dropWaiting();
    if (dropped) say(`There is a question first.${dropped}`);
    const prompt = new Prompt({}, proposal);
    prompt.pose(question, proposal);
    const answer = await prompt.answer;
    if (answer === null) return;
    answers[name] = answer;
  }
}

/** @type {(field: Field, typed?: string) => void} */
export function typeValue(field, typed = "") {
  ask(valueQuery(field), typed);
}

/** @type {(action: string, question: string) => void} */
export function typeForms(action, question) {
  const save = (/** @type {string} */ answer) => edit(action, { forms: answer.split(answer.includes("|") ? "|" : /\s+/) });
  ask({ kind: () => ({}), pose: () => [question, selected().form], save });
}

/** @param {string} [named] the comment's key; by default the sentence's first translation, or a new one */
export function typeTranslation(named) {
  const key = () => named ?? Object.keys(shown().translations)[0] ?? "text_en";
  /** @param {string} answer */
  function save(answer) {
    const comments = [...shown().own_comments];
    const place = comments.findIndex((line) => line.includes("=") && line.split("=")[0].trim() === key());
    comments[place < 0 ? comments.length : place] = answer.trim() && `${key()} = ${answer}`;
    return edit("comments", { comments });
  }
  ask({ kind: () => ({}), pose: () => [`Translation (${key()})`, shown().translations[key()] ?? ""], save });
}

export function typeComments() {
  ask({
    kind: () => ({ isMultiline: true }),
    pose: () => ["Comments. Shift+Enter starts a line", shown().own_comments.join("\n")],
    save: (answer) => edit("comments", { comments: answer.split("\n") }),
  });
}

export function takeRival() {
  const [arc, word] = [rival(), state.word];
  actHere(async () => {
    if (!arc) return say("This arc has no serious rival. Type the number of its head.");
    if (word !== state.word) throw new Error("Another word had been selected meanwhile. Look at its rival first.");
    await edit("set", { head: arc.head, values: arc.deprel && arc.deprel !== "_" ? { deprel: arc.deprel } : {} });
  });
}

export function confirm() {
  actHere(async () => {
    const problem = shown().problems.find(({ word, field }) => field && word === state.word);
    if (problem) return offerFix(problem, "Not confirmed");
    await edit("confirm");
    const { summary, marked } = shown();
    await (state.tab === "suspects" || (state.tab === "drafts" && (marked || !summary.draft) && !summary.queued) ? step(1) : nextWaitingWord());
  });
}

/** It accepts only values that were on the screen, or were typed. @param {boolean} [isForced] */
export function accept(isForced = false) {
  if (state.isAccepting) return;
  const seen = shown();
  const release = () => update({ isAccepting: false });
  update({ isAccepting: true });
  actHere(async () => {
    try {
      const moved = movedGuesses(seen, shown());
      if (moved.length) throw new Error(`Not accepted: your last edit moved the guesses of ${counted(moved.length, "word")}. Look at them first.`);
      const problem = isForced ? undefined : shown().problems.find(({ field }) => field);
      if (problem) {
        release();
        return await offerFix(problem, "Not accepted", { title: "Accept it anyway", press: () => accept(true) });
      }
      await edit("accept");
      await step(1);
    } finally {
      release();
    }
  }, release);
}

/** @type {(problem: Problem, lead: string, button?: Message["button"]) => Promise<void>} */
async function offerFix({ word, field, message, remedy }, lead, button) {
  await report(`${lead}: ${message}. ${remedy}`, button);
  update({ word: word ?? state.word });
  const query = valueQuery(field ?? "head");
  await converse(query, new Prompt(query.kind()));
}

/** @type {(field: Field) => Query} */
function valueQuery(field) {
  /** @param {string} answer */
  function save(answer) {
    if (field !== "head" && field !== "deprel") return edit("set", { values: { [field]: answer } });
    const { head, relation } = arcIn(answer);
    if (head === undefined && !relation && field === "head") return Promise.resolve();
    return edit("set", { head, values: relation || head === undefined ? { deprel: relation } : {} });
  }
  const title = field === "head" ? "Head’s number, and relation," : TITLES[field];
  return { kind: () => kindOf(field), pose: () => [`${title} of “${selected().form}”`, valueOf(selected(), field)], save };
}

/** @type {(query: Query, typed?: string) => void} */
function ask(query, typed = "") {
  const prompt = new Prompt(query.kind(), typed);
  actHere(() => converse(query, prompt), () => prompt.abandon());
}

/** An answer that cannot be saved comes back to the field. @type {(query: Query, prompt: Prompt) => Promise<void>} */
async function converse(query, prompt) {
  prompt.pose(...query.pose());
  const [answer, key] = [await prompt.answer, currentKey()];
  if (answer === null) return;
  try {
    await query.save(answer);
  } catch (error) {
    await report(error);
    if (key === currentKey()) await converse(query, new Prompt(query.kind(), answer));
    else say(`The sentence is no longer in the file, so “${answer}” was not saved.`);
  }
}
