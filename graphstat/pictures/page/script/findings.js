// What `graphstat check` found, in the file and for each target.
import { functionLink, link, linkTo, nodeLink, setLink } from "./address.js";
import { count, element, factList, joined, noteList } from "./dom.js";
import { data } from "./model.js";

const MOST_IN_OVERVIEW = 3;

/** @param {Finding} finding */
function nodeOf({ node, row }) {
  return row === null ? node : nodeLink(row, node);
}

/** @param {Finding} finding @param {Content} title @param {Finding[]} others with the same cause */
function findingBlock(finding, title, others = []) {
  const { severity, node, row, function: within, message, details, remedy } = finding;
  const island = data.islands.find(({ rows }) => rows[0] === row && rows.length > 1);
  const place = [node && [" at ", nodeOf(finding)], within && [" in ", functionLink(within)]];
  return element(
    "div",
    { class: "finding" },
    element("div", {}, element("b", { class: severity }, severity), " ", title, place),
    element("p", {}, message),
    element("small", {}, details.join(" · ")),
    island ? element("small", {}, "It starts the float island ", setLink("island", data.islands, island)) : null,
    others.length > 0 && element("p", {}, "Also at ", joined(others.map(nodeOf), ", ")),
    element("p", { class: "remedy" }, remedy),
  );
}

/** @param {Finding[]} findings */
export function findingList(findings) {
  return findings.map((finding) => findingBlock(finding, linkTo("finding", finding.code)));
}

/** @param {number} row */
export function findingsAt(row) {
  const ofTargets = data.targets.list.map(({ name, list }) =>
    list
      .filter((own) => own.row === row)
      .map((finding) => findingBlock(finding, [`${finding.code} for `, linkTo("target", name)])),
  );
  return [findingList(data.findings.list.filter((own) => own.row === row)), ofTargets];
}

/** @param {Verdict} verdict */
function hasWarnings({ list }) {
  return list.some(({ severity }) => severity === "warning");
}

/** @param {Verdict} verdict */
function verdictWord(verdict) {
  if (verdict.passes === null) return "Not examined";
  return !verdict.passes ? "Fails" : hasWarnings(verdict) ? "With warnings" : "Passes";
}

/** @param {Verdict} verdict */
function notesOf({ list, total, notes }) {
  return noteList([
    ...(total > list.length ? [`Left out of this page: ${count(total - list.length)} more.`] : []),
    ...notes,
  ]);
}

/** @param {string} name @returns {Content} */
export function targetDetail(name) {
  const verdict = data.targets.list.find((own) => own.name === name);
  if (!verdict) return null;
  const others = verdict.remedies.map((text) => element("p", { class: "remedy" }, text));
  const numbers = [...new Set(verdict.list.map(({ cause }) => cause))];
  const causes = numbers.map((number) => verdict.list.filter(({ cause }) => cause === number));
  return [
    factList([
      ["Verdict", verdictWord(verdict)],
      ["Findings", verdict.counts],
    ]),
    causes.map(([first, ...rest]) => findingBlock(first, first.code, rest)),
    others.length > 0 && [element("h3", {}, "Other remedies"), others],
    notesOf(verdict),
  ];
}

/** The targets by their verdicts. @returns {Content} */
export function targetsSummary() {
  const { list, notes } = data.targets;
  /** @type {[string, Content][]} */
  const lines = ["Fails", "With warnings", "Passes", "Not examined"].map((label) => {
    const links = list
      .filter((own) => verdictWord(own) === label)
      .map(({ name }) => link({ kind: "target", name }, name));
    return [label, joined(links, ", ")];
  });
  return list.length + notes.length > 0 && [element("h3", {}, "Targets"), factList(lines), noteList(notes)];
}

/** The worst findings, each code once. @returns {Content} */
export function findingsSummary() {
  const { list, counts, notes } = data.findings;
  const faults = list.filter(({ severity }) => severity !== "info");
  const firsts = faults.filter((own, at) => faults.findIndex(({ code }) => code === own.code) === at);
  const others = firsts.slice(MOST_IN_OVERVIEW).map(({ code }) => linkTo("finding", code));
  if (!faults.length)
    return element("p", {}, "No errors or warnings. ", element("small", {}, notes.slice(1).join(" ")));
  return [
    element("p", {}, counts),
    findingList(firsts.slice(0, MOST_IN_OVERVIEW).map((own) => ({ ...own, remedy: "", details: [] }))),
    others.length > 0 && element("p", {}, "Also: ", joined(others, ", ")),
  ];
}

/** @returns {Content} */
export function findingsTab() {
  const { list, total } = data.findings;
  return [
    total ? findingList(list) : element("p", {}, "No errors or warnings."),
    notesOf(data.findings),
    targetsSummary(),
  ];
}
