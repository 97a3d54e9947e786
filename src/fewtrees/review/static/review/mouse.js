// From clicks and drags to commands. What is drawn anew after each edit answers to the press of the button, for it
// may be gone by the release.

import { byId } from "../dom.js";
import { begin, command } from "./commands.js";
import { followPress } from "./drag.js";
import { actHere, correct, edit, typeTranslation, typeValue } from "./editing.js";
import { arcIn } from "./labels.js";
import { open, openTab, search } from "./navigation.js";
import { openPrompt } from "./prompt.js";
import { currentKey, state, update } from "./store.js";
import { act } from "./turns.js";

const DRAWN_FIELDS = /** @type {Field[]} */ (["deprel", "upos", "Gloss", "MSeg", "MGloss"]);

/** @type {(event: Event, selector: string) => HTMLElement | null} */
const within = (event, selector) => /** @type {Element} */ (event.target).closest(selector);

/** @type {(word: number) => boolean} whether a head was being asked for, and this word has been given */
function pickHead(word) {
  const prompt = openPrompt();
  if (!prompt?.kind.takesHead || word === state.word) return false;
  prompt.type(`${word} ${arcIn(prompt.text).relation}`);
  prompt.submit();
  return true;
}

/** @type {(word: number, field?: Field) => void} */
function pick(word, field) {
  begin(() => {
    actHere(() => update({ word }));
    if (field) typeValue(field);
  });
}

/** @type {(query: string) => void} */
function find(query) {
  byId("query", HTMLInputElement).value = query;
  byId("tree").focus();
  begin(() => act(() => search({ query })));
}

/** @param {MouseEvent} event */
function pressDrawn(event) {
  const { word, field, row, translation, query } = within(event, "[data-word], [data-row], [data-translation], [data-query]")?.dataset ?? {};
  if (!(word ?? row ?? translation ?? query) || event.button) return;
  // The sentence's text can still be selected and copied.
  if (!within(event, "#text")) event.preventDefault();
  if (event.detail > 1) return;
  if (!openPrompt()) byId("tree").focus({ preventScroll: true });
  if (row) begin(() => act(() => open({ index: Number(row), word: Number(word) })));
  else if (word) pick(Number(word), /** @type {Field | undefined} */ (field));
  else if (query) find(query);
  else begin(() => typeTranslation(translation));
}

document.onmousedown = pressDrawn;
document.onclick = (event) => {
  const button = within(event, "button");
  // The second click of a double one would act on the outcome of the first.
  if (!button || event.detail > 1 || !button.isConnected || within(event, "dialog, #prompt")) return;
  // Enter and Space would press a clicked button again.
  if (event.detail) byId(openPrompt() ? "answer" : "tree").focus({ preventScroll: true });
  else pressDrawn(event);
  const { command: name, tab, settle, clash } = button.dataset;
  if (name) command(name);
  else if (tab) begin(() => act(() => openTab(/** @type {Tab} */ (tab))));
  else if (settle) begin(() => actHere(() => edit(settle, { clash: Number(clash) })));
  else if (button.id === "remedy") {
    const press = state.message?.button?.press;
    if (press) begin(press);
  }
};

const menu = byId("more", HTMLSelectElement);
menu.onchange = () => {
  const name = menu.value;
  menu.value = "";
  byId("tree").focus();
  command(name);
};
byId("search").onsubmit = (event) => {
  event.preventDefault();
  find(byId("query", HTMLInputElement).value);
};

// A word is clicked, or dragged onto its head.
byId("tree").onmousedown = (press) => {
  const [word, key] = [Number(within(press, ".word")?.dataset.id), currentKey()];
  if (!word || press.button) return;
  press.preventDefault();
  if (press.detail > 1) return;
  if (!openPrompt()) byId("tree").focus({ preventScroll: true });
  const field = DRAWN_FIELDS.find((name) => within(press, `.${name}`));
  followPress(press, {
    start: () => begin(() => actHere(() => update({ word }))),
    drop(head) {
      if (key === currentKey() && head && head !== word && !openPrompt()) actHere(() => correct(head, {}));
    },
    click() {
      if (key === currentKey() && (field === "deprel" || !pickHead(word))) pick(word, field);
    },
  });
};
