// What the page says of XLA's clusters: the list, a cluster's border, and a node's cluster or its reason for having none.
import { link, linkTo, nodeLink, setLink } from "./address.js";
import { breakable, element, factList, noteList } from "./dom.js";
import { allRows, categoryOf, clusters, data, grouped, word } from "./model.js";
import { countColumn, linkColumn, sectionTables, titledTable } from "./table.js";

/** @param {number} reason */
function reasonLink(reason) {
  const [code, label] = clusters.reasons[reason];
  return link({ kind: "reason", name: code }, label);
}

/** @param {number} row @returns {Content} */
export function clusterOfNode(row) {
  if (categoryOf("cluster", row)) return linkTo("cluster", categoryOf("cluster", row));
  const reason = clusters.reasons[clusters.why[row]];
  if (!reason) return null;
  const [code, , detail, advice] = reason;
  if (code === "launch") return ["It starts ", linkTo("cluster", detail)];
  return ["None: ", reasonLink(clusters.why[row]), detail && ` (${detail})`, advice && element("small", {}, advice)];
}

/** The best to remove first. @param {number} pageSize @returns {Content} */
export function blockerTable(pageSize) {
  const { list } = data.blockers;
  /** @type {Column<NodeSet>} */
  const column = {
    title: "best to remove first",
    key: (own) => list.indexOf(own),
    cell: (own) => {
      const [[, effect], [, scope]] = own.facts;
      return [
        setLink("blocker", list, own),
        element("small", {}, breakable(scope)),
        element("small", {}, `Without it: ${effect}`),
      ];
    },
  };
  return titledTable("What splits XLA's clusters", [column], list, pageSize);
}

/** @param {string} code */
export function reasonDetail(code) {
  const [, label, , advice] = clusters.reasons.find(([own]) => own === code) ?? [];
  return element("p", {}, `In no ${clusters.noun}: ${label}. ${advice}`);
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
  /** @type {Column<Cluster["varying"][number]>[]} */
  const varying = [
    {
      title: "node",
      key: ([, tensor]) => tensor,
      cell: ([row, tensor, change]) => [
        row === null ? tensor : nodeLink(row, tensor),
        element("small", {}, breakable(`For each new ${change}`)),
      ],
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
      cell: (own) => [linkTo("cluster", own.name), own.scope && element("small", {}, breakable(own.scope))],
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
    clusters.counts && element("p", { id: "clustered" }, `With XLA: ${clusters.counts}.`),
    blockerTable(5),
    noteList(data.blockers.notes),
    clusters.fusions ? sectionTables([clusters.fusions], 8) : titledTable("Clusters", listed, clusters.list, 25),
    titledTable(
      `Nodes in no ${clusters.noun}`,
      reasons,
      byReason.sort((one, other) => other.length - one.length),
    ),
    noteList(clusters.notes),
  ];
}
