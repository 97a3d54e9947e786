// What a person does takes effect in order, each action on the outcome of the last. None is dropped in silence.

import { RequestError } from "../dom.js";
import { CHANGED, GONE, send } from "./server.js";
import { update } from "./store.js";

const PAUSE_MS = 700;

/** @typedef {{action: () => unknown, drop?: () => string | void}} Turn */

/** @type {Turn[]} */
const waiting = [];
let isRunning = false;
let hushedAt = -Infinity;

export const isIdle = () => !isRunning;
export const hasWaiting = () => waiting.length > 0;

/**
 * @param {Turn["action"]} action
 * @param {Turn["drop"]} [drop] is called in its place if an earlier action fails, and gives what was typed for it
 */
export function act(action, drop) {
  waiting.push({ action, drop });
  if (!isRunning) void run();
}

/**
 * Say what went wrong, and drop the actions that were meant to follow.
 * @param {unknown} error
 * @param {Message["button"]} [button]
 */
export async function report(error, button) {
  const text = error instanceof Error ? error.message : String(error);
  if (error instanceof RequestError && [CHANGED, GONE].includes(error.status)) await send("show").catch(() => {});
  update({ message: { text: text + dropWaiting(), isFault: true, button } });
}

/** @returns {string} a sentence on what was dropped, if anything was */
export function dropWaiting() {
  const dropped = waiting.splice(0);
  const typed = dropped.map(({ drop }) => drop?.()).filter(Boolean).map((text) => `“${text}”`);
  if (!dropped.length) return "";
  hush();
  return ` What you did next was not applied${typed.length ? `: ${typed.join(", ")}` : ""}.`;
}

/** Ignore keys until the typist pauses, since they may be typing a label with no field open. */
export function hush() {
  hushedAt = performance.now();
}

export const isHushed = () => performance.now() - hushedAt < PAUSE_MS;

async function run() {
  isRunning = true;
  document.body.setAttribute("aria-busy", "true");
  for (let turn; (turn = waiting.shift()); ) {
    try {
      await turn.action();
    } catch (error) {
      await report(error);
    }
  }
  isRunning = false;
  document.body.setAttribute("aria-busy", "false");
}
