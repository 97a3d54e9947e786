// Showing one sentence: its text, its tree and its table.

import { byId, element, shape } from "./dom.js";

const DOUBTFUL = 0.8;
const OWN_COMMENTS = /^# (sent_id|text|draft|confidence|highlight \w+|newpar|newdoc)( |$)/;
const OWN_NOTES = ["Checked", "SpaceAfter", "SpacesAfter", "SpacesBefore", "TokenRange"];

export const isChecked = (word) => word.checked.includes("head");
export const isDoubtful = (word) => word.head === null || (!isChecked(word) && (word.arc_prob ?? 0) < DOUBTFUL);
export const headName = (sentence, head) => (head === 0 ? "the root" : (sentence.words[head - 1]?.form ?? "?"));

// `pick` is called with a word's ID and, if one of its values was clicked, that field.
export function drawSentence(sentence, todo, pick) {
  byId("text").dir = byId("tree").dir = sentence.rtl ? "rtl" : "ltr";
  byId("text").replaceChildren(...tokens(sentence, pick));
  const comments = sentence.comments.filter((line) => !OWN_COMMENTS.test(line)).map((line) => line.slice(1).trim());
  byId("notes").textContent = [sentence.fault, ...comments].filter(Boolean).join("\n");
  byId("rows").replaceChildren(...sentence.words.map((word) => row(sentence, word, pick)));
  byId("tree").innerHTML = sentence.svg;
  const base = Number(tree().dataset.base);
  for (const word of sentence.words) {
    const group = groupOf(word.id);
    const width = Math.max(group.querySelector(".form").getBBox().width, 34) + 12;
    group.prepend(shape("rect", { class: "box", x: group.dataset.x - width / 2, y: base + 2, width, height: 52, rx: 6 }));
    group.classList.toggle("checked", sentence.draft.length > 0 && isChecked(word));
    for (const node of placesOf(word.id)) node.classList.toggle("todo", todo.includes(word.id));
  }
}

// The dotted arc leads from `other`: a rival head, or one that is being aimed at.
export function markWord(id, other, isAiming) {
  document.querySelectorAll(".selected, .aimed").forEach((node) => node.classList.remove("selected", "aimed"));
  for (const node of placesOf(id)) node.classList.add("selected");
  const looked = isAiming && other ? groupOf(other) : groupOf(id);
  looked.classList.toggle("aimed", isAiming && Boolean(other));
  const box = looked.querySelector(".box").getBoundingClientRect();
  const frame = byId("tree").getBoundingClientRect();
  if (box.left < frame.left + 60 || box.right > frame.right - 60) byId("tree").scrollLeft += box.x - (frame.x + frame.width / 2);
  if (box.bottom > frame.bottom) byId("tree").scrollTop = byId("tree").scrollHeight;
  for (const node of placesOf(id).slice(1)) node.scrollIntoView({ block: "nearest" });
  tree().querySelector(".rival")?.remove();
  if (other == null || other === id || !(other === 0 || groupOf(other))) return;
  const [to, base] = [Number(groupOf(id).dataset.x), Number(tree().dataset.base)];
  const from = other ? Number(groupOf(other).dataset.x) : to + 12;
  const top = base - Math.min(30 + Math.abs(to - from) / 3, base * 1.25);
  const path = other ? `M${from} ${base}C${from} ${top} ${to} ${top} ${to} ${base - 8}` : `M${from} 4V${base}`;
  tree().append(shape("path", { class: "rival", d: path }));
}

const tree = () => byId("tree").firstElementChild;
const groupOf = (id) => tree().querySelector(`[data-id="${id}"]`);
const placesOf = (id) => [groupOf(id), byId(`row-${id}`), byId(`token-${id}`)].filter(Boolean);

function* tokens(sentence, pick) {
  for (const word of sentence.words) {
    const token = sentence.multiwords.find(({ first, last }) => first <= word.id && word.id <= last) ?? word;
    if (token !== word && token.first !== word.id) continue;
    yield element("span", { id: `token-${word.id}`, onclick: () => pick(word.id) }, token.form);
    if (token.misc.SpaceAfter !== "No") yield " ";
  }
}

function row(sentence, word, pick) {
  const plain = (text, className) => element("td", { className, onclick: () => pick(word.id) }, text);
  const value = (field, text = word[field]) => {
    const className = word.checked.includes(field) ? "editable" : "editable guess";
    return element("td", { className, onclick: () => pick(word.id, field) }, text || "_");
  };
  const notes = Object.entries(word.misc).filter(([name]) => !OWN_NOTES.includes(name));
  return element(
    "tr",
    { id: `row-${word.id}` },
    plain(word.id, "soft"),
    plain(word.form, ""),
    plain(notes.map((pair) => pair.join("=")).join(" "), "soft"),
    value("head", word.head !== null && `${word.head} ${word.head ? headName(sentence, word.head) : ""}`),
    value("deprel"),
    isChecked(word) ? plain("✓", "done") : plain(word.arc_prob?.toFixed(2), isDoubtful(word) ? "doubtful" : "soft"),
    ...["upos", "lemma", "xpos", "feats"].map((field) => value(field)),
  );
}
