// Fits a name into a box or a tile. What goes first is the words that its neighbours have too.
const RUN = " … ";
const GAP = "…";
const MOST_WORDS = 40;
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** @param {string} text @param {string} font */
export function widthOf(text, font) {
  ruler.font = `${font} system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

/** Each with the marks and the number after it. @param {string} name */
function wordsOf(name) {
  const words = name.split(/(?<=[/_. ])(?![/_. \d])|(?<=[a-z])(?=[A-Z])/);
  return words.length > MOST_WORDS ? [...words.slice(0, MOST_WORDS / 2), GAP, ...words.slice(-MOST_WORDS / 2)] : words;
}

/** @param {string} word */
function bare(word) {
  return word.replace(/[/_. ]+$/, "");
}

/** @param {string[]} words @param {(line: string) => boolean} fits */
function wrapped(words, fits) {
  const lines = [""];
  for (const word of words) {
    const last = lines.length - 1;
    if (!lines[last] || fits(lines[last] + word)) lines[last] += word;
    else lines.push(word);
  }
  return lines;
}

/** @param {string} line @param {(line: string) => boolean} fits */
function cutShort(line, fits) {
  if (fits(line)) return line;
  let kept = Math.min(line.length, 80);
  while (kept > 1 && !fits(line.slice(0, kept) + GAP)) kept--;
  return line.slice(0, kept) + GAP;
}

/** The positions of its words, the first to drop first. @param {string[]} words @param {string[]} neighbours */
function leastTelling(words, neighbours) {
  const others = neighbours.map((name) => new Set(wordsOf(name).map(bare)));
  const ranked = words.map((word, position) => ({
    position,
    sharedBy: others.filter((other) => other.has(bare(word))).length,
    depth: Math.min(position + 0.5, words.length - 1 - position),
  }));
  ranked.sort((one, other) => other.sharedBy - one.sharedBy || other.depth - one.depth);
  return ranked.map(({ position }) => position);
}

/**
 * @param {string} name @param {() => string[]} neighbours
 * @param {{ width: number, lines: number, font: string }} room @returns {string[]}
 */
export function fittedName(name, neighbours, room) {
  const fits = (/** @type {string} */ line) => widthOf(line, room.font) <= room.width;
  if (fits(name)) return [name];
  const ends = name.split(RUN);
  if (ends.length === 2 && room.lines >= 2) {
    const half = { ...room, width: room.width - widthOf(RUN.trimEnd(), room.font), lines: 1 };
    return [
      fittedName(ends[0], neighbours, half)[0] + RUN.trimEnd(),
      ...fittedName(ends[1], neighbours, { ...room, lines: room.lines - 1 }),
    ];
  }
  const words = wordsOf(name);
  let lines = wrapped(words, fits);
  const toDrop = lines.length > room.lines ? leastTelling(words, neighbours()).slice(0, -1) : [];
  for (const position of toDrop) {
    words[position] = GAP;
    lines = wrapped(
      words.filter((word, at) => word !== GAP || words[at - 1] !== GAP),
      fits,
    );
    if (lines.length <= room.lines) break;
  }
  return [...lines.slice(0, room.lines - 1), lines.slice(room.lines - 1).join("")]
    .filter(Boolean)
    .map((line) => cutShort(line, fits));
}

/** The first that fits, else the last one cut short. @param {string[]} texts @param {number} width @param {string} font */
export function firstFitting(texts, width, font) {
  const fits = (/** @type {string} */ text) => widthOf(text, font) <= width;
  return texts.find(fits) ?? cutShort(texts.at(-1) ?? "", fits);
}
