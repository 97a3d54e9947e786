// The edits. Each is called at the moment of the key or click, and notes then what the person was looking at.

import { counted, RequestError } from "../dom.js";
import { tidyFeatures } from "./features.js";
import { arcIn, kindOf } from "./labels.js";
import { nextWaitingWord, step } from "./navigation.js";
import { offerLikePlaces } from "./offers.js";
import { Prompt } from "./prompt.js";
import { CHANGED, GONE, send } from "./server.js";
import { currentKey, movedGuesses, rivals, say, selected, shown, state, update, valueOf } from "./store.js";
import { act, dropWaiting, report } from "./turns.js";

/** @type {Record<Field, string>} */
export const TITLES = {
  form: "Form",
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
const LABELS = ["head", "deprel", "upos"];

/**
 * What an edit's author was looking at. The server aims the edit from there, whatever has changed since.
 * `overruled` is the stamp of a later version that they have been told of, and mean to overrule.
 * @typedef {{sentence: Sentence, word: number, overruled?: string}} Sight
 *
 * @typedef {object} Query
 * @property {() => import("./prompt.js").Kind} kind
 * @property {() => [question: string, value: string]} pose
 * @property {(answer: string, sight: Sight) => Promise<unknown>} save
 */

/** @returns {Sight} */
const inSight = () => ({ sentence: shown(), word: state.word });

/** An action on the sentence that is shown now, and on no other. @type {typeof act} */
export function actHere(action, drop) {
  const key = currentKey();
  act(() => {
    if (key === currentKey()) return action();
    const typed = drop?.();
    throw new Error(`Another sentence had opened meanwhile, so ${typed ? `“${typed}”` : "that"} was not applied to it.`);
  }, drop);
}

/**
 * The server may ask how a gloss or a translation is divided.
 * @type {(action: string, details?: object, sight?: Sight) => Promise<void>}
 */
export async function edit(action, details = {}, { sentence, word, overruled } = inSight()) {
  /** @type {Record<string, string>} */
  const answers = {};
  for (;;) {
    const change = { action, sentence: state.index, word, hold: state.isAccepting, answers, ...details };
    const { question, name = "", proposal = "" } = await send("edit", { stamp: sentence.stamp, overruled, edit: change });
    if (!question) return;
    const dropped = dropWaiting();
    if (dropped) say(`There is a question first.${dropped}`);
    const prompt = new Prompt({ isQuestion: true });
    prompt.pose(question, proposal);
    const answer = await prompt.answer;
    if (answer === null) return;
    answers[name] = answer;
  }
}

/** @type {(head: number | undefined, values: Partial<Record<Field, string>>, sight?: Sight) => Promise<void>} */
export async function correct(head, values, sight = inSight()) {
  await edit("set", { head, values }, sight);
  void offerLikePlaces(sight.sentence.words[sight.word - 1], /** @type {Field[]} */ (Object.keys(values)));
}

/** @type {(field: Field, label: string) => void} */
export function setLabel(field, label) {
  actHere(() => correct(undefined, { [field]: label }), () => label);
}

/** @type {(field: Field, typed?: string) => void} */
export function typeValue(field, typed = "") {
  ask(valueQuery(field), typed);
}

/** @type {(action: string, question: string) => void} */
export function typeForms(action, question) {
  ask({
    kind: () => ({ isQuestion: true }),
    pose: () => [question, selected().form],
    save: (answer, sight) => edit(action, { forms: answer.split(answer.includes("|") ? "|" : /\s+/) }, sight),
  });
}

/** @param {"before" | "after"} side */
export function typeNewWord(side) {
  ask({
    kind: () => ({ isQuestion: true }),
    pose: () => [`New word ${side} “${selected().form}”`, ""],
    async save(answer, sight) {
      await edit(`add-${side}`, { forms: [answer] }, sight);
      if (side === "after") update({ word: state.word + 1 });
    },
  });
}

/** @param {string} [named] the comment's key; by default the sentence's first translation, or a new one */
export function typeTranslation(named) {
  const keyIn = (/** @type {Sentence} */ sentence) => named ?? Object.keys(sentence.translations)[0] ?? "text_en";
  ask({
    kind: () => ({}),
    pose: () => [`Translation (${keyIn(shown())})`, shown().translations[keyIn(shown())] ?? ""],
    save(answer, sight) {
      const [key, comments] = [keyIn(sight.sentence), [...sight.sentence.own_comments]];
      const place = comments.findIndex((line) => line.includes("=") && line.split("=")[0].trim() === key);
      comments[place < 0 ? comments.length : place] = answer.trim() && `${key} = ${answer}`;
      return edit("comments", { comments }, sight);
    },
  });
}

export function typeComments() {
  ask(commentsQuery());
}

/** @param {number} place among the selected word's rivals */
export function takeRival(place) {
  const [arc, word] = [rivals()[place] ?? rivals()[0], state.word];
  actHere(async () => {
    if (!arc) return say("This arc has no serious rival. Type the number of its head.");
    if (word !== state.word) throw new Error("Another word had been selected meanwhile. Look at its rival first.");
    await correct(arc.head, arc.deprel && arc.deprel !== "_" ? { deprel: arc.deprel } : {});
  });
}

/** Like `accept`, it confirms only values that were on the screen when it was asked for, or were typed. */
export function confirm() {
  const seen = shown();
  actHere(async () => {
    if (movedGuesses(seen, shown(), ["head", "deprel", "upos"]).includes(state.word)) {
      throw new Error(`Not confirmed: your last edit moved the guesses of “${selected().form}”. Look at them first.`);
    }
    const problem = shown().problems.find(({ word, field }) => word === state.word && LABELS.includes(field ?? ""));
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
      const problem = isForced ? undefined : shown().problems.find(({ blocks }) => blocks);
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
  if (word && !field) return;
  const query = field ? valueQuery(field) : commentsQuery();
  await converse(query, new Prompt(query.kind()));
}

/** @returns {Query} */
function commentsQuery() {
  return {
    kind: () => ({ isMultiline: true }),
    pose: () => ["Comments. Shift+Enter starts a line", shown().own_comments.join("\n")],
    save: (answer, sight) => edit("comments", { comments: answer.split("\n") }, sight),
  };
}

/** @type {(field: Field) => Query} */
function valueQuery(field) {
  /** @type {Query["save"]} */
  async function save(answer, sight) {
    if (field === "feats") return correct(undefined, { feats: tidyFeatures(answer) }, sight);
    if (field !== "head" && field !== "deprel") return correct(undefined, { [field]: answer }, sight);
    const { head, relation } = arcIn(answer);
    if (head === undefined && !relation && field === "head") return;
    return correct(head, relation || head === undefined ? { deprel: relation } : {}, sight);
  }
  const question = () => `${TITLES[field]} of “${selected().form}”${field === "head" ? ": click it in the tree, or type its number" : ""}`;
  return { kind: () => kindOf(field), pose: () => [question(), valueOf(selected(), field)], save };
}

/** @type {(query: Query, typed?: string) => void} */
function ask(query, typed = "") {
  const prompt = new Prompt(query.kind(), typed);
  actHere(() => converse(query, prompt), () => prompt.abandon());
}

/** An answer that cannot be saved comes back to the field, still aimed at the same word. @type {(query: Query, prompt: Prompt) => Promise<void>} */
async function converse(query, prompt) {
  const [question, value] = query.pose();
  const [sight, key] = [inSight(), currentKey()];
  for (;;) {
    prompt.pose(question, value);
    const answer = await prompt.answer;
    if (answer === null) return;
    try {
      return void (await query.save(answer, sight));
    } catch (error) {
      await report(error);
      const status = error instanceof RequestError ? error.status : 0;
      // A head's number would mean another word than the one that the screen now shows under it.
      const isRenumbered = prompt.kind.follow && sight.sentence.words.length !== state.sentence?.words.length;
      if (status === GONE || isRenumbered || key !== currentKey()) {
        return update({ message: { text: `${state.message?.text} You had typed “${answer}”.`, isFault: true } });
      }
      if (status === CHANGED) sight.overruled = shown().stamp;
      prompt = new Prompt(query.kind(), answer);
    }
  }
}
