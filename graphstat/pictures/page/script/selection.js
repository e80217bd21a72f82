// From what an address names to the nodes and the box that it stands for.
import { nodeTarget } from "./address.js";
import {
  allRows,
  bodyBoxOf,
  boxes,
  boxesByPath,
  boxOf,
  categoryOf,
  clusters,
  data,
  isInModel,
  modelRows,
  nodes,
  rowsByFunction,
  rowsByName,
  rowsOf,
  word,
} from "./model.js";

/** TensorFlow numbers a function's name anew in each export. @param {string} name */
function withoutCounter(name) {
  return name.replace(/(_\d+)+$/, "");
}

/** @template T @param {T[]} candidates @param {(candidate: T) => string} functionOf @param {Target} target */
function bestWithin(candidates, functionOf, { within = "", nth = 0 }) {
  const same = candidates.filter((own) => functionOf(own) === within);
  return (
    same.at(nth) ??
    candidates.find((own) => withoutCounter(functionOf(own)) === withoutCounter(within)) ??
    candidates.at(0)
  );
}

/** The name may be written as a tensor or as a control input. @param {Target} target @returns {Chosen} */
function chosenNode(target) {
  const rows = rowsByName().get(target.name) ?? rowsByName().get(target.name.replace(/^\^|:\d+$/g, "")) ?? [];
  const row = bestWithin(rows, (own) => word("function", own), target);
  if (row === undefined) return { target, rows: [], box: -1 };
  // The picture shows the nearest thing to a node that it lacks.
  const standIn = nodes.made[row]?.[0] ?? nodes.gone[row]?.[1] ?? row;
  const box = boxOf(standIn) < 0 ? bodyBoxOf(word("function", standIn)) : boxOf(standIn);
  return { target: nodeTarget(row), rows: [row], box };
}

/** Those of the model, unless it has none. @param {number[]} rows */
function preferringModel(rows) {
  return rows.some(isInModel) ? rows.filter(isInModel) : rows;
}

/** A scope that has one part, or whose parts lie apart, has no box. @param {Target} target @returns {Chosen} */
function chosenScope(target) {
  const box = bestWithin(boxesByPath().get(target.name) ?? [], (own) => word("function", boxes.start[own]), target);
  if (box !== undefined) return { target, rows: rowsOf(box).filter(isInModel), box };
  return { target, rows: modelRows.filter((row) => nodes.name[row].startsWith(`${target.name}/`)), box: -1 };
}

/** One that is inlined stands for the nodes that came from it. @param {Target} target @returns {Chosen} */
function chosenFunction(target) {
  const names = [...rowsByFunction().keys()];
  const stem = withoutCounter(target.name);
  const name = [target.name, ...names.filter((own) => withoutCounter(own) === stem)].find((own) => names.includes(own));
  if (name === undefined) return { target, rows: [], box: -1 };
  const box = bodyBoxOf(name);
  const rows = box < 0 ? (rowsByFunction().get(name) ?? []) : rowsOf(box);
  return { target: { kind: "function", name }, rows: preferringModel(rows), box };
}

/** @param {Target} target */
export function setOf({ kind, name, nth = 0 }) {
  const sets = kind === "blocker" ? data.blockers.list : kind === "island" ? data.islands : [];
  return sets.filter((own) => own.name === name).at(nth);
}

/** @param {Target} target */
export function findingsOf({ kind, name }) {
  if (kind === "target") return data.targets.list.find((own) => own.name === name)?.list;
  const findings = data.findings.list.filter((own) => kind === "finding" && own.code === name);
  return findings.length ? findings : undefined;
}

/** @param {Target} target @returns {number[]} */
function rowsOfSet(target) {
  const { kind, name } = target;
  if (kind === "cluster") return allRows.filter((row) => categoryOf(kind, row) === name);
  if (kind === "reason") return allRows.filter((row) => clusters.reasons[clusters.why[row]]?.[0] === name);
  if (kind === "op" || kind === "device" || kind === "dtype")
    return preferringModel(allRows.filter((row) => word(kind, row) === name));
  return setOf(target)?.rows ?? [...new Set(findingsOf(target)?.flatMap(({ row }) => row ?? []))];
}

/** @param {Target | null} target @returns {Chosen} */
export function choose(target) {
  if (!target) return { target, rows: [], box: -1 };
  if (target.kind === "node") return chosenNode(target);
  if (target.kind === "scope") return chosenScope(target);
  if (target.kind === "function") return chosenFunction(target);
  return { target, rows: rowsOfSet(target), box: -1 };
}
