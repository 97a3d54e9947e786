// The review page. State is in store.js, views draw it, and keyboard.js and mouse.js turn input into commands.

import "./tree.js";
import "./sentence.js";
import "./table.js";
import "./bars.js";
import "./status.js";
import "./queue.js";
import "./keyboard.js";
import "./mouse.js";
import { byId } from "../dom.js";
import { begin } from "./commands.js";
import { findHits, openAddress, openTab } from "./navigation.js";
import { send } from "./server.js";
import { itemsOf, state, update, watch } from "./store.js";
import { poll } from "./training.js";
import { act, isIdle } from "./turns.js";

const POLL_MS = 1500;

/** Show what another tab, another program or a training has changed. */
async function keepUp() {
  const { saved } = state;
  const training = document.hidden ? null : await poll().catch(() => null);
  // An answer that crossed one of this tab's own commands may be older than what the page shows.
  if (!training || training.saved === saved || state.saved !== saved || !isIdle()) return;
  // A file that cannot be read is reported once.
  update({ saved: training.saved });
  act(() => send("show"));
}

/** @type {number | undefined} */
let resizing;

onresize = () => {
  clearTimeout(resizing);
  resizing = setTimeout(() => isIdle() && act(() => send("show")), 200);
};
onhashchange = ({ newURL }) => begin(() => act(() => openAddress(newURL)));
onfocus = keepUp;
setInterval(keepUp, POLL_MS);

act(async () => {
  const address = location.href;
  await send("show");
  // A reload keeps the search and the queue.
  /** @type {Partial<Pick<State, "selection" | "tab">>} */
  const earlier = JSON.parse(sessionStorage.getItem("queue") ?? "{}");
  if (earlier.selection) {
    byId("query", HTMLInputElement).value = earlier.selection.query;
    await findHits(earlier.selection).catch(() => {});
  }
  const tab = /** @type {Tab[]} */ ([earlier.tab ?? "suspects", "suspects", "drafts"]).find((name) => itemsOf(name).length) ?? "all";
  update({ tab });
  watch(["selection", "tab"], () => sessionStorage.setItem("queue", JSON.stringify({ selection: state.selection, tab: state.tab })));
  if (!(await openAddress(address))) await openTab(tab);
  await poll();
});
