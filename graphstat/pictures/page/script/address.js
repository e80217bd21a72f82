// The address names the selection, so that a link can be sent. It goes by names, which a newer page shares.
import { breakable, element } from "./dom.js";
import { boxes, boxesByPath, isNodeBox, nodes, ROOT, rowsByFunction, rowsByName, TOP, word } from "./model.js";

/** @type {Kind[]} */
const KINDS = [
  "node",
  "scope",
  "op",
  "cluster",
  "function",
  "finding",
  "target",
  "blocker",
  "island",
  "reason",
  "device",
  "dtype",
];

/** @param {Target | null} target @param {Record<string, string>} settings */
export function addressOf(target, settings = {}) {
  const fields = new URLSearchParams({
    ...(target && { [target.kind]: target.name }),
    ...(target?.within && { in: target.within }),
    ...(target?.nth && { nth: String(target.nth) }),
    ...settings,
  });
  return `#${String(fields).replaceAll("%2F", "/")}`;
}

/** @param {string} address */
export function fieldsOf(address) {
  return new URLSearchParams(address.slice(1));
}

/** @param {string} address @returns {Target | null} */
export function targetAt(address) {
  const fields = fieldsOf(address);
  const kind = KINDS.find((own) => fields.has(own));
  if (!kind) return null;
  return { kind, name: fields.get(kind) ?? "", within: fields.get("in") ?? "", nth: Number(fields.get("nth")) || 0 };
}

/** @param {number} row @returns {Target} */
export function nodeTarget(row) {
  const namesakes = rowsByName().get(nodes.name[row]) ?? [];
  const nth = namesakes.filter((own) => nodes.function[own] === nodes.function[row]).indexOf(row);
  return { kind: "node", name: nodes.name[row], within: word("function", row), nth };
}

/** @param {number} box @returns {Target | null} */
export function boxTarget(box) {
  if (box === TOP || box === ROOT) return null;
  if (isNodeBox(box)) return nodeTarget(boxes.start[box]);
  const within = word("function", boxes.start[box]);
  const group = boxes.groups[box];
  if (group?.isBody) return { kind: "function", name: within };
  const namesakes = boxesByPath().get(group?.path) ?? [];
  const nth = namesakes.filter((own) => word("function", boxes.start[own]) === within).indexOf(box);
  return { kind: "scope", name: group?.path ?? "", within, nth };
}

/** @param {Target | null} target @param {string} text */
export function link(target, text) {
  return element("a", { href: addressOf(target) }, breakable(text));
}

/** Nothing, for an empty name. @param {Kind} kind @param {string} name */
export function linkTo(kind, name) {
  return name !== "" && link({ kind, name }, name);
}

/** @param {number} row */
export function nodeLink(row, text = nodes.name[row]) {
  return link(nodeTarget(row), text || '""');
}

/** Only text, if the page has none of its nodes. @param {string} name */
export function functionLink(name) {
  return rowsByFunction().has(name) ? linkTo("function", name) : name;
}

/** @param {"blocker" | "island"} kind @param {NodeSet[]} sets @param {NodeSet} set */
export function setLink(kind, sets, set) {
  return link({ kind, name: set.name, nth: sets.filter(({ name }) => name === set.name).indexOf(set) }, set.name);
}
