// Finds nodes, the likeliest first, and the other things that have the name.
import { link } from "./address.js";
import { count, counted, element, joined } from "./dom.js";
import { allRows, boxes, clusters, modelRows, nodes, once, word } from "./model.js";
import { NODE_COLUMN, sortableTable } from "./table.js";

const MAX_OTHERS = 6;
const lowerNames = once(() => nodes.name.map((name) => name.toLowerCase()));
const lowerTexts = once(() => nodes.texts.map((text) => text.toLowerCase()));

/** A whole name, then an op, then the end of a name, then its start, then all else that has every word. @param {string} query */
function matchingRows(query) {
  const wanted = query.replace(/^\^|:\d+$/g, "");
  const terms = wanted.split(/\s+/);
  const [names, texts] = [lowerNames(), lowerTexts()];
  /** @type {number[][]} */
  const ranks = [[], [], [], [], []];
  for (const row of allRows) {
    const [name, op] = [names[row], texts[nodes.op[row]]];
    if (!terms.every((term) => name.includes(term) || op.includes(term))) continue;
    const tests = [name === wanted, op === wanted, name.endsWith(`/${wanted}`), name.startsWith(wanted), true];
    ranks[tests.indexOf(true)].push(row);
  }
  return ranks.flat();
}

/** @type {() => Target[]} */
const otherTargets = once(() => {
  const named = (/** @type {"op" | "function" | "device"} */ kind) =>
    [...new Set(modelRows.map((row) => word(kind, row)))].map((name) => ({ kind, name }));
  const groups = Object.entries(boxes.groups).filter(([, group]) => group?.path && !group.isBody);
  /** @type {Target[]} */
  const scopes = groups.map(([box, group]) => ({
    kind: "scope",
    name: group?.path ?? "",
    within: word("function", boxes.start[Number(box)]),
  }));
  /** @type {Target[]} */
  const clustered = clusters.list.map(({ name }) => ({ kind: "cluster", name }));
  return [...named("op"), ...clustered, ...scopes, ...named("function"), ...named("device")];
});

/** A whole name hides the others, so `6` is `cluster_6` and not `cluster_60`. @param {string} wanted */
function matchingOthers(wanted) {
  const matching = otherTargets().filter(({ name }) => name.toLowerCase().includes(wanted));
  const exact = matching.filter(({ name }) => [wanted, `cluster_${wanted}`].includes(name.toLowerCase()));
  return (exact.length ? exact : matching).slice(0, MAX_OTHERS);
}

/** @param {string} typed @returns {Content} */
export function searchTab(typed) {
  const query = typed
    .trim()
    .toLowerCase()
    .replace(/^cluster\s+/, "cluster_");
  const cluster = clusters.list.findIndex(({ name }) => name.toLowerCase() === query);
  const matching = cluster < 0 ? matchingRows : () => allRows.filter((row) => clusters.of[row] === cluster);
  const rows = query ? matching(query) : modelRows;
  const targets = query ? matchingOthers(query) : [];
  const others = targets.map((target) => [`${target.kind} `, link(target, target.name)]);
  // Enter goes to the first node, unless something else has the very name and no node has.
  const namesNode = rows.length > 0 && lowerNames()[rows[0]] === query.replace(/^\^|:\d+$/g, "");
  const leads = !rows.length || (!namesNode && targets.some(({ name }) => name.toLowerCase() === query));
  const outside = rows.filter((row) => !nodes.amounts.nodes[row]).length;
  const beyond = outside > 0 && `, and ${count(outside)} that are arguments or that TensorFlow adds`;
  return [
    others.length > 0 && element("p", { id: "others", ...(leads && { "data-first": "" }) }, joined(others, ", ")),
    element(
      "p",
      { class: "note", role: "status" },
      `${count(rows.length - outside)} of the model's ${counted(modelRows.length, "node")}`,
      beyond,
    ),
    rows.length > 0 && sortableTable([NODE_COLUMN], rows, 25),
  ];
}
