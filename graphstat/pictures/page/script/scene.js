// Draws the placed boxes and their arrows.
import { sumOf } from "./amounts.js";
import { counted, shape } from "./dom.js";
import { BOX_HEIGHT, pathThrough } from "./geometry.js";
import { firstFitting, fittedName, widthOf } from "./labels.js";
import { boxes, isNodeBox, labelOf, nodes, partsOf, word } from "./model.js";

/** @typedef {import("./geometry.js").Placed} Placed */
/**
 * @typedef {object} Marks
 * @property {Map<number, import("./colours.js").Look>} looks
 * @property {number} chosen The box that is selected.
 * @property {Set<number> | null} holding The boxes that have a node of a selected set.
 */

const HANDLE_WIDTH = 34;
const TEXT_LEFT = 9;
const LINE = 11;
const DETAIL_FONT = "11.5px";
const MOST_NEIGHBOURS = 40;

/** The fullest first. @param {number} box @param {string} coloured What the colour says of it. */
function secondLines(box, coloured) {
  const group = boxes.groups[box];
  const line = (/** @type {(string | false | undefined)[]} */ ...pieces) => pieces.filter(Boolean).join(" · ");
  if (isNodeBox(box)) {
    const op = word("op", boxes.start[box]);
    return [line(op, coloured || boxes.weights[box]), coloured || op];
  }
  const repeats = (group?.repeats ?? 1) > 1 && `× ${group?.repeats}`;
  const figure = coloured || counted(sumOf("nodes", box).known, "node");
  const ops = group?.ops?.split(", ") ?? [];
  return [
    ...ops.map((_, dropped) => line(repeats, figure, ops.slice(0, ops.length - dropped).join(", "))),
    line(repeats, figure),
  ];
}

/** A long name gets smaller letters, and two lines. @param {number} box @param {string} label @param {string[]} details @param {number} x @param {number} width */
function texts(box, label, details, x, width) {
  const isShort = widthOf(label, "600 13px") <= width;
  const neighbours = () => partsOf(boxes.parent[box]).slice(0, MOST_NEIGHBOURS).map(labelOf);
  const lines = isShort ? [label] : fittedName(label, neighbours, { width, lines: 2, font: "600 11px" });
  const [top, bottom] = lines.length > 1 ? [14, 40] : [19, 36];
  return [
    lines.map((line, at) => shape("text", { class: isShort ? "title" : "title long", x, y: top + 12 * at }, line)),
    shape("text", { x, y: bottom }, firstFitting(details, width, DETAIL_FONT)),
  ];
}

/** The part of a box that can be clicked: all of a shut one, and the head of an open one. @param {Placed} own @param {Marks} marks */
function face({ box, width, head, parts }, { looks, chosen, holding }) {
  const group = boxes.groups[box];
  const look = looks.get(box);
  const label = labelOf(box) || '""';
  const details = secondLines(box, look?.text ?? "");
  const headWidth = Math.min(width, 2 * boxes.width);
  const left = head - headWidth / 2;
  const room = headWidth - 2 * TEXT_LEFT - (group ? HANDLE_WIDTH - 6 : 0);
  const size = { width, height: BOX_HEIGHT, rx: group ? 6 : 14 };
  const isStacked = !parts.length && (group?.repeats ?? 1) > 1;
  const membership = holding && !parts.length ? (holding.has(box) ? "holds" : "apart") : "";
  return shape(
    "g",
    {
      class: `box ${membership}`,
      role: "button",
      tabindex: -1,
      "data-box": box,
      "data-label": label,
      ...(look && { style: `--fill: ${look.fill}` }),
      ...(group && { "aria-expanded": String(parts.length > 0) }),
      ...(box === chosen && { "aria-current": "true" }),
    },
    shape("title", {}, `${group?.path ?? nodes.name[boxes.start[box]]}\n${details[0]}`),
    isStacked && [8, 4].map((offset) => shape("rect", { class: "behind", x: offset, y: offset, ...size })),
    shape("rect", { class: "face", ...size }),
    look?.isStriped === true && shape("rect", { class: "mark", ...size }),
    texts(box, label, details, left + TEXT_LEFT, room),
    group !== undefined &&
      shape(
        "g",
        { class: "handle", "aria-hidden": "true", transform: `translate(${left + headWidth - HANDLE_WIDTH} 0)` },
        shape("rect", { ...size, width: HANDLE_WIDTH }),
        shape("text", { x: HANDLE_WIDTH / 2, y: 29 }, parts.length ? "−" : "+"),
      ),
  );
}

/** @param {Rectangle} one @param {Rectangle} other */
function overlap(one, other) {
  return Math.abs(one.y - other.y) < LINE && one.x < other.x + other.width && other.x < one.x + one.width;
}

/** A tensor that goes several ways is written once, and a label that finds no room is left out. @param {Placed} frame @param {number} chosen */
function arrowsOf({ arrows, width: room }, chosen) {
  const written = new Set();
  const lines = arrows.map(({ source, target, points, isUpward, isControl }) => {
    const classes = ["arrow", isControl && "control", (source === chosen || target === chosen) && "chosen"];
    const tip = isUpward ? "marker-start" : "marker-end";
    return shape("path", { class: classes.filter(Boolean).join(" "), d: pathThrough(points), [tip]: "url(#tip)" });
  });
  /** @type {Rectangle[]} */
  const taken = [];
  const labels = arrows.map(({ source, points, text, isUpward }) => {
    if (!text || written.has(`${source} ${text}`)) return null;
    const [[x, y], [nextX, nextY]] = points.slice(1);
    const width = widthOf(text, "11px");
    const beside = (x + nextX) / 2 + (isUpward ? -5 - width : 5);
    const left = Math.max(Math.min(beside, room - width - 2), 2); // a long formula stays inside the frame
    const spots = [0, -1, 1].map((line) => ({ x: left, y: (y + nextY) / 2 + line * LINE, width, height: LINE }));
    const spot = spots.find((own) => !taken.some((other) => overlap(own, other)));
    if (!spot) return null;
    taken.push(spot);
    written.add(`${source} ${text}`);
    return shape("text", { class: "carries", x: spot.x, y: spot.y + 3 }, text);
  });
  return shape("g", { "aria-hidden": "true" }, lines, labels);
}

/** What is inside an open box. @param {Placed} frame @param {Marks} marks @returns {Content} */
export function drawnParts(frame, marks) {
  const leftOut = boxes.groups[frame.box]?.leftOut ?? 0;
  const parts = frame.parts.map((part) => {
    const { box, x, y, width, height } = part;
    const isOpen = part.parts.length > 0;
    const outline =
      isOpen && shape("rect", { class: box === marks.chosen ? "frame chosen" : "frame", width, height, rx: 6 });
    return shape(
      "g",
      { transform: `translate(${x} ${y})` },
      outline,
      face(part, marks),
      isOpen && drawnParts(part, marks),
    );
  });
  const remark =
    leftOut > 0 &&
    shape("text", { class: "carries", x: 8, y: frame.height - 3 }, `${counted(leftOut, "thinner arrow")} left out`);
  return [arrowsOf(frame, marks.chosen), parts, remark];
}
