// Asking a language model for advice: the dialog, which shows all that will go, and the progress of a job.

import { byId, counted, element, fetchJson, fill } from "../dom.js";
import { closeDialog, complain, openDialog, refresher } from "./dialog.js";
import { get, send } from "./server.js";
import { currentKey, state, watch } from "./store.js";
import { poll } from "./training.js";
import { act } from "./turns.js";

const TYPING_MS = 400;

/** How many sentences were last asked about in this tab. */
let count = 20;

export async function openAdvice() {
  /** @type {AdviceForm} */
  const form = await get("advice", {});
  /** @type {AdviceOrder} */
  const order = { way: form.way || "chat", count, key: currentKey() ?? "", show_forms: false, again: false, url: form.url, llm: form.llm };
  /** @type {AdvicePlan | null} */
  let plan = null;
  /** The labels of each part that pasted answers have covered. @type {Set<string>[]} */
  let covered = [];
  const [body, footer] = [element("div", { id: "request" }), element("div", {})];
  const pasting = pasteBox(async (text) => {
    const { reply } = await send("reply", { reply: text, plan: plan?.token ?? "" });
    reply?.parts.forEach((labels, part) => labels.forEach((label) => covered[part]?.add(label)));
    drawCoverage(body, plan, covered);
    return /** @type {ReplyReport} */ (reply);
  });

  const refresh = refresher(
    async () => {
      if (!Number.isSafeInteger(order.count) || order.count < 1) throw new Error("Type how many sentences: a whole number, such as 20.");
      count = order.count;
      return /** @type {AdvicePlan} */ (await fetchJson("advice", order));
    },
    (answer) => {
      plan = answer;
      covered = plan?.parts.map(() => new Set()) ?? [];
      fill(body, ...(plan ? shownPlan(plan, order, form) : []));
      if (order.way === "server") fill(footer, sendRow(plan));
    },
  );

  /** What is shown is out of date from this moment, so it can be neither copied nor sent. @param {Partial<AdviceOrder>} changes */
  function revise(changes, delay = 0) {
    Object.assign(order, changes);
    for (const button of body.querySelectorAll("button")) button.disabled = true;
    if (order.way === "server") fill(footer, sendRow(null));
    else if (!pasting.isConnected) fill(footer, pasting);
    refresh(delay);
  }

  openDialog("Ask a language model for advice", { controls: controls(order, form, revise), body, footer });
  revise({});
}

/** @type {(order: AdviceOrder, form: AdviceForm, revise: (changes: Partial<AdviceOrder>, delay?: number) => void) => Node} */
function controls(order, form, revise) {
  /** @type {(field: "show_forms" | "again", text: string, title: string) => Node} */
  function tick(field, text, title) {
    const box = element("input", { type: "checkbox", onchange: () => revise({ [field]: box.checked }) });
    return element("label", { title }, box, ` ${text}`);
  }

  /** @type {(field: "url" | "llm", label: string, placeholder: string) => Node} */
  function typed(field, label, placeholder) {
    const oninput = () => revise({ [field]: input.value }, TYPING_MS);
    const input = element("input", { value: order[field], placeholder, className: "grow", spellcheck: false, ariaLabel: label, oninput });
    return input;
  }

  /** @type {(way: AdviceOrder["way"], text: string) => Node} */
  function choice(way, text) {
    const onchange = () => {
      address.hidden = way !== "server";
      revise({ way });
    };
    return element("label", {}, element("input", { type: "radio", name: "way", checked: order.way === way, onchange }), ` ${text}`);
  }

  const number = element("input", { id: "advice-count", type: "number", min: "1", value: String(order.count), ariaLabel: "Sentences to ask about" });
  number.oninput = () => revise({ count: number.valueAsNumber }, TYPING_MS);
  const fields = [typed("url", "Address", "its address, such as localhost:11434"), typed("llm", "Model", "the model’s name")];
  const address = element("div", { className: "row grow", hidden: order.way !== "server" }, ...fields);
  return element(
    "div",
    { id: "advice-order" },
    element(
      "div",
      { className: "row" },
      element("span", {}, "Ask about the next ", number, " unfinished sentences"),
      tick("show_forms", "Send the words’ own forms too", "Otherwise a word that has a gloss goes as its gloss alone."),
      form.has_advice && tick("again", "Replace older advice", "Ask again where there are more confirmed trees to show now, or the advice has gaps."),
    ),
    element("div", { className: "row" }, choice("chat", "Copy and paste into any chat"), choice("server", "Send to a server"), address),
  );
}

/** @type {(plan: AdvicePlan, order: AdviceOrder, form: AdviceForm) => (Node | false)[]} */
function shownPlan({ parts, disclosure, server }, { way }, form) {
  if (!parts.length) return [element("p", {}, "There is nothing to ask: every sentence has advice or a confirmed tree.")];
  if (way === "server" && !server) return [element("p", {}, "Type the server’s address and the model’s name. All that would go is then shown here.")];
  const job = state.training?.advice;
  const mayNeedKey = server && !server.has_key && (!server.is_local || Boolean(job?.failure));
  const steps = parts.length > 1 ? "Copy each part into a chat by itself" : "Copy this into a chat";
  return [
    element("p", {}, way === "chat" && element("b", {}, `${steps}, and paste its answer below. `), disclosure),
    Boolean(mayNeedKey) && keyHelp(form.key_variable),
    ...parts.map((part, place) => shownPart(part, parts.length > 1 ? `Part ${place + 1} of ${parts.length}` : "The request", way === "chat")),
  ];
}

