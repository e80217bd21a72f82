// Divides the map into tiles.
export const MAP_HEIGHT = 272;
const MAX_TILES = 14;
const SMALLEST = { width: 76, height: 44 }; // pixels: room for a word, and for a finger
const WIDER = 1.2; // A name reads better in a wide tile.
const SMALLEST_SHARE = 0.05;

/** Halves the shares by weight and the rectangle along its longer side. @template {{ weight: number }} Share @param {Share[]} shares @param {Rectangle} room @returns {(Share & Rectangle)[]} */
function tiled(shares, room) {
  if (shares.length < 2) return shares.map((share) => ({ ...share, ...room }));
  const total = shares.reduce((sum, share) => sum + share.weight, 0);
  let cut = 1;
  let taken = shares[0].weight;
  while (cut < shares.length - 1 && taken + shares[cut].weight / 2 < total / 2) taken += shares[cut++].weight;
  const [start, length] =
    room.width > WIDER * room.height ? /** @type {const} */ (["x", "width"]) : /** @type {const} */ (["y", "height"]);
  const first = Math.min(Math.max((room[length] * taken) / total, SMALLEST[length]), room[length] - SMALLEST[length]);
  return [
    ...tiled(shares.slice(0, cut), { ...room, [length]: first }),
    ...tiled(shares.slice(cut), { ...room, [start]: room[start] + first, [length]: room[length] - first }),
  ];
}

/**
 * As many as stay large enough to tap, and one without a part for the rest. What isn't counted has a tile all the same.
 * @template {{ sum: Sum }} Part @param {Part[]} parts @param {number} width
 */
export function tilesFor(parts, width) {
  const total = parts.reduce((sum, part) => sum + part.sum.known, 0) || 1;
  /** What isn't counted could be of any size, so it gets an even share. @param {Part[]} own */
  const weightOf = (own) => {
    const known = own.reduce((together, { sum }) => together + sum.known, 0) / total;
    return Math.max(known, SMALLEST_SHARE, own.some(({ sum }) => sum.unknown && !sum.known) ? 1 / parts.length : 0);
  };
  const deserving = parts.filter(({ sum }) => sum.unknown || sum.known >= (total * SMALLEST_SHARE) / 2);
  const wanted = parts.length === deserving.length + 1 || !deserving.length ? parts : deserving;
  for (let kept = Math.min(wanted.length, MAX_TILES); ; kept--) {
    const shown = wanted.slice(0, kept);
    const rest = parts.filter((part) => !shown.includes(part));
    /** @type {{ part?: Part, weight: number }[]} */
    const shares = shown.map((part) => ({ part, weight: weightOf([part]) }));
    if (rest.length) shares.push({ weight: weightOf(rest) });
    const tiles = tiled(shares, { x: 0, y: 0, width, height: MAP_HEIGHT });
    if (kept <= 1 || tiles.every((tile) => tile.width >= SMALLEST.width && tile.height >= SMALLEST.height))
      return { tiles, rest };
  }
}
