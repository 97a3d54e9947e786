// What the model has learned: the learning curve, when retraining would help, its progress, and drafts that lag.

import { byId, counted, fetchJson, fill, shape } from "../dom.js";
import { say, state, update, watch } from "./store.js";

/** @param {number} share */
const percent = (share) => (100 * share).toFixed(0);

export async function poll() {
  /** @type {Training} */
  const training = await fetchJson("training");
  const fresh = training.warnings.filter((warning) => !state.training?.warnings.includes(warning));
  if (fresh.length) say(fresh.map((warning) => `Note: ${warning}`).join(" "));
  if (JSON.stringify(training) !== JSON.stringify(state.training)) update({ training });
  return training;
}

function draw() {
  if (!state.training) return;
  const { progress, curve } = state.training;
  const isRunning = progress !== null;
  byId("retrain", HTMLButtonElement).disabled = isRunning;
  byId("retrain").classList.toggle("primary", (state.unlearned > 0 || state.unlearned_advice > 0) && !isRunning);
  Object.assign(byId("progress"), { hidden: !isRunning, value: progress ?? 0 });
  fill(byId("model"), state.model ? `Drafts by ${state.model}` : "No model yet");
  fill(byId("training"), `${lag(state.training)} ${status(state.training)}`.trim());
  fill(byId("curve"), ...(curve.length ? plot(curve) : []));
}

/** @param {Training} training */
function status(training) {
  const { progress, failure } = training;
  if (progress !== null) return "Training. You can go on working.";
  if (failure) return `The training failed: ${failure}`;
  return `${score(training)} ${advice(training)}`;
}

/** @param {Training} training */
function lag({ old_drafts, redrafting }) {
  if (!old_drafts) return "";
  const next = redrafting ? "They are being made again." : "Search again to see the new ones.";
  return `Your search met ${counted(old_drafts, "draft")} from before your latest corrections. ${next}`;
}

/** @param {Training} training */
function score({ curve, least_trees }) {
  const last = curve.at(-1);
  if (!last) return state.model ? `The learning curve needs ${least_trees} whole trees that you corrected.` : "";
  return `${percent(last.las)}% of arcs right (LAS), likely ${percent(last.low)} to ${percent(last.high)}, ${basis(last)}.`;
}

/** @param {Training} training */
function advice({ learns_at_once }) {
  const arcs = counted(state.unlearned, "confirmed arc");
  if (state.unlearned_advice) return "Retrain now, and other drafts gain from the advice.";
  if (!learns_at_once) return state.unlearned ? `Retrain now: ${arcs} would improve the drafts.` : "";
  return state.unlearned ? `Retrain now to get more out of ${arcs}.` : "Each draft learns from your corrections so far.";
}

/** @param {Point} point */
function basis({ trees, method }) {
  if (!trees) return "on a few held-out trees";
  if (method === "left-out") return `on ${counted(trees, "tree")} new to the model that was drafting then, given your tags`;
  return `by cross-validation on ${counted(trees, "tree")}, given ${method === "with-tags" ? "your tags" : "no tags"}`;
}

/** The band is the 95% interval. @param {Point[]} unsorted */
function plot(unsorted) {
  const points = [...unsorted].sort((a, b) => a.arcs - b.arcs);
  const most = points[points.length - 1].arcs;
  const low = 10 * Math.floor(10 * Math.min(...points.map((point) => point.low)));
  const high = Math.min(10 * Math.floor(10 * Math.max(...points.map((point) => point.high))) + 10, 100);
  const x = (/** @type {Point} */ point) => 32 + (216 * point.arcs) / most;
  const y = (/** @type {number} */ las) => 70 - (62 * (100 * las - low)) / (high - low || 1);
  // Points that were measured in different ways are not joined.
  const joined = points.filter((point) => point.trees && point.method === unsorted.at(-1)?.method);
  const path = (/** @type {"las" | "low" | "high"} */ key) => joined.map((point) => `${x(point)},${y(point[key])}`);
  const title = (/** @type {Point} */ point) => shape("title", {}, `LAS ${percent(point.las)} from ${counted(point.arcs, "arc")}, ${basis(point)}`);
  return [
    shape("path", { class: "axes", d: "M27 6V70H252" }),
    shape("polygon", { points: [...path("high"), ...path("low").reverse()].join(" ") }),
    ...points.map((point) => shape("line", { x1: x(point), x2: x(point), y1: y(point.low), y2: y(point.high) })),
    shape("polyline", { points: path("las").join(" ") }),
    ...points.map((point) => shape("circle", { class: point.method, cx: x(point), cy: y(point.las), r: 3 }, title(point))),
    shape("text", { x: 0, y: 12 }, `${high}%`),
    shape("text", { x: 0, y: 72 }, `${low}%`),
    shape("text", { x: 30, y: 8 }, "arcs drafted right"),
    shape("text", { x: 27, y: 83 }, "0"),
    shape("text", { x: 252, y: 83, "text-anchor": "end" }, counted(most, "confirmed arc")),
  ];
}

watch(["training", "unlearned", "unlearned_advice", "model"], draw);
