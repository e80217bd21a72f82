// The address names the selection, so that Back works and a link can be sent. It goes by names, which a newer page shares.
import { breakable, element } from "./dom.js";
import { boxes, isNodeBox, nodes, ROOT, TOP, word } from "./model.js";

/** @type {Kind[]} */
const KINDS = ["node", "scope", "op", "cluster", "function", "finding", "reason", "device", "dtype"];

/** @param {Target | null} target */
export function addressOf(target) {
  if (!target) return "#";
  const fields = new URLSearchParams({ [target.kind]: target.name, ...(target.within && { in: target.within }) });
  return `#${String(fields).replaceAll("%2F", "/")}`;
}

/** @returns {Target | null} */
export function addressedTarget() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const kind = KINDS.find((own) => fields.has(own));
  return kind ? { kind, name: fields.get(kind) ?? "", within: fields.get("in") ?? "" } : null;
}

/** @param {number} row @returns {Target} */
export function nodeTarget(row) {
  return { kind: "node", name: nodes.name[row], within: word("function", row) };
}

/** @param {number} box @returns {Target | null} */
export function boxTarget(box) {
  if (box === TOP || box === ROOT) return null;
  if (isNodeBox(box)) return nodeTarget(boxes.start[box]);
  const within = word("function", boxes.start[box]);
  const group = boxes.groups[box];
  return group?.isBody ? { kind: "function", name: within } : { kind: "scope", name: group?.path ?? "", within };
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
