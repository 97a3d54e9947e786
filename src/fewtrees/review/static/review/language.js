// The form for the language file. It takes the table's place, so that the tree above it shows the effect of each change.

import { byId, element, fill } from "../dom.js";
import { menu } from "./dialog.js";
import { tidyFeatures } from "./features.js";
import { meaningOf } from "./glossary.js";
import { get, send } from "./server.js";
import { state } from "./store.js";
import { act } from "./turns.js";

const MOST_ROWS = 100;

/** @typedef {{title: string, about: string, headings: string[], rows: (form: LanguageForm) => Node[][]}} Section */

/** @type {Record<string, Section>} */
const SECTIONS = {
  order: {
    title: "Word order",
    about: "Where does the first usually stand? Leave it unstated if both sides are usual.",
    headings: [],
    rows: ({ order }) => order.map(({ key, note, value }) => [element("b", {}, key), element("span", {}, note), sideMenu(key, value)]),
  },
  tags: {
    title: "Parts of speech",
    about: "Your parts of speech, and the UPOS that each is taken for.",
    headings: ["Label", "Words", "Examples", "UPOS"],
    rows: ({ tags }) => listed(tags).map((item) => [...evidence(item, "xpos"), tagMenu(item)]),
  },
  features: {
    title: "Gloss labels",
    about: "The features that each label gives, and the relation that a word with it usually has.",
    headings: ["Label", "Words", "Examples", "Features", "Usual relation"],
    rows: ({ features }) => listed(features).map((item) => [...evidence(item, "gloss"), featuresInput(item), usageMenu(item, "deprel")]),
  },
  glosses: {
    title: "Words",
    about: "What a word with this gloss usually is. It is a strong hint, and what you confirm always wins.",
    headings: ["Gloss", "Words", "Examples", "Usual UPOS", "Usual relation"],
    rows: ({ glosses }) => listed(glosses).map((item) => [...evidence(item, "gloss"), usageMenu(item, "upos"), usageMenu(item, "deprel")]),
  },
  clitics: {
    title: "Clitics",
    about: "Tick those that are words of their own. Confirmed sentences are not split.",
    headings: ["Gloss", "Words", "Examples", "A word"],
    rows: (form) => listed(form.clitics).map((item) => [...evidence(item, "gloss"), cliticBox(item, form)]),
  },
  name: {
    title: "Name",
    about: "A release of the treebank is named after these.",
    headings: [],
    rows: ({ name, code }) => [
      [element("span", {}, "The language’s name"), textInput("Name", name ?? "", (value) => save(null, "name", value || null))],
      [element("span", {}, "Its ISO 639 code, such as kgv"), textInput("Code", code ?? "", (value) => save(null, "code", value || null))],
    ],
  },
};

const filter = byId("language-filter", HTMLInputElement);
let current = "order";
/** @type {LanguageForm | null} */
let form = null;

export async function toggleLanguageForm() {
  if (byId("language").hidden) await load();
  byId("language").hidden = !byId("language").hidden;
}

export async function refreshLanguageForm() {
  if (!byId("language").hidden) await load();
}

async function load() {
  form = await get("language", {});
  draw();
}

