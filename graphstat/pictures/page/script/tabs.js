// The tables beside the picture.
import { addressOf } from "./address.js";
import { AMOUNT_LABELS, amountsInUse, atSizes, briefly, sumOver } from "./amounts.js";
import { clustersTab } from "./clustering.js";
import { button, byId, element, flattened, noteList } from "./dom.js";
import { findingsTab } from "./findings.js";
import { data, grouped, modelRows, word } from "./model.js";
import { searchTab } from "./search.js";
import { countColumn, linkColumn, sectionContent, sortableTable } from "./table.js";
import { treemap } from "./treemap.js";

/** @typedef {"Cost" | "Ops" | "Clusters" | "Functions" | "Findings" | "Nodes"} Tab */

export const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
export const tabs = {
  /** @type {Tab} */
  shown: "Cost",
  /** @type {Amount | undefined} */
  amount: amountsInUse[0],
  /** @type {Chosen} */
  chosen: { target: null, rows: [], box: -1 },
  /** @type {(amount: Amount) => void} */
  onAmount: () => {},
};

/** @returns {Content} */
function costTab() {
  const { amount, chosen, onAmount } = tabs;
  const choices = amountsInUse.map((own) =>
    button(AMOUNT_LABELS[own], () => onAmount(own), { "aria-pressed": String(own === amount), id: `map-${own}` }),
  );
  const { paddingLeft, paddingRight } = getComputedStyle(byId("tab-panel"));
  const width = byId("tab-panel").clientWidth - Number.parseFloat(paddingLeft) - Number.parseFloat(paddingRight);
  const map = amount ? treemap(chosen.box, amount, width) : null;
  return [
    element("div", { class: "toolbar" }, choices),
    map,
    element("h3", {}, "The whole model"),
    sectionContent(data.cost),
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
  const sizes = atSizes("flops");
  rows.sort((one, other) => other.nodes - one.nodes || (one.name < other.name ? -1 : 1));
  return rows.length
    ? [sortableTable(columns, rows, 60), noteList(sizes ? [`The FLOPs are${sizes}.`] : [])]
    : element("p", {}, `The model has no ${kind}s. Plain calls are inlined.`);
}

/** @type {Record<Tab, () => Content>} */
const CONTENTS = {
  Cost: costTab,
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

export function makeTabs() {
  const label = (/** @type {Tab} */ tab) =>
    tab === "Findings" && data.findings.total ? `${tab} (${data.findings.total})` : tab;
  byId("tabs").append(
    ...TABS.map((tab) =>
      button(label(tab), () => showTab(tab), { role: "tab", id: `tab-${tab}`, "aria-controls": "tab-panel" }),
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
