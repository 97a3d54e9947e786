// Which labels the prompt offers for what has been typed.

import { featuresKind } from "./features.js";
import { MEANINGS, meaningOf } from "./glossary.js";
import { get } from "./server.js";
import { currentKey, rival, selected, shown, state, update } from "./store.js";

const ARC = /^(\d*)\s*(.*)$/s;

/** @type {(text: string) => {head?: number, relation: string}} "4 obj" has both, and "4" or "obj" one */
export function arcIn(text) {
  const [, digits, relation] = text.trim().match(ARC) ?? [];
  return { head: digits ? Number(digits) : undefined, relation };
}

/** @type {(field: Field) => import("./prompt.js").Kind} */
export function kindOf(field) {
  if (field === "head" || field === "deprel") return arcKind(field);
  if (field === "feats") return featuresKind();
  if (field === "upos") return { ...labelKind(field), objection: (typed) => objection(field, typed) };
  // Any XPOS may be typed, so what is typed stands, unless another is picked.
  const labels = state.labels[field] ?? [];
  return { choices: (typed, isTouched) => (isTouched ? matches(labels, typed) : labels).map((value) => ({ value, title: value })) };
}

/** @param {Field} field */
const areLatin = (field) => (state.labels[field] ?? []).every((label) => /^[ -~]+$/.test(label));

/** @type {(field: "head" | "deprel") => import("./prompt.js").Kind} */
function arcKind(field) {
  const relations = labelKind("deprel");
  return {
    isLatin: relations.isLatin,
    prepare: field === "deprel" ? relations.prepare : undefined,
    takesHead: field === "head",
    choices(typed, isTouched) {
      const { head, relation } = arcIn(typed);
      if (field === "head" && !relation) return [];
      return relations.choices(relation, isTouched).map((choice) => ({ ...choice, value: `${head ?? ""} ${choice.value}`.trim() }));
    },
    objection: (typed) => objection("deprel", arcIn(typed).relation),
    follow: (typed) => update({ aim: typed === null ? null : (arcIn(typed).head ?? null) }),
    stepped(typed, by) {
      const { head, relation } = arcIn(typed);
      if (relation) return undefined;
      const step = shown().rtl ? -by : by;
      const from = head || selected().head || state.word;
      const next = from + (from + step === state.word ? 2 * step : step);
      return String(shown().words[next - 1] ? next : from);
    },
  };
}

/**
 * Until something is typed, all labels are offered in the model's order, after the one that is or is most like the word's own.
 * What typed letters stand for never depends on whether the model has answered yet.
 * @param {"deprel" | "upos"} field
 */
function labelKind(field) {
  /** @type {string[] | null} */
  let likeliest = null;
  return {
    isLatin: areLatin(field),
    async prepare() {
      likeliest = await get("likeliest", { key: currentKey() ?? "", word: String(state.word), column: field }).catch(() => []);
    },
    /** @type {(typed: string, isTouched: boolean) => Choice[]} */
    choices(typed, isTouched) {
      const known = commonestFirst(field);
      const found = matches(known, typed);
      const others = likeliest ? [...likeliest.filter((label) => known.includes(label)), ...known] : [];
      return labelChoices(field, typed, isTouched ? found : [...new Set([...(typed ? found.slice(0, 1) : []), ...others])], found);
    },
  };
}

/** @type {(field: "deprel" | "upos") => string[]} every label, those that go with the selected word's other label first */
function commonestFirst(field) {
  const known = state.labels[field] ?? [];
  const { upos, deprel } = selected();
  const usual = field === "deprel" ? [rival()?.deprel ?? "", ...(state.relations[upos ?? ""] ?? [])] : (state.tags[deprel ?? ""] ?? []);
  return [...new Set([...usual, ...Object.keys(MEANINGS[field] ?? {}), ...known])].filter((label) => known.includes(label));
}

/** @type {(field: "deprel" | "upos", typed: string, offered: string[], found: string[]) => Choice[]} `found` match what is typed */
function labelChoices(field, typed, offered, found) {
  const known = state.labels[field] ?? [];
  /** @type {Choice[]} */
  const choices = offered.map((value) => ({ value, title: value, note: state.ud.includes(field) ? meaningOf(field, value) : "" }));
  if (!typed || typed === "_") return choices;
  const isFit = !state.ud.includes(field) || (field === "deprel" && /^[a-z]+:[a-z]+$/.test(typed) && known.includes(typed.split(":")[0]));
  const isBegun = found.some((label) => label.toLowerCase().startsWith(typed.toLowerCase()));
  if (!known.includes(typed)) choices.splice(isFit && !isBegun ? 0 : choices.length, 0, { value: typed, title: typed, note: isFit ? "new" : "not UD’s" });
  choices[0].isBest = isFit || found.length > 0;
  return choices;
}

/** @type {(field: string, typed: string) => string | undefined} */
function objection(field, typed) {
  const noun = field === "upos" ? "tags" : "relations";
  return typed && typed !== "_" ? `“${typed}” is not one of UD’s ${noun}. Correct it, or choose it below to keep it.` : undefined;
}

/** @type {(labels: string[], typed: string) => string[]} the closest first, and otherwise in the labels' order */
function matches(labels, typed) {
  const text = typed.toLowerCase();
  /** @type {((label: string) => boolean)[]} */
  const tests = [
    (label) => label === text,
    (label) => label.startsWith(text),
    (label) => label.split(/[:|=]/).some((part) => part.startsWith(text)),
    (label) => label[0] === text[0] && sharedLetters(label, text) === text.length,
    // A slip of one letter.
    (label) => text.length > 2 && sharedLetters(label, text) >= Math.max(label.length, text.length) - 1,
  ];
  const passing = tests.flatMap((test) => labels.filter((label) => test(label.toLowerCase())));
  return [...new Set([...labels.filter((label) => label === typed), ...passing])];
}

/** @type {(first: string, second: string) => number} the length of their longest common subsequence */
function sharedLetters(first, second) {
  let row = Array(second.length + 1).fill(0);
  for (const letter of first) {
    const next = [0];
    for (let i = 0; i < second.length; i++) next.push(letter === second[i] ? row[i] + 1 : Math.max(row[i + 1], next[i]));
    row = next;
  }
  return row[second.length];
}
