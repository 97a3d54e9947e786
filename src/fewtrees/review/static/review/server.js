// Commands to the server, whose answers become the state.

import { byId, fetchJson } from "../dom.js";
import { currentKey, movedGuesses, say, state, update } from "./store.js";

// A reloaded tab keeps its undo. A duplicated one starts with a copy of this storage, and must not share it.
const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const tab = (visit?.type === "reload" && sessionStorage.getItem("tab")) || crypto.randomUUID();
sessionStorage.setItem("tab", tab);

// The statuses of a refused edit: another has changed the same value, or what it was about is gone.
export const CHANGED = 409;
export const GONE = 410;
const SAVING = ["edit", "bulk", "state", "reply"];

/**
 * @param {string} name
 * @param {object} [details]
 * @param {(answer: Sentence) => number} [choose] picks the word to select, if that is not to stay
 * @returns {Promise<Answer>}
 */
export async function send(name, details = {}, choose = undefined) {
  const width = Math.max(byId("sentence").clientWidth - 40, 200);
  const sight = { version: state.version, show: state.index, key: currentKey(), stamp: state.sentence?.stamp, word: state.word };
  const request = fetchJson("command", { name, tab, width, ...sight, ...details });
  /** @type {Answer} */
  const answer = await (SAVING.includes(name) ? tracked(request) : request);
  const { question, notice, word, reply, ...view } = answer;
  if (question) return answer;
  update(withSentence(view, word ?? (view.sentence && choose?.(view.sentence)) ?? state.word));
  if (notice) say(notice);
  return answer;
}

/** Show how a save goes. One that succeeds takes away the complaint about an earlier try. @param {Promise<Answer>} request */
async function tracked(request) {
  update({ saving: "saving" });
  try {
    const answer = await request;
    update({ saving: "saved", message: state.message?.isFault ? null : state.message });
    return answer;
  } catch (error) {
    update({ saving: "failed" });
    throw error;
  }
}

/** @type {(route: string, parameters: Record<string, string>) => Promise<any>} */
export const get = (route, parameters) => fetchJson(`${route}?${new URLSearchParams(parameters)}`);

/**
 * Return the changes that an answer makes to the state. One about a single sentence leaves out the lists, so they are mended here.
 * @type {(view: Partial<View>, word: number) => Partial<State>}
 */
function withSentence(view, word) {
  const { sentence, index = 0 } = view;
  if (!sentence) return view;
  const isOpen = (/** @type {Item} */ item) => item.index !== index || sentence.suspects.some(({ word }) => word === item.word);
  const earlier = state.sentence?.summary.key === sentence.summary.key ? state.sentence : null;
  const isComparable = earlier?.words.length === sentence.words.length;
  return {
    summaries: state.summaries.map((summary, place) => (place === index ? sentence.summary : summary)),
    suspects: state.suspects.filter(isOpen),
    ...view,
    word: Math.min(word, sentence.words.length),
    moved: earlier?.stamp === sentence.stamp ? state.moved : earlier && isComparable ? movedGuesses(earlier, sentence) : [],
  };
}
