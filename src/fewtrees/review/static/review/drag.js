// Dragging a word onto its head. The tree scrolls while the pointer is above or below it, and at no other time.

import { byId } from "../dom.js";
import { update } from "./store.js";

const DRAG_PIXELS = 8;
const SCROLL_MS = 30;
const MOST_SCROLL_PIXELS = 30;

const frame = byId("tree");

/** An arc belongs to its word's group, but passes over other words, so it is no place to drop on. @param {MouseEvent} pointer */
function wordUnder({ x, y }) {
  const part = document.elementFromPoint(x, y);
  if (part?.matches(".arc, .tip, .deprel")) return null;
  return Number(/** @type {SVGElement | null | undefined} */ (part?.closest(".word"))?.dataset.id) || null;
}

/**
 * Follow the mouse from a press on a word until it is released.
 * @param {MouseEvent} press
 * @param {{start: () => void, drop: (head: number | null) => void, click: () => void}} handlers
 */
export function followPress(press, { start, drop, click }) {
  let pointer = press;
  /** @type {number | undefined} */
  let scrolling;

  function scroll() {
    const { top, bottom } = frame.getBoundingClientRect();
    const beyond = Math.min(pointer.y - top - 4, 0) + Math.max(pointer.y - bottom + 4, 0);
    frame.scrollTop += Math.sign(beyond) * Math.min(4 + Math.abs(beyond) / 2, MOST_SCROLL_PIXELS);
    update({ aim: wordUnder(pointer) });
  }

  document.onmousemove = (event) => {
    pointer = event;
    if (!scrolling && Math.hypot(event.x - press.x, event.y - press.y) > DRAG_PIXELS) {
      scrolling = setInterval(scroll, SCROLL_MS);
      update({ isDragging: true });
      start();
    }
    if (scrolling) update({ aim: wordUnder(event) });
  };
  document.onmouseup = (event) => {
    document.onmousemove = document.onmouseup = null;
    if (!scrolling) return click();
    clearInterval(scrolling);
    const head = wordUnder(event);
    update({ isDragging: false, aim: null });
    drop(head);
  };
}
