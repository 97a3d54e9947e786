// The page's one dialog, and the controls that its forms are made of.

import { byId, element, fill } from "../dom.js";

const dialog = byId("dialog", HTMLDialogElement);
/** The number of the latest request of any form, since they all draw in the one dialog. */
let latest = 0;

/** The body scrolls between the controls and the footer. @type {(title: string, parts: {controls?: Node, body: Node, footer?: Node}) => void} */
export function openDialog(title, { controls, body, footer }) {
  fill(byId("dialog-title"), title);
  fill(byId("dialog-controls"), controls);
  fill(byId("dialog-body"), body);
  fill(byId("dialog-footer"), footer);
  complain("");
  if (!dialog.open) dialog.showModal();
}

export const closeDialog = () => dialog.close();

/** Show a fault inside the dialog, which covers the page's own message. An empty one clears it. @param {unknown} error */
export function complain(error) {
  fill(byId("dialog-fault"), error instanceof Error ? error.message : String(error));
}

/**
 * Make a function that asks the server, at once or after a delay in which it may be called again, and draws the answer.
 * Only the answer to the latest call is drawn, however they arrive.
 * @template T
 * @param {() => Promise<T>} ask
 * @param {(answer: T | null) => void} draw gets null if the request failed
 */
export function refresher(ask, draw) {
  return async (delay = 0) => {
    const number = ++latest;
    dialog.setAttribute("aria-busy", "true");
    if (delay) await new Promise((resolve) => setTimeout(resolve, delay));
    if (number !== latest) return;
    const [outcome] = await Promise.allSettled([ask()]);
    if (number !== latest) return;
    complain(outcome.status === "rejected" ? outcome.reason : "");
    draw(outcome.status === "fulfilled" ? outcome.value : null);
    dialog.setAttribute("aria-busy", "false");
  };
}

/** @type {(label: string, options: [value: string, title: string][], chosen: string, changed: (value: string) => void) => HTMLSelectElement} */
export function menu(label, options, chosen, changed) {
  const select = element("select", { onchange: () => changed(select.value) }, ...options.map(([value, title]) => element("option", { value }, title)));
  select.setAttribute("aria-label", label);
  select.value = chosen;
  return select;
}

dialog.onclose = () => byId("tree").focus({ preventScroll: true });
