// The side panel: which sentences are waiting.

import { byId, element } from "./dom.js";

const TABS = { drafts: "To do", suspects: "Suspect", all: "All" };
// Only so many rows around the current one are drawn.
const WINDOW = 150;

// Each item is a sentence's index, and for a suspect arc its word.
export function itemsOf(view, tab) {
  if (tab === "suspects") return view.suspects.filter(({ index, word }) => !view.passed.has(`${index} ${word}`));
  return view.summaries.map((_, index) => ({ index })).filter(({ index }) => tab === "all" || view.summaries[index].queued);
}

export function drawQueue(view, openTab, openItem) {
  const arcs = view.summaries.reduce((sum, summary) => sum + summary.arcs, 0);
  byId("name").textContent = view.name;
  byId("totals").textContent = `${view.count.toLocaleString()} sentences, ${arcs.toLocaleString()} confirmed arcs`;
  const tab = ([name, title]) =>
    element("button", { className: name === view.tab ? "current" : "", onclick: () => openTab(name) }, `${title} ${itemsOf(view, name).length}`);
  byId("tabs").replaceChildren(...Object.entries(TABS).map(tab));
  const items = itemsOf(view, view.tab);
  const current = items.findIndex(({ index, word }) => index === view.index && (word ?? view.word) === view.word);
  const shown = items.slice(Math.max(current - WINDOW, 0), Math.max(current, 0) + WINDOW);
  byId("queue").replaceChildren(...shown.map((item) => row(view, item, item === items[current], openItem)));
  byId("queue").querySelector(".current")?.scrollIntoView({ block: "nearest" });
}

function row(view, item, isCurrent, openItem) {
  const { text, todo, draft } = view.summaries[item.index];
  const [className, mark] = item.word ? ["count", item.form] : draft ? ["count", todo.length || "draft"] : ["done", "✓"];
  return element(
    "li",
    { className: isCurrent ? "current" : "", onclick: () => openItem(item) },
    element("span", { className: "soft" }, item.index + 1),
    element("span", { className: "preview", dir: "auto" }, text),
    element("bdi", { className }, mark),
  );
}
