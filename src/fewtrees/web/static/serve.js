import { byId, element, fetchJson } from "./dom.js";

function card(sentence) {
  const confidence = element("div", { className: "soft" }, `confidence ${sentence.confidence.toFixed(2)}`);
  const tree = element("div", { className: "tree", innerHTML: sentence.svg });
  return element("p", { className: "card", dir: sentence.rtl ? "rtl" : "ltr" }, sentence.text, confidence, tree);
}

byId("form").onsubmit = async (event) => {
  event.preventDefault();
  byId("parse").disabled = byId("message").hidden = true;
  try {
    const answer = await fetchJson("parse", { text: byId("text").value, model: byId("model").value, drawings: true });
    byId("trees").replaceChildren(...answer.sentences.map(card));
  } catch (error) {
    Object.assign(byId("message"), { textContent: error.message, hidden: false });
  }
  byId("parse").disabled = false;
};

const { models } = await fetchJson("models");
byId("model").append(...Object.keys(models).map((name) => element("option", { value: name }, name)));
