// What a shut box looks like under each colouring, and the legend that explains it.
import { linkTo } from "./address.js";
import { AMOUNT_LABELS, amountsInUse, atSizes, briefly, caveat, isAmount, sumOf } from "./amounts.js";
import { element } from "./dom.js";
import { categoryOf, grouped, modelRows, rowsOf } from "./model.js";

/** @typedef {{ fill: string, text: string, isStriped: boolean }} Look */
/** @typedef {{ looks: Map<number, Look>, legend: Content }} Colouring */

const MAX_LEGEND = 10;
const GOLDEN_ANGLE = 137.5;
/** @type {Category[]} */
const CATEGORIES = ["cluster", "device", "dtype"];
/** @type {Record<Amount, string>} */
const UNITS = { flops: " FLOPs", parameters: " params", constants: " elements", memory: "" };
/** @type {Map<string, number>} A name keeps its hue when other boxes open. */
const hues = new Map();

/** @type {(Amount | Category)[]} */
export const colourings = [
  ...amountsInUse,
  ...CATEGORIES.filter((own) => modelRows.some((row) => categoryOf(own, row))),
];

/** @param {Amount | Category | undefined} by @param {number[]} shut @returns {Colouring} */
export function coloured(by, shut) {
  if (!by) return { looks: new Map(), legend: null };
  return isAmount(by) ? byAmount(by, shut) : byCategory(by, shut);
}

/** @param {Content} content @param {string} classes @param {string} fill */
function legendEntry(content, classes, fill = "") {
  return element(
    "span",
    {},
    element("span", { class: `swatch ${classes}`, style: fill && `background: ${fill}` }),
    content,
  );
}

/** @param {Amount} amount @param {number[]} shut @returns {Colouring} */
function byAmount(amount, shut) {
  const sums = shut.map((box) => sumOf(amount, box));
  const most = sums.reduce((largest, sum) => Math.max(largest, sum.known), 0);
  /** @type {Map<number, Look>} */
  const looks = new Map();
  sums.forEach((sum, position) => {
    const heat = most ? Math.round(100 * Math.sqrt(sum.known / most)) : 0;
    const text = sum.known || sum.unknown ? briefly(amount, sum) + UNITS[amount] : "";
    const fill = `color-mix(in srgb, var(--heat) ${heat}%, var(--box))`;
    looks.set(shut[position], { fill, text, isStriped: caveat(amount, sum) !== "" });
  });
  const label = { ...AMOUNT_LABELS, memory: "of outputs", constants: "elements in constants" }[amount];
  const legend = [
    legendEntry(
      `0 to ${briefly(amount, { known: most, unknown: 0, optimizer: 0 })} ${label}${atSizes(amount)}`,
      "scale",
    ),
    sums.some((sum) => sum.unknown) && legendEntry("has nodes that are not counted", "marked"),
    sums.some((sum) => sum.optimizer) && legendEntry("has optimizer state", "marked"),
  ];
  return { looks, legend };
}

/** @param {string} name */
function fillOf(name) {
  if (!hues.has(name)) hues.set(name, 215 + hues.size * GOLDEN_ANGLE);
  return `hsl(${hues.get(name)} 60% var(--tint))`;
}

/** A box has the colour of most of those of its nodes that have one. @param {Category} category @param {number[]} shut @returns {Colouring} */
function byCategory(category, shut) {
  /** @type {Map<number, Look>} */
  const looks = new Map();
  /** @type {Set<string>} */
  const shown = new Set();
  for (const box of shut) {
    const groups = [...grouped(rowsOf(box), (row) => categoryOf(category, row))].filter(([name]) => name);
    const [name] = groups.sort(([, one], [, other]) => other.length - one.length)[0] ?? [];
    if (name === undefined) continue;
    shown.add(name);
    const text = groups.length > 1 ? `${name} +${groups.length - 1}` : name;
    looks.set(box, { fill: fillOf(name), text, isStriped: false });
  }
  const entries = [...shown].slice(0, MAX_LEGEND).map((name) => legendEntry(linkTo(category, name), "", fillOf(name)));
  const more = shown.size > MAX_LEGEND && element("span", {}, `${shown.size - MAX_LEGEND} more`);
  return { looks, legend: [entries, more, legendEntry(`no ${category}`, "", "var(--box)")] };
}
