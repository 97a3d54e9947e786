// What the page says about itself: whether all is saved, what another program has undone, a first hint, and messages.

import { byId, counted, fill } from "../dom.js";
import { state, update, watch } from "./store.js";
import { hasWaiting } from "./turns.js";

const NAMED = 3;

function drawSaving() {
  let [className, text] = ["soft", "All saved"];
  if (state.saving === "saving") text = "Saving…";
  else if (state.isTyping) [className, text] = ["doubtful", "Not saved yet"];
  else if (state.saving === "failed") [className, text] = ["error", "Last edit not saved"];
  else if (state.loss) [className, text] = ["error", "Edits missing"];
  Object.assign(byId("saving"), { className, textContent: text });
}

/** @param {string[]} names */
const listed = (names) => `${counted(names.length, "sentence")} (${names.slice(0, NAMED).join(", ")}${names.length > NAMED ? ", …" : ""})`;

function drawLoss() {
  byId("loss").hidden = !state.loss;
  const { edited = [], deleted = [], advised = [] } = state.loss ?? {};
  const parts = [
    edited.length && `without your edits to ${listed(edited)}`,
    deleted.length && `without ${listed(deleted)}`,
    advised.length && `without the advice for ${listed(advised)}`,
  ];
  fill(byId("lost"), `Another program has saved ${state.name} ${parts.filter(Boolean).join(", and ")}.`);
}

function drawMessage() {
  const { text = "", isFault = false, button = null } = state.message ?? {};
  byId("message").hidden = !text;
  byId("message").classList.toggle("fault", isFault);
  fill(byId("said"), text);
  Object.assign(byId("remedy"), { textContent: button?.title, hidden: !button });
}

byId("dismiss").onclick = () => update({ message: null });
byId("hint").hidden = Boolean(localStorage.getItem("knows the page"));
byId("got-it").onclick = () => {
  localStorage.setItem("knows the page", "yes");
  byId("hint").hidden = true;
};
onbeforeunload = (event) => {
  if (state.isTyping || state.saving === "saving" || hasWaiting()) event.preventDefault();
};

watch(["saving", "isTyping", "loss", "name"], drawSaving);
watch(["loss"], drawLoss);
watch(["message"], drawMessage);
