// A field for each named size.
import { breakable, counted, element } from "./dom.js";
import { data } from "./model.js";
import { atValues, firstValues, impossibleSizes, sizes } from "./sizes.js";

const FEW_SIZES = 4;

/** Empty if the model can take them. @param {SizeValues} values */
export function refusalOf(values) {
  const names = impossibleSizes(values);
  return names ? `The model can't run${atValues(values, names)}.` : "";
}

/** Undefined unless it is a whole number from 1. @param {string} text */
export function sizeValue(text) {
  return /^0*[1-9]\d{0,14}$/.test(text) ? BigInt(text) : undefined;
}

/** @param {(values: SizeValues) => void} resize @returns {Content} */
export function sizeFields(resize) {
  const { list, ofRows, flops } = data.sizes;
  const status = element("p", { class: "error", role: "status" });
  const fields = list.map((size) => {
    const value = String(sizes.values.get(size.name));
    const input = element("input", {
      type: "number",
      min: 1,
      name: size.name,
      value,
      ...(!ofRows && { disabled: "" }),
    });
    return { size, input, source: element("small", {}) };
  });

  function showSources() {
    for (const { size, source } of fields) {
      const isFirst = sizes.values.get(size.name) === firstValues.get(size.name);
      const how = isFirst ? size.source : `${size.value} in any shape that has a number for it`;
      source.textContent = isFirst || size.source === "given" ? `${size.of}, ${how}` : size.of;
    }
  }

  function read() {
    const values = new Map(fields.map(({ size, input }) => [size.name, sizeValue(input.value) ?? 0n]));
    const refusal = [...values.values()].includes(0n) ? "A size is a whole number from 1." : refusalOf(values);
    status.textContent = refusal && `${refusal} The figures are still those${atValues(sizes.values)}.`;
    if (!refusal) resize(values);
    showSources();
  }

  showSources();
  const labels = fields.map(({ size, input, source }) => {
    input.oninput = read;
    return element("label", { class: "size" }, element("span", {}, breakable(size.name), source), input);
  });
  const summary = element("summary", {}, counted(list.length, "open size"));
  const form = [labels, flops && element("p", { id: "formula", class: "note" }, breakable(`FLOPs = ${flops}`))];
  return list.length > 0 && [list.length > FEW_SIZES ? element("details", {}, summary, form) : form, status];
}
