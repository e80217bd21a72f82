for (const id of ["summary", "ops", "cost", "clusters", "findings"]) {
  const { headline, tables, notes } = data[id];
  const parts = [
    ...facts(headline),
    ...notes.map((note) => element("p", { className: "note" }, note)),
    ...(id === "cost" ? treemap() : []),
    ...tables.flatMap((table) => reportTable(id === "cost" && !table.title ? { ...table, title: "By op" } : table)),
  ];
  document.getElementById(id).append(...parts.filter(Boolean));
}

for (const drawing of document.querySelectorAll(".drawing")) {
  const toggle = button("Actual size", () => toggle.setAttribute("aria-pressed", !drawing.classList.toggle("fitted")));
  toggle.setAttribute("aria-pressed", false);
  drawing.classList.add("fitted");
  drawing.before(element("div", { className: "controls" }, toggle));
}

document.getElementById("nodes").append(nodeBrowser());
followAddress();
document.body.dataset.ready = "true";
