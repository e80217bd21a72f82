// From what an address names to the nodes and the box that it stands for.
import {
  allRows,
  boxes,
  boxOf,
  categoryOf,
  clusters,
  data,
  grouped,
  modelRows,
  nodes,
  once,
  rowsByName,
  rowsOf,
  word,
} from "./model.js";

const groupBoxes = Object.keys(boxes.groups).map(Number);
const boxesByPath = once(() => grouped(groupBoxes, (box) => boxes.groups[box]?.path));

/** TensorFlow numbers a function's name anew in each export. @param {string} name */
function withoutCounter(name) {
  return name.replace(/(_\d+)+$/, "");
}

/** @template T @param {T[]} candidates @param {(candidate: T) => string} functionOf @param {string} within */
function bestWithin(candidates, functionOf, within) {
  return (
    candidates.find((own) => functionOf(own) === within) ??
    candidates.find((own) => withoutCounter(functionOf(own)) === withoutCounter(within)) ??
    candidates.at(0)
  );
}

/** The name may be written as a tensor or as a control input. @param {string} name @param {string} within */
export function findNode(name, within) {
  const rows = rowsByName().get(name) ?? rowsByName().get(name.replace(/^\^|:\d+$/g, "")) ?? [];
  return bestWithin(rows, (row) => word("function", row), within);
}

/** @param {number[]} rows */
function inModel(rows) {
  return rows.filter((row) => nodes.amounts.nodes[row]);
}

/** @param {Target} target @returns {Chosen} */
function chosenScope(target) {
  const namesakes = boxesByPath().get(target.name) ?? [];
  const box = bestWithin(namesakes, (own) => word("function", boxes.start[own]), target.within ?? "");
  if (box !== undefined) return { target, rows: inModel(rowsOf(box)), box };
  return { target, rows: modelRows.filter((row) => nodes.name[row].startsWith(`${target.name}/`)), box: -1 };
}

/** @param {Target} target @returns {Chosen} */
function chosenFunction(target) {
  const names = [...new Set(allRows.map((row) => word("function", row)))];
  const stem = withoutCounter(target.name);
  const name = names.includes(target.name) ? target.name : names.find((own) => own && withoutCounter(own) === stem);
  const box = groupBoxes.find((own) => boxes.groups[own]?.isBody && word("function", boxes.start[own]) === name);
  const rows = box === undefined ? modelRows.filter((row) => word("function", row) === name) : inModel(rowsOf(box));
  return { target: { kind: "function", name: name ?? target.name }, rows, box: box ?? -1 };
}

/** @param {Target} target */
function rowsOfSet({ kind, name }) {
  if (kind === "cluster") return allRows.filter((row) => categoryOf(kind, row) === name);
  if (kind === "reason") return allRows.filter((row) => clusters.reasons[clusters.why[row]]?.[0] === name);
  if (kind === "op" || kind === "device" || kind === "dtype")
    return modelRows.filter((row) => word(kind, row) === name);
  const findings = data.findings.list.filter((finding) => finding.code === name && finding.node);
  return findings.flatMap((finding) => findNode(finding.node, finding.function) ?? []);
}

/** @param {Target | null} target @returns {Chosen} */
export function choose(target) {
  if (!target) return { target, rows: [], box: -1 };
  if (target.kind === "scope") return chosenScope(target);
  if (target.kind === "function") return chosenFunction(target);
  if (target.kind !== "node") return { target, rows: rowsOfSet(target), box: -1 };
  const row = findNode(target.name, target.within ?? "");
  if (row === undefined) return { target, rows: [], box: -1 };
  return {
    target: { kind: "node", name: nodes.name[row], within: word("function", row) },
    rows: [row],
    box: boxOf(row),
  };
}
