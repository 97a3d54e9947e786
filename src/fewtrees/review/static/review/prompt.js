// Asking for one value. The field opens at once, so what is typed lands in it even while earlier edits are saved.

import { byId, element, fill } from "../dom.js";
import { latinKey } from "./layouts.js";
import { update } from "./store.js";

/**
 * @typedef {object} Kind
 * @property {(typed: string, isTouched: boolean) => Choice[]} [choices]
 * @property {() => Promise<void>} [prepare] fetches what the choices need before they can all be listed
 * @property {(typed: string, write: (text: string) => void, redraw: () => void) => Node[]} [panel] stands in their place
 * @property {(typed: string) => string | undefined} [objection] says why this cannot be taken without a choice
 * @property {(typed: string, by: number) => string | undefined} [stepped] gives the text after an arrow to one side
 * @property {(typed: string | null) => void} [follow] is told of each change, and with null of the end
 * @property {boolean} [isLatin] if keys of another script count by their place
 * @property {boolean} [isMultiline]
 * @property {boolean} [isQuestion] if its answer sets off a larger change, so that only Save may give it
 * @property {boolean} [takesHead] if a click on a word of the tree answers it
 */

const input = byId("answer", HTMLTextAreaElement);

/** @type {Prompt | null} */
let open = null;

export const openPrompt = () => open;

export class Prompt {
  /** @type {Choice[]} */
  #choices = [];
  #picked = -1;
  /** @type {(answer: string | null) => void} */
  #resolve = () => {};
  /** @type {string | null} */
  #given = null;

