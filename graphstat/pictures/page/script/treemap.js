// A map of one amount over the parts of the selected box, and the same as a table.
import { addressOf, boxTarget, link } from "./address.js";
import { AMOUNT_LABELS, atSizes, briefly, caveat, exactly, sumOf } from "./amounts.js";
import { button, count, element, joined, noteList } from "./dom.js";
import { boxes, boxesAround, labelOf, partsOf, TOP } from "./model.js";
import { titledTable } from "./table.js";

/** @typedef {{ box: number, weight: number }} Share A box of -1 stands for all that are too small for a tile. */

const MAP_HEIGHT = 272;
const MAX_TILES = 14;
const SMALLEST = { width: 64, height: 44 }; // pixels: room for a word, and for a finger
const SMALLEST_SHARE = 0.05;

/** @param {number} box @param {Amount} amount */
function partsWith(box, amount) {
  const parts = partsOf(box).filter((part) => sumOf(amount, part).known || sumOf(amount, part).unknown);
  return parts.sort((one, other) => sumOf(amount, other).known - sumOf(amount, one).known);
}

/** The selected box, or the one around a selected node. A box with one part is passed through. @param {number} chosen @param {Amount} amount */
function mappedBox(chosen, amount) {
  let box = chosen < 0 ? TOP : partsOf(chosen).length ? chosen : boxes.parent[chosen];
  for (
    let parts = partsWith(box, amount);
    parts.length === 1 && partsOf(parts[0]).length;
    parts = partsWith(box, amount)
  )
    box = parts[0];
  return box;
}

/** Halves the shares by weight and the rectangle along its longer side. @param {Share[]} shares @param {Rectangle} room @returns {(Share & Rectangle)[]} */
function tiled(shares, room) {
  if (shares.length < 2) return shares.map((share) => ({ ...share, ...room }));
  const total = shares.reduce((sum, share) => sum + share.weight, 0);
  let cut = 1;
  let taken = shares[0].weight;
  while (cut < shares.length - 1 && taken + shares[cut].weight / 2 < total / 2) taken += shares[cut++].weight;
  const [start, length] =
    room.width > room.height ? /** @type {const} */ (["x", "width"]) : /** @type {const} */ (["y", "height"]);
  const first = Math.min(Math.max((room[length] * taken) / total, SMALLEST[length]), room[length] - SMALLEST[length]);
  return [
    ...tiled(shares.slice(0, cut), { ...room, [length]: first }),
    ...tiled(shares.slice(cut), { ...room, [start]: room[start] + first, [length]: room[length] - first }),
  ];
}

/** As many as stay large enough to tap. What isn't counted has a tile all the same. @param {number[]} parts @param {Amount} amount @param {number} width */
function tilesFor(parts, amount, width) {
  const total = parts.reduce((sum, part) => sum + sumOf(amount, part).known, 0) || 1;
  /** What isn't counted could be of any size, so it gets an even share. @param {number[]} own */
  const weightOf = (own) => {
    const sums = own.map((part) => sumOf(amount, part));
    const known = sums.reduce((together, sum) => together + sum.known, 0) / total;
    return Math.max(known, SMALLEST_SHARE, sums.some((sum) => sum.unknown && !sum.known) ? 1 / parts.length : 0);
  };
  const deserving = parts.filter(
    (part) => sumOf(amount, part).unknown || sumOf(amount, part).known >= (total * SMALLEST_SHARE) / 2,
  );
  const wanted = parts.length === deserving.length + 1 || !deserving.length ? parts : deserving;
  for (let kept = Math.min(wanted.length, MAX_TILES); ; kept--) {
    const shown = wanted.slice(0, kept);
    const rest = parts.filter((part) => !shown.includes(part));
    const shares = [
      ...shown.map((box) => ({ box, weight: weightOf([box]) })),
      ...(rest.length ? [{ box: -1, weight: weightOf(rest) }] : []),
    ];
    const tiles = tiled(shares, { x: 0, y: 0, width, height: MAP_HEIGHT });
    if (kept <= 1 || tiles.every((tile) => tile.width >= SMALLEST.width && tile.height >= SMALLEST.height))
      return { tiles, rest };
  }
}

/** @param {number} chosen @param {Amount} amount @param {number} width @returns {Content} */
export function treemap(chosen, amount, width) {
  const place = mappedBox(chosen, amount);
  const parts = partsWith(place, amount);
  const trail = [...boxesAround(place), place]
    .filter((box) => box >= TOP)
    .map((box) => link(boxTarget(box), labelOf(box)));
  const heading = element(
    "p",
    { id: "trail" },
    joined(trail, " › "),
    `: ${exactly(amount, sumOf(amount, place)) || 0}${atSizes(amount)}`,
  );
  if (!parts.length) return heading;
  const { tiles, rest } = tilesFor(parts, amount, width);
  /** @type {Column<number>[]} */
  const columns = [
    {
      title: "part",
      key: labelOf,
      cell: (box) => [link(boxTarget(box), labelOf(box)), element("small", {}, caveat(amount, sumOf(amount, box)))],
    },
    {
      title: AMOUNT_LABELS[amount],
      isNumeric: true,
      key: (box) => sumOf(amount, box).known,
      cell: (box) => briefly(amount, sumOf(amount, box)),
    },
  ];
  const list = element("div", { id: "parts" }, titledTable("Parts", columns, parts));
  const drawn = tiles.map(({ box, x, y, width: across, height }, position) => {
    const style = `left: ${(100 * x) / width}%; width: ${(100 * across) / width}%; top: ${y}px; height: ${height}px; --hue: ${215 + position * 47}`;
    const isStriped = (box < 0 ? rest : [box]).some((own) => caveat(amount, sumOf(amount, own)));
    const look = { class: isStriped ? "tile marked" : "tile", style };
    const showRest = () => /** @type {HTMLElement | undefined} */ (list.querySelectorAll("tbody a")[position])?.focus();
    if (box < 0) return button(element("b", {}, `${count(rest.length)} more`), showRest, look);
    const sum = sumOf(amount, box);
    const lines = [briefly(amount, sum), caveat(amount, sum)].map((text) => text && element("span", {}, text));
    return element(
      "a",
      { ...look, href: addressOf(boxTarget(box)), title: `${labelOf(box)}: ${exactly(amount, sum)}` },
      element("b", {}, labelOf(box)),
      lines,
    );
  });
  const note = amount === "memory" ? "Memory is the bytes of all outputs together, which is more than the peak. " : "";
  return [
    heading,
    element("div", { id: "treemap" }, drawn),
    noteList([`${note}Small tiles are drawn larger than their share.`]),
    list,
  ];
}
