// The page's one dialog, and the controls that its forms are made of.

import { byId, element, fill } from "../dom.js";

const dialog = byId("dialog", HTMLDialogElement);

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
 * Make a function that asks the server and draws the answer. Only the latest answer is drawn, however they arrive.
 * @template T
 * @param {() => Promise<T>} ask
 * @param {(answer: T | null) => void} draw gets null if the request failed
 */
export function refresher(ask, draw) {
  let latest = 0;
  return async () => {
    const number = ++latest;
    dialog.setAttribute("aria-busy", "true");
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
