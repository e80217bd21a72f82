// A string always becomes a text node, so nothing from the file is ever parsed as markup.

/** @param {Content} content @returns {(Node | string)[]} */
export function flattened(content) {
  if (Array.isArray(content)) return content.flatMap(flattened);
  return content ? [content] : [];
}

/** @template {Element} E @param {E} made @param {Record<string, string | number>} attributes @param {Content} content */
function filled(made, attributes, content) {
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
  made.append(...flattened(content));
  return made;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string | number>} attributes @param {Content[]} content
 */
export function element(tag, attributes, ...content) {
  return filled(document.createElement(tag), attributes, content);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Record<string, string | number>} attributes @param {Content[]} content */
export function shape(tag, attributes, ...content) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Content} content @param {() => void} act @param {Record<string, string | number>} attributes */
export function button(content, act, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, content);
  made.onclick = act;
  return made;
}

/** Those with no content are left out. @param {[string, Content][]} pairs */
export function factList(pairs) {
  const shown = pairs.filter(([, content]) => flattened(content).length);
  const terms = shown.map(([label, content]) => [
    element("dt", {}, label),
    element("dd", {}, typeof content === "string" ? breakable(content) : content),
  ]);
  return shown.length > 0 && element("dl", {}, terms);
}

/** @param {string[]} texts */
export function noteList(texts) {
  return texts.map((text) => element("p", { class: "note" }, text));
}

/** A long name then breaks after a slash, and a shape or a formula between its parts. @param {string} name */
export function breakable(name) {
  return name
    .split(/(?<=\/)(?![/\d])|(?<=[*,])(?=[a-z(])|(?<=[a-z][^ ,]{0,40},)/i)
    .map((part, position) => [position > 0 && element("wbr", {}), part]);
}

/** @param {Content[]} items @param {string} separator */
export function joined(items, separator) {
  return items.map((item, position) => [position > 0 && separator, item]);
}

/** @param {number | bigint} number */
export function count(number) {
  return number.toLocaleString("en-US");
}

/** @param {number} number @param {string} noun */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}
