// The page of `fewtrees serve`: text in, trees out.

import { byId, element, fetchJson, fill, saveFile } from "./dom.js";

/** @typedef {{text: string, confidence: number, svg: string, rtl: boolean, files: Record<string, string>}} Parsed */

const [text, model] = [byId("text", HTMLTextAreaElement), byId("model", HTMLSelectElement)];
const parse = byId("parse", HTMLButtonElement);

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

byId("form").onsubmit = async (event) => {
  event.preventDefault();
  show([]);
  parse.disabled = true;
  try {
    const { sentences } = await fetchJson("parse", { text: text.value, model: model.value, drawings: true });
    show(sentences, sentences.length ? "" : "There is no text to parse. Type or paste some above.");
  } catch (error) {
    show([], /** @type {Error} */ (error).message);
  }
  parse.disabled = false;
};
byId("download").onclick = () => saveFile("parsed.conllu", byId("conllu").textContent ?? "");
model.onchange = () => show([]);

const { models } = await fetchJson("models");
fill(model, ...Object.keys(models).map((name) => element("option", { value: name }, name)));
