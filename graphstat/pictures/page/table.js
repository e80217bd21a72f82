// A table that sorts, and shows its rows a page at a time.
// A column has a `title`, a `cell(row)` to show, a `key(row)` to sort by, and may be `numeric`.
function sortableTable(columns, rows, pageSize) {
  let shown = pageSize;
  let order = null;
  const body = element("tbody", {});
  const more = button("", () => {
    shown += Math.max(pageSize, 100);
    draw();
  });

  function sort() {
    const { column, sign } = order;
    const keyed = rows.map((row) => [column.key(row) ?? -1, row]);
    keyed.sort(([one], [other]) => (one < other ? -sign : one > other ? sign : 0));
    rows = keyed.map(([, row]) => row);
  }

  function draw() {
    body.replaceChildren(...rows.slice(0, shown).map((row) => element("tr", {}, columns.map((c) => cell(c, row)))));
    more.hidden = rows.length <= shown;
    more.textContent = `Show more (${count(Math.max(rows.length - shown, 0))} left)`;
  }

  function cell(column, row) {
    const made = element("td", {}, column.cell(row));
    made.className = column.numeric ? "numeric" : made.textContent.length > 36 ? "long" : "";
    return made;
  }

  const headings = columns.map((column) => {
    const heading = element("th", { scope: "col", className: column.numeric && !column.bar ? "numeric" : "" });
    heading.append(
      button(column.title, () => {
        order = { column, sign: order?.column === column ? -order.sign : column.numeric ? -1 : 1 };
        headings.forEach((other) => other.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
        sort();
        draw();
      }),
    );
    return heading;
  });

  const table = element("table", {}, element("thead", {}, element("tr", {}, headings)), body);
  const view = element("div", {}, element("div", { className: "scroll" }, table), element("div", { className: "controls" }, more));
  view.setRows = (fresh) => {
    rows = fresh;
    shown = pageSize;
    if (order) sort();
    draw();
  };
  draw();
  return view;
}

// One of the terminal's tables. A numeric cell is its text and its raw value.
function reportTable({ title, empty, columns, rows, remainder, page }) {
  const heading = title ? element("h3", {}, title) : null;
  if (!rows.length) return [heading, element("p", {}, empty)];
  const functionAt = columns.findIndex((column) => column.function);
  const described = columns.map((column, at) => {
    const largest = column.bar ? rows.reduce((most, row) => Math.max(most, row[at][1] ?? 0), 0) : 0;
    const cell = (row) => {
      if (column.link) return nodeLinkByName(row[at], row[functionAt]);
      if (!column.numeric) return row[at];
      return column.bar ? [row[at][0], bar(row[at][1] / largest)] : row[at][0];
    };
    return { ...column, cell, key: (row) => (column.numeric ? row[at][1] : row[at]) };
  });
  const cut = remainder ? element("p", { className: "note" }, `Left out of this page: ${remainder[0]}`) : null;
  return [heading, sortableTable(described, rows, page), cut];
}

function bar(share) {
  const filled = share > 0 ? element("span", { style: `width: ${100 * share}%` }) : null;
  return element("span", { className: "bar" }, filled);
}
