// Which boxes are open, and where each is now.
import { sumOf } from "./amounts.js";
import { coloured, colourings } from "./colours.js";
import { byId, flattened } from "./dom.js";
import { BOX_HEIGHT, placed } from "./geometry.js";
import { boxes, boxesAround, boxOf, isNodeBox, nodes, partsOf, TOP } from "./model.js";
import { drawnParts } from "./scene.js";
import { fit, makeRoomFor, makeUpFor, panBy, reveal, view, viewport } from "./viewport.js";

const FIRST_BOXES = 24;
const FEW_NODES = 12;

export const picture = {
  open: firstOpen(),
  /** @type {Amount | Category | undefined} */
  colouring: colourings[0],
  /** @type {Chosen} */
  chosen: { target: null, rows: [], box: -1 },
  /** @type {Map<number, Rectangle & { head: number }>} The boxes in sight. */
  places: new Map(),
};

/** @param {number} row */
function isPlainCall(row) {
  return nodes.calls[row]?.length === 1 && nodes.calls[row][0][1] === "call";
}

/** A call has few of the file's nodes, if the file has the model more than once. @param {number} box */
function isMostOf(box) {
  const isInCall = [...boxesAround(box), box].some(isNodeBox);
  const amount = isInCall ? "flops" : "nodes";
  return sumOf(amount, box).known > sumOf(amount, TOP).known * (isInCall ? 0.999 : 0.5);
}

/** Opens a box that is most of the model, for as long as its parts fit, so that the first thing to see is the layers. */
function firstOpen() {
  const open = new Set([TOP]);
  let shut = partsOf(TOP);
  for (;;) {
    const isWorthOpening = (/** @type {number} */ box) =>
      (isNodeBox(box) ? isPlainCall(boxes.start[box]) : boxes.groups[box]?.repeats === 1) &&
      isMostOf(box) &&
      shut.length + partsOf(box).length <= FIRST_BOXES;
    const largest = shut.find(isWorthOpening);
    if (largest === undefined) return open;
    open.add(largest);
    shut = [...shut.filter((box) => box !== largest), ...partsOf(largest)];
  }
}

/** @param {import("./geometry.js").Placed} own @param {number} x @param {number} y */
function remember(own, x, y) {
  picture.places.set(own.box, { x, y, head: x + own.head, width: own.width, height: own.height });
  for (const part of own.parts) remember(part, x + part.x, y + part.y);
}

/** The box in sight that has this one in it. @param {number} box */
function inSight(box) {
  let own = box;
  while (own > 0 && !picture.places.has(own)) own = boxes.parent[own];
  return own;
}

/** @param {number} box */
export function boxElement(box) {
  return /** @type {SVGElement | null} */ (viewport.querySelector(`[data-box="${box}"]`));
}

/** @param {number} steady The box that stays where it is on the screen. */
export function drawPicture(steady = TOP) {
  const before = picture.places.get(steady);
  const hadFocus = viewport.contains(document.activeElement);
  const whole = placed(TOP, picture.open);
  picture.places = new Map();
  remember(whole, 0, 0);
  const { chosen, places } = picture;
  const { looks, legend } = coloured(
    picture.colouring,
    [...places.keys()].filter((box) => !picture.open.has(box)),
  );
  const isSet = chosen.box < 0 && chosen.target !== null && chosen.target.kind !== "node";
  const holding = isSet ? new Set(chosen.rows.map((row) => inSight(boxOf(row)))) : null;
  byId("scene").replaceChildren(...flattened(drawnParts(whole, { looks, chosen: inSight(chosen.box), holding })));
  byId("legend").replaceChildren(...flattened(legend));
  const after = places.get(steady);
  if (before && after) makeUpFor(after.head - before.head, after.y - before.y);
  const current = boxElement(inSight(chosen.box)) ?? boxElement(steady) ?? boxElement(partsOf(TOP)[0]);
  current?.setAttribute("tabindex", "0");
  if (hadFocus) current?.focus({ preventScroll: true });
}

/** Of a box too large for the screen, its head. @param {number} box */
export function revealBox(box) {
  const place = picture.places.get(box);
  if (!place || box === TOP) return;
  if (picture.open.has(box) && makeRoomFor(place)) return reveal(place);
  const width = Math.min(place.width, 2 * boxes.width, viewport.clientWidth);
  reveal({ x: place.head - width / 2, y: place.y, width, height: Math.min(place.height, 8 * BOX_HEIGHT) });
}

/** @param {{ isLegible: boolean }} options */
export function fitPicture(options) {
  const whole = picture.places.get(TOP);
  if (!whole) return;
  fit({ ...whole, y: BOX_HEIGHT, height: whole.height - BOX_HEIGHT }, options);
  if (options.isLegible) centreTheTop(whole.head);
}

/** What lies further down may be wider, or to one side. @param {number} head Where to go if the top is too wide too. */
function centreTheTop(head) {
  const isInSight = (/** @type {Rectangle} */ { y }) => view.y + y * view.scale < viewport.clientHeight;
  const shut = [...picture.places].filter(([box, place]) => !picture.open.has(box) && isInSight(place));
  const sides = shut.flatMap(([, { x, width }]) => [x, x + width]).sort((one, other) => one - other);
  const [left, right] = [sides[0] ?? head, sides.at(-1) ?? head];
  const centre = (right - left) * view.scale <= viewport.clientWidth ? (left + right) / 2 : head;
  panBy(viewport.clientWidth / 2 - view.x - centre * view.scale, 0);
}

/** @returns {Snapshot} */
export function snapshot() {
  return { open: [...picture.open], view: { ...view } };
}

/** @param {Chosen} chosen @param {Snapshot} earlier */
export function restorePicture(chosen, earlier) {
  picture.chosen = chosen;
  picture.open = new Set(earlier.open);
  drawPicture();
  Object.assign(view, earlier.view);
  panBy(0, 0);
}

/** @param {number} box */
export function toggleBox(box) {
  if (!picture.open.delete(box)) picture.open.add(box);
  drawPicture(box);
  revealBox(box);
}

export function resetPicture() {
  picture.open = firstOpen();
  drawPicture();
  fitPicture({ isLegible: true });
}

/**
 * A selection that was made elsewhere is brought into sight: a box is opened, and so is the way to a few nodes.
 * @param {Chosen} chosen
 */
export function showInPicture(chosen) {
  picture.chosen = chosen;
  const inSet = chosen.box < 0 ? chosen.rows.map(boxOf).filter((box) => box >= 0) : [chosen.box];
  const wanted = inSet.length <= FEW_NODES ? inSet : inSet.slice(0, 1).flatMap((box) => sharedBox(box, inSet));
  for (const box of wanted.flatMap(boxesAround)) picture.open.add(box);
  for (const box of wanted) if (!isNodeBox(box)) picture.open.add(box);
  drawPicture();
  if (inSet.length) revealBox(inSight(inSet[0]));
}

/** The innermost box that has them all in it, which are in order. @param {number} first @param {number[]} all */
function sharedBox(first, all) {
  const aroundLast = boxesAround(all.at(-1) ?? first);
  return boxesAround(first)
    .filter((box) => aroundLast.includes(box))
    .slice(-1);
}
