// Everything about the selection.
import { boxTarget, functionLink, link, linkTo, nodeLink } from "./address.js";
import { amountsInUse, atSizes, exactly, sumOver } from "./amounts.js";
import { clusterDetail, clusterOfNode, reasonDetail } from "./clustering.js";
import { breakable, byId, count, element, factList, flattened, joined, noteList } from "./dom.js";
import { edgeTables } from "./edges.js";
import { findingList, findingsAt, targetDetail } from "./findings.js";
import {
  allRows,
  boxes,
  boxesAround,
  callersOf,
  categoryOf,
  clusters,
  grouped,
  labelOf,
  nodes,
  rowsOf,
  TOP,
  word,
} from "./model.js";
import { overview } from "./overview.js";
import { findingsOf, setOf } from "./selection.js";
import { countColumn, linkColumn, nodeColumns, titledTable, whyOutside } from "./table.js";

const MAX_LISTED = 8;
const clusterTitle = clusters.noun === "fusion" ? "Fusion" : "Cluster";
/** @type {Partial<Record<Kind, string>>} */
const KIND_LABELS = { cluster: clusters.noun, island: "float island" };
/** @type {Record<Amount, string>} */
const AMOUNT_FACTS = {
  flops: "FLOPs",
  parameters: "Parameters",
  constants: "Constant elements",
  memory: "Output bytes",
};

/** @param {number[]} rows @returns {[string, Content][]} */
function amountFacts(rows) {
  /** @type {[string, Content][]} */
  const facts = amountsInUse.map((amount) => [AMOUNT_FACTS[amount], exactly(amount, sumOver(amount, rows))]);
  const sizes = amountsInUse.map((amount) => sumOver(amount, rows).known > 0 && atSizes(amount)).find(Boolean);
  return [...facts, ["Counted", sizes || null]];
}

/** The boxes around it, as links. @param {number} box */
function whereabouts(box) {
  const around = boxesAround(box).filter((outer) => outer > TOP);
  return joined(
    around.map((outer) => link(boxTarget(outer), labelOf(outer))),
    " › ",
  );
}

/** @param {number[]} rows */
function nodeLinks(rows) {
  const more = rows.length > MAX_LISTED ? [`${count(rows.length - MAX_LISTED)} more`] : [];
  return joined([...rows.slice(0, MAX_LISTED).map((row) => nodeLink(row)), ...more], ", ");
}

/** How it stands to the nodes of the other views. @param {number} row @returns {[string, Content][]} */
function originFacts(row) {
  const [source, successor] = [nodes.made[row]?.[0], nodes.gone[row]?.[1]];
  return [
    ["Not in the model", whyOutside(row)],
    ["Made from", typeof source === "number" && nodeLink(source)],
    ["Its result is", typeof successor === "number" && nodeLink(successor)],
    ["Inlined from", nodes.origin[row] !== nodes.function[row] && functionLink(word("origin", row))],
  ];
}

/** @param {number} row @param {number} box @returns {Content} */
function nodeDetail(row, box) {
  const outputs = nodes.outputs[row].map((type, port) =>
    element("div", {}, nodes.outputs[row].length > 1 && `${port}: `, breakable(nodes.texts[type])),
  );
  const functions = (nodes.calls[row] ?? []).map(([name]) => element("div", {}, functionLink(name)));
  const attrs = nodes.attrSets[nodes.attrs[row]].map((line) => element("li", {}, nodes.texts[line]));
  const made = allRows.filter((own) => nodes.made[own]?.[0] === row);
  // The figures of a box's main node are the box's, with its weights and with the functions that it runs.
  const isMain = boxes.start[box] === row;
  const counted = isMain ? rowsOf(box) : [row];
  const figures = amountFacts(counted);
  const facts = factList([
    ["Op", linkTo("op", word("op", row))],
    ...originFacts(row),
    ["In", whereabouts(box)],
    ["Function", functionLink(word("function", row))],
    ["Runs", functions],
    ["Device", linkTo("device", word("device", row))],
    [clusterTitle, clusterOfNode(row)],
    ["Outputs", outputs],
    ...figures,
  ]);
  return [
    facts,
    isMain &&
      counted.length > 1 &&
      noteList([`The figures include the ${count(counted.length - 1)} other nodes of its box.`]),
    findingsAt(row),
    edgeTables(row),
    titledTable("What TensorFlow makes of it", nodeColumns(made), made, 3),
    attrs.length > 0 && [element("h3", {}, "Attrs"), element("ul", { class: "attrs" }, attrs)],
  ];
}

