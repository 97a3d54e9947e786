// What the server sends (views.py and hits.py), and what the page adds to it.

type Field = "form" | "head" | "deprel" | "upos" | "lemma" | "xpos" | "feats" | "Gloss" | "MSeg" | "MGloss" | "misc";
type Tab = "drafts" | "suspects" | "found" | "all";

/** `source` is "Advice" or "Model", for one side of a dispute. */
interface Arc { head: number; deprel: string | null; prob?: number; source?: string }

interface Word {
  id: number;
  form: string;
  lemma: string | null;
  upos: string | null;
  xpos: string | null;
  feats: string | null;
  head: number | null;
  deprel: string | null;
  arc_prob: number | null;
  alt_arc: Arc | null;
  /** The advice’s arc and the model’s, if they differ and the word’s is not confirmed. */
  dispute: Arc[];
  misc: Record<string, string>;
  /** MISC's items, less those that fewtrees keeps. */
  notes: string[];
  checked: string[];
}

interface Summary { key: string; id: string | null; text: string; arcs: number; todo: number[]; queued: boolean; draft: boolean; advised: boolean }

interface Suspect {
  word: number;
  form: string;
  proposed: { head: number; relation: string | null };
  probability: number;
  proposed_probability: number;
}

/** One that `blocks` is asked about before the sentence is accepted. It is mended in the word's `field`. */
interface Problem { word: number | null; message: string; remedy: string; field: Field | null; blocks: boolean }

interface Sentence {
  sent_id: string | null;
  confidence: number | null;
  draft: string[];
  words: Word[];
  multiwords: { first: number; last: number; form: string; misc: Record<string, string> }[];
  stamp: string;
  svg: string;
  rtl: boolean;
  problems: Problem[];
  /** What a new export says against the treebank. */
  clashes: { message: string; can_take: boolean }[];
  suspects: Suspect[];
  summary: Summary;
  /** Whether `suggest` chose words in it. */
  marked: boolean;
  /** Whether the model at hand has yet to draft it. */
  stale: boolean;
  own_comments: string[];
  translations: Record<string, string>;
  clip: { name: string; found: boolean; start: number; end: number } | null;
}

interface View {
  name: string;
  version: string;
  saved: string;
  index: number;
  sentence: Sentence | null;
  can: Record<"undo" | "redo" | "suggest" | "audit", boolean>;
  model: string | null;
  /** How many new arcs make retraining worth while, or 0. */
  unlearned: number;
  /** Likewise for words that have advice. */
  unlearned_advice: number;
  labels: Partial<Record<Field, string[]>>;
  /** The columns whose labels are UD's. */
  ud: string[];
  /** The relations that each tag goes with, and the tags that each relation goes with, the commonest first. */
  relations: Record<string, string[]>;
  tags: Record<string, string[]>;
  /** The sentences whose edits another program has saved over, and those that it has deleted. */
  loss: { edited: string[]; deleted: string[]; advised: string[] } | null;
  summaries: Summary[];
  suspects: (Suspect & { index: number })[];
}

interface Question { question: string; name: string; proposal: string }
type Answer = Partial<View & Question> & { word?: number; notice?: string; reply?: ReplyReport };

interface Point { arcs: number; las: number; low: number; high: number; method: string; trees: number | null }

interface Training {
  progress: number | null;
  learns_at_once: boolean;
  /** How many drafts the latest search found older than the latest corrections. */
  old_drafts: number;
  redrafting: boolean;
  failure: string | null;
  warnings: string[];
  curve: Point[];
  least_trees: number;
  /** The latest job of asking a server. */
  advice: { token: string; is_running: boolean; text: string; failure: string; has_key: boolean } | null;
  saved: string;
}

interface AdviceForm { way: "chat" | "server" | ""; url: string; llm: string; has_advice: boolean; key_variable: string }

interface AdviceOrder { way: "chat" | "server"; count: number; key: string; show_forms: boolean; again: boolean; url: string; llm: string }

/** The server keeps these very requests under `token`. */
interface AdvicePlan {
  token: string;
  parts: { text: string; sentences: number }[];
  disclosure: string;
  tokens: number;
  server: { host: string; is_local: boolean; has_key: boolean } | null;
}

/** How many answers a pasted text held of each kind, and the labels that it covers in each part. */
interface ReplyReport { read: number; unfit: number; foreign: number; parts: string[][] }

interface Precedent { label: string; times: number; query: string }

/** A search's hits, or only those of one of its counts. */
interface HitSelection { query: string; count?: { by: string[]; values: (string | null)[]; in_drafts: boolean } }

interface Counts { counts: { values: (string | null)[]; confirmed: number; drafts: number }[]; nodes: string[]; features: string[] }

interface Revision { selection: HitSelection; node: string; field: string; value: string }

interface Preview {
  /** In `text` and `gloss`, every second piece is a word that was found. */
  rows: { mark: string; id: string | null; text: string[]; gloss: string[]; changes: { old: string | null; new: string | null; was_guess: boolean }[]; obstacle: string | null }[];
  /** How many hits have the value already. */
  settled: number;
}

interface LikePlaces { count: number; kind: "gloss" | "form"; shared: string; query: string }

/** A part of speech, label, gloss or clitic of the treebank. `value` is what it is taken for. */
interface LanguageItem {
  key: string;
  words: number;
  examples: [form: string, gloss: string][];
  value: unknown;
  usage: { upos: string | null; deprel: string | null };
}

interface LanguageForm extends Record<"tags" | "features" | "glosses" | "clitics", LanguageItem[]> {
  file: string;
  name: string | null;
  code: string | null;
  order: { key: string; note: string; value: string | null }[];
  split: boolean | string[] | null;
  unmatched: string[];
}

/** A place in a queue. Its `word` is 0 where the whole sentence is meant. */
interface Item { index: number; word: number }

interface Message { text: string; isFault?: boolean; button?: { title: string; press: () => void } }

interface State extends View {
  /** The selected word's ID, and the head that is being chosen for it. */
  word: number;
  aim: number | null;
  /** The words whose guesses the last change moved. */
  moved: number[];
  tab: Tab;
  /** The item that was last opened, and its row then. */
  item: (Item & { row: number }) | null;
  selection: HitSelection | null;
  offer: (LikePlaces & { old: string; revision: Revision }) | null;
  hits: [key: string, words: number[]][];
  training: Training | null;
  message: Message | null;
  isAccepting: boolean;
  isDragging: boolean;
  /** Whether the open field holds something that is not saved. */
  isTyping: boolean;
  saving: "saved" | "saving" | "failed";
}

/** One of the labels on offer in the prompt. Enter takes the one that `isBest`, unless another is picked. */
interface Choice {
  value: string;
  title: string;
  note?: string;
  isBest?: boolean;
  /** Is done in the place of answering the prompt. */
  instead?: () => void;
}
