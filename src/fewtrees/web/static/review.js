// The review page: its state, and what keys and clicks do.

import { byId, element, fetchJson } from "./dom.js";
import { ask } from "./prompt.js";
import { drawQueue, itemsOf } from "./queue.js";
import { drawSentence, headName, isChecked, isDoubtful, markWord } from "./sentence.js";
import { followTraining } from "./training.js";

const QUESTIONS = { deprel: "Relation", upos: "UPOS", lemma: "Lemma", xpos: "XPOS", feats: "Features" };

// The server's last answer, and the page's own state. `aim` is the head being chosen, if one is.
const view = { version: "", index: 0, word: 1, aim: null, tab: "drafts", passed: new Set() };
let pending = Promise.resolve();
let failures = 0;
// While a prompt waits its turn, keys are its text and not commands.
let typedAhead = null;

const selected = () => view.sentence.words[view.word - 1];
const suspectHere = () => view.suspects.find(({ index, word }) => index === view.index && word === view.word);

// Actions run one after another, each on the outcome of the last. A failure drops those that were waiting.
function act(action) {
  const failuresSeen = failures;
  pending = pending.then(async () => {
    if (failures !== failuresSeen) return;
    byId("message").hidden = true;
    document.body.ariaBusy = true;
    try {
      await action();
    } catch (error) {
      say(error.message);
      if (error.status === 409) await open({ index: view.index }).catch((other) => say(other.message));
      failures += 1;
      typedAhead = null;
    }
    if (view.summaries) draw();
    document.body.ariaBusy = false;
  });
}

function say(message) {
  Object.assign(byId("message"), { textContent: message, hidden: false });
}

async function send(name, details = {}) {
  Object.assign(view, await fetchJson("command", { name, version: view.version, show: view.index, ...details }), { aim: null });
  if (!view.sentence) return;
  view.summaries[view.index] = view.sentence.summary;
  view.word = Math.min(view.word, view.sentence.words.length);
}

const edit = (action, details) => send("edit", { edit: { action, sentence: view.index, word: view.word, ...details } });

async function open({ index, word }) {
  await send("show", { show: index });
  view.word = word ?? waitingWords()[0] ?? 1;
}

// The suggested words, or where none were marked, the doubtful ones.
function waitingWords() {
  const { summary, words, comments } = view.sentence ?? { words: [], comments: [] };
  const isMarked = comments.some((line) => line.startsWith("# highlight"));
  return isMarked ? summary.todo : words.filter(isDoubtful).map((word) => word.id);
}

async function step(by) {
  const items = itemsOf(view, view.tab);
  const here = items.findIndex(({ index, word }) => index === view.index && (word ?? view.word) === view.word);
  const beyond = view.tab === "suspects" ? items : items.filter(({ index }) => (index - view.index) * by > 0);
  const next = here >= 0 ? items[here + by] : (beyond.at(by > 0 ? 0 : -1) ?? items[0]);
  await (next ? open(next) : say(items.length ? "That is the end of this queue." : "This queue is done."));
}

function nextWaitingWord() {
  const waiting = waitingWords();
  view.word = waiting.find((id) => id > view.word) ?? waiting[0] ?? view.word;
}

async function confirm() {
  if (view.aim !== null) return edit("set", { head: view.aim });
  await edit("confirm");
  if (view.tab === "suspects") view.passed.add(`${view.index} ${view.word}`);
  await (view.tab === "suspects" || (view.tab === "drafts" && !view.sentence.summary.queued) ? step(1) : nextWaitingWord());
}

function rival() {
  const [suspect, word] = [suspectHere(), selected()];
  if (suspect) return { head: suspect.proposed.head, deprel: suspect.proposed.relation, prob: suspect.proposed_probability };
  return isChecked(word) ? null : word.alt_arc;
}

function takeRival() {
  const arc = rival();
  if (!arc) return say("This arc has no serious rival. Press H to choose a head.");
  return edit("set", { head: arc.head, values: arc.deprel && arc.deprel !== "_" ? { deprel: arc.deprel } : {} });
}

