// The editor of a word's features: choose a feature, and then its value. The field shows the result, and can be typed in.

import { element } from "../dom.js";
import { FEATURES } from "./glossary.js";
import { state } from "./store.js";

/** @type {(text: string) => string[]} */
const itemsIn = (text) => text.split("|").map((item) => item.trim()).filter((item) => item && item !== "_");
/** @param {string} item */
const nameOf = (item) => item.split("=")[0];

/** @returns {string[]} every Name=Value on offer: the treebank's own, the commonest first, and then UD's */
export function knownFeatures() {
  const used = (state.labels.feats ?? []).filter((item) => /^[A-Z].*=[A-Z0-9]/.test(item));
  const universal = Object.entries(FEATURES).flatMap(([name, values]) => Object.keys(values).map((value) => `${name}=${value}`));
  return [...new Set([...used, ...universal])];
}

/** @type {(text: string) => string} the features, with the capitals that the known ones have */
export function tidyFeatures(text) {
  const known = new Map(knownFeatures().map((item) => [item.toLowerCase(), item]));
  return itemsIn(text).map((item) => known.get(item.toLowerCase()) ?? item).join("|");
}

/** @returns {import("./prompt.js").Kind} */
export function featuresKind() {
  const known = knownFeatures();
  let chosen = "";
  return {
    panel(typed, write, redraw) {
      const present = itemsIn(typed).filter((item) => item.includes("="));
      const names = [...new Set([...known, ...present].map(nameOf))];
      if (!names.includes(chosen)) chosen = nameOf(present[0] ?? names[0]);

      /** @param {string} name */
      function nameButton(name) {
        const onclick = () => {
          chosen = name;
          redraw();
        };
        const item = present.find((other) => nameOf(other) === name);
        return element("button", { className: `${name === chosen ? "current" : ""} ${item ? "set" : ""}`, tabIndex: -1, onclick }, item ?? name);
      }

      /** A click on the value that the word has takes it away. @param {string} item */
      function valueButton(item) {
        const others = itemsIn(typed).filter((other) => nameOf(other) !== chosen);
        const isSet = present.includes(item);
        const onclick = () => write((isSet ? others : [...others, item]).sort((a, b) => a.localeCompare(b, "en")).join("|"));
        const value = item.slice(chosen.length + 1);
        const meaning = isSet ? "click to remove" : FEATURES[chosen.split("[")[0]]?.[value];
        return element("button", { className: isSet ? "picked" : "", tabIndex: -1, onclick }, element("b", {}, value), " ", element("span", {}, meaning));
      }

      // A layered feature, such as Number[psor], has the values of the plain one.
      const layered = Object.keys(FEATURES[chosen.split("[")[0]] ?? {}).map((value) => `${chosen}=${value}`);
      const values = new Set([...known, ...layered, ...present].filter((item) => nameOf(item) === chosen));
      return [element("div", { className: "feature-names" }, ...names.map(nameButton)), ...[...values].map(valueButton)];
    },
  };
}
