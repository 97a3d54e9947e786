// A label that is typed straight onto a word, as "xcomp", starts with letters that are commands. It must do no harm.

import { setLabel } from "./editing.js";
import { open } from "./navigation.js";
import { openPrompt } from "./prompt.js";
import { state, update } from "./store.js";
import { act } from "./turns.js";

const PAUSE_MS = 1200;
// Fewer letters than this start a label too often by chance.
const TELLING_LETTERS = 3;

/** The letters that were typed in a row, from one that was a command, and where that one was typed. */
let run = "";
let typedAt = -Infinity;
/** @type {Item} */
let origin = { index: 0, word: 1 };

/** @type {(start: string) => {field: "deprel" | "upos", label: string} | undefined} the label that is or starts so */
function labelFor(start) {
  const fields = /** @type {const} */ (["deprel", "upos"]);
  const labels = fields.flatMap((field) => (state.labels[field] ?? []).map((label) => ({ field, label })));
  return labels.find(({ label }) => label.toLowerCase() === start) ?? labels.find(({ label }) => label.toLowerCase().startsWith(start));
}

/** @type {(name: string) => boolean} whether this key, with no field open, goes on with a label and so is no command */
export function isStray(name) {
  const earlier = performance.now() - typedAt < PAUSE_MS ? run : "";
  const letter = /^[a-z:]$/i.test(name) ? name.toLowerCase() : "";
  typedAt = performance.now();
  if (earlier && letter && labelFor(earlier + letter)) {
    // The first letter may have moved on to another word or sentence.
    if (earlier.length === 1) act(() => (origin.index === state.index ? update({ word: origin.word }) : open(origin)));
    run = earlier + letter;
    return true;
  }
  run = letter;
  origin = { index: state.index, word: state.word };
  return name === "Enter" && earlier.length > 1;
}

/** @type {(key: string) => boolean} whether this key, in a field, was an Enter after a label, and has been asked about */
export function asksAboutStray(key) {
  const spelled = run;
  typedAt = -Infinity;
  if (key === "Backspace") run = run.slice(0, -1);
  else if (run && /^[a-z:]$/i.test(key)) run += key.toLowerCase();
  else if (key !== "Shift") run = "";
  const prompt = openPrompt();
  const found = key === "Enter" && spelled.length > 1 ? labelFor(spelled) : undefined;
  if (!prompt || !found || (spelled.length < TELLING_LETTERS && found.label.toLowerCase() !== spelled)) return false;
  const noun = found.field === "deprel" ? "relation" : "tag";
  prompt.doubt(`You typed “${spelled}”, and its first letter opened this field. Did you mean the ${noun}?`, [
    { value: "", title: found.label, note: `as the ${noun}`, instead: () => setLabel(found.field, found.label) },
    { value: prompt.text, title: spelled.slice(1), note: "in this field" },
  ]);
  return true;
}

addEventListener("mousedown", () => (run = ""), true);
