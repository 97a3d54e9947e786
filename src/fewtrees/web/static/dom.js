// Users' text reaches the page only as text nodes. The one exception is the tree, which the server escapes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null && child !== false));
  return node;
}

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export async function fetchJson(url, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, body && post).catch(() => {
    throw new Error("The server does not answer. Start it again, and reload this page.");
  });
  if (response.ok) return response.json();
  const message = await response.text();
  throw Object.assign(new Error(message.charAt(0).toUpperCase() + message.slice(1)), { status: response.status });
}
