// Which boxes are open, and where each is now.
import { sumOf } from "./amounts.js";
import { coloured, colourings } from "./colours.js";
import { byId, flattened } from "./dom.js";
import { BOX_HEIGHT, middle, placed } from "./geometry.js";
import { boxes, boxesAround, boxOf, isNodeBox, partsOf, TOP } from "./model.js";
import { drawnParts } from "./scene.js";
import { fit, makeUpFor, reveal, viewport } from "./viewport.js";

const FIRST_BOXES = 24;
const FEW_NODES = 12;

export const picture = {
  open: firstOpen(),
  /** @type {Amount | Category | undefined} */
  colouring: colourings[0],
  /** @type {Chosen} */
  chosen: { target: null, rows: [], box: -1 },
  /** @type {Map<number, Rectangle>} The boxes in sight. */
  places: new Map(),
};

/** Opens a box that is most of the model, for as long as its parts fit, so that the first thing to see is the layers. */
function firstOpen() {
  const open = new Set([TOP]);
  let shut = partsOf(TOP);
  for (;;) {
    const isWorthOpening = (/** @type {number} */ box) =>
      !isNodeBox(box) &&
      boxes.groups[box]?.repeats === 1 &&
      sumOf("nodes", box).known > sumOf("nodes", TOP).known / 2 &&
      shut.length + partsOf(box).length <= FIRST_BOXES;
    const largest = shut.find(isWorthOpening);
    if (largest === undefined) return open;
    open.add(largest);
    shut = [...shut.filter((box) => box !== largest), ...partsOf(largest)];
  }
}

/** @param {import("./geometry.js").Placed} own @param {number} x @param {number} y */
function remember(own, x, y) {
  picture.places.set(own.box, { x, y, width: own.width, height: own.height });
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
  if (before && after) makeUpFor(middle(after) - middle(before), after.y - before.y);
  const current = boxElement(inSight(chosen.box)) ?? boxElement(steady) ?? boxElement(partsOf(TOP)[0]);
  current?.setAttribute("tabindex", "0");
  if (hadFocus) current?.focus({ preventScroll: true });
}

/** Of a box too large for the screen, its head. @param {number} box */
export function revealBox(box) {
  const place = picture.places.get(box);
  if (!place || box === TOP) return;
  const width = Math.min(place.width, 2 * boxes.width, viewport.clientWidth);
  reveal({ x: middle(place) - width / 2, y: place.y, width, height: Math.min(place.height, 8 * BOX_HEIGHT) });
}

/** @param {{ isLegible: boolean }} options */
export function fitPicture(options) {
  const whole = picture.places.get(TOP);
  if (whole) fit({ ...whole, y: BOX_HEIGHT, height: whole.height - BOX_HEIGHT }, options);
}

/** @param {number} box */
export function toggleBox(box) {
  if (!boxes.groups[box]) return;
  if (!picture.open.delete(box)) picture.open.add(box);
  drawPicture(box);
}

export function resetPicture() {
  picture.open = firstOpen();
  drawPicture();
  fitPicture({ isLegible: true });
}

/**
 * A selection that was made elsewhere is brought into sight: a box is opened, and so is the way to a few nodes.
 * @param {Chosen} chosen @param {Showing} options
 */
export function showInPicture(chosen, { isFromPicture, opens }) {
  picture.chosen = chosen;
  if (isFromPicture) return drawPicture(chosen.box);
  const inSet = chosen.box < 0 ? chosen.rows.map(boxOf).filter((box) => box >= 0) : [chosen.box];
  const wanted = inSet.length <= FEW_NODES ? inSet : inSet.slice(0, 1).flatMap((box) => sharedBox(box, inSet));
  for (const box of wanted.flatMap(boxesAround)) picture.open.add(box);
  for (const box of wanted) if (!isNodeBox(box) && (opens || chosen.box < 0)) picture.open.add(box);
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
