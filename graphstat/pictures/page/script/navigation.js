// One selection, which the picture, the tables and the panel all show. An entry of the history also has its picture.
import { addressOf, fieldsOf, targetAt } from "./address.js";
import { isAmount, measure, resize } from "./amounts.js";
import { colourings } from "./colours.js";
import { byId } from "./dom.js";
import { refusalOf, sizeValue } from "./fields.js";
import { showInPanel } from "./panel.js";
import { boxElement, drawPicture, picture, restorePicture, showInPicture, snapshot, toggleBox } from "./picture.js";
import { choose } from "./selection.js";
import { changedSizes, firstValues } from "./sizes.js";
import { refreshTab, showInTabs } from "./tabs.js";

const SIZE_PREFIX = "size.";

/** With what a reload is to keep: the colouring and the sizes. */
function currentAddress() {
  const settings = Object.fromEntries(changedSizes().map(([name, value]) => [SIZE_PREFIX + name, String(value)]));
  if (picture.colouring && picture.colouring !== colourings[0]) settings.by = picture.colouring;
  return new URL(addressOf(picture.chosen.target, settings), location.href);
}

function keepEntry() {
  history.replaceState(snapshot(), "", currentAddress());
}

/** @param {Amount | Category | undefined} by */
function setColouring(by) {
  picture.colouring = by;
  /** @type {HTMLSelectElement} */ (byId("colouring")).value = by ?? "";
  if (by && isAmount(by)) measure.amount = by;
}

export function readSettings() {
  const fields = fieldsOf(location.hash);
  setColouring(colourings.find((own) => own === fields.get("by")) ?? colourings[0]);
  const values = new Map(
    [...firstValues].map(([name, first]) => [name, sizeValue(fields.get(SIZE_PREFIX + name) ?? "") ?? first]),
  );
  resize(refusalOf(values) ? firstValues : values);
}

function showBeside() {
  showInTabs(picture.chosen);
  showInPanel(picture.chosen);
}

/** For an address that was opened or typed. */
export function showAddress() {
  showInPicture(choose(targetAt(location.hash)));
  showBeside();
}

/** @type {Select} */
export function selectInPicture(target, { replaces = false, toggles = -1 }) {
  const isNew = addressOf(target) !== addressOf(picture.chosen.target);
  if (!isNew && toggles < 0) return;
  keepEntry();
  picture.chosen = choose(target);
  if (toggles < 0) drawPicture(picture.chosen.box);
  else toggleBox(toggles);
  history[replaces ? "replaceState" : "pushState"](snapshot(), "", currentAddress());
  if (isNew) showBeside();
  boxElement(picture.chosen.box)?.focus({ preventScroll: true });
}

/** Focus stays in the picture or in the map while someone moves about there. Else it goes to what was selected. @param {() => void} show */
function withFocusKept(show) {
  const place = document.activeElement?.closest("#viewport, #treemap")?.id;
  const mapTop = byId("treemap")?.getBoundingClientRect().top ?? 0;
  show();
  // On a phone the panel is above the map, and has changed its height.
  if (place === "treemap" && byId("treemap")) scrollBy(0, byId("treemap").getBoundingClientRect().top - mapTop);
  const tile =
    place === "treemap" && (document.querySelector(".tile[aria-current]") ?? document.querySelector(".tile"));
  if (tile instanceof HTMLElement) tile.focus({ preventScroll: true });
  else if (place !== "viewport") byId("heading").focus();
}

/** @param {MouseEvent} event */
export function followLink(event) {
  const address = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const isNew = address !== addressOf(picture.chosen.target);
  keepEntry();
  withFocusKept(() => {
    showInPicture(choose(targetAt(address)));
    if (isNew) history.pushState(snapshot(), "", currentAddress());
    showBeside();
  });
}

/** Back and Forward leave the colouring and the sizes as they are. @param {PopStateEvent} event */
export function followHistory({ state }) {
  withFocusKept(() => {
    if (state) {
      restorePicture(choose(targetAt(location.hash)), state);
      showBeside();
    } else {
      readSettings();
      showAddress();
      refreshTab({ withFields: true });
    }
  });
  keepEntry();
}

function showFigures() {
  const focused = document.activeElement?.id;
  drawPicture();
  refreshTab({ withFields: false });
  showInPanel(picture.chosen);
  keepEntry();
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

/** @param {Amount | Category} by */
export function colourBy(by) {
  setColouring(by);
  showFigures();
}

/** @param {SizeValues} values */
export function changeSizes(values) {
  resize(values);
  showFigures();
}
