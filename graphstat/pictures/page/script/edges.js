// A node's inputs and consumers. The dataflow goes on into the functions that a node runs, and out of them again.
import { linkTo, nodeLink } from "./address.js";
import { breakable, byId, element } from "./dom.js";
import { callersOf, consumersOf, inputsOf, nodes, once, range, word } from "./model.js";
import { sortableTable } from "./table.js";

/**
 * @typedef {object} Edge
 * @property {number | string} other A row, or a name that has none.
 * @property {string} carries
 * @property {number} [port] Of `other`, if that is the source.
 * @property {string} [crossing] How it leaves the function, or enters one.
 */

const CONTROL = -1;
const bodies = once(() => new Map(nodes.bodies.map(([name, args, results]) => [name, { args, results }])));
/** @type {Record<Role, string>} */
const PLACES = { call: "the function", condition: "the loop's condition", body: "the loop's body", applied: "" };

/** @param {number | string} source @param {number} port */
function carriedBy(source, port) {
  return port === CONTROL ? "control edge" : (nodes.texts[nodes.outputs[Number(source)]?.[port]] ?? "?");
}

/** The functions that take the node's inputs. @param {number | string} row */
function runBy(row) {
  const calls = (nodes.calls[Number(row)] ?? []).filter(([, role]) => role !== "applied" && typeof row === "number");
  return calls.map(([name, role, first]) => ({ name, role, first, args: [], results: [], ...bodies().get(name) }));
}

/** The calls of the function that the node is in. @param {number} row */
function callsAround(row) {
  const name = word("function", row);
  return callersOf(name).flatMap((caller) =>
    runBy(caller)
      .filter((own) => own.name === name)
      .map((own) => ({ ...own, caller })),
  );
}

/** @param {number | null | undefined} other @param {string} carries @param {string} crossing @returns {Edge[]} */
function crossingTo(other, carries, crossing) {
  return typeof other === "number" ? [{ other, carries, crossing }] : [];
}

/** What is behind one result of a call. @param {number | string} source @param {number} port @param {string} crossing */
function returnedBy(source, port, crossing = "") {
  return runBy(source)
    .filter(({ role }) => role !== "condition")
    .flatMap(({ results, role }) =>
      crossingTo(results[port], carriedBy(source, port), crossing || `from ${PLACES[role]}`),
    );
}

/** @param {number} row @returns {Edge[]} */
function inputEdges(row) {
  const own = inputsOf(row).flatMap(([other, port]) => [
    { other, port, carries: carriedBy(other, port) },
    ...returnedBy(other, port),
  ]);
  const passed = callsAround(row).flatMap(({ caller, role, first, args }) => {
    const position = args.indexOf(row);
    const input = position < 0 ? undefined : inputsOf(caller)[first + position];
    if (!input) return [];
    const [other, port] = input;
    const crossing = role === "call" ? "from the caller" : "from before the loop";
    const around = role === "call" ? [] : returnedBy(caller, position, "from the iteration before");
    return [{ other, port, carries: carriedBy(other, port), crossing }, ...around.filter((edge) => edge.other !== row)];
  });
  return [...own, ...passed];
}

/** The arguments that one input of a call becomes. @param {number} caller @param {number} slot @param {string} carries */
function passedBy(caller, slot, carries, when = "") {
  return runBy(caller).flatMap(({ args, first, role }) =>
    crossingTo(args[slot - first], carries, `into ${PLACES[role]}${when}`),
  );
}

/** @param {number} row @returns {Edge[]} */
function consumerEdges(row) {
  const own = consumersOf(row).flatMap(([other, port, slot]) => {
    const carries = carriedBy(row, port);
    return [{ other, carries }, ...(port === CONTROL ? [] : passedBy(other, slot, carries))];
  });
  const returned = callsAround(row).flatMap(({ caller, role, results }) => {
    const ports = range(0, results.length).filter((port) => results[port] === row);
    if (role === "condition") return ports.length ? crossingTo(caller, carriedBy(row, 0), "decides if it goes on") : [];
    const crossing = role === "body" ? "after the loop" : "after the call";
    return ports.flatMap((port) => {
      const carries = carriedBy(caller, port);
      const after = consumersOf(caller).filter(([, read]) => read === port);
      const again = role === "body" ? passedBy(caller, port, carries, ", for the next iteration") : [];
      const onward = after.length ? after.map(([other]) => other) : [caller];
      return [...onward.map((other) => ({ other, carries, crossing })), ...again.filter(({ other }) => other !== row)];
    });
  });
  return [...own, ...returned];
}

/** @param {Edge} edge @param {string} verb @returns {Content} */
function edgeCell({ other, carries, port = 0, crossing }, verb) {
  if (typeof other === "string") return [other, element("small", {}, "The page has no node of this name.")];
  const made = nodes.made[other] && `made by ${nodes.made[other][1] ?? "TensorFlow's optimizer"}`;
  const remarks = [crossing, made].map((text) => text && element("small", { class: "remark" }, text));
  const carried = carries === "control edge" ? ", by a control edge" : ` ${verb} ${carries}`;
  return [
    nodeLink(other, port > 0 ? `${nodes.name[other]}:${port}` : nodes.name[other]),
    element("small", {}, linkTo("op", word("op", other)), breakable(carried)),
    remarks.map((remark) => remark || null),
  ];
}

/** @param {string} title @param {string} key @param {string} verb @param {Edge[]} edges @returns {Content} */
function edgeTable(title, key, verb, edges) {
  /** @type {Column<Edge>} */
  const column = {
    title: "node",
    cell: (edge) => edgeCell(edge, verb),
    key: ({ other }) => (typeof other === "string" ? other : nodes.name[other]),
  };
  const heading = element("h3", { "data-key": key }, title);
  return edges.length > 0 && [heading, sortableTable([column], edges, 20)];
}

/** @param {number} row */
export function edgeTables(row) {
  return [edgeTable("Inputs", "i", "gives", inputEdges(row)), edgeTable("Consumers", "c", "reads", consumerEdges(row))];
}

/** Follows the only edge of the table that has this key. Of several, focus goes to the first. @param {string} key */
export function hop(key) {
  const heading = [...byId("panel").querySelectorAll("h3")].find((own) => own.dataset.key === key);
  const links = heading?.nextElementSibling?.querySelectorAll("td > a") ?? [];
  const first = /** @type {HTMLElement | undefined} */ (links[0]);
  if (links.length === 1) first?.click();
  else first?.focus();
}
