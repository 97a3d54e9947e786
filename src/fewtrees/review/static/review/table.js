// The table of a sentence's words. Its columns have fixed shares of the width, so no value can push one out of sight.

import { byId, element, fill } from "../dom.js";
import { TITLES } from "./editing.js";
import { headName, isChecked, isDoubtful, state, valueOf, waitingWords, watch } from "./store.js";

/** @type {[Field, string][]} each with its key */
const COLUMNS = [["MSeg", "B"], ["MGloss", "⇧G"], ["Gloss", "G"], ["head", "H"], ["deprel", "R"], ["upos", "T"], ["lemma", "L"], ["xpos", "X"], ["feats", "F"], ["misc", "I"]];
/** @type {Record<string, string>} columns that are shown only if they say something, and more than this other one */
const REPEATS = { MSeg: "", MGloss: "Gloss" };
const NOT_IN_MISC = /^(Gloss|MSeg|MGloss|SpaceAfter|AlignBegin|AlignEnd)=/;

function draw() {
  const words = state.sentence?.words ?? [];
  byId("sheet").hidden = !state.sentence;
  const columns = COLUMNS.filter(([field]) => !(field in REPEATS) || words.some(({ misc }) => misc[field] && misc[field] !== misc[REPEATS[field]]));
  const headings = columns.map(([field, key]) => element("th", { className: field, title: TITLES[field] }, element("kbd", {}, key), " ", TITLES[field]));
  fill(byId("headings"), element("th", { className: "number" }), element("th", {}, "Form"), ...headings, element("th", { className: "sure" }, "Sure"));
  const waiting = words.length ? waitingWords() : [];
  fill(byId("rows"), ...words.map((word) => row(word, columns.map(([field]) => field), waiting.includes(word.id))));
}

/** @type {(word: Word, fields: Field[], isWaiting: boolean) => HTMLElement} */
function row(word, fields, isWaiting) {
  /** @type {(text: string | number, className: string) => HTMLElement} */
  const plain = (text, className) => element("td", { className, title: String(text), data: { word: word.id } }, text);
  const sure = isChecked(word) ? plain("✓", "done") : plain(word.arc_prob?.toFixed(2) ?? "", isDoubtful(word) ? "doubtful" : "soft");
  const cells = [plain(word.id, "soft"), plain(word.form, ""), ...fields.map((field) => cell(word, field)), sure];
  return element("tr", { id: `row-${word.id}`, className: isWaiting ? "todo" : "" }, ...cells);
}

/** @type {(word: Word, field: Field) => HTMLElement} */
function cell(word, field) {
  let text = field === "misc" ? word.notes.filter((item) => !NOT_IN_MISC.test(item)).join(" ") : valueOf(word, field);
  if (field === "head" && word.head) text += ` ${headName(word.head)}`;
  const isGuess = field in word && field !== "misc" && !word.checked.includes(field);
  return element("td", { className: `editable ${field} ${isGuess ? "guess" : ""}`, title: text, data: { word: word.id, field } }, text);
}

function mark() {
  byId("rows").querySelector(".selected")?.classList.remove("selected");
  const current = document.getElementById(`row-${state.word}`);
  current?.classList.add("selected");
  current?.scrollIntoView({ block: "nearest" });
}

watch(["sentence", "tab", "name"], draw);
watch(["sentence", "tab", "word"], mark);
