// A table that sorts, and shows its rows a page at a time.
import { functionLink, linkTo, nodeLink } from "./address.js";
import { AMOUNT_LABELS, briefly, measure, sumOver } from "./amounts.js";
import { breakable, button, count, element, noteList } from "./dom.js";
import { nodes, once, word } from "./model.js";

const MORE_ROWS = 100;
const collator = once(() => new Intl.Collator("en-US", { numeric: true })); // so that 2 comes before 10

/** @param {string | number} one @param {string | number} other */
function compared(one, other) {
  return typeof one === "number" && typeof other === "number"
    ? one - other
    : collator().compare(String(one), String(other));
}

/** The arrows go from row to row. @param {KeyboardEvent} event */
function followArrows(event) {
  const row = event.target instanceof Element ? event.target.closest("tr") : null;
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a")?.focus();
}

/** @template Row @param {Column<Row>[]} columns @param {Row[]} given @param {number} pageSize */
export function sortableTable(columns, given, pageSize) {
  let rows = given;
  let shown = 0;
  const body = element("tbody", {});
  body.onkeydown = followArrows;
  const more = button("", showMore, { class: "more" });

  /** The button may go, so focus moves on to the first of the new rows. */
  function showMore() {
    const first = shown;
    showRows(MORE_ROWS);
    body.children[first].querySelector("a")?.focus();
  }

  /** A click anywhere on a row follows its first link. @param {Row} row */
  function line(row) {
    const cells = columns.map((column) =>
      element("td", { class: column.isNumeric ? "numeric" : "" }, column.cell(row)),
    );
    const first = cells[0].querySelector("a");
    const made = element("tr", { class: first ? "opens" : "" }, cells);
    made.addEventListener("click", ({ target }) => {
      if (target instanceof Element && !target.closest("a")) first?.click();
    });
    return made;
  }

  /** @param {number} number */
  function showRows(number) {
    body.append(...rows.slice(shown, shown + number).map(line));
    shown = body.children.length;
    more.hidden = shown >= rows.length;
    more.textContent = `Show more (${count(rows.length - shown)} left)`;
  }

  /** @param {Column<Row>} column @param {HTMLElement} heading */
  function sortBy(column, heading) {
    const was = heading.getAttribute("aria-sort");
    const isDescending = was ? was === "ascending" : column.isNumeric;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    const keyed = rows.map((row) => ({ row, key: column.key(row) ?? -1 }));
    keyed.sort((one, other) => compared(one.key, other.key) * (isDescending ? -1 : 1));
    rows = keyed.map(({ row }) => row);
    body.replaceChildren();
    shown = 0;
    showRows(pageSize);
  }

  const headings = columns.map((column) => {
    const heading = element("th", { scope: "col", class: column.isNumeric ? "numeric" : "" });
    heading.append(button(column.title, () => sortBy({ ...column, isNumeric: column.isNumeric === true }, heading)));
    return heading;
  });
  showRows(pageSize);
  return [element("table", {}, element("thead", {}, element("tr", {}, headings)), body), more];
}

/** Nothing, if it has no rows. @template Row @param {string} title @param {Column<Row>[]} columns @param {Row[]} rows @returns {Content} */
export function titledTable(title, columns, rows, pageSize = 20) {
  return rows.length > 0 && [element("h3", {}, title), sortableTable(columns, rows, pageSize)];
}

/** @template Row @param {string} title @param {(row: Row) => number} numberOf @returns {Column<Row>} */
export function countColumn(title, numberOf) {
  return { title, isNumeric: true, cell: (row) => count(numberOf(row)), key: numberOf };
}

/** @template Row @param {Kind} kind @param {(row: Row) => string} nameOf @returns {Column<Row>} */
export function linkColumn(kind, nameOf) {
  return { title: kind, cell: (row) => linkTo(kind, nameOf(row)), key: nameOf };
}

/** Empty for a node that the model has. @param {number} row */
export function whyOutside(row) {
  const [made, gone] = [nodes.made[row], nodes.gone[row]];
  if (gone) return `It ${nodes.texts[gone[0]]}.`;
  if (!made) return "";
  return `${made[1] ? `The pass ${made[1]}` : "TensorFlow's optimizer"} makes this node.`;
}

/** A node's op and function go under its name, so that the table fits a narrow column. @type {Column<number>} */
const NODE_COLUMN = {
  title: "node",
  key: (row) => nodes.name[row],
  cell: (row) => {
    const within = word("function", row) && [" in ", functionLink(word("function", row))];
    const output = nodes.outputs[row].length > 0 && breakable(` ${nodes.texts[nodes.outputs[row][0]]}`);
    const remark = whyOutside(row) && element("small", { class: "remark" }, whyOutside(row));
    return [nodeLink(row), element("small", {}, linkTo("op", word("op", row)), output, within), remark];
  },
};

/** With the measure, if one of them has any. @param {number[]} rows @returns {Column<number>[]} */
export function nodeColumns(rows) {
  const { amount } = measure;
  if (!amount || rows.every((row) => nodes.amounts[amount][row] === 0)) return [NODE_COLUMN];
  const key = (/** @type {number} */ row) => nodes.amounts[amount][row];
  const cell = (/** @type {number} */ row) => key(row) !== 0 && briefly(amount, sumOver(amount, [row]));
  return [NODE_COLUMN, { title: AMOUNT_LABELS[amount], isNumeric: true, key, cell }];
}

/** @param {SectionCell} cell @returns {Content} */
function cellContent({ text, row, isOp, below }) {
  const linked = typeof row === "number" ? nodeLink(row, text) : isOp && linkTo("op", text);
  const own = linked || element("span", { class: text.length < 12 ? "short" : "" }, breakable(text));
  return [own, below ? element("small", {}, cellContent(below)) : null];
}

/** Tables of one of the commands. @param {SectionTable[]} tables @param {number} pageSize @returns {Content} */
export function sectionTables(tables, pageSize) {
  return tables.map(({ title, columns, rows, remainder }) => {
    /** @type {Column<SectionTable["rows"][number]>[]} */
    const described = columns.map((column, at) => ({
      ...column,
      cell: ({ [at]: own }) => cellContent(own),
      key: ({ [at]: own }) => (column.isNumeric ? (own.value ?? null) : own.text),
    }));
    const leftOut = noteList(remainder ? [`Left out of this page: ${remainder}`] : []);
    return [titledTable(title, described, rows, pageSize), leftOut];
  });
}
