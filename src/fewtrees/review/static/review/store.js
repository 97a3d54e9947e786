// The page's one state, and what follows from it. Views watch it, and only actions change it.

const DOUBTFUL = 0.8;
/** @type {Field[]} */
export const GUESSABLE = ["head", "deprel", "upos", "lemma", "xpos", "feats"];

/** @type {State} */
export const state = {
  name: "",
  version: "",
  saved: "",
  index: 0,
  sentence: null,
  can: { undo: false, redo: false, suggest: false, audit: false },
  model: null,
  unlearned: 0,
  unlearned_advice: 0,
  labels: {},
  ud: [],
  relations: {},
  tags: {},
  loss: null,
  summaries: [],
  suspects: [],
  word: 1,
  aim: null,
  moved: [],
  tab: "drafts",
  item: null,
  selection: null,
  offer: null,
  hits: [],
  training: null,
  message: null,
  isAccepting: false,
  isDragging: false,
  isTyping: false,
  saving: "saved",
};

/** @type {{keys: (keyof State)[], draw: () => void}[]} */
const watchers = [];

/** @type {(keys: (keyof State)[], draw: () => void) => void} */
export function watch(keys, draw) {
  watchers.push({ keys, draw });
}

/** @param {Partial<State>} changes */
export function update(changes) {
  const before = { ...state };
  Object.assign(state, changes);
  for (const { keys, draw } of watchers) if (keys.some((key) => before[key] !== state[key])) draw();
}

/** @param {string} text */
export const say = (text) => update({ message: { text } });

/** Return the open sentence. Call this only where there must be one. */
export const shown = () => /** @type {Sentence} */ (state.sentence);
export const selected = () => shown().words[state.word - 1];
export const currentKey = () => state.sentence?.summary.key;

/** @param {Word} word */
export const isChecked = (word) => word.checked.includes("head");
/** @param {Word} word */
export const isDoubtful = (word) => word.head === null || (!isChecked(word) && (word.arc_prob ?? 0) < DOUBTFUL);
/** @param {number | null} head */
export const headName = (head) => (head === 0 ? "the root" : (shown().words[(head ?? 0) - 1]?.form ?? "?"));

/** @type {(word: Word, field: Field) => string} */
export function valueOf(word, field) {
  if (field === "misc") return word.notes.join("|");
  return field === "Gloss" || field === "MSeg" || field === "MGloss" ? (word.misc[field] ?? "") : String(word[field] ?? "");
}

/** The words that ask for a look: the suspects, or the suggested ones, or where none were marked, the doubtful ones. */
export function waitingWords() {
  const { marked, summary, suspects, words } = shown();
  if (state.tab === "suspects") return suspects.map(({ word }) => word).sort((a, b) => a - b);
  return marked ? summary.todo : words.filter(isDoubtful).map((word) => word.id);
}

/** @type {(word: Word, arc: Arc) => boolean} advice may name a head alone */
const hasArc = (word, { head, deprel }) => word.head === head && (!deprel || word.deprel === deprel);

/** @returns {Arc[]} the arcs that the selected word might have in place of its own */
export function rivals() {
  const word = selected();
  const suspect = shown().suspects.find((doubted) => doubted.word === word.id);
  if (suspect) return [{ head: suspect.proposed.head, deprel: suspect.proposed.relation, prob: suspect.proposed_probability }];
  if (word.dispute.length) return word.dispute.filter((arc) => !hasArc(word, arc));
  return isChecked(word) || !word.alt_arc ? [] : [word.alt_arc];
}

/** @returns {Arc | undefined} */
export const rival = () => rivals()[0];

/** @type {(word: Word) => string | undefined} who proposed the word's own arc, where the advice and the model disagree */
export const proposerOf = (word) => word.dispute.find((arc) => hasArc(word, arc))?.source;

/** @type {(before: Sentence, after: Sentence, fields?: Field[]) => number[]} */
export function movedGuesses(before, after, fields = GUESSABLE) {
  /** @type {(word: Word, old?: Word) => boolean} */
  const hasMoved = (word, old) =>
    !old || fields.some((field) => !word.checked.includes(field) && valueOf(word, field) !== valueOf(old, field));
  return after.words.filter((word) => hasMoved(word, before.words[word.id - 1])).map((word) => word.id);
}

/** @type {(tab: Tab) => Item[]} */
export function itemsOf(tab) {
  if (tab === "suspects") return state.suspects;
  if (tab !== "found") return state.summaries.flatMap(({ queued }, index) => (queued || tab === "all" ? [{ index, word: 0 }] : []));
  const places = new Map(state.hits.length ? state.summaries.map(({ key }, index) => [key, index]) : []);
  return state.hits.flatMap(([key, words]) => words.map((word) => ({ index: places.get(key) ?? -1, word }))).filter(({ index }) => index >= 0);
}

/** @type {(items: Item[]) => number} the row of the sentence that is shown, or -1 */
export function currentRow(items) {
  const word = state.item?.index === state.index ? state.item.word : state.word;
  return items.findIndex((item) => item.index === state.index && (!item.word || item.word === word));
}
