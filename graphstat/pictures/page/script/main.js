// Joins the parts, and shows what the address names.
import { followControls } from "./controls.js";
import { byId } from "./dom.js";
import { hop } from "./edges.js";
import {
  changeSizes,
  colourBy,
  followHistory,
  followLink,
  readSettings,
  selectInPicture,
  showAddress,
} from "./navigation.js";
import { drawPicture, fitPicture } from "./picture.js";
import { makeTabs, searchBox, showTab } from "./tabs.js";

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
}

/** @param {KeyboardEvent} event */
function followKey(event) {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key !== "/") return hop(event.key);
  event.preventDefault();
  searchBox.select();
  searchBox.focus();
}

followControls(selectInPicture, colourBy);
readSettings();
makeTabs(colourBy, changeSizes);
followSearch();
drawPicture();
fitPicture({ isLegible: true });
showAddress();
history.replaceState(null, ""); // a reload may bring a newer page, with other boxes
addEventListener("click", followLink);
addEventListener("keydown", followKey);
addEventListener("popstate", followHistory);
document.body.dataset.ready = "true";
