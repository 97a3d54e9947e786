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
  drawHitTools();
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

function drawHitTools() {
  const count = state.selection?.count;
  byId("hit-tools").hidden = state.tab !== "found" || !state.hits.length;
  const values = count?.values.map((value) => value?.replaceAll(" << ", " before ") ?? "(none)").join(", ");
  fill(byId("narrowed"), count && `Only ${values}, ${count.in_drafts ? "in drafts" : "confirmed"}`);
}

function drawRows() {
  const first = Math.floor(frame.scrollTop / ROW_PIXELS);
  const inSight = items.slice(first, first + Math.ceil(innerHeight / ROW_PIXELS) + 1);
  byId("queue").style.paddingTop = `${first * ROW_PIXELS}px`;
  fill(byId("queue"), ...inSight.map((item, place) => row(item, first + place === current)));
}

/** @type {(item: Item, isCurrent: boolean) => HTMLElement} */
function row({ index, word }, isCurrent) {
  const { id, text, todo, draft, queued, advised } = state.summaries[index];
  let [className, status] = ["done", "✓"];
  if (state.tab === "suspects") [className, status] = ["count", "suspect"];
  else if (draft) [className, status] = ["count", todo.length ? counted(todo.length, "word") : advised ? "advised" : "draft"];
  else if (queued) [className, status] = ["count", "clash"];
  return element(
    "li",
    { className: isCurrent ? "current" : "", data: { row: index, word } },
    element("bdi", { className: "soft" }, id ?? `number ${index + 1}`),
    element("span", { className }, word ? `word ${word} · ${status}` : status),
    element("span", { className: "preview", dir: "auto" }, text),
  );
}

frame.onscroll = drawRows;
watch(["summaries", "suspects", "hits", "selection", "tab", "item"], draw);
