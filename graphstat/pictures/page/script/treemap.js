// A map of one amount over the parts of the selected box, and the same as tables.
import { addressOf, boxTarget, link, nodeTarget } from "./address.js";
import { AMOUNT_LABELS, atSizes, briefly, caveat, exactly, sumOf, sumOver } from "./amounts.js";
import { button, count, element, flattened, joined, noteList } from "./dom.js";
import { fittedName } from "./labels.js";
import {
  allRows,
  boxes,
  boxesAround,
  boxOf,
  data,
  isNodeBox,
  labelOf,
  nodes,
  partsOf,
  range,
  rowsOf,
  TOP,
} from "./model.js";
import { nodeColumns, titledTable } from "./table.js";
import { MAP_HEIGHT, tilesFor } from "./tiling.js";

/** @typedef {{ label: string, target: () => Target | null, sum: Sum, box: number }} MapPart `box` is -1 for a node. */

const NEARLY_ALL = 0.9;
const TILE_FONT = "700 12px";
const TILE_PADDING = 12;
/** @type {Record<Amount, string>} */
const LARGEST = {
  flops: "Costliest nodes",
  parameters: `Largest ${data.weightsTitle.toLowerCase()}`,
  constants: "Constants with the most elements",
  memory: "Largest outputs",
};

/** @param {MapPart[]} parts */
function largestFirst(parts) {
  return parts.filter(({ sum }) => sum.known || sum.unknown).sort((one, other) => other.sum.known - one.sum.known);
}

/** The box of a node has that node, the variables and constants that it reads, and its functions. @param {number} box @param {Amount} amount */
function partsWith(box, amount) {
  const inner = partsOf(box);
  const rows = isNodeBox(box) ? range(boxes.start[box], boxes.start[inner[0]] ?? boxes.end[box]) : [];
  return largestFirst([
    ...rows.map((row) => ({
      label: nodes.name[row],
      target: () => nodeTarget(row),
      sum: sumOver(amount, [row]),
      box: -1,
    })),
    ...inner.map((own) => ({ label: labelOf(own), target: () => boxTarget(own), sum: sumOf(amount, own), box: own })),
  ]);
}

/** The selected box, or the one around a selected node. A box with one part is passed through. @param {number} chosen @param {Amount} amount */
function mappedBox(chosen, amount) {
  let box = chosen < 0 ? TOP : chosen;
  // A map of one tile would say nothing, and one of none less.
  const isTooSmall = () => partsWith(box, amount).length < (partsOf(box).length ? 1 : 2);
  while (box > TOP && isTooSmall()) box = boxes.parent[box];
  for (;;) {
    const [first, ...others] = partsWith(box, amount);
    if (!first || others.length || !partsOf(first.box).length) return box;
    box = first.box;
  }
}

/** A scope that is nearly all of it gives way to its parts. @param {number} box @param {Amount} amount */
function mappedParts(box, amount) {
  let parts = partsWith(box, amount);
  const isNearlyAll = (/** @type {MapPart} */ part) => part.sum.known > NEARLY_ALL * sumOf(amount, box).known;
  while (
    box === TOP &&
    parts.length &&
    isNearlyAll(parts[0]) &&
    partsOf(parts[0].box).length &&
    !isNodeBox(parts[0].box)
  )
    parts = largestFirst([...partsWith(parts[0].box, amount), ...parts.slice(1)]);
  return parts;
}

/** @param {MapPart[]} parts @returns {Sum} */
function together(parts) {
  const total = (/** @type {keyof Sum} */ key) => parts.reduce((sum, part) => sum + part.sum[key], 0);
  return { known: total("known"), unknown: total("unknown"), optimizer: total("optimizer") };
}

