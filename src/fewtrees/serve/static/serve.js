// The page of `fewtrees serve`: text in, trees out.

import { byId, element, fetchJson, fill, saveFile } from "./dom.js";

/** @typedef {{text: string, confidence: number, svg: string, rtl: boolean, files: Record<string, string>}} Parsed */

const text = byId("text", HTMLTextAreaElement);
const model = byId("model", HTMLSelectElement);
const parseButton = byId("parse", HTMLButtonElement);

// The padding of a tree's card, on both sides together.
const CARD_PADDING = 36;
// Counts the requests. Only the answer to the latest one is shown, since an earlier one may be another model's.
let latest = 0;

/** @type {(sentence: Parsed, index: number) => HTMLElement} */
function card(sentence, index) {
  /** @type {(title: string, suffix: string) => HTMLElement} */
  const saver = (title, suffix) =>
    element("button", { onclick: () => saveFile(`tree-${index + 1}.${suffix}`, sentence.files[suffix]) }, title);
  const confidence = `confidence ${sentence.confidence.toFixed(2)}`;
  const note = element("div", { className: "soft", dir: "ltr" }, confidence, saver("Save as SVG", "svg"), saver("Save as LaTeX", "tex"));
  const tree = element("div", { className: "tree", innerHTML: sentence.svg });
  return element("section", { className: "card", dir: sentence.rtl ? "rtl" : "ltr" }, sentence.text, note, tree);
}

/** @type {(sentences: Parsed[], message?: string) => void} */
function show(sentences, message = "") {
  fill(byId("trees"), ...sentences.map(card));
  byId("conllu").textContent = sentences.map((sentence) => sentence.files.conllu).join("");
  byId("result").hidden = !sentences.length;
  Object.assign(byId("message"), { textContent: message, hidden: !message });
}

/** @type {(isParsing: boolean) => void} */
function showParsing(isParsing) {
  parseButton.disabled = isParsing;
  byId("status").hidden = !isParsing;
  byId("doing").textContent = isParsing ? `Parsing with ${model.value}…` : "";
}

/** @param {Parsed[]} sentences */
function remarkOn(sentences) {
  if (!sentences.length) return "There is no text to parse. Type or paste some above.";
  const confidence = sentences.reduce((sum, sentence) => sum + sentence.confidence, 0) / sentences.length;
  return confidence < 0.5 ? "Most of these arcs are probably wrong. Plain text needs a model that was trained on its language." : "";
}

/** Ask for the trees of the text, and return them or else a message. @returns {Promise<[Parsed[], string]>} */
async function fetchTrees() {
  const width = Math.max(byId("form").clientWidth - CARD_PADDING, 200);
  try {
    const { sentences } = await fetchJson("parse", { text: text.value, model: model.value, drawings: true, width });
    return [sentences, remarkOn(sentences)];
  } catch (error) {
    return [[], /** @type {Error} */ (error).message];
  }
}

async function parse() {
  latest += 1;
  const request = latest;
  show([]);
  showParsing(true);
  const [sentences, message] = await fetchTrees();
  if (request !== latest) return;
  showParsing(false);
  show(sentences, message);
}

byId("form").onsubmit = (event) => {
  event.preventDefault();
  parse();
};
byId("download").onclick = () => saveFile("parsed.conllu", byId("conllu").textContent ?? "");
// Once there has been a parse, the trees follow the chosen model.
model.onchange = () => {
  if (latest) parse();
};

const { models } = await fetchJson("models");
fill(model, ...Object.keys(models).map((name) => element("option", { value: name }, name)));
