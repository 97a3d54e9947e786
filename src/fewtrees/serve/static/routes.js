// The page that lists the routes of `fewtrees serve`.

import { byId, element, fetchJson } from "./dom.js";

/** @typedef {{name: string, description: string, enum?: string[], type?: string, schema?: {type: string}}} Field */

const api = await fetchJson("openapi.json");

/** @type {(operation: any) => Field[]} */
function fields(operation) {
  const reference = operation.requestBody?.content["application/json"]?.schema.$ref;
  const body = reference ? api.components.schemas[reference.split("/").pop()].properties : {};
  return [...(operation.parameters ?? []), ...Object.entries(body).map(([name, field]) => ({ name, ...field }))];
}

/** @param {Field} field */
function row(field) {
  const kind = field.enum?.join(", ") ?? field.type ?? field.schema?.type;
  const cells = [element("code", {}, field.name), element("span", { className: "soft" }, kind), field.description];
  return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
}

for (const [path, operations] of Object.entries(api.paths)) {
  for (const [method, operation] of Object.entries(operations)) {
    const title = element("b", {}, `${method.toUpperCase()} ${path}`);
    const table = element("table", {}, ...fields(operation).map(row));
    byId("routes").append(element("section", { className: "card" }, title, element("p", {}, operation.description), table));
  }
}
