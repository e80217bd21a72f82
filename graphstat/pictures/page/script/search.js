// Finds nodes, the likeliest first, and the other things that have the name.
import { boxTarget, link } from "./address.js";
import { count, counted, element, joined } from "./dom.js";
import { allRows, boxes, boxOf, clusters, isInModel, modelRows, nodes, once, word } from "./model.js";
import { nodeColumns, sortableTable } from "./table.js";

const MAX_OTHERS = 6;
const lowerNames = once(() => nodes.name.map((name) => name.toLowerCase()));
const lowerTexts = once(() => nodes.texts.map((text) => text.toLowerCase()));

/** Not a variable or a constant that is in another node's box. @param {number} row */
function hasOwnBox(row) {
  return boxes.start[boxOf(row)] === row;
}

/**
 * A whole name, then an op, then the end of a name, then all else that has every word: first what has a box.
 * @param {string} wanted
 */
function matchingRows(wanted) {
  const terms = wanted.split(/\s+/);
  const [names, texts] = [lowerNames(), lowerTexts()];
  /** @type {number[][]} */
  const ranks = [[], [], [], [], [], []];
  for (const row of allRows) {
    const [name, op] = [names[row], texts[nodes.op[row]]];
    if (!terms.every((term) => name.includes(term) || op.includes(term))) continue;
    const isOwn = isInModel(row);
    const tests = [name === wanted, isOwn && op === wanted, isOwn && name.endsWith(`/${wanted}`)];
    ranks[[...tests, hasOwnBox(row) && name.startsWith(wanted), hasOwnBox(row), true].indexOf(true)].push(row);
  }
  return ranks.flat();
}

/** Also those that have no box, such as a layer of one op. @returns {Target[]} */
function scopeTargets() {
  const groups = Object.keys(boxes.groups).map(Number);
  const boxed = groups.flatMap((box) => boxTarget(box) ?? []).filter(({ kind }) => kind === "scope");
  const known = new Set(boxed.map(({ name }) => name));
  /** @type {Target[]} */
  const others = [];
  for (const row of modelRows.filter(hasOwnBox)) {
    let name = nodes.name[row];
    while (name.includes("/")) {
      name = name.slice(0, name.lastIndexOf("/"));
      if (known.has(name)) break;
      known.add(name);
      others.push({ kind: "scope", name });
    }
  }
  return [...boxed, ...others];
}

/** @type {() => Target[]} */
const otherTargets = once(() => {
  const named = (/** @type {"op" | "function" | "device"} */ kind) =>
    [...new Set(modelRows.map((row) => word(kind, row)))].map((name) => ({ kind, name }));
  /** @type {Target[]} */
  const clustered = clusters.list.map(({ name }) => ({ kind: "cluster", name }));
  return [...named("op"), ...clustered, ...scopeTargets(), ...named("function"), ...named("device")];
});

/** A layer goes by the end of its scope, and `6` is `cluster_6`. @param {Target} target @param {string} wanted */
function isNamed({ kind, name }, wanted) {
  const lower = name.toLowerCase();
  return [wanted, `cluster_${wanted}`].includes(lower) || (kind === "scope" && lower.endsWith(`/${wanted}`));
}

/** A whole name hides the others. Of layers, the outermost comes first. @param {string} wanted */
function matchingOthers(wanted) {
  const matching = otherTargets().filter(({ name }) => name.toLowerCase().includes(wanted));
  const depthOf = (/** @type {Target} */ { name }) => name.split("/").length;
  const exact = matching.filter((own) => isNamed(own, wanted)).sort((one, other) => depthOf(one) - depthOf(other));
  return (exact.length ? exact : matching).slice(0, MAX_OTHERS);
}

/** @param {number[]} rows */
function tally(rows) {
  const inModel = rows.filter(isInModel).length;
  const beyond = rows.length > inModel && `, and ${count(rows.length - inModel)} outside it`;
  const why = !rows.length && !nodes.hasAllGone && ". The file is too large for its other nodes to be listed.";
  return [`${count(inModel)} of the model's ${counted(modelRows.length, "node")}`, beyond, why];
}

/** @param {string} typed @returns {Content} */
export function searchTab(typed) {
  const query = typed
    .trim()
    .toLowerCase()
    .replace(/^cluster\s+/, "cluster_");
  const wanted = query.replace(/^\^|:\d+$/g, "");
  const cluster = clusters.list.findIndex(({ name }) => name.toLowerCase() === query);
  const matching = cluster < 0 ? matchingRows : () => allRows.filter((row) => clusters.of[row] === cluster);
  const rows = query ? matching(wanted) : modelRows;
  const targets = query ? matchingOthers(query) : [];
  const others = targets.map((target) => [`${target.kind} `, link(target, target.name)]);
  // Enter goes to the first node, unless something else has the very name and no node of the model has.
  const namesNode = rows.length > 0 && isInModel(rows[0]) && lowerNames()[rows[0]] === wanted;
  const leads = !rows.length || (!namesNode && targets.some((own) => isNamed(own, query)));
  return [
    others.length > 0 && element("p", { id: "others", ...(leads && { "data-first": "" }) }, joined(others, ", ")),
    element("p", { class: "note", role: "status" }, tally(rows)),
    rows.length > 0 && sortableTable(nodeColumns(rows), rows, 25),
  ];
}
