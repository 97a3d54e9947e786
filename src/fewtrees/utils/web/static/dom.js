// Users' text reaches the page only as text nodes. The one exception is the tree, which the server escapes.

/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * @template {Element} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [_kind] says what kind of element it is
 */
export const byId = (id, _kind) => /** @type {T} */ (/** @type {unknown} */ (document.getElementById(id)));

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]> & {data?: Record<string, string | number>}} properties
 * @param {Child[]} children
 */
export function element(tag, { data, ...properties }, ...children) {
  const node = document.createElement(tag);
  // The children come first, or they would replace an `innerHTML`.
  fill(node, ...children);
  Object.assign(node, properties);
  Object.assign(node.dataset, data);
  return node;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: Child[]) => SVGElement} */
export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  fill(node, ...children);
  return node;
}

/** @type {(node: Element, ...children: Child[]) => void} */
export function fill(node, ...children) {
  const present = children.filter((child) => child != null && child !== false);
  node.replaceChildren(...present.map((child) => (child instanceof Node ? child : String(child))));
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(name: string, text: string) => void} */
export function saveFile(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A request that failed. Its message may start with a file's name, so it is led in and never capitalised. */
export class RequestError extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(`Not done: ${message.trim()}`);
    this.status = status;
  }
}

/** @type {(url: string, body?: object) => Promise<any>} */
export async function fetchJson(url, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, body && post).catch(() => {
    throw new RequestError("the server does not answer. Start it again; this page can stay open.", 0);
  });
  if (response.ok) return response.json();
  throw new RequestError(await response.text(), response.status);
}
