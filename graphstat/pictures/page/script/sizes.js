// The values of the named sizes, and the figures that follow from them.
import { count } from "./dom.js";
import { data, nodes } from "./model.js";

const MOST_WORDED = 4;
const TENTHS = new Intl.NumberFormat("en-US", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
  roundingMode: "halfEven", // as the commands round
});
/** @type {SizeValues} Those that the page was made with. */
export const firstValues = new Map(data.sizes.list.map(({ name, value }) => [name, BigInt(value)]));
const firstAmounts = { flops: [...nodes.amounts.flops], memory: [...nodes.amounts.memory] };
export const sizes = { values: firstValues };

/** As Python's `//`. Only an empty tensor is divided by 0. @param {bigint} dividend @param {bigint} divisor */
function quotient(dividend, divisor) {
  if (!divisor) return 0n;
  const isRoundedUp = dividend % divisor !== 0n && dividend < 0n !== divisor < 0n;
  return dividend / divisor - BigInt(isRoundedUp);
}

/** @type {Record<"//" | "min" | "max", (one: bigint, other: bigint) => bigint>} */
const FUNCTIONS = {
  "//": quotient,
  min: (one, other) => (one - other < 0n ? one : other), // Math takes no bigint
  max: (one, other) => (one - other > 0n ? one : other),
};

/** @param {Factor} factor @param {SizeValues} values @returns {bigint} */
function factorValue(factor, values) {
  if (typeof factor === "string") return values.get(factor) ?? 1n;
  const [name, ...operands] = factor;
  return operands.map((operand) => evaluated(operand, values)).reduce(FUNCTIONS[name]);
}

/** @param {Formula} formula @param {SizeValues} values */
function evaluated(formula, values) {
  const terms = formula.map(([coefficient, ...factors]) =>
    factors.reduce((product, factor) => product * factorValue(factor, values), BigInt(coefficient)),
  );
  return terms.reduce((sum, term) => sum + term, 0n);
}

/** @param {Formula} formula @returns {string[]} */
function namesIn(formula) {
  return formula
    .flatMap(([, ...factors]) => factors)
    .flatMap((factor) =>
      typeof factor === "string" ? factor : /** @type {Formula[]} */ (factor.slice(1)).flatMap(namesIn),
    );
}

/** The sizes of the first requirement that these values break. @param {SizeValues} values */
export function impossibleSizes(values) {
  const { requirements, formulas } = data.sizes;
  const broken = requirements.find(([one, other, isBound]) => {
    const [size, bound] = [one, other].map((formula) => evaluated(formulas[formula], values));
    return isBound ? size > bound : size !== bound;
  });
  return broken && [...namesIn(formulas[broken[0]]), ...namesIn(formulas[broken[1]])];
}

export function changedSizes() {
  return [...sizes.values].filter(([name, value]) => value !== firstValues.get(name));
}

/** @param {SizeValues} values */
export function setSizes(values) {
  sizes.values = values;
  const figures = data.sizes.formulas.map((formula) => Number(evaluated(formula, values)));
  const isChanged = changedSizes().length > 0;
  for (const amount of /** @type {const} */ (["flops", "memory"])) {
    const own = [...firstAmounts[amount]];
    for (const [row, formula] of Object.entries(isChanged ? (data.sizes.ofRows?.[amount] ?? {}) : {})) {
      own[Number(row)] = formula === null ? null : figures[formula];
    }
    nodes.amounts[amount] = own;
  }
}

/** As in " at batch=1". Empty if there are none. @param {SizeValues} values */
export function atValues(values, names = [...values.keys()]) {
  const pairs = [...values].filter(([name]) => names.includes(name)).map(([name, value]) => `${name}=${value}`);
  if (pairs.length <= MOST_WORDED) return pairs.length ? ` at ${pairs.join(", ")}` : "";
  return ` at ${pairs.slice(0, MOST_WORDED - 1).join(", ")} and ${count(pairs.length - MOST_WORDED + 1)} more`;
}

/** @param {number} bytes */
export function byteSize(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return power ? `${TENTHS.format(bytes / 1024 ** power)} ${"KMGT"[power - 1]}iB` : `${bytes} B`;
}

/** A figure without a formula stays as it was, with the sizes that it is for. @param {Fact[]} facts @returns {[string, string][]} */
export function currentFacts(facts) {
  return facts.map(([label, text, figure]) => {
    if (!figure || !changedSizes().length) return [label, text];
    const formula = data.sizes.formulas[figure.formula];
    const value = evaluated(formula, sizes.values);
    const spelled = figure.isBytes ? byteSize(Number(value)) : count(value);
    return [label, figure.before + spelled + atValues(sizes.values, namesIn(formula)) + figure.after];
  });
}
