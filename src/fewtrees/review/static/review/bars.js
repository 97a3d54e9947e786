// The bar over the sentence, and the bar on the selected word.

import { byId, element, fill } from "../dom.js";
import { addressOfSentence } from "./navigation.js";
import { get } from "./server.js";
import { currentKey, headName, isChecked, proposerOf, rivals, selected, state, watch } from "./store.js";

const PRECEDENTS = 4;
const SETTLE_MS = 150;

/** @param {string} text */
const name = (text) => element("b", {}, element("bdi", {}, text));

function drawHeader() {
  const { sentence } = state;
  for (const [id, isAllowed] of Object.entries(state.can)) byId(id, HTMLButtonElement).disabled = !isAllowed;
  for (const id of ["bar", "accept", "where"]) byId(id).hidden = !sentence;
  byId("play").hidden = !sentence?.clip;
  byId("redraft").hidden = !sentence?.stale;
  if (!sentence) return;
  fill(byId("redraft-title"), sentence.summary.advised ? "Draft with the advice" : "Draft again");
  history.replaceState(null, "", `#${addressOfSentence()}`);
  const [className, status] = sentence.summary.draft ? ["doubtful", "Draft"] : ["done", "✓ Confirmed"];
  const sure = sentence.confidence === null ? "" : `about ${Math.round(100 * sentence.confidence)}% of arcs right · `;
  const place = element("span", { className: "soft" }, sure, element("bdi", {}, sentence.sent_id ?? `number ${state.index + 1}`));
  fill(byId("where"), element("b", { className }, status), place);
}

/** @type {(head: number | null, relation: string | null) => (string | Node)[]} */
function arc(head, relation) {
  if (head === null) return ["without a head"];
  return head ? [`${relation ?? "dependent"} of ${head} `, name(headName(head))] : ["the root"];
}

function drawArc() {
  if (!state.sentence) return;
  const word = selected();
  const suspect = state.sentence.suspects.find((doubted) => doubted.word === word.id);
  const odds = suspect?.probability ?? (isChecked(word) ? null : word.arc_prob);
  const proposer = proposerOf(word);
  const lead = proposer && element("span", { className: "proposer" }, `${proposer}: `);
  fill(byId("arc"), lead, name(word.form), " is ", ...arc(word.head, word.deprel), odds !== null && ` (${odds.toFixed(2)})`);
  ["rival", "second-rival"].forEach((id, place) => {
    const other = rivals()[place];
    byId(id).hidden = !other;
    if (!other) return;
    const { source, head, deprel, prob } = other;
    fill(byId(`${id}-arc`), source ? `${source}: ` : "Or ", ...arc(head, deprel), prob !== undefined && ` (${prob.toFixed(2)})`);
  });
}

/** @type {number | undefined} */
let settling;

/** Show how the selected word was annotated elsewhere, once the selection has come to rest. */
function drawPrecedents() {
  clearTimeout(settling);
  fill(byId("precedents"));
  const { sentence, word } = state;
  if (!sentence) return;
  settling = setTimeout(async () => {
    /** @type {Record<"word" | "pair", Precedent[]> | null} */
    const ways = await get("precedents", { key: currentKey() ?? "", word: String(word) }).catch(() => null);
    if (!ways || sentence !== state.sentence || word !== state.word) return;
    const buttons = (/** @type {Precedent[]} */ precedents) =>
      precedents.slice(0, PRECEDENTS).map(({ label, times, query }) => element("button", { data: { query } }, `${label} ×${times}`));
    const pair = ways.pair.length ? [" and under ", name(headName(selected().head)), ...buttons(ways.pair)] : [];
    fill(byId("precedents"), ...(ways.word.length ? ["Confirmed elsewhere as", ...buttons(ways.word), ...pair] : ["Not yet confirmed elsewhere"]));
  }, SETTLE_MS);
}

watch(["sentence", "can"], drawHeader);
watch(["sentence", "word"], drawArc);
watch(["sentence", "word"], drawPrecedents);
