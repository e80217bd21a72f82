// FLOPs, parameters and bytes, added up for a box or for any rows, with what the sum leaves out.
import { count, counted } from "./dom.js";
import { nodes, rowsOf } from "./model.js";
import { atValues, byteSize, setSizes, sizes } from "./sizes.js";

/** @type {Record<Amount, string>} */
export const AMOUNT_LABELS = {
  flops: "FLOPs",
  parameters: "parameters",
  constants: "constants",
  memory: "memory",
};
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const BILLIONS = /B$/;

/** Those that some node has, or may have. */
export const amountsInUse = /** @type {Amount[]} */ (Object.keys(AMOUNT_LABELS)).filter((amount) =>
  nodes.amounts[amount].some((own) => own !== 0),
);

/** @type {{ amount: Amount | undefined }} The one that the map and the lists of nodes show. */
export const measure = { amount: amountsInUse[0] };

/** @param {Amount | Category} by @returns {by is Amount} */
export function isAmount(by) {
  return by in AMOUNT_LABELS;
}

/** @param {Amount | "nodes"} amount @param {Iterable<number>} rows @returns {Sum} */
export function sumOver(amount, rows) {
  const sum = { known: 0, unknown: 0, optimizer: 0 };
  const values = nodes.amounts[amount];
  for (const row of rows) {
    if (values[row] === null) sum.unknown += 1;
    sum.known += values[row] ?? 0;
    if (amount === "parameters") sum.optimizer += nodes.amounts.optimizer[row] ?? 0;
  }
  return sum;
}

/** @type {Map<string, Sum>} */
const sumsOfBoxes = new Map();

/** @param {Amount | "nodes"} amount @param {number} box */
export function sumOf(amount, box) {
  const key = `${amount} ${box}`;
  const sum = sumsOfBoxes.get(key) ?? sumOver(amount, rowsOf(box));
  sumsOfBoxes.set(key, sum);
  return sum;
}

/** @param {SizeValues} values */
export function resize(values) {
  setSizes(values);
  sumsOfBoxes.clear();
}

/** What stands beside a figure that depends on the open sizes. @param {Amount} amount */
export function atSizes(amount) {
  return amount === "flops" || amount === "memory" ? atValues(sizes.values) : "";
}

/** @param {Amount} amount @param {Sum} sum */
export function briefly(amount, { known, unknown }) {
  if (unknown && !known) return "?";
  const text =
    amount === "memory" ? byteSize(known) : COMPACT.format(known).replace(BILLIONS, amount === "flops" ? "G" : "B");
  return unknown ? `≥ ${text}` : text;
}

/** What the stripes on a box or a tile stand for. Empty if it has none. @param {Amount} amount @param {Sum} sum */
export function caveat(amount, { known, unknown, optimizer }) {
  if (unknown) return `${counted(unknown, "node")} not counted`;
  if (amount !== "parameters" || !optimizer) return "";
  const percent = Math.min(Math.max(Math.round((100 * optimizer) / known), 1), 99);
  return optimizer === known ? "optimizer state" : `${percent}% optimizer state`;
}

/** Empty for nothing at all. @param {Amount} amount @param {Sum} sum */
export function exactly(amount, sum) {
  const number = amount === "memory" ? byteSize(sum.known) : count(sum.known);
  if (sum.unknown) return `${sum.known ? `at least ${number}` : "unknown"}, with ${caveat(amount, sum)}`;
  if (sum.optimizer) return `${number}, of which ${count(sum.optimizer)} are optimizer state`;
  return sum.known ? number : "";
}
