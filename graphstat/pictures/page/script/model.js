// The page's data, and what is looked up in it. A node is known by its row, and a box by its number.
import { byId } from "./dom.js";

/** @type {PageData} */
export const data = JSON.parse(byId("data").textContent ?? "");
export const { nodes, boxes, clusters } = data;
export const ROOT = 0;

/** @param {number} start @param {number} end */
export function range(start, end) {
  return Array.from({ length: end - start }, (_, offset) => start + offset);
}

/** Computes on first use. @template T @param {() => T} compute @returns {() => T} */
export function once(compute) {
  /** @type {T | undefined} */
  let result;
  return () => (result ??= compute());
}

/** @template T, K @param {T[]} items @param {(item: T) => K} keyOf */
export function grouped(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** @param {"op" | "function" | "origin" | "device" | "dtype"} column @param {number} row */
export function word(column, row) {
  return nodes.texts[nodes[column][row]];
}

/** @param {Category} category @param {number} row */
export function categoryOf(category, row) {
  return category === "cluster" ? (clusters.list[clusters.of[row]]?.name ?? "") : word(category, row);
}

/** Not an argument of a function, unless the commands count those as nodes. @param {number} row */
export function isInModel(row) {
  return nodes.amounts.nodes[row] === 1;
}

export const allRows = range(0, nodes.name.length);
export const modelRows = allRows.filter(isInModel);
export const rowsByName = once(() => grouped(allRows, (row) => nodes.name[row]));
/** With those that were in it before it was inlined. */
export const rowsByFunction = once(() => {
  const groups = grouped(allRows, (row) => word("origin", row));
  for (const [name, rows] of grouped(allRows, (row) => word("function", row))) {
    groups.set(name, [...new Set([...rows, ...(groups.get(name) ?? [])])]);
  }
  groups.delete("");
  return groups;
});

const groupBoxes = Object.keys(boxes.groups).map(Number);
export const boxesByPath = once(() =>
  grouped(
    groupBoxes.filter((box) => !boxes.groups[box]?.isBody),
    (box) => boxes.groups[box]?.path,
  ),
);

/** -1 if the picture lacks the function, and for the main graph. @param {string} name */
export function bodyBoxOf(name) {
  return (
    groupBoxes.find((box) => name && boxes.groups[box]?.isBody && word("function", boxes.start[box]) === name) ?? -1
  );
}

/** @param {string} name */
export function callersOf(name) {
  const callers = name ? Object.keys(nodes.calls).map(Number) : [];
  return callers.filter((row) => nodes.calls[row]?.some(([own]) => own === name));
}

const partsByParent = grouped(range(1, boxes.parent.length), (box) => boxes.parent[box]);
const innermostBoxes = new Int32Array(nodes.name.length).fill(-1);
boxes.start.forEach((start, box) => {
  innermostBoxes.fill(box, start, boxes.start[partsOf(box)[0]] ?? boxes.end[box]);
});

/** @param {number} box */
export function partsOf(box) {
  return partsByParent.get(box) ?? [];
}

/** -1 if the picture lacks the node. @param {number} row */
export function boxOf(row) {
  return innermostBoxes[row] ?? -1;
}

/** @param {number} box */
export function rowsOf(box) {
  return range(boxes.start[box], boxes.end[box]);
}

/** The outermost first. @param {number} box */
export function boxesAround(box) {
  const around = [];
  for (let outer = boxes.parent[box] ?? -1; outer >= 0; outer = boxes.parent[outer]) around.unshift(outer);
  return around;
}

/** The whole picture. With one body, that is the body's box. */
export const TOP = partsOf(ROOT).length === 1 ? partsOf(ROOT)[0] : ROOT;

/** Whether it is the box of one node, and of what is attached to that. @param {number} box */
export function isNodeBox(box) {
  return box !== ROOT && boxes.groups[box]?.path === undefined;
}

/** @param {number} box */
export function labelOf(box) {
  const group = boxes.groups[box];
  if (box === TOP || box === ROOT) return "Whole model";
  if (group?.isBody) return word("function", boxes.start[box]);
  if (group?.label !== undefined) return group.label;
  const name = nodes.name[boxes.start[box]];
  const scope = boxes.groups[boxes.parent[box]]?.scope;
  return scope && name.startsWith(`${scope}/`) ? name.slice(scope.length + 1) : name;
}

/** @param {number} row @returns {[source: number | string, port: number][]} */
export function inputsOf(row) {
  const flat = nodes.inputs[row];
  return range(0, flat.length / 2).map((pair) => [flat[2 * pair], Number(flat[2 * pair + 1])]);
}

/** @param {number} source */
export function consumersOf(source) {
  /** @type {[consumer: number, port: number, slot: number][]} */
  const edges = [];
  for (const row of allRows.filter((own) => nodes.inputs[own].includes(source))) {
    inputsOf(row).forEach(([own, port], slot) => {
      if (own === source) edges.push([row, port, slot]);
    });
  }
  return edges;
}
