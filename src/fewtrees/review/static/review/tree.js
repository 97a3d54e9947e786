// The tree, which the server draws, and the page's marks on it.

import { byId, shape } from "../dom.js";
import { isChecked, rival, selected, state, waitingWords, watch } from "./store.js";

const ENLARGEMENT = 1.15;
const frame = byId("tree");

/** @param {number | null | undefined} id */
const groupOf = (id) => /** @type {SVGGElement | null} */ (frame.querySelector(`[data-id="${id}"]`));

/** @param {SVGGElement} group */
function placeOf(group) {
  const line = /** @type {SVGSVGElement} */ (group.ownerSVGElement);
  return { line, x: Number(group.dataset.x), width: Number(group.dataset.width), base: Number(line.dataset.base), foot: Number(line.dataset.foot) };
}

function draw() {
  const { sentence } = state;
  frame.innerHTML = sentence?.svg ?? "";
  if (!sentence) return;
  frame.dir = sentence.rtl ? "rtl" : "ltr";
  frame.classList.toggle("wrapped", frame.childElementCount > 1);
  // A tree on one line is enlarged, as far as there is room.
  if (frame.childElementCount === 1) frame.children[0].setAttribute("width", String(ENLARGEMENT * Number(frame.children[0].getAttribute("width"))));
  const waiting = waitingWords();
  for (const word of sentence.words) {
    const group = /** @type {SVGGElement} */ (groupOf(word.id));
    const { x, width, base, foot } = placeOf(group);
    group.prepend(shape("rect", { class: "box", x: x - width / 2 + 3, y: base + 2, width: width - 6, height: foot - base - 3, rx: 6 }));
    group.classList.toggle("checked", sentence.draft.length > 0 && isChecked(word));
    // Dragging confirms the head alone.
    group.classList.toggle("labelled", word.checked.includes("deprel"));
    group.classList.toggle("todo", waiting.includes(word.id));
    group.classList.toggle("moved", state.moved.includes(word.id));
    if (word.dispute.length) group.append(badge("dispute", "≠", "The advice and the model disagree here.", x - 18, foot - 8));
    const problems = sentence.problems.filter((problem) => problem.word === word.id);
    const remedies = problems.map(({ message, remedy }) => `${message}. ${remedy}`).join("\n");
    if (remedies) group.append(badge("problem", "!", remedies, x + 16, foot - 8));
  }
}

/** @type {(kind: string, sign: string, title: string, cx: number, cy: number) => SVGElement} */
function badge(kind, sign, title, cx, cy) {
  return shape("g", { class: `badge ${kind}` }, shape("title", {}, title), shape("circle", { cx, cy, r: 6 }), shape("text", { x: cx, y: cy + 3.5 }, sign));
}

function mark() {
  for (const node of frame.querySelectorAll(".word")) node.classList.remove("selected", "aimed", "governing");
  frame.querySelector(".rival")?.remove();
  const group = groupOf(state.word);
  if (!group) return;
  const other = state.aim ?? rival()?.head;
  group.classList.add("selected");
  groupOf(selected().head)?.classList.add("governing");
  groupOf(state.aim)?.classList.add("aimed");
  if (other !== undefined && other !== state.word && (state.aim !== null || other !== selected().head)) drawRival(group, other);
  // The words must stay where they are under a dragging pointer.
  if (state.isDragging) return;
  const looked = groupOf(state.aim) ?? group;
  placeOf(looked).line.scrollIntoView({ block: "nearest" });
  looked.querySelector(".box")?.scrollIntoView({ block: "nearest" });
}

/** A dotted arc from a rival head, or from one that is being aimed at. @type {(group: SVGGElement, head: number) => void} */
function drawRival(group, head) {
  const { line, x, base } = placeOf(group);
  const other = groupOf(head);
  if (head && other?.ownerSVGElement !== line) return;
  const from = other ? placeOf(other).x : x + 12;
  const top = base - Math.min(30 + Math.abs(x - from) / 3, base * 1.25);
  line.append(shape("path", { class: "rival", d: other ? `M${from} ${base}C${from} ${top} ${x} ${top} ${x} ${base - 8}` : `M${from} 4V${base}` }));
}

watch(["sentence", "tab"], draw);
watch(["sentence", "tab", "word", "aim"], mark);
