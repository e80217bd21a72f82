// Everything about the selection.
import { boxTarget, link, linkTo, nodeLink } from "./address.js";
import { amountsInUse, atSizes, exactly, sumOver } from "./amounts.js";
import { clusterDetail, clusterOfNode, reasonDetail } from "./clustering.js";
import { breakable, byId, count, element, factList, flattened, joined, noteList } from "./dom.js";
import { findingList } from "./findings.js";
import {
  boxes,
  boxesAround,
  categoryOf,
  clusters,
  consumersOf,
  data,
  grouped,
  inputsOf,
  labelOf,
  nodes,
  rowsOf,
  TOP,
  word,
} from "./model.js";
import { countColumn, linkColumn, NODE_COLUMN, sectionContent, titledTable } from "./table.js";

/** @typedef {[other: number | string, port: number]} Edge */

const MAX_LISTED = 8;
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

/** @param {string} title @param {Edge[]} edges @param {(edge: Edge) => number | string} sourceOf */
function edgeTable(title, edges, sourceOf) {
  /** @param {Edge} edge */
  const cell = (edge) => {
    const [other, port] = edge;
    if (typeof other === "string") return [other, element("small", {}, "No node has this name.")];
    const source = sourceOf(edge);
    const carries = port < 0 ? "control" : (nodes.texts[nodes.outputs[Number(source)][port]] ?? "?");
    const name = source === other && port > 0 ? `${nodes.name[other]}:${port}` : nodes.name[other];
    return [nodeLink(other, name), element("small", {}, linkTo("op", word("op", other)), breakable(` ${carries}`))];
  };
  const key = (/** @type {Edge} */ [other]) => (typeof other === "string" ? other : nodes.name[other]);
  return titledTable(title, [{ title: "node", cell, key }], edges);
}

/** @param {number} row @param {number} box @returns {Content} */
function nodeDetail(row, box) {
  const outputs = nodes.outputs[row].map((type, port) =>
    element("div", {}, nodes.outputs[row].length > 1 && `${port}: `, breakable(nodes.texts[type])),
  );
  const functions = (nodes.calls[row] ?? []).map((name) => element("div", {}, linkTo("function", name)));
  const attrs = nodes.attrSets[nodes.attrs[row]].map((line) => element("li", {}, nodes.texts[line]));
  const findings = data.findings.list.filter(
    (own) => own.node === nodes.name[row] && own.function === word("function", row),
  );
  // The figures of a box's main node are the box's, with its weights and with the functions that it runs.
  const isMain = boxes.start[box] === row;
  const counted = isMain ? rowsOf(box) : [row];
  const figures = amountFacts(counted);
  const facts = factList([
    ["Op", linkTo("op", word("op", row))],
    ["In", whereabouts(box)],
    ["Function", linkTo("function", word("function", row))],
    ["Runs", functions],
    ["Device", linkTo("device", word("device", row))],
    ["Cluster", clusterOfNode(row)],
    ["Outputs", outputs],
    ...figures,
  ]);
  return [
    facts,
    isMain &&
      counted.length > 1 &&
      noteList([`The figures include the ${count(counted.length - 1)} other nodes of its box.`]),
    findingList(findings),
    edgeTable("Inputs", inputsOf(row), ([source]) => source),
    edgeTable("Consumers", consumersOf(row), () => row),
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
function setDetail({ kind, name }, { rows, box }) {
  const byOp = [...grouped(rows, (row) => word("op", row))].sort(([, one], [, other]) => other.length - one.length);
  const callers = Object.keys(nodes.calls)
    .map(Number)
    .filter((row) => kind === "function" && nodes.calls[row]?.includes(name));
  const own = kind === "function" ? rows.filter((row) => word("function", row) === name).length : rows.length;
  const repeats = boxes.groups[box]?.repeats ?? 1;
  const facts = factList([
    ["In", whereabouts(box)],
    ["Nodes", [count(rows.length), own < rows.length && `: ${count(own)} of its own, and those of its functions`]],
    ["Repeats", repeats > 1 && `${count(repeats)} blocks with the same ops`],
    ...amountFacts(rows),
    [
      "Called by",
      joined(
        callers.slice(0, MAX_LISTED).map((row) => nodeLink(row)),
        ", ",
      ),
    ],
    ["Clusters", kind !== "cluster" && categoryLinks("cluster", rows)],
    ["Devices", categoryLinks("device", rows)],
  ]);
  /** @type {Column<[string, number[]]>[]} */
  const opColumns = [linkColumn("op", ([op]) => op), countColumn("nodes", ([, own]) => own.length)];
  return [
    kind === "reason" && reasonDetail(name),
    kind === "finding" ? findingList(data.findings.list.filter((own) => own.code === name)) : facts,
    titledTable("Nodes", [NODE_COLUMN], rows, 12),
    kind === "cluster" && clusterDetail(name),
    kind !== "op" && titledTable("Ops", opColumns, byOp, 8),
  ];
}

/** @param {Chosen} chosen @returns {Content} */
function detail(chosen) {
  const { target, rows, box } = chosen;
  if (!target) return [sectionContent(data.overview), noteList([byId("keys").textContent ?? ""])];
  if (target.kind === "node" && rows.length) return nodeDetail(rows[0], box);
  const isEmptyCluster = target.kind === "cluster" && clusters.list.some((own) => own.name === target.name);
  if (rows.length || box >= 0 || isEmptyCluster || target.kind === "finding") return setDetail(target, chosen);
  const why = "It may be in a part of the file that the model doesn't need, or in another version of the model.";
  return element("p", {}, `The model has no such ${target.kind}. ${why}`);
}

/** @param {Chosen} chosen */
export function showInPanel(chosen) {
  const { target } = chosen;
  const kind = target && element("p", { class: "kind" }, target.kind, link(null, "Overview"));
  const heading = element("h2", { id: "heading", tabindex: -1 }, breakable(target ? target.name || '""' : "Overview"));
  byId("panel").replaceChildren(...flattened([kind, heading, detail(chosen)]));
  byId("panel").scrollTop = 0;
}
