// The table of a sentence's words. Each column takes the room that its values need.

import { byId, element, fill } from "../dom.js";
import { TITLES } from "./editing.js";
import { GUESSABLE, headName, isChecked, isDoubtful, state, valueOf, waitingWords, watch } from "./store.js";

/** @type {[Field, string][]} each with its key */
const COLUMNS = [["form", "W"], ["MSeg", "B"], ["MGloss", "Shift+G"], ["Gloss", "G"], ["head", "H"], ["deprel", "R"], ["upos", "T"], ["lemma", "L"], ["xpos", "X"], ["feats", "F"], ["misc", "I"]];
/** @type {Record<string, string>} columns that are shown only if they say something, and more than this other one */
const REPEATS = { MSeg: "", MGloss: "Gloss" };
const NOT_IN_MISC = /^(Gloss|MSeg|MGloss|SpaceAfter|AlignBegin|AlignEnd)=/;

function draw() {
  const words = state.sentence?.words ?? [];
  byId("sheet").hidden = !state.sentence;
  const columns = COLUMNS.filter(([field]) => !(field in REPEATS) || words.some(({ misc }) => misc[field] && misc[field] !== misc[REPEATS[field]]));
  const headings = columns.map(([field, key]) => element("th", { title: `Click a cell to change it, or press ${key}` }, TITLES[field]));
  fill(byId("headings"), element("th", {}), ...headings, element("th", {}, "Sure"));
  const waiting = words.length ? waitingWords() : [];
  fill(byId("rows"), ...words.map((word) => row(word, columns.map(([field]) => field), waiting.includes(word.id))));
}

/** @type {(word: Word, fields: Field[], isWaiting: boolean) => HTMLElement} */
function row(word, fields, isWaiting) {
  /** @type {(text: string | number, className: string) => HTMLElement} */
  const plain = (text, className) => element("td", { className, title: String(text), data: { word: word.id } }, text);
  let sure = plain(`${word.arc_prob?.toFixed(2) ?? ""}${word.dispute.length ? "\u00a0≠" : ""}`, isDoubtful(word) ? "doubtful" : "soft");
  if (state.sentence?.suspects.some((suspect) => suspect.word === word.id)) sure = plain("suspect", "doubtful");
  else if (isChecked(word)) sure = plain("✓", "done");
  const cells = [plain(word.id, "soft"), ...fields.map((field) => cell(word, field)), sure];
  return element("tr", { id: `row-${word.id}`, className: isWaiting ? "todo" : "" }, ...cells);
}

/** @type {(word: Word, field: Field) => HTMLElement} */
function cell(word, field) {
  let text = field === "misc" ? word.notes.filter((item) => !NOT_IN_MISC.test(item)).join(" ") : valueOf(word, field);
  if (field === "head" && word.head) text += ` ${headName(word.head)}`;
  const isGuess = GUESSABLE.includes(field) && !word.checked.includes(field);
  // Where there is too little room, a long value breaks at a space, or after a feature or a morpheme.
  const pieces = text.split(field === "feats" ? /(?<=\|)/ : /(?<=.{12})(?<=[-=])/).map((piece) => element("span", {}, piece));
  const properties = { className: `editable ${field} ${isGuess ? "guess" : ""}`, title: text, data: { word: word.id, field } };
  return element("td", properties, field === "misc" ? element("div", {}, text) : element("bdi", {}, ...pieces));
}

function mark() {
  byId("rows").querySelector(".selected")?.classList.remove("selected");
  const current = document.getElementById(`row-${state.word}`);
  current?.classList.add("selected");
  current?.scrollIntoView({ block: "nearest" });
}

// A field or a message takes room from the table.
new ResizeObserver(mark).observe(byId("sheet"));
watch(["sentence", "tab", "name"], draw);
watch(["sentence", "tab", "word"], mark);