function draw() {
  if (!form) return;
  const tabs = Object.entries(SECTIONS).map(([name, { title }]) => {
    const onclick = () => {
      [current, filter.value] = [name, ""];
      byId("language-rows").scrollTop = 0;
      act(load);
    };
    return element("button", { className: name === current ? "current" : "", onclick }, title);
  });
  fill(byId("language-tabs"), ...tabs);
  const { about, headings, rows } = SECTIONS[current];
  filter.hidden = !headings.length;
  const lines = rows(form).map((cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  const heading = element("tr", {}, ...headings.map((text) => element("th", {}, text)));
  const rest = lines.length === MOST_ROWS ? "These are the commonest. Use Find for the others." : "";
  fill(
    byId("language-rows"),
    element("p", { className: "soft" }, about),
    ...form.unmatched.map((message) => element("p", { className: "error" }, message)),
    lines.length ? element("table", {}, heading, ...lines) : element("p", {}, "The treebank has none."),
    element("p", { className: "soft" }, `${rest} Each change is saved at once, in ${form.file}, and Undo takes it back.`),
  );
}

/** A value that is refused stays in its field, to be corrected. @type {(section: string | null, key: string, value: unknown) => void} */
function save(section, key, value) {
  act(() => send("state", { statement: { section, key, value } }));
}

/** @param {LanguageItem[]} items */
const listed = (items) => items.filter(({ key }) => key.toLowerCase().includes(filter.value.trim().toLowerCase())).slice(0, MOST_ROWS);

/** The count is a search, which shows such a word in the tree. @type {(item: LanguageItem, field: string) => Node[]} */
function evidence({ key, words, examples }, field) {
  const query = `${field}:"${key.replaceAll('"', '""')}"`;
  const text = examples.map(([word, gloss]) => (gloss ? `${word} ‘${gloss}’` : word)).join(", ");
  return [
    element("b", {}, element("bdi", {}, key)),
    element("button", { title: "Show them", data: { query } }, words.toLocaleString("en")),
    element("div", { className: "soft examples", dir: "auto", title: text }, text),
  ];
}

/** @type {(field: "upos" | "deprel", present: string | null) => [string, string][]} */
function labelOptions(field, present) {
  const labels = [...new Set([...(state.labels[field] ?? []), present ?? ""])].filter((label) => label && label !== "_").sort();
  return labels.map((label) => [label, `${label} \u2003${meaningOf(field, label)}`]);
}

/** @type {(relation: string, side: string | null) => Node} */
function sideMenu(relation, side) {
  return menu(`Side of ${relation}`, [["", "not stated"], ["before", "before"], ["after", "after"]], side ?? "", (value) => save("order", relation, value || null));
}

/** @param {LanguageItem} item */
function tagMenu({ key, value }) {
  const upos = typeof value === "string" ? value : "_";
  return menu(`UPOS of ${key}`, [["_", "left to the model"], ...labelOptions("upos", upos)], upos, (chosen) => save("tags", key, chosen));
}

/** @param {LanguageItem} item */
function featuresInput({ key, value }) {
  return textInput(`Features of ${key}`, typeof value === "string" ? value : "", (typed) => save("features", key, tidyFeatures(typed)));
}

/** @type {(item: LanguageItem, field: "upos" | "deprel") => Node} */
function usageMenu({ key, usage }, field) {
  return menu(`Usual ${field === "upos" ? "UPOS" : "relation"} of ${key}`, [["", "not stated"], ...labelOptions(field, usage[field])], usage[field] ?? "", (label) => {
    usage[field] = label || null;
    save("glosses", key, usage.upos || usage.deprel ? { upos: usage.upos ?? "", deprel: usage.deprel ?? "" } : null);
  });
}

/** @type {(item: LanguageItem, form: LanguageForm) => Node} */
function cliticBox(item, { clitics, split }) {
  const box = element("input", { type: "checkbox", checked: item.value === true });
  box.setAttribute("aria-label", `${item.key} is a word`);
  box.onchange = () => {
    item.value = box.checked;
    // The file may name clitics that this treebank does not have yet.
    const isListed = (/** @type {string} */ gloss) => clitics.some(({ key }) => key.toLowerCase() === gloss.replaceAll("=", "").toLowerCase());
    const unlisted = Array.isArray(split) ? split.filter((gloss) => !isListed(gloss)) : [];
    save("clitics", "split", [...unlisted, ...clitics.filter(({ value }) => value).map(({ key }) => key)]);
  };
  return box;
}

/** @type {(label: string, value: string, changed: (value: string) => void) => Node} */
function textInput(label, value, changed) {
  const input = element("input", { value, dir: "auto", spellcheck: false, placeholder: "none", onchange: () => changed(input.value.trim()) });
  input.setAttribute("aria-label", label);
  return input;
}

filter.oninput = draw;
