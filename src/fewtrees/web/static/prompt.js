// Asking for one value, with the known labels on offer.

import { byId, element } from "./dom.js";

const OFFERED = 6;

// Resolves to the text, or to null if the person backs out. `typedAhead` is what was typed before this opened.
export function ask(question, value, typedAhead, labels = []) {
  const input = byId("answer");
  return new Promise((resolve) => {
    const finish = (answer) => {
      input.onblur = null;
      input.blur();
      byId("prompt").hidden = true;
      byId("actions").hidden = false;
      resolve(answer);
    };
    const offer = (typed) => {
      const matches = labels.filter((label) => label.toLowerCase().startsWith(typed.toLowerCase())).slice(0, OFFERED);
      const button = (label) =>
        element("button", { type: "button", onmousedown: (event) => event.preventDefault(), onclick: () => finish(label) }, label);
      const isNew = labels.length > 0 && typed && !known(typed);
      byId("options").replaceChildren(...matches.map(button), isNew ? element("span", { className: "soft" }, "a new label") : "");
    };
    // "noun" is taken for NOUN, unless the treebank has both.
    const known = (typed) =>
      labels.find((label) => label === typed) ?? labels.find((label) => label.toLowerCase() === typed.toLowerCase());

    byId("prompt").onsubmit = (event) => {
      event.preventDefault();
      finish(known(input.value.trim()) ?? input.value);
    };
    input.oninput = () => offer(input.value);
    input.onkeydown = (event) => {
      if (event.key === "Escape") finish(null);
      if (event.key !== "Tab") return;
      event.preventDefault();
      const offered = [...byId("options").querySelectorAll("button")].map((button) => button.textContent);
      input.value = offered[(offered.indexOf(input.value) + 1) % offered.length] ?? input.value;
    };
    // Leaving the window, to look something up, loses nothing.
    input.onblur = () => document.hasFocus() && finish(null);
    byId("question").textContent = question;
    byId("prompt").hidden = false;
    byId("actions").hidden = true;
    input.value = value ?? "";
    offer("");
    input.focus();
    input.select();
    if (!typedAhead) return;
    input.value = typedAhead.split("\n")[0] || input.value;
    offer(input.value);
    if (typedAhead.includes("\n")) byId("prompt").requestSubmit();
  });
}
