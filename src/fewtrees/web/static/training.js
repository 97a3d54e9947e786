// The progress of retraining, and the learning curve.

import { byId, fetchJson, shape } from "./dom.js";

const POLL_MS = 1500;

// Resolves when no training is under way, to whether one was.
export async function followTraining() {
  for (let wasRunning = false; ; wasRunning = true) {
    const { progress, failure, curve } = await fetchJson("training");
    const isRunning = progress !== null;
    byId("retrain").disabled = isRunning;
    Object.assign(byId("progress"), { hidden: !isRunning, value: progress ?? 0 });
    const last = curve.length ? `LAS ${(100 * curve.at(-1).las).toFixed(1)} on held-out trees` : "";
    byId("training").textContent = isRunning ? `${Math.floor(100 * progress)}%` : (failure ?? last);
    byId("curve").replaceChildren(...(curve.length ? plot(curve) : []));
    if (!isRunning) return wasRunning;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function plot(points) {
  const most = Math.max(...points.map((point) => point.arcs));
  const low = Math.floor(100 * Math.min(...points.map((point) => point.low)));
  const high = Math.floor(100 * Math.max(...points.map((point) => point.high))) + 1;
  const x = (arcs) => 26 + (232 * arcs) / most;
  const y = (las) => 90 - (82 * (100 * las - low)) / (high - low);
  const title = ({ arcs, las }) => shape("title", {}, `${(100 * las).toFixed(1)} from ${arcs} arcs`);
  return [
    ...points.map((point) => shape("line", { x1: x(point.arcs), x2: x(point.arcs), y1: y(point.low), y2: y(point.high) })),
    shape("polyline", { points: points.map((point) => `${x(point.arcs)},${y(point.las)}`).join(" ") }),
    ...points.map((point) => shape("circle", { cx: x(point.arcs), cy: y(point.las), r: 3 }, title(point))),
    shape("text", { x: 0, y: 12 }, high),
    shape("text", { x: 0, y: 93 }, low),
    shape("text", { x: 24, y: 107 }, "0"),
    shape("text", { x: 268, y: 107, "text-anchor": "end" }, `${most.toLocaleString()} confirmed arcs`),
  ];
}
