// Everything that a key or a button can do, by the name of its key.

import { byId, saveFile } from "../dom.js";
import { openAdvice } from "./advice.js";
import { changeAllHits, changeLikePlaces } from "./bulk.js";
import { openCounts } from "./counts.js";
import { accept, actHere, confirm, edit, takeRival, typeComments, typeForms, typeNewWord, typeTranslation, typeValue } from "./editing.js";
import { refreshLanguageForm, toggleLanguageForm } from "./language.js";
import { move, nextWaitingWord, openTab, step } from "./navigation.js";
import { withdrawOffer } from "./offers.js";
import { openPrompt } from "./prompt.js";
import { get, send } from "./server.js";
import { currentKey, say, shown, state, update } from "./store.js";
import { poll } from "./training.js";
import { act } from "./turns.js";

const audio = byId("audio", HTMLAudioElement);
/** The long jobs that have been asked for, each of which can wait only once. */
const asked = new Set();

/** @type {Record<string, () => void>} */
const ANYWHERE = {
  n: () => act(() => step(1)),
  p: () => act(() => step(-1)),
  z: () => act(() => send("undo").then(withdrawOffer).then(refreshLanguageForm)),
  y: () => act(() => send("redo").then(refreshLanguageForm)),
  "/": () => byId("query", HTMLInputElement).select(),
  "?": () => byId("keys", HTMLDialogElement).showModal(),
  Escape: () => {},
  count: () => act(openCounts),
  bulk: () => act(changeAllHits),
  k: () => act(changeLikePlaces),
  language: () => act(toggleLanguageForm),
  advise: () => act(openAdvice),
  "stop-asking": () => act(() => send("stop-asking").then(poll)),
  recover: () => act(() => send("recover")),
  "leave-lost": () => act(() => send("leave-lost")),
  suggest: () => job("Choosing words…", suggest),
  audit: () => job("Auditing…", () => send("audit").then(() => (state.suspects.length ? openTab("suspects") : undefined))),
  retrain: () => job("Reading the treebank…", () => send("retrain").then(poll)),
};

/** @type {Record<string, () => void>} */
const IN_A_SENTENCE = {
  ArrowLeft: () => act(() => move(shown().rtl ? 1 : -1)),
  ArrowRight: () => act(() => move(shown().rtl ? -1 : 1)),
  ArrowUp: () => act(() => move(-1)),
  ArrowDown: () => act(() => move(1)),
  PageUp: () => act(() => move(-10)),
  PageDown: () => act(() => move(10)),
  Home: () => act(() => move(-Infinity)),
  End: () => act(() => move(Infinity)),
  d: () => act(nextWaitingWord),
  Enter: confirm,
  " ": () => takeRival(0),
  "second-rival": () => takeRival(1),
  accept: () => accept(),
  h: () => typeValue("head"),
  0: () => actHere(() => edit("set", { head: 0 })),
  ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => typeValue("head", digit)])),
  w: () => typeValue("form"),
  r: () => typeValue("deprel"),
  t: () => typeValue("upos"),
  l: () => typeValue("lemma"),
  x: () => typeValue("xpos"),
  f: () => typeValue("feats"),
  g: () => typeValue("Gloss"),
  b: () => typeValue("MSeg"),
  G: () => typeValue("MGloss"),
  i: () => typeValue("misc"),
  e: () => typeTranslation(),
  c: typeComments,
  s: () => typeForms("split-token", "Put spaces (or |) between the tokens"),
  m: () => typeForms("multiword", "The words that it stands for"),
  "add-before": () => typeNewWord("before"),
  "+": () => typeNewWord("after"),
  "delete-word": () => actHere(() => edit("delete-word")),
  j: () => actHere(() => edit("join-token")),
  S: () => actHere(() => edit("split-sentence")),
  J: () => actHere(() => edit("join-sentence")),
  u: () => actHere(() => (state.model ? edit("redraft") : say("There is no model to draft with. Press Retrain."))),
  v: () => act(play),
  svg: () => act(() => save("svg")),
  tex: () => act(() => save("tex")),
};

/** @param {string} name */
export const isCommand = (name) => Object.hasOwn(ANYWHERE, name) || Object.hasOwn(IN_A_SENTENCE, name);

/** @param {string} name */
export function command(name) {
  begin(ANYWHERE[name] ?? (state.sentence ? IN_A_SENTENCE[name] : () => {}));
}

/** Whatever is typed in the prompt is saved before anything else is done. @param {() => void} action */
export function begin(action) {
  if (openPrompt()?.settle() === false) return byId("answer").focus();
  update({ message: null });
  action();
}

/** @type {(title: string, work: () => Promise<unknown>) => void} */
function job(title, work) {
  if (asked.has(title)) return;
  asked.add(title);
  const release = () => void asked.delete(title);
  act(async () => {
    say(title);
    await work().finally(release);
    if (state.message?.text === title) update({ message: null });
  }, release);
}

async function suggest() {
  const words = byId("words", HTMLInputElement).valueAsNumber;
  if (!Number.isSafeInteger(words) || words < 1) throw new Error("Type how many words to suggest: a whole number, such as 100.");
  await send("suggest", { words });
  await openTab("drafts");
}

async function play() {
  const { clip } = shown();
  if (!clip) return say("This sentence names no recording with times. It needs # sound_url and # sent_timecode.");
  if (!clip.found) return say(`The recording ${clip.name} is not found. Put it beside the treebank.`);
  audio.src = `sound?${new URLSearchParams({ key: currentKey() ?? "" })}#t=${clip.start},${clip.end}`;
  audio.play().catch((error) => error.name === "AbortError" || say(`This browser cannot play ${clip.name}. Save it as WAV or MP3.`));
}

/** @param {string} suffix */
async function save(suffix) {
  const files = await get("files", { key: currentKey() ?? "" });
  saveFile(`${shown().sent_id ?? "tree"}.${suffix}`, files[suffix]);
}
