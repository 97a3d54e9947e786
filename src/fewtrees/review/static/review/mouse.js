// From clicks and drags to commands. What is drawn anew after each edit answers to the press of the button, for it
// may be gone by the release.

import { byId } from "../dom.js";
import { begin, command } from "./commands.js";
import { actHere, edit, typeTranslation, typeValue } from "./editing.js";
import { arcIn } from "./labels.js";
import { open, openTab, search } from "./navigation.js";
import { openPrompt } from "./prompt.js";
import { currentKey, state, update } from "./store.js";
import { act } from "./turns.js";

const DRAG_PIXELS = 8;
const DRAWN_FIELDS = /** @type {Field[]} */ (["deprel", "upos", "Gloss", "MSeg", "MGloss"]);

/** @type {(event: Event, selector: string) => HTMLElement | null} */
const within = (event, selector) => /** @type {Element} */ (event.target).closest(selector);

/** @type {(word: number, field?: Field) => void} */
function pick(word, field) {
  const prompt = openPrompt();
  if (prompt && state.aim !== null && word !== state.word && field !== "deprel") {
    return prompt.finish(`${word} ${arcIn(byId("answer", HTMLTextAreaElement).value).relation}`);
  }
  begin(() => {
    actHere(() => update({ word }));
    if (field) typeValue(field);
  });
}

/** @type {(query: string) => void} */
function find(query) {
  byId("query", HTMLInputElement).value = query;
  byId("tree").focus();
  if (query.trim()) begin(() => act(() => search(query)));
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
  if (!button || event.detail > 1 || within(event, "dialog, #options")) return;
  // Enter and Space would press a clicked button again.
  if (event.detail) byId(openPrompt() ? "answer" : "tree").focus({ preventScroll: true });
  else pressDrawn(event);
  const { command: name, tab } = button.dataset;
  if (name) command(name);
  else if (tab) begin(() => act(() => openTab(/** @type {Tab} */ (tab))));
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

/** @param {MouseEvent} event */
const wordAt = (event) => Number(within(event, ".word")?.dataset.id) || null;

// A word is dragged onto its head.
byId("tree").onmousedown = (press) => {
  const [word, key] = [wordAt(press), currentKey()];
  if (!word || press.button) return;
  press.preventDefault();
  if (press.detail > 1) return;
  if (!openPrompt()) byId("tree").focus({ preventScroll: true });
  const field = DRAWN_FIELDS.find((name) => within(press, `.${name}`));
  let isDragged = false;
  document.onmousemove = (event) => {
    if (!isDragged && Math.hypot(event.x - press.x, event.y - press.y) > DRAG_PIXELS) {
      isDragged = true;
      begin(() => actHere(() => update({ word })));
    }
    if (isDragged) update({ aim: wordAt(event) });
  };
  document.onmouseup = (event) => {
    document.onmousemove = document.onmouseup = null;
    const head = wordAt(event);
    if (isDragged) update({ aim: null });
    if (key !== currentKey()) return;
    if (!isDragged) pick(word, field);
    else if (head && head !== word && !openPrompt()) actHere(() => edit("set", { head }));
  };
};
