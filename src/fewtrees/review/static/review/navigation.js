// Moving between words, sentences and queues. Each of these runs in its turn.

import { counted } from "../dom.js";
import { get, send } from "./server.js";
import { currentRow, itemsOf, say, shown, state, update, waitingWords } from "./store.js";

/** @param {Item} item */
export async function open(item) {
  const row = itemsOf(state.tab).findIndex(({ index, word }) => index === item.index && word === item.word);
  await send("open", { show: item.index, key: state.summaries[item.index]?.key }, () => item.word || 1);
  update({ item: { index: state.index, word: item.word, row } });
  if (state.sentence && !item.word) update({ word: waitingWords()[0] ?? 1 });
}

/** To the queue's next item, or with -1 the one before. The item that was open may have left the queue. @param {number} by */
export async function step(by) {
  const items = itemsOf(state.tab);
  const row = currentRow(items);
  let next = items[row + by];
  if (row < 0 && state.tab === "suspects") next = items[Math.max(state.item?.row ?? 0, 0) + Math.min(by, 0)];
  else if (row < 0) next = items.filter(({ index }) => (index - state.index) * by > 0).at(by > 0 ? 0 : -1) ?? items[0];
  if (next) await open(next);
  else if (items.length) say(`That is the ${by > 0 ? "end" : "start"} of this queue, which holds ${counted(items.length, "item")}.`);
  else say("This queue is done.");
}

/** @param {Tab} tab */
export async function openTab(tab) {
  update({ tab, item: null });
  const items = itemsOf(tab);
  const item = items.find(({ index }) => index === state.index && tab !== "suspects") ?? items[0];
  if (item) await open(item);
}

/** @returns {string} the end of the shown sentence's address: its ID, or else its number as in "n=12" */
export function addressOfSentence() {
  const { sent_id, summary } = shown();
  return sent_id === summary.key ? encodeURIComponent(sent_id) : `n=${state.index + 1}`;
}

/** @type {(address: string) => Promise<boolean>} whether it ends in a sentence's ID or, failing that, its number */
export async function openAddress(address) {
  const name = new URLSearchParams(`name=${new URL(address).hash.slice(1).replaceAll("+", "%2B")}`).get("name") ?? "";
  const number = Number(name.match(/^(?:n=)?(\d+)$/)?.[1] ?? 0);
  let index = state.summaries.findIndex(({ id }) => id === name);
  if (index < 0 && number <= state.summaries.length) index = number - 1;
  if (index >= 0) await open({ index, word: 0 });
  else if (name) say(`There is no sentence “${name}”.`);
  return index >= 0;
}

/** Make these the hits. Those of the last search go first, so that they never pass for this one's. @param {HitSelection} selection */
export async function findHits(selection) {
  const { query, count } = selection;
  update({ hits: [], selection: null });
  if (query.trim()) update({ hits: await get("search", { query, count: count ? JSON.stringify(count) : "" }), selection });
}

/** @param {HitSelection} selection */
export async function search(selection) {
  await findHits(selection);
  if (!state.selection) return;
  update({ tab: "found", item: null });
  if (state.hits.length) await open(itemsOf("found")[0]);
  else say(`Nothing is found for “${selection.query}”. Press ? to see how to search.`);
}

/** @param {number} by */
export function move(by) {
  update({ word: Math.max(1, Math.min(state.word + by, shown().words.length)) });
}

export function nextWaitingWord() {
  const waiting = waitingWords();
  if (waiting.length) update({ word: waiting.find((id) => id > state.word) ?? waiting[0] });
  else if (shown().summary.draft) say("No doubtful word is left. If the rest is right too, press Shift+Enter.");
}
