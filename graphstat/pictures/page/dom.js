"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

// Children that are strings become text nodes, so nothing from the file is ever parsed as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child !== null));
  return made;
}

function button(label, onclick) {
  return element("button", { type: "button", onclick }, label);
}

function facts(pairs) {
  const labelled = pairs.filter(([label]) => label);
  const list = labelled.flatMap(([label, text]) => [element("dt", {}, label), element("dd", {}, text)]);
  const lines = pairs.filter(([label]) => !label).map(([, text]) => element("p", {}, text));
  return labelled.length ? [...lines, element("dl", {}, list)] : lines;
}

function count(number) {
  return number.toLocaleString("en-US");
}