/** The last tile stands for the parts that are too small, and opens a map of those. @param {MapPart[]} all @param {Amount} amount @param {number} width */
function tileMap(all, amount, width) {
  const map = element("div", { id: "treemap", style: `height: ${MAP_HEIGHT}px` });
  const back = button("Show the larger parts again", () => turnTo(all), { class: "more" });

  /** @param {MapPart[]} parts */
  function turnTo(parts) {
    draw(parts);
    /** @type {HTMLElement} */ (map.firstElementChild).focus({ preventScroll: true });
  }

  /** @param {MapPart[]} parts */
  function draw(parts) {
    const { tiles, rest } = tilesFor(parts, width);
    const drawn = tiles.map(({ part, x, y, width: across, height }, position) => {
      const sum = part?.sum ?? together(rest);
      const place = `left: ${(100 * x) / width}%; width: ${(100 * across) / width}%; top: ${y}px; height: ${height}px`;
      const look = {
        class: caveat(amount, sum) ? "tile marked" : "tile",
        style: `${place}; --hue: ${215 + position * 47}`,
      };
      const figures = [briefly(amount, sum), caveat(amount, sum)].map((text) => text && element("span", {}, text));
      if (!part) return button([element("b", {}, `${count(rest.length)} more`), figures], () => turnTo(rest), look);
      const room = {
        width: across - TILE_PADDING,
        lines: Math.min(Math.floor((height - 20) / 15), 3),
        font: TILE_FONT,
      };
      const lines = fittedName(part.label, () => tiles.map((tile) => tile.part?.label ?? ""), room);
      const title = `${part.label}: ${exactly(amount, sum)}`;
      return element(
        "a",
        { ...look, href: addressOf(part.target()), title },
        element("b", {}, lines.join("\n")),
        figures,
      );
    });
    map.replaceChildren(...flattened(drawn));
    back.hidden = parts === all;
  }

  draw(all);
  return [map, back];
}

/** What the whole model's figure has and the picture lacks. @param {Amount} amount */
function outsideNote(amount) {
  const rows = allRows.filter((row) => boxOf(row) < 0 && nodes.amounts[amount][row]);
  const figure = exactly(amount, sumOver(amount, rows));
  return rows.length ? [`Nodes outside the picture have ${figure} more, as those that fill a table do.`] : [];
}

/** @param {number} chosen @param {Amount} amount @param {number} width @returns {Content} */
export function treemap(chosen, amount, width) {
  const place = mappedBox(chosen, amount);
  const parts = mappedParts(place, amount);
  const isWhole = sumOf(amount, place).known === sumOf(amount, TOP).known;
  const trail = [...boxesAround(place), place]
    .filter((box) => box >= TOP && (box === place || !boxes.groups[box]?.isBody || box === TOP))
    .map((box) => link(boxTarget(box), labelOf(box)));
  const total = `: ${exactly(amount, sumOf(amount, place)) || 0}${atSizes(amount)}`;
  /** @type {Column<MapPart>[]} */
  const columns = [
    {
      title: "part",
      key: ({ label }) => label,
      cell: ({ target, label, sum }) => [link(target(), label), element("small", {}, caveat(amount, sum))],
    },
    {
      title: AMOUNT_LABELS[amount],
      isNumeric: true,
      key: ({ sum }) => sum.known,
      cell: ({ sum }) => briefly(amount, sum),
    },
  ];
  const figures = nodes.amounts[amount];
  const largest = (isWhole ? allRows : rowsOf(place)).filter((row) => figures[row]);
  largest.sort((one, other) => (figures[other] ?? 0) - (figures[one] ?? 0));
  const note = amount === "memory" ? "Memory is the bytes of all outputs together, which is more than the peak. " : "";
  return [
    element("p", { id: "trail" }, joined(trail, " › "), total),
    parts.length > 0 && [
      tileMap(parts, amount, width),
      noteList([`${note}Small tiles are drawn larger than their share.`]),
    ],
    noteList(isWhole ? outsideNote(amount) : []),
    element("div", { id: "parts" }, titledTable("Parts", columns, parts, 6)),
    element("div", { id: "largest" }, titledTable(LARGEST[amount], nodeColumns(largest), largest, 5)),
  ];
}