function prompt(question, value, labels) {
  const typed = typedAhead;
  typedAhead = null;
  return ask(question, value, typed, labels);
}

async function type(field) {
  draw();
  const answer = await prompt(`${QUESTIONS[field]} of “${selected().form}”`, selected()[field], view.labels[field]);
  if (answer !== null) await edit("set", { values: { [field]: answer } });
}

async function reshape(action, question) {
  const answer = await prompt(question, selected().form);
  if (answer !== null) await edit(action, { forms: answer.split(answer.includes("|") ? "|" : /\s+/) });
}

function move(by) {
  const within = (id) => Math.max(1, Math.min(id + by, view.sentence.words.length));
  if (view.aim === null) view.word = within(view.word);
  else view.aim = within(view.aim);
}

function choose(id, field) {
  if (field in QUESTIONS && view.aim === null) typedAhead = "";
  act(() => pick(id, field));
}

async function pick(id, field) {
  if (view.aim !== null && id !== view.word && typedAhead === null) return edit("set", { head: id });
  Object.assign(view, { word: id, aim: field === "head" ? id : null });
  if (field in QUESTIONS) await type(field);
}

const KEYS = {
  ArrowLeft: () => move(view.sentence.rtl ? 1 : -1),
  ArrowRight: () => move(view.sentence.rtl ? -1 : 1),
  ArrowUp: () => move(-1),
  ArrowDown: () => move(1),
  Escape: () => (view.aim = null),
  Enter: confirm,
  " ": takeRival,
  d: nextWaitingWord,
  h: () => (view.aim = view.sentence.words[selected().head - 1]?.id ?? view.word),
  0: () => edit("set", { head: 0 }),
  r: () => type("deprel"),
  t: () => type("upos"),
  l: () => type("lemma"),
  x: () => type("xpos"),
  f: () => type("feats"),
  s: () => reshape("split-token", "Put spaces (or |) between the tokens"),
  m: () => reshape("multiword", "The words that it stands for"),
  j: () => edit("join-token"),
  S: () => edit("split-sentence"),
  J: () => edit("join-sentence"),
  a: () => edit("accept").then(() => step(1)),
  n: () => step(1),
  p: () => step(-1),
  z: () => send("undo"),
  "?": () => byId("keys").showModal(),
};
const BUTTONS = { confirm: "Enter", rival: " ", head: "h", root: "0", accept: "a", skip: "n", back: "p", undo: "z", help: "?" };

function press(key) {
  if (!view.sentence && !"z?".includes(key)) return;
  if ([..."rtlxfsm"].includes(key)) typedAhead = "";
  act(() => KEYS[key]());
}

function draw() {
  const { sentence } = view;
  drawQueue(view, (tab) => act(() => openTab(tab)), (item) => act(() => open(item)));
  for (const [name, isAllowed] of Object.entries(view.can)) byId(name).disabled = !isAllowed;
  for (const id of ["sentence", "bar", "sheet", "accept"]) byId(id).hidden = !sentence;
  history.replaceState(null, "", `#${view.index + 1}`);
  if (!sentence) return byId("where").replaceChildren("The file is empty. Suggest draws sentences from the pool.");
  const [className, state] = sentence.summary.draft ? ["doubtful", "Draft"] : ["done", "✓ Confirmed"];
  const sure = sentence.confidence === null ? "" : ` · about ${Math.round(100 * sentence.confidence)}% of arcs right`;
  const place = element("span", { className: "soft" }, element("bdi", {}, sentence.sent_id ?? `number ${view.index + 1}`), sure);
  byId("where").replaceChildren(element("b", { className }, state), place);
  const suspects = view.tab === "suspects" ? itemsOf(view, view.tab).filter(({ index }) => index === view.index) : [];
  drawSentence(sentence, [...waitingWords(), ...suspects.map(({ word }) => word)], choose);
  drawArc();
}

