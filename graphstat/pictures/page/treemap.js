// A treemap of one amount by scope. A place has a title, a total, its [node, amount] entries, and the length of the
// start that their names share.
const MAX_TILES = 40;

// Splits after the next of these characters in each name. A name with none left is a node.
function split(place, separators) {
  const groups = new Map();
  for (const entry of place.entries) {
    const rest = nodes.name[entry[0]].slice(place.start);
    const length = rest.search(separators) + 1;
    const key = length ? rest.slice(0, length) : entry[0];
    const title = length ? (place.stem ?? "") + key : (place.stem ?? "") + rest;
    const stem = length && !key.endsWith("/") ? title : "";
    if (!groups.has(key)) groups.set(key, { title: stem ? `${stem}*` : title, stem, total: 0, entries: [], start: place.start + length, node: length ? null : entry[0] });
    groups.get(key).entries.push(entry);
    groups.get(key).total += entry[1];
  }
  return [...groups.values()].sort((one, other) => other.total - one.total);
}

// By scope, or by word where the scopes are too many. A level with only one part is passed through.
function partsOf(place) {
  if (place.parts) return place.parts;
  for (;;) {
    const scopes = split(place, /\//);
    const words = scopes.length > MAX_TILES ? split(place, /[/_]/) : scopes;
    if (words.length > 1 || words[0].node !== null) return withRemainder(words);
    place = words[0];
  }
}

function withRemainder(parts) {
  if (parts.length <= MAX_TILES) return parts;
  const rest = parts.slice(MAX_TILES - 1);
  const total = rest.reduce((sum, part) => sum + part.total, 0);
  const remainder = { title: `${count(rest.length)} more`, total, node: null, get parts() { return withRemainder(rest); } };
  return [...parts.slice(0, MAX_TILES - 1), remainder];
}

// Halves the parts by weight and the rectangle along its longer side, which keeps tiles close to square.
function layOut(parts, x, y, width, height) {
  if (parts.length < 2) return parts.map((part) => ({ part, x, y, width, height }));
  const total = parts.reduce((sum, part) => sum + part.total, 0);
  let cut = 1;
  let taken = parts[0].total;
  while (cut < parts.length - 1 && taken + parts[cut].total / 2 < total / 2) taken += parts[cut++].total;
  const share = taken / total;
  const [first, second] = [parts.slice(0, cut), parts.slice(cut)];
  return width > height
    ? [...layOut(first, x, y, width * share, height), ...layOut(second, x + width * share, y, width * (1 - share), height)]
    : [...layOut(first, x, y, width, height * share), ...layOut(second, x, y + height * share, width, height * (1 - share))];
}

function treemap() {
  const amounts = Object.keys(nodes.weights).filter((amount) => nodes.weights[amount].length);
  if (!amounts.length) return [];
  const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
  const map = element("div", { className: "treemap", id: "treemap" });
  const crumbs = element("nav", { className: "controls", id: "crumbs", ariaLabel: "Place in the treemap" });
  const choices = amounts.map((amount) => button(amount, () => choose(amount)));
  let trail = [];

  function choose(amount) {
    choices.forEach((choice) => choice.setAttribute("aria-pressed", choice.textContent === amount));
    const entries = nodes.weights[amount];
    trail = [{ title: `All ${amount}`, amount, entries, start: 0, total: entries.reduce((sum, entry) => sum + entry[1], 0) }];
    draw();
  }

  function go(places) {
    trail = places;
    draw();
    map.firstChild.focus({ preventScroll: true });
  }

  function tile({ part, x, y, width, height }, position, aspect) {
    const share = `${((100 * part.total) / trail[0].total).toFixed(1)}%`;
    const labels = [element("b", {}, part.title), element("span", {}, `${compact.format(part.total)}, ${share}`)];
    const made = button(labels, () => (part.node === null ? go([...trail, part]) : (location.hash = `node-${part.node}`)));
    made.title = `${part.title}: ${count(part.total)} ${trail[0].amount}, ${share}`;
    made.style = `left: ${x / aspect}%; top: ${y}%; width: ${width / aspect}%; height: ${height}%; --hue: ${215 + position * 47}`;
    return made;
  }

  function draw() {
    const aspect = Math.min(innerWidth, 1200) / 500; // a little under the true one, as labels want wide tiles
    map.replaceChildren(...layOut(partsOf(trail.at(-1)), 0, 0, 100 * aspect, 100).map((placed, n) => tile(placed, n, aspect)));
    crumbs.replaceChildren(...trail.map((place, n) => button(`${place.title}: ${count(place.total)}`, () => go(trail.slice(0, n + 1)))));
  }

  choose(amounts[0]);
  return [element("h3", {}, "By scope"), element("div", { className: "controls" }, choices), crumbs, map];
}
