// After a correction, the offer to make it in like places too.

import { byId, element, fill } from "../dom.js";
import { get } from "./server.js";
import { currentKey, selected, state, update, valueOf, watch } from "./store.js";

let latest = 0;

/** Nothing waits for this, so an edit stays quick. @type {(before: Word, fields: Field[]) => Promise<void>} */
export async function offerLikePlaces(before, fields) {
  const field = fields.find((name) => valueOf(before, name) !== valueOf(selected(), name));
  if (!field) return;
  const number = ++latest;
  const [old, value] = [valueOf(before, field), valueOf(selected(), field)];
  update({ offer: null });
  /** @type {LikePlaces | null} */
  const places = await get("alike", { key: currentKey() ?? "", word: String(state.word), field, old }).catch(() => null);
  if (!places || number !== latest) return;
  update({ offer: { ...places, old, revision: { selection: { query: places.query }, node: "W", field, value: value || "_" } } });
}

export function withdrawOffer() {
  latest++;
  update({ offer: null });
}

function draw() {
  byId("offer").hidden = !state.offer;
  if (!state.offer) return;
  const { count, kind, shared, old, revision } = state.offer;
  const bold = (/** @type {string} */ text) => element("b", {}, element("bdi", {}, text));
  const [words, are, have, them] = count === 1 ? ["word", "is", "has", "it"] : ["words", "are", "have", "them"];
  const present = old ? [` ${are} `, bold(old)] : [` ${have} none`];
  const likeness = kind === "gloss" ? "glossed" : "spelled";
  fill(byId("offer"), `${count} more ${words} ${likeness} `, bold(shared), ...present, `. Make ${them} `, bold(revision.value), "… ", element("kbd", {}, "K"));
}

watch(["offer"], draw);
