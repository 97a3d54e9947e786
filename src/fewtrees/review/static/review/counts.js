// Counting a search's hits by one thing or two. A click on a count makes its hits the queue.

import { counted, element, fill } from "../dom.js";
import { closeDialog, menu, openDialog, refresher } from "./dialog.js";
import { search } from "./navigation.js";
import { get } from "./server.js";
import { state } from "./store.js";
import { act } from "./turns.js";

const COLUMNS = { deprel: "relation", upos: "UPOS", lemma: "lemma", form: "form", Gloss: "gloss", xpos: "XPOS", feats: "all features" };
const MOST_ROWS = 300;
const MOST_COLUMNS = 30;

/** The last keys, which the next count starts with if it can. @type {string[]} */
let keys = [];

/** @type {(counts: Counts) => [key: string, title: string][]} */
function keysOnOffer({ nodes, features }) {
  const values = [...Object.entries(COLUMNS), ...features.map((name) => [name.replace("[", "__").replace("]", ""), name])];
  const orders = nodes.flatMap((first, place) => nodes.slice(place + 1).map((second) => [`${first}#${second}`, `order of ${first} and ${second}`]));
  const ofNodes = nodes.flatMap((node) => values.map(([name, title]) => [`${node}.${name}`, nodes.length > 1 ? `${title} of ${node}` : title]));
  return /** @type {[string, string][]} */ ([...orders, ...ofNodes, ["meta.speaker_id", "speaker"]]);
}

export async function openCounts() {
  if (!state.selection) return;
  const { query } = state.selection;
  const count = (/** @type {string[]} */ by) => /** @type {Promise<Counts>} */ (get("counts", { query, by: JSON.stringify(by) }));
  const offered = keysOnOffer(await count([]));
  if (!keys.length || !keys.every((key) => offered.some(([other]) => other === key))) keys = [offered[0][0]];
  const body = element("div", { id: "counts" });
  const refresh = refresher(() => count(keys), (answer) => fill(body, ...(answer ? tables(query, keys, answer.counts) : [])));
  const menus = [menu("Count by", offered, keys[0], choose), menu("And by", [["", "nothing else"], ...offered], keys[1] ?? "", choose)];

  function choose() {
    keys = menus.map(({ value }) => value).filter(Boolean);
    refresh();
  }

  const footer = element("span", { className: "soft" }, "Click a count to see its places. Drafts are counted apart, because a parser’s errors are systematic.");
  openDialog(`Count ${query}`, { controls: element("div", { className: "row" }, "Count by", menus[0], "and by", menus[1]), body, footer });
  await refresh();
}

/** @type {(query: string, by: string[], counts: Counts["counts"]) => Node[]} */
function tables(query, by, counts) {
  /** @type {(values: (string | null)[], isDraft: boolean) => HTMLElement} */
  function cell(values, isDraft) {
    const times = byValues.get(JSON.stringify(values))?.[isDraft ? "drafts" : "confirmed"];
    const onclick = () => {
      closeDialog();
      act(() => search({ query, count: { by, values, in_drafts: isDraft } }));
    };
    return element("td", {}, times ? element("button", { onclick }, times.toLocaleString("en")) : "·");
  }

  const byValues = new Map(counts.map((count) => [JSON.stringify(count.values), count]));
  const [rows, columns] = [0, 1].map((place) => [...new Set(counts.map(({ values }) => values[place]))]);
  const heading = (/** @type {string | null} */ value) => element("th", { dir: "auto" }, value?.replaceAll(" << ", " before ") ?? "(none)");
  /** @type {(titles: (string | null)[], cells: (row: string | null) => Node[]) => Node} */
  const table = (titles, cells) =>
    element("table", {}, element("tr", {}, ...titles.map(heading)), ...rows.slice(0, MOST_ROWS).map((row) => element("tr", {}, heading(row), ...cells(row))));
  const hidden = Math.max(rows.length - MOST_ROWS, 0) + Math.max(columns.length - MOST_COLUMNS, 0);
  const note = element("p", { className: "soft" }, hidden > 0 && `${counted(hidden, "rarer value")} left out. “fewtrees search” lists them all.`);
  if (by.length === 1) return [table(["", "Confirmed", "In drafts"], (row) => [cell([row], false), cell([row], true)]), note];
  const shown = columns.slice(0, MOST_COLUMNS);
  const crossed = (/** @type {boolean} */ isDraft) =>
    table([isDraft ? "In drafts" : "Confirmed", ...shown], (row) => shown.map((column) => cell([row, column], isDraft)));
  return [...[false, true].filter((isDraft) => counts.some((count) => (isDraft ? count.drafts : count.confirmed))).map(crossed), note];
}
