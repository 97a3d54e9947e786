// The review page. State is in store.js, views draw it, and keyboard.js and mouse.js turn input into commands.

import "./tree.js";
import "./sentence.js";
import "./table.js";
import "./bars.js";
import "./queue.js";
import "./keyboard.js";
import "./mouse.js";
import { begin } from "./commands.js";
import { openAddress, openTab } from "./navigation.js";
import { openPrompt } from "./prompt.js";
import { send } from "./server.js";
import { itemsOf, state, update } from "./store.js";
import { poll } from "./training.js";
import { act, isIdle } from "./turns.js";

const POLL_MS = 1500;

/** Show what another tab, another program or a training has changed. */
async function keepUp() {
  const training = document.hidden ? null : await poll().catch(() => null);
  if (!training || training.saved === state.saved || !isIdle()) return;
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
onbeforeunload = (event) => openPrompt()?.isTouched && event.preventDefault();
onfocus = keepUp;
setInterval(keepUp, POLL_MS);

act(async () => {
  const address = location.href;
  await send("show");
  const tab = /** @type {Tab[]} */ (["suspects", "drafts"]).find((name) => itemsOf(name).length) ?? "all";
  update({ tab });
  if (!(await openAddress(address))) await openTab(tab);
  await poll();
});
