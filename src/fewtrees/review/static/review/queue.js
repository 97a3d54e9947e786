// The side panel's list. It may be of any length, for only the rows in sight are drawn.

import { byId, counted, element, fill } from "../dom.js";
import { currentRow, itemsOf, state, watch } from "./store.js";

// As in review.css.
const ROW_PIXELS = 42;

const frame = byId("queue-frame");
/** @type {Item[]} */
let items = [];
let current = -1;

function draw() {
  const arcs = state.summaries.reduce((sum, summary) => sum + summary.arcs, 0);
  document.title = `${state.name} · fewtrees review`;
  fill(byId("name"), state.name);
  fill(byId("totals"), `${counted(state.summaries.length, "sentence")}, ${counted(arcs, "confirmed arc")}`);
  for (const button of byId("tabs").querySelectorAll("button")) {
    const tab = /** @type {Tab} */ (button.dataset.tab);
    const listed = itemsOf(tab);
    button.classList.toggle("current", tab === state.tab);
    fill(/** @type {Element} */ (button.lastElementChild), listed.length.toLocaleString("en"));
    if (tab === state.tab) items = listed;
  }
  byId("queue").style.height = `${items.length * ROW_PIXELS}px`;
  const row = currentRow(items);
  // The list stays where it was scrolled to until another row is opened.
  if (row >= 0 && row !== current) {
    const top = row * ROW_PIXELS;
    frame.scrollTop = Math.min(top, Math.max(frame.scrollTop, top + 3 * ROW_PIXELS - frame.clientHeight));
  }
  current = row;
  drawRows();
}

function drawRows() {
  const first = Math.floor(frame.scrollTop / ROW_PIXELS);
  const inSight = items.slice(first, first + Math.ceil(innerHeight / ROW_PIXELS) + 1);
  byId("queue").style.paddingTop = `${first * ROW_PIXELS}px`;
  fill(byId("queue"), ...inSight.map((item, place) => row(item, first + place === current)));
}

/** @type {(item: Item, isCurrent: boolean) => HTMLElement} */
function row({ index, word }, isCurrent) {
  const { id, text, todo, draft } = state.summaries[index];
  const status = draft ? `${todo.length ? counted(todo.length, "word") : "draft"}` : "✓";
  return element(
    "li",
    { className: isCurrent ? "current" : "", data: { row: index, word } },
    element("bdi", { className: "soft" }, id ?? `number ${index + 1}`),
    element("span", { className: draft ? "count" : "done" }, word ? `word ${word} · ${status}` : status),
    element("span", { className: "preview", dir: "auto" }, text),
  );
}

frame.onscroll = drawRows;
watch(["summaries", "suspects", "hits", "tab", "item"], draw);
