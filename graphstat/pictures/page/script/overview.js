// What the panel shows with nothing selected: what the model is, and what is wrong with it.
import { setLink } from "./address.js";
import { blockerTable } from "./clustering.js";
import { byId, element, factList, joined, noteList } from "./dom.js";
import { findingsSummary, targetsSummary } from "./findings.js";
import { data } from "./model.js";
import { currentFacts } from "./sizes.js";
import { countColumn, sectionTables, titledTable } from "./table.js";

const FEW_ROWS = 3;

/** @returns {Content} */
function islandTable() {
  /** @type {Column<NodeSet>} */
  const column = {
    title: "first node",
    key: ({ name }) => name,
    cell: (own) => [
      setLink("island", data.islands, own),
      element(
        "small",
        {},
        joined(
          own.facts.map(([, text]) => text),
          " ",
        ),
      ),
    ],
  };
  return titledTable(
    "Float islands",
    [column, countColumn("nodes", ({ rows }) => rows.length)],
    data.islands,
    FEW_ROWS,
  );
}

/** @returns {Content} */
export function overview() {
  const { facts, tables, file, notes } = data.overview;
  return [
    factList([...currentFacts(facts), ["With XLA", data.clusters.counts]]),
    element("h3", {}, "Findings"),
    findingsSummary(),
    targetsSummary(),
    islandTable(),
    data.clusters.list.length !== 1 && blockerTable(FEW_ROWS),
    sectionTables(tables, FEW_ROWS),
    element("h3", {}, "The file"),
    factList(currentFacts(file)),
    noteList(notes),
    element("details", {}, element("summary", {}, "Mouse, touch and keys"), noteList([byId("keys").textContent ?? ""])),
  ];
}
