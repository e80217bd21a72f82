// The picture's clicks, keys and buttons.
import { boxTarget } from "./address.js";
import { AMOUNT_LABELS, isAmount } from "./amounts.js";
import { colourings } from "./colours.js";
import { byId, element } from "./dom.js";
import { boxes, partsOf, TOP } from "./model.js";
import { fitPicture, picture, resetPicture, revealBox } from "./picture.js";
import { followGestures, panBy, viewport, zoomBy } from "./viewport.js";

const ZOOM_STEP = 1.3;
const PAN_STEP = 120;
/** @type {Record<string, [x: number, y: number] | undefined>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {Event} event */
function boxOfEvent({ target }) {
  const face = target instanceof Element ? target.closest("[data-box]") : null;
  return face ? Number(face.getAttribute("data-box")) : undefined;
}

/** The nearest box that way. An open box is where its head is. @param {number} from @param {[number, number]} direction */
function neighbour(from, [acrossWay, downWay]) {
  const start = picture.places.get(from);
  if (!start || (downWay > 0 && picture.open.has(from))) return partsOf(from)[0];
  let best = { box: from, distance: Number.POSITIVE_INFINITY };
  for (const [box, place] of picture.places) {
    const [across, down] = [place.head - start.head, place.y - start.y];
    const ahead = across * acrossWay + down * downWay;
    const distance = ahead + (downWay ? Math.abs(across) / 4 : 6 * Math.abs(down));
    if (box !== TOP && ahead > 1 && distance < best.distance) best = { box, distance };
  }
  return best.box;
}

/** @param {KeyboardEvent} event @param {number} box @param {Select} select @returns {(() => void) | undefined} */
function actionOf({ key, shiftKey }, box, select) {
  const goTo = (/** @type {number} */ other) => {
    select(boxTarget(other), { replaces: true });
    revealBox(other);
  };
  const direction = DIRECTIONS[key];
  if (direction && shiftKey) return () => panBy(-direction[0] * PAN_STEP, -direction[1] * PAN_STEP);
  if (direction) return () => goTo(neighbour(box, direction));
  if (key === "Escape") return () => goTo(boxes.parent[box]);
  if (key === "+" || key === "=") return () => zoomBy(ZOOM_STEP);
  if (key === "-") return () => zoomBy(1 / ZOOM_STEP);
  if (key === "0") return () => fitPicture({ isLegible: false });
  if (key !== "Enter" && key !== " ") return undefined;
  return () => select(boxTarget(box), { toggles: boxes.groups[box] ? box : -1 });
}

/** @param {Select} select @param {(by: Amount | Category) => void} colourBy */
export function followControls(select, colourBy) {
  followGestures();
  viewport.addEventListener("click", (event) => {
    const box = boxOfEvent(event);
    if (box === undefined) return;
    const toggles = box === picture.chosen.box || (event.target instanceof Element && event.target.closest(".handle"));
    select(boxTarget(box), { toggles: toggles && boxes.groups[box] ? box : -1 });
  });
  viewport.addEventListener("keydown", (event) => {
    const box = boxOfEvent(event);
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
    const action = isPlain && box !== undefined && actionOf(event, box, select);
    if (!action) return;
    event.preventDefault();
    action();
  });
  // After a drag, the keys still work.
  viewport.addEventListener("mousedown", (event) => {
    event.preventDefault();
    /** @type {SVGElement | null} */ (viewport.querySelector('[tabindex="0"]'))?.focus({ preventScroll: true });
  });
  viewport.addEventListener("keyup", (event) => event.key === "Tab" && revealBox(boxOfEvent(event) ?? TOP));
  byId("zoom-in").onclick = () => zoomBy(ZOOM_STEP);
  byId("zoom-out").onclick = () => zoomBy(1 / ZOOM_STEP);
  byId("fit").onclick = () => fitPicture({ isLegible: false });
  byId("fold").onclick = resetPicture;
  const menu = /** @type {HTMLSelectElement} */ (byId("colouring"));
  menu.append(...colourings.map((by) => element("option", { value: by }, isAmount(by) ? AMOUNT_LABELS[by] : by)));
  menu.onchange = () => colourBy(colourings[menu.selectedIndex]);
}
