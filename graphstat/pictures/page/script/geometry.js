// Turns the layouts, which were made for shut boxes, into rectangles and paths, with room for the boxes that are open.
import { boxes, grouped, partsOf, range } from "./model.js";

/**
 * A box with its parts, which are placed from its own corner. So is `head`, the middle of where its name is.
 * @typedef {Rectangle & { box: number, head: number, parts: Placed[], arrows: Route[] }} Placed
 * @typedef {{ source: number, target: number, points: Point[], isUpward: boolean, text: string, isControl: boolean }} Route
 * @typedef {[x: number, y: number]} Point
 */

export const BOX_HEIGHT = 46;
const RANK_GAP = 36;
const PADDING = 14;
const WIDE = 3; // boxes
const OUTSIDE = -1; // the source of an arrow that comes from the head of the box

/** @param {number} box @param {Set<number>} open @returns {Placed} */
export function placed(box, open) {
  const group = boxes.groups[box];
  if (!group || !open.has(box))
    return { box, head: boxes.width / 2, x: 0, y: 0, width: boxes.width, height: BOX_HEIGHT, parts: [], arrows: [] };
  const layout = boxes.layouts[group.layout];
  const parts = partsOf(box).map((part) => placed(part, open));
  const byRank = grouped(range(0, parts.length), (part) => layout.ranks[part]);
  const ranks = range(0, byRank.size).map((rank) => byRank.get(rank) ?? []);

  /** An open box pushes aside all else in its rank. @param {number} rank @param {number} place */
  const pushed = (rank, place) =>
    ranks[rank].reduce(
      (x, part) => x + (Math.sign(place - layout.places[part]) * (parts[part].width - boxes.width)) / 2,
      place,
    );

  let y = BOX_HEIGHT + (layout.arrows.some(([source]) => source === OUTSIDE) ? RANK_GAP : PADDING);
  const bands = ranks.map((own, rank) => {
    const top = y;
    for (const part of own)
      Object.assign(parts[part], { x: pushed(rank, layout.places[part]) - parts[part].width / 2, y });
    y += Math.max(...own.map((part) => parts[part].height)) + RANK_GAP;
    return { top, bottom: y - RANK_GAP };
  });

  const arrows = layout.arrows.map(([source, target, passes], position) => {
    const isUpward = source !== OUTSIDE && layout.ranks[source] > layout.ranks[target];
    const [upper, lower] = isUpward ? [target, source] : [source, target];
    const first = upper === OUTSIDE ? -1 : layout.ranks[upper];
    const between = passes.map((place, step) => pushed(first + step + 1, place));
    const towards = between[0] ?? middle(parts[lower]);
    const from = upper === OUTSIDE ? { box, x: towards, y: 0, width: 0, height: BOX_HEIGHT } : parts[upper];
    const start = anchor(from, towards, isUpward);
    /** @type {Point[]} */
    const points = [
      [start, from.y + from.height],
      [start, bands[first]?.bottom ?? BOX_HEIGHT],
    ];
    between.forEach((x, step) => {
      points.push([x, bands[first + step + 1].top], [x, bands[first + step + 1].bottom]);
    });
    points.push([anchor(parts[lower], between.at(-1) ?? middle(from), isUpward), parts[lower].y]);
    const [text, isControl] = group.arrows[position];
    const ends = { source: parts[source]?.box ?? box, target: parts[target].box };
    return { ...ends, points, isUpward, text, isControl: isControl > 0 };
  });
  return framed({ box, head: 0, x: 0, y: 0, width: 0, height: y - RANK_GAP + PADDING, parts, arrows });
}

/** @param {Rectangle} rectangle */
export function middle({ x, width }) {
  return x + width / 2;
}

/** Where an arrow meets a box: towards its other end, and beside one that goes the other way. @param {Rectangle} box @param {number} towards @param {boolean} isUpward */
function anchor(box, towards, isUpward) {
  const reach = boxes.width / 4;
  return middle(box) + Math.max(-reach, Math.min(reach, (towards - middle(box)) / 5)) - (isUpward ? reach * 0.6 : 0);
}

/** Moves what is in it to start at its left edge, and sets its width. @param {Placed} frame */
function framed(frame) {
  const points = frame.arrows.flatMap((arrow) => arrow.points);
  const sides = [...frame.parts.flatMap(({ x, width }) => [x, x + width]), ...points.map(([x]) => x)];
  const left = sides.reduce((least, x) => Math.min(least, x), sides[0] ?? 0) - PADDING;
  for (const part of frame.parts) part.x -= left;
  for (const point of points) point[0] -= left;
  frame.width = sides.reduce((most, x) => Math.max(most, x), left + boxes.width) + PADDING - left;
  frame.head = headOf(frame);
  return frame;
}

/** The middle of a wide frame may be empty, so there it is over the nearest of the first parts. @param {Placed} frame */
function headOf({ parts, width }) {
  if (width < WIDE * boxes.width) return width / 2;
  const top = parts.reduce((least, { y }) => Math.min(least, y), Number.POSITIVE_INFINITY);
  const heads = parts.filter(({ y }) => y === top).map(({ x, head }) => x + head);
  const nearest = heads.sort((one, other) => Math.abs(one - width / 2) - Math.abs(other - width / 2))[0];
  return Math.max(boxes.width, Math.min(nearest, width - boxes.width));
}

/** Straight through each rank, and curved between two. @param {Point[]} points */
export function pathThrough(points) {
  const steps = points.slice(1).map(([x, y], step) => {
    const [fromX, fromY] = points[step];
    const half = (fromY + y) / 2;
    return step % 2 ? `C${fromX} ${half} ${x} ${half} ${x} ${y}` : `L${x} ${y}`;
  });
  return `M${points[0].join(" ")}${steps.join("")}`;
}
