// The searchable table of nodes, and the panel for one of them. A node is known by its number.
const nodes = data.nodes;
const word = (key, number) => nodes.texts[nodes[key][number]];
const carried = (number, port) => (port < 0 ? "control" : (nodes.texts[nodes.outputs[number][port]] ?? "?"));
let numbersByName = null;

function nodeLink(number, text = nodes.name[number]) {
  return element("a", { href: `#node-${number}` }, text);
}

// Names repeat across functions. With no function to go by, the first node of that name is taken.
function nodeLinkByName(text, inFunction) {
  if (!numbersByName) {
    numbersByName = new Map();
    nodes.name.forEach((name, number) => numbersByName.get(name)?.push(number) ?? numbersByName.set(name, [number]));
  }
  const found = numbersByName.get(text) ?? numbersByName.get(text.replace(/:\d+$/, ""));
  if (!found) return text;
  return nodeLink(found.find((number) => word("function", number) === (inFunction ?? data.function)) ?? found[0], text);
}

function nodeBrowser() {
  const all = nodes.name.map((_, number) => number);
  const used = ["op", "function", "device", "cluster"].filter((key) => all.some((number) => word(key, number)));
  const output = (number) => (nodes.outputs[number].length ? carried(number, 0) : "");
  const columns = [
    { title: "name", cell: (number) => nodeLink(number), key: (number) => nodes.name[number] },
    ...used.map((key) => ({ title: key, cell: (number) => word(key, number), key: (number) => word(key, number) })),
    { title: "first output", cell: output, key: output },
  ];
  const table = sortableTable(columns, all, 25);
  const search = document.getElementById("search");
  let haystack = null;
  search.oninput = () => {
    const terms = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (terms.length) haystack ??= all.map((n) => [nodes.name[n], ...used.map((key) => word(key, n))].join(" ").toLowerCase());
    const matching = all.filter((number) => terms.every((term) => haystack[number].includes(term)));
    table.setRows(matching);
    document.getElementById("matches").textContent = `${count(matching.length)} of ${count(all.length)}`;
  };
  search.oninput();
  return table;
}

// An edge is its text, the node at its other end if there is one, and what it carries.
function edgeTable(title, edges) {
  if (!edges.length) return [];
  const op = (edge) => (edge.number === null ? "(missing)" : word("op", edge.number));
  const columns = [
    { title: "name", cell: (edge) => (edge.number === null ? edge.text : nodeLink(edge.number, edge.text)), key: (edge) => edge.text },
    { title: "op", cell: op, key: op },
    { title: "carries", cell: (edge) => edge.carries, key: (edge) => edge.carries },
  ];
  return [element("h3", {}, title), sortableTable(columns, edges, 20)];
}

function nodeDetail(number, close) {
  const inputs = nodes.inputs[number].map((input) => {
    if (typeof input === "string") return { text: input, number: null, carries: "?" };
    const [source, port] = input;
    const text = port < 0 ? `^${nodes.name[source]}` : `${nodes.name[source]}:${port}`;
    return { text, number: source, carries: carried(source, port) };
  });
  const consumers = nodes.inputs.flatMap((edges, reader) =>
    edges.filter((edge) => edge[0] === number).map(([, port]) => ({ text: nodes.name[reader], number: reader, carries: carried(number, port) })),
  );
  const about = ["op", "function", "device", "cluster"].map((key) => [key, word(key, number)]).filter(([, text]) => text);
  const outputs = nodes.outputs[number].map((_, port) => [`output ${port}`, carried(number, port)]);
  const attrs = nodes.attrSets[nodes.attrs[number]].map((line) => element("li", {}, nodes.texts[line]));
  return [
    button("Close", close),
    element("h2", {}, nodes.name[number]),
    ...facts([...about, ...outputs]),
    ...edgeTable("Inputs", inputs),
    ...edgeTable("Consumers", consumers),
    ...(attrs.length ? [element("h3", {}, "Attrs"), element("ul", {}, attrs)] : []),
  ];
}

// The address names the node, so that Back works and a link can be sent.
function followAddress() {
  const panel = document.getElementById("detail");
  let opener = null;
  const close = () => {
    location.hash = "closed";
  };
  const update = () => {
    const number = Number(location.hash.match(/^#node-(\d+)$/)?.[1]);
    const wasOpen = !panel.hidden;
    if (number in nodes.name && !wasOpen) opener = document.activeElement;
    panel.hidden = !(number in nodes.name);
    if (!panel.hidden) {
      panel.replaceChildren(...nodeDetail(number, close));
      panel.scrollTop = 0;
      panel.focus();
    } else if (wasOpen && location.hash === "#closed") {
      opener?.focus({ preventScroll: true });
    }
  };
  addEventListener("hashchange", update);
  addEventListener("keydown", (event) => event.key === "Escape" && !panel.hidden && close());
  update();
}