/** The commonest first. @param {Category} category @param {number[]} rows */
function categoryLinks(category, rows) {
  const groups = [...grouped(rows, (row) => categoryOf(category, row))].filter(([name]) => name);
  groups.sort(([, one], [, other]) => other.length - one.length);
  const links = groups.slice(0, MAX_LISTED).map(([name]) => linkTo(category, name));
  return joined([...links, ...(groups.length > MAX_LISTED ? [`${count(groups.length - MAX_LISTED)} more`] : [])], ", ");
}

/** @param {Target} target @param {Chosen} chosen @returns {Content} */
function setDetail(target, { rows, box }) {
  const { kind, name } = target;
  const byOp = [...grouped(rows, (row) => word("op", row))].sort(([, one], [, other]) => other.length - one.length);
  const own =
    kind === "function" && box >= 0 ? rows.filter((row) => word("function", row) === name).length : rows.length;
  const repeats = boxes.groups[box]?.repeats ?? 1;
  const facts = factList([
    ...(setOf(target)?.facts ?? []),
    ["In", whereabouts(box)],
    ["Nodes", [count(rows.length), own < rows.length && `: ${count(own)} of its own, and those of its functions`]],
    ["Repeats", repeats > 1 && `${count(repeats)} blocks with the same ops`],
    ...amountFacts(rows),
    ["Called by", kind === "function" && nodeLinks(callersOf(name))],
    [`${clusterTitle}s`, kind !== "cluster" && categoryLinks("cluster", rows)],
    ["Devices", categoryLinks("device", rows)],
  ]);
  /** @type {Column<[string, number[]]>[]} */
  const opColumns = [linkColumn("op", ([op]) => op), countColumn("nodes", ([, own]) => own.length)];
  return [
    kind === "reason" && reasonDetail(name),
    facts,
    titledTable("Nodes", nodeColumns(rows), rows, 12),
    kind === "cluster" && clusterDetail(name),
    kind !== "op" && titledTable("Ops", opColumns, byOp, 8),
  ];
}

/** @param {Chosen} chosen @returns {Content} */
function detail(chosen) {
  const { target, rows, box } = chosen;
  if (!target) return overview();
  if (target.kind === "node" && rows.length) return nodeDetail(rows[0], box);
  const findings = findingsOf(target);
  if (findings && target.kind === "target") return targetDetail(target.name);
  if (findings) return findingList(findings);
  const isEmptyCluster = target.kind === "cluster" && clusters.list.some((own) => own.name === target.name);
  if (rows.length || box >= 0 || isEmptyCluster || setOf(target)) return setDetail(target, chosen);
  const why = "It may be in a part of the file that the model doesn't need, or in another version of the model.";
  return element("p", { id: "missing" }, `The model has no such ${target.kind}. ${why}`);
}

/** @param {Chosen} chosen */
export function showInPanel(chosen) {
  const { target } = chosen;
  const kind =
    target && element("p", { class: "kind" }, KIND_LABELS[target.kind] ?? target.kind, link(null, "Overview"));
  const heading = element("h2", { id: "heading", tabindex: -1 }, breakable(target ? target.name || '""' : "Overview"));
  byId("panel").replaceChildren(...flattened([kind, heading, detail(chosen)]));
  byId("panel").scrollTop = 0;
}
