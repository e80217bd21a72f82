// What the page says of XLA's clusters: the list, a cluster's border, and a node's cluster or its reason for having none.
import { link, linkTo, nodeLink } from "./address.js";
import { breakable, element, factList, noteList } from "./dom.js";
import { allRows, categoryOf, clusters, data, grouped, nodes, word } from "./model.js";
import { countColumn, linkColumn, titledTable } from "./table.js";

/** @param {number} reason */
function reasonLink(reason) {
  const [code, label] = clusters.reasons[reason];
  return link({ kind: "reason", name: code }, label);
}

/** @param {number} row @returns {Content} */
export function clusterOfNode(row) {
  const added = clusters.added[row];
  const origin = added && link({ kind: "node", name: added[1] }, added[1]);
  const source = origin
    ? ["The pass ", added[0], " makes this node from ", origin, "."]
    : "TensorFlow's optimizer makes this node.";
  const remark = row >= nodes.inModel && element("small", {}, source);
  if (categoryOf("cluster", row)) return [linkTo("cluster", categoryOf("cluster", row)), remark];
  if (clusters.why[row] === undefined) return null;
  const [, , detail, advice] = clusters.reasons[clusters.why[row]];
  return [
    "None: ",
    reasonLink(clusters.why[row]),
    detail && ` (${detail})`,
    advice && element("small", {}, advice),
    remark,
  ];
}

/** @param {string} code */
export function reasonDetail(code) {
  const [, label, , advice] = clusters.reasons.find(([own]) => own === code) ?? [];
  return element("p", {}, `In no cluster: ${label}. ${advice}`);
}

/** @param {string} name @returns {Content} */
export function clusterDetail(name) {
  const cluster = clusters.list.find((own) => own.name === name);
  if (!cluster) return null;
  /** @param {[number, number]} neighbour */
  const cell = ([row, reason]) => {
    const [, label, detail] = clusters.reasons[reason];
    const other = categoryOf("cluster", row);
    if (other)
      return [
        linkTo("cluster", other),
        element("small", {}, `Stays apart, as ${label}. They meet at `, nodeLink(row), "."),
      ];
    return [
      nodeLink(row),
      element("small", {}, linkTo("op", word("op", row)), ": ", reasonLink(reason), detail && ` (${detail})`),
    ];
  };
  /** @type {Column<[string, string]>[]} */
  const varying = [
    {
      ...linkColumn("node", (/** @type {[string, string]} */ [tensor]) => tensor),
      cell: ([tensor, change]) => [linkTo("node", tensor), element("small", {}, breakable(`For each new ${change}`))],
    },
  ];
  return [
    factList([["Recompiles with", cluster.recompilesWith]]),
    titledTable(
      "Why it ends here",
      [{ title: "next to it", cell, key: ([, reason]) => clusters.reasons[reason][1] }],
      cluster.border,
      12,
    ),
    titledTable("Inputs that make it compile again", varying, cluster.varying, 6),
  ];
}

/** @returns {Content} */
export function clustersTab() {
  const unclustered = allRows.filter((row) => clusters.reasons[clusters.why[row]]?.[4]);
  const byReason = [...grouped(unclustered, (row) => clusters.reasons[clusters.why[row]][0]).values()];
  /** @type {Column<Cluster>[]} */
  const listed = [
    {
      ...linkColumn("cluster", (/** @type {Cluster} */ own) => own.name),
      cell: (own) => [linkTo("cluster", own.name), own.scope && element("small", {}, linkTo("scope", own.scope))],
    },
    countColumn("nodes", (own) => own.size),
  ];
  /** @type {Column<number[]>[]} */
  const reasons = [
    {
      title: "reason",
      cell: ([row]) => reasonLink(clusters.why[row]),
      key: ([row]) => clusters.reasons[clusters.why[row]][1],
    },
    countColumn("nodes", (rows) => rows.length),
  ];
  return [
    factList(data.overview.facts.filter(([label]) => label.includes("XLA"))),
    titledTable("Clusters", listed, clusters.list, 25),
    titledTable(
      "Nodes in no cluster",
      reasons,
      byReason.sort((one, other) => other.length - one.length),
    ),
    noteList(clusters.notes),
  ];
}