  /** @param {Kind} kind @param {string} [typed] */
  constructor(kind, typed = "") {
    this.kind = kind;
    this.isTouched = Boolean(typed);
    /** @type {Promise<string | null>} null if the person backs out */
    this.answer = new Promise((resolve) => (this.#resolve = resolve));
    open = this;
    byId("question").textContent = "";
    byId("prompt").classList.toggle("multiline", Boolean(kind.isMultiline));
    byId("prompt").hidden = false;
    byId("actions").hidden = true;
    input.focus();
    this.#write(typed);
  }

  get text() {
    return input.value;
  }

  /** Called when its turn has come, and it is known what it asks about. @param {string} question @param {string} value */
  pose(question, value) {
    if (open !== this) return;
    fill(byId("question"), question);
    // A question about what was typed ahead stays as it is.
    if (!this.#choices.some((choice) => choice.instead)) this.#write(this.isTouched ? input.value : value);
    if (!this.isTouched && !this.kind.isMultiline) input.select();
    this.kind.prepare?.().then(() => open === this && !this.isTouched && this.#write(input.value));
  }

  /** @returns {boolean} whether it closed */
  submit() {
    const choice = this.#choices[this.#picked];
    const objection = choice ? undefined : this.kind.objection?.(input.value.trim());
    if (objection) fill(byId("objection"), objection);
    else if (choice) this.choose(this.#picked);
    else this.finish(this.isTouched || input.value ? input.value : null);
    return !objection;
  }

  /** @param {number} place */
  choose(place) {
    const { value, instead } = this.#choices[place];
    this.finish(instead ? null : value);
    instead?.();
  }

  /**
   * For when the person turns to something else. What they typed is saved, but never a choice or a proposal.
   * @returns {boolean} whether it closed
   */
  settle() {
    const choice = this.#choices[this.#picked];
    if (!this.isTouched) this.finish(null);
    else if (this.kind.isQuestion || (choice && choice.value !== input.value.trim())) fill(byId("objection"), "Save or cancel this first.");
    else this.submit();
    return open !== this;
  }

  /** Ask which of these was meant. Enter takes the first. @param {string} reason @param {Choice[]} choices */
  doubt(reason, choices) {
    this.#choices = choices;
    this.#offer(0);
    fill(byId("objection"), reason);
  }

  /** @returns {string} what had been typed */
  abandon() {
    const typed = open === this && this.isTouched ? input.value : (this.#given ?? "");
    this.finish(null);
    return typed;
  }

  /** @param {string | null} answer */
  finish(answer) {
    if (open !== this) return;
    open = null;
    byId("prompt").hidden = true;
    byId("actions").hidden = false;
    fill(byId("options"));
    byId("tree").focus({ preventScroll: true });
    this.kind.follow?.(null);
    update({ isTyping: false });
    this.#resolve((this.#given = answer));
  }

  /** @param {string} text */
  type(text) {
    this.isTouched = true;
    this.#write(text);
  }

  /** @param {KeyboardEvent} event @returns {boolean} whether the key was dealt with here */
  press(event) {
    const { key } = event;
    const [across, down] = [["ArrowLeft", "", "ArrowRight"], ["ArrowUp", "", "ArrowDown"]].map((keys) => keys.indexOf(key));
    const stepped = across >= 0 ? this.kind.stepped?.(input.value, across - 1) : undefined;
    const latin = this.kind.isLatin ? latinKey(event) : key;
    if (key === "Escape") this.finish(null);
    else if (key === "Enter" && !event.shiftKey) this.submit();
    else if (key === "Tab" && this.#choices.length) this.#complete();
    else if (key === "Tab") moveFocus(event.shiftKey ? -1 : 1);
    else if (stepped !== undefined) this.type(stepped);
    else if (down >= 0 && this.#choices.length) this.#pick(Math.max(this.#picked + down - 1, 0) % this.#choices.length);
    else if (latin !== key && !event.ctrlKey && !event.metaKey) {
      input.setRangeText(latin, input.selectionStart, input.selectionEnd, "end");
      this.type(input.value);
    } else return false;
    return true;
  }

  /** Complete the typed text. The first Tab writes out the choice, and each further one goes on to the next. */
  #complete() {
    const isWritten = this.#choices[this.#picked]?.value === input.value;
    this.#pick(Math.max(this.#picked + Number(isWritten), 0) % this.#choices.length);
    input.value = this.#choices[this.#picked].value;
  }

  /** @param {string} text */
  #write(text) {
    if (input.value !== text) input.value = text;
    fill(byId("objection"));
    this.#choices = this.kind.choices?.(text.trim(), this.isTouched) ?? [];
    this.#offer(this.#choices.findIndex((choice) => choice.isBest));
    if (this.kind.panel) fill(byId("options"), ...this.kind.panel(text, (next) => this.type(next), () => this.#write(text)));
    this.kind.follow?.(text);
    update({ isTyping: this.isTouched });
  }

  /** @param {number} picked */
  #pick(picked) {
    this.isTouched = true;
    this.#offer(picked);
  }

  /** @param {number} picked */
  #offer(picked) {
    this.#picked = picked;
    const buttons = this.#choices.map(({ value, title, note = "" }, place) => {
      const properties = { className: place === picked ? "picked" : "", title: note, tabIndex: -1, data: { value }, onclick: () => this.choose(place) };
      return element("button", properties, element("b", {}, title), " ", element("span", {}, note));
    });
    fill(byId("options"), ...buttons);
    buttons[picked]?.scrollIntoView({ block: "nearest" });
  }
}

/** Tab stays among the field and its two buttons, or the Enter that follows it would do something else. @param {number} by */
function moveFocus(by) {
  const stops = [input, byId("save"), byId("cancel")];
  stops.at((stops.indexOf(/** @type {HTMLElement} */ (document.activeElement)) + by) % stops.length)?.focus();
}

input.oninput = () => open?.type(input.value);
byId("save").onclick = () => open?.submit();
byId("cancel").onclick = () => open?.finish(null);
byId("options").onmousedown = (event) => event.preventDefault();
// The second click of a double one on a cell lands on whatever has opened in the cell's place.
byId("prompt").addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), true);
