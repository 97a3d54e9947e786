// One change to all the hits of a search: choose it, look at each place, untick those that are to stay, and apply it.

import { counted, element, fetchJson, fill } from "../dom.js";
import { closeDialog, complain, menu, openDialog, refresher } from "./dialog.js";
import { knownFeatures } from "./features.js";
import { meaningOf } from "./glossary.js";
import { get, send } from "./server.js";
import { state, update } from "./store.js";
import { act } from "./turns.js";

/** @type {[string, string][]} */
const FIELDS = [["deprel", "relation"], ["upos", "UPOS"], ["feature", "one feature"], ["feats", "all features"], ["lemma", "lemma"], ["xpos", "XPOS"], ["Gloss", "gloss"], ["form", "form"], ["commands", "Grew’s commands"]];
const ROWS_AT_A_TIME = 200;
const TYPING_MS = 300;

/** For the hits that are the queue. */
export async function changeAllHits() {
  const { selection } = state;
  if (!selection) return;
  /** @type {Counts} */
  const { nodes } = await get("counts", { query: selection.query, by: "[]" });
  if (!nodes.length) throw new Error("This search finds whole sentences. Search for the words to change, as in form:… or gloss:….");
  openBulk({ selection, node: nodes[nodes.length - 1], field: "deprel", value: "" }, nodes);
}

/** For the places like the last correction. */
export function changeLikePlaces() {
  if (state.offer) openBulk({ ...state.offer.revision }, [state.offer.revision.node]);
}

/** @type {(revision: Revision, nodes: string[]) => void} */
function openBulk(revision, nodes) {
  /** @type {Preview | null} */
  let preview = null;
  /** The numbers of the preview's rows that are to stay as they are. @type {Set<number>} */
  const unticked = new Set();
  const [controls, body] = [element("div", { className: "row" }), element("div", { id: "preview" })];
  const applyButton = element("button", { id: "apply", className: "primary", disabled: true, onclick: () => act(apply) }, "Change");
  const summary = element("span", { className: "soft grow" });
  const tickAll = element("input", { type: "checkbox", onchange: () => tick(changeable(), tickAll.checked) });
  const changeable = () => preview?.rows.flatMap(({ obstacle }, number) => (obstacle ? [] : [number])) ?? [];

  const refresh = refresher(
    async () => /** @type {Preview | null} */ (revision.value.trim() ? await fetchJson("preview", revision) : null),
    (answer) => {
      preview = answer;
      unticked.clear();
      fill(body, !revision.value.trim() && element("p", { className: "soft" }, "Choose the new value. Each place that would change is listed here first."));
      drawRows(0);
      drawFooter();
    },
  );

  /** What is listed is out of date from this moment, so it cannot be applied. @param {Partial<Revision>} changes */
  function revise(changes, delay = 0) {
    Object.assign(revision, changes);
    applyButton.disabled = true;
    refresh(delay);
    if ("field" in changes) {
      drawControls();
      controls.querySelector("select")?.focus();
    }
  }

  function drawControls() {
    const field = menu("What to change", FIELDS, revision.field, (name) => revise({ field: name, value: "" }));
    const node = nodes.length > 1 && menu("Of which word", nodes.map((name) => [name, `of ${name}`]), revision.node, (name) => revise({ node: name }));
    fill(controls, "Set", field, node, "to", valueControl(revision, (value, isTyped) => revise({ value }, isTyped ? TYPING_MS : 0)));
  }

  /** @type {(numbers: number[], isTicked: boolean) => void} */
  function tick(numbers, isTicked) {
    for (const number of numbers) unticked[isTicked ? "delete" : "add"](number);
    for (const box of body.querySelectorAll("input")) box.checked = !box.disabled && !unticked.has(Number(box.value));
    drawFooter();
  }

  /** @param {number} first */
  function drawRows(first) {
    const rows = preview?.rows ?? [];
    const last = first + ROWS_AT_A_TIME;
    body.querySelector("button")?.remove();
    body.append(...rows.slice(first, last).map((row, place) => previewRow(row, first + place, !unticked.has(first + place), tick)));
    if (last < rows.length) body.append(element("button", { onclick: () => drawRows(last) }, `Show more of the ${counted(rows.length, "place")}`));
  }

  function drawFooter() {
    const ticked = changeable().length - unticked.size;
    const skipped = (preview?.rows.length ?? 0) - changeable().length;
    Object.assign(tickAll, { checked: ticked > 0 && !unticked.size, disabled: !changeable().length });
    Object.assign(applyButton, { disabled: !ticked, textContent: `Change ${counted(ticked, "place")}` });
    fill(summary, Boolean(preview?.settled) && `${preview?.settled} already so. `, skipped > 0 && `${skipped} skipped. `, "One Undo takes it all back.");
  }

  async function apply() {
    if (applyButton.disabled) return;
    applyButton.disabled = true;
    try {
      const ticked = changeable().filter((number) => !unticked.has(number));
      await send("bulk", { revision, ticked: ticked.map((number) => preview?.rows[number].mark) });
      update({ offer: null });
      closeDialog();
    } catch (error) {
      drawFooter();
      complain(error);
    }
  }

  drawControls();
  const footer = element("div", { className: "row" }, element("label", {}, tickAll, " All"), summary, applyButton);
  openDialog(`Change the hits of ${revision.selection.query}`, { controls, body, footer });
  refresh();
}

