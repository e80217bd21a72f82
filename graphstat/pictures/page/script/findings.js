// What `graphstat check` found.
import { link, linkTo } from "./address.js";
import { count, element, noteList } from "./dom.js";
import { data } from "./model.js";

/** @param {Finding[]} findings */
export function findingList(findings) {
  return findings.map(({ severity, code, node, function: within, message, remedy }) => {
    const place = [
      node && [" at ", link({ kind: "node", name: node, within }, node)],
      within && [" in ", linkTo("function", within)],
    ];
    const title = element("div", {}, element("b", { class: severity }, severity), " ", linkTo("finding", code), place);
    return element("div", { class: "finding" }, title, element("p", {}, message), element("small", {}, remedy));
  });
}

/** @returns {Content} */
export function findingsTab() {
  const { list, total, note } = data.findings;
  const leftOut = total > list.length ? [`Left out of this page: ${count(total - list.length)} more.`] : [];
  return [
    total ? findingList(list) : element("p", {}, "Nothing is wrong with the graph."),
    noteList([...leftOut, note]),
  ];
}