/** @param {string} variable */
function keyHelp(variable) {
  return element(
    "p",
    { id: "key-help" },
    element("b", {}, "No key is set, and hosted services need one. Copy and paste needs none. "),
    "To give a key on Windows, search the Start menu for “Edit environment variables for your account”, add ",
    element("code", {}, variable),
    " with the key as its value, and start the review again in a new window. On a Mac or Linux, type ",
    element("code", {}, `export ${variable}=`),
    " and the key in the terminal, and start the review again there.",
  );
}

/** @type {(part: AdvicePlan["parts"][0], title: string, isCopied: boolean) => Node} */
function shownPart({ text, sentences }, title, isCopied) {
  const shown = element("pre", { tabIndex: 0 }, text);
  const copy = element("button", { className: "primary" }, "Copy");
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      Object.assign(copy, { className: "", textContent: "Copied" });
    } catch {
      getSelection()?.selectAllChildren(shown);
      complain("The browser does not let this page copy. The text is selected: right-click it, and choose Copy.");
    }
  };
  const heading = element("span", { className: "grow" }, element("b", {}, title), ` · ${counted(sentences, "sentence")}`);
  return element("section", {}, element("div", { className: "row" }, heading, element("span", { className: "coverage" }), isCopied && copy), shown);
}

/** @type {(body: HTMLElement, plan: AdvicePlan | null, covered: Set<string>[]) => void} */
function drawCoverage(body, plan, covered) {
  body.querySelectorAll(".coverage").forEach((node, part) => {
    const [answered, asked] = [covered[part].size, plan?.parts[part].sentences];
    node.className = `coverage ${answered === asked ? "done" : "doubtful"}`;
    if (answered) fill(node, answered === asked ? "✓ Answered" : `${answered} of ${asked} answered`);
  });
}

/** The text stays in the box unless something in it was taken. @param {(text: string) => Promise<ReplyReport>} read */
function pasteBox(read) {
  const box = element("textarea", { rows: 3, className: "grow", placeholder: "Paste the chat’s whole answer here", ariaLabel: "The chat’s answer", spellcheck: false });
  const report = element("div", { id: "reply-report", role: "status" });

  /** @param {string} text */
  async function take(text) {
    fill(report, "Reading it, and drafting those sentences again…");
    try {
      const reply = await read(text);
      complain("");
      report.className = reply.read ? "" : "error";
      fill(report, reported(reply));
      if (reply.read && box.value === text) box.value = "";
    } catch (error) {
      fill(report);
      complain(error);
    }
  }

  const button = element("button", { id: "read-reply", className: "primary" }, "Read the answer");
  button.onclick = (event) => {
    const text = box.value;
    if (event.detail < 2) act(() => take(text));
  };
  return element("div", {}, element("div", { className: "row" }, box, button), report);
}

/** @param {ReplyReport} reply */
function reported({ read, unfit, foreign }) {
  if (!(read || unfit || foreign)) return "No answer is in this text. Copy the chat’s whole answer, with its lines such as “S3fa09c12be 1=2:nsubj 2=0:root”.";
  return [
    read ? `Kept advice for ${counted(read, "sentence")}.` : "No advice was kept.",
    unfit && `Left out ${counted(unfit, "answer")} that did not fit the words, or stopped short.`,
    foreign && `Left out ${counted(foreign, "answer")} about sentences that have changed since, or are not here.`,
    (unfit || foreign) && "The next request asks again about what is missing.",
  ].filter(Boolean).join(" ");
}

/** Nothing goes to another machine until the box that names it is ticked. @param {AdvicePlan | null} plan */
function sendRow(plan) {
  const button = element("button", { id: "send-advice", className: "primary", disabled: true }, "Send");
  if (!plan?.server || !plan.parts.length) return element("div", { className: "row" }, element("span", { className: "grow" }), button);
  const { host, is_local } = plan.server;
  const amount = `about ${counted(Math.max(100 * Math.round(plan.tokens / 100), 100), "token")} with the answers`;
  const yes = element("input", { id: "agree", type: "checkbox", onchange: () => (button.disabled = !yes.checked) });
  button.disabled = !is_local;
  button.onclick = () => {
    button.disabled = true;
    act(() => send("ask", { plan: plan.token, agreed_host: yes.checked ? host : "" }).then(closeDialog).then(poll, complain));
  };
  const consent = is_local ? [`It stays on this machine: ${amount}.`] : [yes, " Yes, send all this off this machine, to ", element("b", {}, host), `: ${amount}.`];
  return element("div", { className: "row" }, element("label", { className: "grow" }, ...consent), button);
}

function drawJob() {
  const job = state.training?.advice;
  byId("asking").hidden = !job || job.token === sessionStorage.getItem("closed job");
  if (!job) return;
  const hint = job.has_key ? "" : " If it needs a key, press Advice to see how to give one.";
  fill(byId("asked"), job.text, job.failure && element("span", { className: "error" }, ` It has stopped: ${job.failure}${hint}`));
  byId("stop-asking").hidden = !job.is_running;
}

byId("close-asked").onclick = () => {
  sessionStorage.setItem("closed job", state.training?.advice?.token ?? "");
  drawJob();
};

watch(["training"], drawJob);