/** @type {(revision: Revision, changed: (value: string, isTyped: boolean) => void) => HTMLElement} */
function valueControl({ field, node, value }, changed) {
  if (field === "deprel" || field === "upos" || field === "feature") {
    const labels = field === "feature" ? knownFeatures() : (state.labels[field] ?? []);
    const titled = (/** @type {string} */ label) => (field === "feature" ? label : `${label} \u2003${meaningOf(field, label)}`.trim());
    /** @type {[string, string][]} */
    const options = [...new Set([...labels, value])].filter(Boolean).sort().map((label) => [label, titled(label)]);
    return menu("New value", [["", "choose…"], ...options], value, (label) => changed(label, false));
  }
  const placeholder = field === "commands" ? `${node}.upos = AUX; ${node}.deprel = aux` : "the new value, or _ for none";
  const input = element("input", { value, placeholder, className: "grow", dir: "auto", spellcheck: false, oninput: () => changed(input.value, true) });
  input.setAttribute("aria-label", "New value");
  return input;
}

/** @type {(row: Preview["rows"][0], number: number, isTicked: boolean, tick: (numbers: number[], isTicked: boolean) => void) => HTMLElement} */
function previewRow({ id, text, gloss, changes, obstacle }, number, isTicked, tick) {
  const box = element("input", { type: "checkbox", value: String(number), checked: isTicked && !obstacle, disabled: Boolean(obstacle) });
  box.onchange = () => tick([number], box.checked);
  // Gloss and MGloss often change alike.
  const distinct = new Map(changes.map((change) => [`${change.old}\t${change.new}`, change]));
  const effects = [...distinct.values()].map(({ old, new: value, was_guess }) => {
    const before = element("span", { className: was_guess ? "guess" : "" }, old ?? "_", old !== null && !was_guess && " ✓");
    return element("div", {}, before, " → ", element("b", {}, value ?? "_"));
  });
  const place = element("div", {}, element("div", { dir: "auto" }, ...marked(text)), element("div", { className: "soft", dir: "auto" }, ...marked(gloss)));
  const effect = obstacle ? element("div", { className: "error" }, `Skipped: ${obstacle}`) : element("div", {}, ...effects);
  return element("label", {}, box, element("bdi", { className: "soft" }, id), place, effect);
}

/** @type {(pieces: string[]) => (string | Node)[]} every second piece is a word that was found */
const marked = (pieces) => pieces.map((piece, place) => (place % 2 ? element("mark", {}, piece) : piece));
