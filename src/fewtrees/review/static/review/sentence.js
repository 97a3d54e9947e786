// What stands around the tree: the text, the translations, the comments, and what is wrong.

import { byId, element, fill } from "../dom.js";
import { selected, state, waitingWords, watch } from "./store.js";

const SHOWN_ELSEWHERE = /^(sent_id|text|newpar|newdoc|sound_url|sent_timecode|source_id)( |=|$)/;

function draw() {
  const { sentence } = state;
  byId("empty").hidden = Boolean(sentence);
  if (!sentence) return ["text", "translations", "notes"].forEach((id) => fill(byId(id)));
  byId("text").dir = sentence.rtl ? "rtl" : "ltr";
  fill(byId("text"), ...tokens(sentence));
  const translations = Object.entries(sentence.translations);
  const lines = translations.map(([key, text]) => element("p", { dir: "auto", title: key, data: { translation: key } }, `‘${text}’`));
  fill(byId("translations"), ...lines);
  const isShown = (/** @type {string} */ line) => SHOWN_ELSEWHERE.test(line) || line.split("=")[0].trim() in sentence.translations;
  const comments = sentence.own_comments.filter((line) => !isShown(line));
  fill(byId("notes"), comments.join(" · "));
  Object.assign(byId("notes"), { title: comments.join("\n"), hidden: !comments.length });
}

/** @param {Sentence} sentence */
function* tokens(sentence) {
  const waiting = waitingWords();
  for (const word of sentence.words) {
    const token = sentence.multiwords.find(({ first, last }) => first <= word.id && word.id <= last);
    if (token && token.first !== word.id) continue;
    const className = waiting.includes(word.id) ? "todo" : "";
    yield element("span", { id: `token-${word.id}`, className, data: { word: word.id } }, (token ?? word).form);
    if ((token ?? word).misc.SpaceAfter !== "No") yield " ";
  }
}

function mark() {
  for (const node of byId("text").children) node.classList.remove("selected", "governing");
  if (!state.sentence) return;
  document.getElementById(`token-${selected().head}`)?.classList.add("governing");
  const token = document.getElementById(`token-${state.word}`);
  token?.classList.add("selected");
  token?.scrollIntoView({ block: "nearest" });
}

/** List the sentence's problems with their remedies, those of the selected word first. */
function drawProblems() {
  const problems = [...(state.sentence?.problems ?? [])].sort((a, b) => Number(b.word === state.word) - Number(a.word === state.word));
  const rows = problems.map(({ word, field, message, remedy }) => {
    /** @type {Record<string, string | number>} */
    const data = word ? { word, ...(field && { field }) } : { command: "c" };
    return element("button", { data }, element("b", {}, word ?? "#"), ` ${message}. `, element("span", {}, remedy));
  });
  fill(byId("problems"), ...(state.sentence?.clashes ?? []).map(clashRow), ...rows);
}

/** @type {(clash: Sentence["clashes"][0], place: number) => HTMLElement} */
function clashRow({ message, can_take }, clash) {
  const take = can_take && element("button", { data: { settle: "take-source", clash } }, "Take the source’s");
  const keep = element("button", { data: { settle: "keep-mine", clash } }, "Keep mine");
  return element("div", { className: "clash row" }, element("bdi", { className: "grow" }, `${message}.`), take, keep);
}

watch(["sentence", "tab", "name"], draw);
watch(["sentence", "tab", "word"], mark);
watch(["sentence", "word"], drawProblems);
