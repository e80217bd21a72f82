// Pans and zooms the picture: by dragging, by the wheel, by pinching, and for the buttons and keys.
import { byId } from "./dom.js";

export const viewport = byId("viewport");
export const view = { x: 0, y: 0, scale: 1 };
const LEGIBLE_SCALE = 0.85;
const READABLE_SCALE = 0.6;
const MAX_SCALE = 3;
const MIN_SCALE = 0.01;
const MARGIN = 20;
const DRAG_THRESHOLD = 5;

/** @param {number} x @param {number} y */
export function panBy(x, y) {
  view.x += x;
  view.y += y;
  byId("scene").setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
}

/** Keeps what is on the screen where it was, after the picture's own coordinates have moved by this. @param {number} x @param {number} y */
export function makeUpFor(x, y) {
  panBy(-x * view.scale, -y * view.scale);
}

/** The point of the viewport stays where it is. @param {number} factor */
export function zoomBy(factor, x = viewport.clientWidth / 2, y = viewport.clientHeight / 2) {
  const scale = Math.max(MIN_SCALE, Math.min(MAX_SCALE, view.scale * factor));
  const growth = scale / view.scale - 1;
  view.scale = scale;
  panBy((view.x - x) * growth, (view.y - y) * growth);
}

/** @param {Rectangle} whole @param {{ isLegible: boolean }} options Then it shows the top, if all of it would be too small. */
export function fit(whole, { isLegible }) {
  const { clientWidth, clientHeight } = viewport;
  const fitting = Math.min((clientWidth - MARGIN) / whole.width, (clientHeight - MARGIN) / whole.height, 1);
  view.scale = Math.max(fitting, isLegible ? LEGIBLE_SCALE : MIN_SCALE);
  view.x = clientWidth / 2 - (whole.x + whole.width / 2) * view.scale;
  view.y = Math.max((clientHeight - whole.height * view.scale) / 2, MARGIN / 2) - whole.y * view.scale;
  panBy(0, 0);
}

/** How far to move a stretch so that it is in the room. One that is too long shows its start. @param {number} start @param {number} length @param {number} room */
function shiftInto(start, length, room) {
  if (start >= 0 && start + length <= room) return 0;
  const isFar = start + length < 0 || start > room;
  const wanted = isFar ? (room - length) / 2 : Math.min(start, room - MARGIN - length);
  return Math.max(wanted, Math.min(MARGIN, (room - length) / 2), length > room ? MARGIN : 0) - start;
}

/** Zooms out until it fits, or as far as stays readable. @param {Rectangle} rectangle @returns {boolean} Whether it fits. */
export function makeRoomFor({ width, height }) {
  const fitting = Math.min((viewport.clientWidth - 2 * MARGIN) / width, (viewport.clientHeight - 2 * MARGIN) / height);
  const fits = fitting >= Math.min(view.scale, READABLE_SCALE);
  if (fits && fitting < view.scale) zoomBy(fitting / view.scale);
  return fits;
}

/** Brings it into sight, large enough to read. @param {Rectangle} rectangle */
export function reveal({ x, y, width, height }) {
  if (view.scale < READABLE_SCALE) zoomBy(LEGIBLE_SCALE / view.scale);
  const across = shiftInto(view.x + x * view.scale, width * view.scale, viewport.clientWidth);
  panBy(across, shiftInto(view.y + y * view.scale, height * view.scale, viewport.clientHeight));
}

/** As when a phone is turned: what was in the middle stays there. */
function followResizing() {
  let width = viewport.clientWidth;
  new ResizeObserver(() => {
    panBy((viewport.clientWidth - width) / 2, 0);
    width = viewport.clientWidth;
  }).observe(viewport);
}

export function followGestures() {
  followResizing();
  /** @type {Map<number, { x: number, y: number }>} */
  const pointers = new Map();
  let hasDragged = false;
  /** @param {MouseEvent} event */
  const pointOf = (event) => {
    const { left, top } = viewport.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  viewport.addEventListener("pointerdown", (event) => {
    hasDragged = pointers.size > 0;
    if (event.button === 0) pointers.set(event.pointerId, pointOf(event));
  });
  addEventListener("pointermove", (event) => {
    const from = pointers.get(event.pointerId);
    if (!from) return;
    const to = pointOf(event);
    hasDragged ||= Math.hypot(to.x - from.x, to.y - from.y) > DRAG_THRESHOLD;
    if (!hasDragged) return;
    const other = [...pointers.values()].find((own) => own !== from);
    pointers.set(event.pointerId, to);
    if (!other) return panBy(to.x - from.x, to.y - from.y);
    const [before, after] = [from, to].map(({ x, y }) => Math.max(Math.hypot(x - other.x, y - other.y), 1));
    zoomBy(after / before, (from.x + other.x) / 2, (from.y + other.y) / 2);
    panBy((to.x - from.x) / 2, (to.y - from.y) / 2);
  });
  addEventListener("pointerup", (event) => pointers.delete(event.pointerId));
  addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  viewport.addEventListener("click", (event) => hasDragged && event.detail > 0 && event.stopPropagation(), true);
  viewport.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const { x, y } = pointOf(event);
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) panBy(-event.deltaX, 0);
      else zoomBy(Math.exp(-pixels / (event.ctrlKey ? 120 : 500)), x, y); // a touchpad's pinch comes with ctrlKey
    },
    { passive: false },
  );
}