function drawArc() {
  const [word, other, isAiming] = [selected(), rival(), view.aim !== null];
  const name = (text) => element("b", {}, element("bdi", {}, text));
  const arc = (head, relation) => (head === 0 ? ["the root"] : [`${relation ?? "dependent"} of `, name(headName(view.sentence, head))]);
  const odds = suspectHere()?.probability ?? (isChecked(word) ? null : word.arc_prob);
  const stated = [name(word.form), " is ", ...arc(word.head, word.deprel), odds === null ? "" : ` (${odds.toFixed(2)})`];
  byId("arc").replaceChildren(...(isAiming ? ["Click the head of ", name(word.form), ", or use the arrows and Enter."] : stated));
  byId("rival").hidden = !other || isAiming;
  byId("confirm").hidden = isAiming;
  if (other) byId("rival").replaceChildren("Or ", ...arc(other.head, other.deprel), ` (${other.prob.toFixed(2)}) `, element("kbd", {}, "Space"));
  markWord(view.word, view.aim ?? other?.head, isAiming);
}

async function openTab(tab) {
  view.tab = tab;
  const [first] = itemsOf(view, tab);
  if (first && tab !== "all") await open(first);
}

async function watchTraining() {
  const hasEnded = await followTraining().catch((error) => say(error.message));
  // There may be a model now, where there was none.
  if (hasEnded) act(() => send("show"));
}

document.onkeydown = (event) => {
  if (typedAhead !== null) {
    if (event.key === "Backspace") typedAhead = typedAhead.slice(0, -1);
    else if (event.key === "Enter" || event.key.length === 1) typedAhead += event.key === "Enter" ? "\n" : event.key;
    return event.preventDefault();
  }
  const isOwn = event.target.closest("input, select, dialog") || (event.target.closest("button") && ["Enter", " "].includes(event.key));
  // On a keyboard of another script, keys count by their place.
  const letter = /^[a-z]$/i.test(event.key) ? event.key : /^[^ -~]$/.test(event.key) && event.code.match(/^Key(.)$/)?.[1];
  const key = letter ? letter[event.shiftKey ? "toUpperCase" : "toLowerCase"]() : event.key;
  if (isOwn || !(key in KEYS) || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  event.preventDefault();
  // A key that is held down must not confirm what nobody has looked at.
  if (!event.repeat || key.startsWith("Arrow")) press(key);
};

// A clicked button keeps no focus, or Enter and Space would press it again.
document.onclick = (event) => event.detail && event.target.closest("button")?.blur();
for (const [id, key] of Object.entries(BUTTONS)) byId(id).onclick = () => press(key);
byId("reshape").onchange = ({ target }) => {
  press(target.value);
  target.value = "";
  target.blur();
};
byId("suggest").onclick = () =>
  act(async () => {
    await send("suggest", { words: Math.round(byId("words").value) || 1 });
    view.tab = "drafts";
    await open({ index: view.index });
  });
byId("audit").onclick = () => act(() => send("audit").then(() => (view.passed.clear(), openTab("suspects"))));
byId("retrain").onclick = () => act(() => send("retrain").then(() => void watchTraining()));

const wordAt = (event) => Number(event.target.closest(".word")?.dataset.id);
let pressed;
byId("tree").onmousedown = (event) => (pressed = wordAt(event));
byId("tree").onmousemove = (event) => event.buttons === 1 && pressed && wordAt(event) && markWord(pressed, wordAt(event), wordAt(event) !== pressed);
byId("tree").onmouseup = (event) => {
  const [word, released] = [pressed, wordAt(event)];
  const field = ["deprel", "upos"].find((name) => event.target.classList.contains(name));
  if (word && word === released) choose(word, field);
  else if (word && released) act(() => ((view.word = word), edit("set", { head: released })));
  else if (word) drawArc();
};

act(async () => {
  const remembered = Number(location.hash.slice(1)) || 0;
  await open({ index: Math.max(Math.floor(remembered) - 1, 0) });
  view.tab = ["suspects", "drafts"].find((tab) => itemsOf(view, tab).length) ?? "all";
  if (!remembered) await openTab(view.tab);
  watchTraining();
});
