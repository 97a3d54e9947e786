// From keys to commands. No letter accepts or confirms anything.

import { byId } from "../dom.js";
import { command, isCommand } from "./commands.js";
import { latinKey } from "./layouts.js";
import { openPrompt } from "./prompt.js";
import { state, update, watch } from "./store.js";
import { asksAboutStray, isStray } from "./stray.js";
import { hush, isHushed } from "./turns.js";

document.onkeydown = (event) => {
  const target = /** @type {Element} */ (event.target);
  const prompt = openPrompt();
  // The focus may have fallen out of a dialog, which must still keep keys from the page behind it.
  if (document.querySelector("dialog[open]")) return;
  if (event.isComposing || target.closest("input, select")) {
    if (event.key === "Escape") byId("tree").focus();
    return;
  }
  const name = nameOf(event);
  if (target.closest("button") && (name === "Enter" || event.key === " ")) return;
  if (prompt && (name !== "accept" || prompt.kind.isMultiline)) {
    if (event.key !== "Tab") byId("answer").focus();
    if (asksAboutStray(event.key) || prompt.press(event)) event.preventDefault();
    return;
  }
  // As Enter does, Shift+Enter takes the label that is highlighted.
  if (prompt?.isTouched && (asksAboutStray("Enter") || !prompt.submit())) return event.preventDefault();
  const isTyping = name.length === 1 || name === "Enter" || name === "second-rival";
  if (!isCommand(name) && !isTyping) return;
  event.preventDefault();
  if (isStray(name) || (isTyping && (isHushed() || !isCommand(name)))) return refuse(name);
  // A key that is held down must not confirm what nobody has looked at.
  if (!event.repeat || name.startsWith("Arrow")) command(name);
};

/** @type {(event: KeyboardEvent) => string} the name of the command, which is empty for the browser's own keys */
function nameOf(event) {
  const key = latinKey(event).replace("؟", "?");
  const hasControl = (event.ctrlKey && !event.altKey) || event.metaKey;
  if (key === "Enter") return event.shiftKey || hasControl ? "accept" : key;
  if (key === " " && event.shiftKey && !hasControl && !event.altKey) return "second-rival";
  const name = /^[a-z]$/i.test(key) ? key[event.shiftKey ? "toUpperCase" : "toLowerCase"]() : key;
  if (name === "Z") return "y";
  return (hasControl && name !== "z" && name !== "y") || event.altKey ? "" : name;
}

/** @param {string} key */
function refuse(key) {
  const hint = key === "a" ? "Shift+Enter accepts the sentence." : "Press R or T before a label, or ? for the keys.";
  if (!isHushed() || !state.message) update({ message: { text: `No field is open, so that typing was ignored. ${hint}`, isFault: true } });
  hush();
}

// The control that had the focus may have been disabled, hidden or drawn anew.
watch(["sentence", "word", "training", "message"], () =>
  queueMicrotask(() => {
    const focused = document.activeElement;
    const isLost = !focused || focused === document.body || focused.matches(":disabled") || !focused.getClientRects().length;
    if (isLost && getSelection()?.isCollapsed) byId(openPrompt() ? "answer" : "tree").focus({ preventScroll: true });
  }),
);
