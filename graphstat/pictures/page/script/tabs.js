// The tables beside the picture.
import { addressOf } from "./address.js";
import { AMOUNT_LABELS, amountsInUse, atSizes, briefly, measure, sumOver } from "./amounts.js";
import { clustersTab } from "./clustering.js";
import { button, byId, element, factList, flattened, noteList } from "./dom.js";
import { sizeFields } from "./fields.js";
import { findingsTab } from "./findings.js";
import { clusters, data, grouped, modelRows, word } from "./model.js";
import { searchTab } from "./search.js";
import { atValues, changedSizes, currentFacts, firstValues } from "./sizes.js";
import { countColumn, linkColumn, sectionTables, sortableTable } from "./table.js";
import { treemap } from "./treemap.js";

/** @typedef {"Cost" | "Ops" | "Clusters" | "Functions" | "Findings" | "Nodes"} Tab */

export const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const tabs = {
  /** @type {Tab} */
  shown: "Cost",
  /** @type {Chosen} */
  chosen: { target: null, rows: [], box: -1 },
  /** @type {(amount: Amount) => void} */
  onAmount: () => {},
  /** @type {(values: SizeValues) => void} */
  onSizes: () => {},
};

/** All of the Cost tab but the fields, which stay while someone types in them. @returns {Content} */
function costFigures() {
  const { amount } = measure;
  const choices = amountsInUse.map((own) =>
    button(AMOUNT_LABELS[own], () => tabs.onAmount(own), { "aria-pressed": String(own === amount), id: `map-${own}` }),
  );
  const { paddingLeft, paddingRight } = getComputedStyle(byId("tab-panel"));
  const width = byId("tab-panel").clientWidth - Number.parseFloat(paddingLeft) - Number.parseFloat(paddingRight);
  const { facts, tables, notes } = data.cost;
  const isStale = tables.length > 0 && changedSizes().length > 0;
  return [
    element("div", { class: "toolbar choices" }, choices),
    amount ? treemap(tabs.chosen.box, amount, width) : null,
    element("h3", {}, "The whole model"),
    factList(currentFacts(facts)),
    isStale && element("p", { class: "warning" }, `The tables and notes below are still${atValues(firstValues)}.`),
    sectionTables(tables, 6),
    noteList(notes),
  ];
}

/** @param {"op" | "function"} kind @returns {Content} */
function countsTab(kind) {
  const groups = [...grouped(modelRows, (row) => word(kind, row))].filter(([name]) => name || kind === "op");
  const rows = groups.map(([name, own]) => ({ name, nodes: own.length, flops: sumOver("flops", own) }));
  /** @type {Column<(typeof rows)[number]>[]} */
  const columns = [
    linkColumn(kind, (row) => row.name),
    countColumn(kind === "op" ? "nodes" : "own nodes", (row) => row.nodes),
    {
      title: kind === "op" ? "FLOPs" : "own FLOPs",
      isNumeric: true,
      cell: (row) => briefly("flops", row.flops),
      key: (row) => row.flops.known,
    },
  ];
  const atFlops = atSizes("flops");
  rows.sort((one, other) => other.nodes - one.nodes || (one.name < other.name ? -1 : 1));
  return rows.length
    ? [sortableTable(columns, rows, 60), noteList(atFlops ? [`The FLOPs are${atFlops}.`] : [])]
    : element("p", {}, `The model has no ${kind}s. Plain calls are inlined.`);
}

/** @type {Record<Tab, () => Content>} */
const CONTENTS = {
  Cost: () => [sizeFields(tabs.onSizes), element("div", { id: "figures" }, costFigures())],
  Ops: () => countsTab("op"),
  Clusters: clustersTab,
  Functions: () => countsTab("function"),
  Findings: findingsTab,
  Nodes: () => searchTab(searchBox.value),
};
const TABS = /** @type {Tab[]} */ (Object.keys(CONTENTS));

/** @param {Tab} tab */
export function showTab(tab) {
  tabs.shown = tab;
  for (const own of TABS) {
    byId(`tab-${own}`).setAttribute("aria-selected", String(own === tab));
    byId(`tab-${own}`).tabIndex = own === tab ? 0 : -1;
  }
  byId("tab-panel").setAttribute("aria-labelledby", `tab-${tab}`);
  byId("tab-panel").replaceChildren(...flattened(CONTENTS[tab]()));
  byId("tab-panel").scrollTop = 0;
  markSelection();
}

/** After the measure or the sizes have changed. @param {{ withFields: boolean }} options */
export function refreshTab({ withFields }) {
  if (withFields || tabs.shown !== "Cost") return showTab(tabs.shown);
  byId("figures").replaceChildren(...flattened(costFigures()));
  markSelection();
}

function markSelection() {
  const address = tabs.chosen.target && addressOf(tabs.chosen.target);
  for (const own of byId("tab-panel").querySelectorAll("a")) {
    own.ariaCurrent = own.getAttribute("href") === address ? "true" : null;
  }
}

/** Only the map changes with the selection. The other tables keep their order and their place. @param {Chosen} chosen */
export function showInTabs(chosen) {
  const movesTheMap = chosen.box !== tabs.chosen.box;
  tabs.chosen = chosen;
  if (tabs.shown === "Cost" && movesTheMap) showTab("Cost");
  else markSelection();
}

/** @param {(amount: Amount) => void} onAmount @param {(values: SizeValues) => void} onSizes */
export function makeTabs(onAmount, onSizes) {
  Object.assign(tabs, { onAmount, onSizes });
  /** @type {Partial<Record<Tab, string>>} */
  const labels = {
    ...(data.findings.total > 0 && { Findings: `Findings (${data.findings.total})` }),
    ...(clusters.noun === "fusion" && { Clusters: "Fusions" }),
  };
  byId("tabs").append(
    ...TABS.map((tab) =>
      button(labels[tab] ?? tab, () => showTab(tab), { role: "tab", id: `tab-${tab}`, "aria-controls": "tab-panel" }),
    ),
  );
  byId("tabs").onkeydown = ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    showTab(TABS[(TABS.indexOf(tabs.shown) + step + TABS.length) % TABS.length]);
    byId(`tab-${tabs.shown}`).focus();
  };
  showTab(tabs.shown);
}
