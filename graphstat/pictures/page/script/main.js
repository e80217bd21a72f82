// One selection, which the address holds, and which the picture, the tables and the panel all show.
import { addressedTarget, addressOf } from "./address.js";
import { isAmount } from "./colours.js";
import { followControls } from "./controls.js";
import { byId } from "./dom.js";
import { showInPanel } from "./panel.js";
import { boxElement, drawPicture, fitPicture, picture, showInPicture } from "./picture.js";
import { choose } from "./selection.js";
import { makeTabs, searchBox, showInTabs, showTab, tabs } from "./tabs.js";

/** The address that is on show. */
let shownAddress = "";
let isFollowingLink = false;
const BY_LINK = { isFromPicture: false, opens: true };

/** @param {Showing} options */
function showSelection(options) {
  const target = addressedTarget();
  const chosen = choose(target);
  shownAddress = addressOf(target);
  showInPicture(chosen, options);
  showInTabs(chosen);
  showInPanel(chosen);
}

/** @type {import("./controls.js").Select} */
function selectInPicture(target, { replaces }) {
  const address = addressOf(target);
  if (address === shownAddress) return;
  if (replaces) location.replace(address);
  else location.hash = address;
  showSelection({ isFromPicture: true, opens: false });
  boxElement(picture.chosen.box)?.focus({ preventScroll: true });
}

/** Focus stays in the picture or in the map while someone moves about there. Else it goes to what was selected. */
function followAddress() {
  if (addressOf(addressedTarget()) === shownAddress) return;
  const place = document.activeElement?.closest("#viewport, #treemap")?.id;
  const mapTop = byId("treemap")?.getBoundingClientRect().top ?? 0;
  showSelection({ isFromPicture: false, opens: isFollowingLink });
  isFollowingLink = false;
  // On a phone the panel is above the map, and has changed its height.
  if (place === "treemap" && byId("treemap")) scrollBy(0, byId("treemap").getBoundingClientRect().top - mapTop);
  const tile =
    place === "treemap" && (document.querySelector(".tile[aria-current]") ?? document.querySelector(".tile"));
  if (tile instanceof HTMLElement) tile.focus({ preventScroll: true });
  else if (place !== "viewport") byId("heading").focus();
}

/** A link to what is selected changes no address, and should still bring it into sight. @param {MouseEvent} event */
function noticeLink({ target }) {
  const address = target instanceof Element && target.closest("a")?.getAttribute("href");
  if (address === shownAddress) showInPicture(picture.chosen, BY_LINK);
  else if (address) isFollowingLink = true;
}

/** @param {Amount | Category} by */
function colourBy(by) {
  const focused = document.activeElement?.id;
  picture.colouring = by;
  /** @type {HTMLSelectElement} */ (byId("colouring")).value = by;
  drawPicture();
  if (isAmount(by)) tabs.amount = by;
  if (tabs.shown === "Cost") showTab("Cost");
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function followSearch() {
  searchBox.oninput = () => {
    document.body.classList.toggle("searching", searchBox.value !== "");
    showTab("Nodes");
  };
  searchBox.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    showTab("Nodes");
    const first = /** @type {HTMLElement | null} */ (byId("tab-panel").querySelector("#others[data-first] a, tbody a"));
    if (event.key === "Enter") first?.click();
    else first?.focus();
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === searchBox) return;
    event.preventDefault();
    searchBox.select();
    searchBox.focus();
  });
}

tabs.onAmount = colourBy;
makeTabs();
followControls(selectInPicture, colourBy);
followSearch();
showSelection(BY_LINK);
fitPicture({ isLegible: true });
showInPicture(picture.chosen, BY_LINK); // which fitting may have put out of sight
addEventListener("click", noticeLink);
addEventListener("hashchange", followAddress);
document.body.dataset.ready = "true";
