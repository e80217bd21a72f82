"""Fits a table to a terminal's width."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from graphstat.render.cells import heading
from graphstat.reports.report import Column

GAP = "…"
"""Stands for the middle of a name, or in a heading for columns that are left out."""
MARGIN = 2
_SENTENCES = ("message", "remedy", "meaning", "note", "error", "layer")
_NAMES = ("name", "node", "file", "scope", "field", "example", "tensor")
_NEVER_DROPPED = ("op", "severity", "nan", "inf")
_NARROWEST, _NEVER_CUT = 12, 1000
_NARROWEST_BY_KEY = {**dict.fromkeys((*_NAMES, *_SENTENCES), 30), "op": 23, "code": _NEVER_CUT}


class Fitted(NamedTuple):
    columns: list[Column]
    headings: list[str]
    rows: list[list[str]]
    wraps: list[int | None]
    """For a column of sentences, the width to wrap them at."""
    width: int


def fit(columns: Sequence[Column], rows: Sequence[Sequence[str]], room: int) -> Fitted:
    """As room gets short, headings take two lines, the widest text gives way, and then the dullest columns go."""
    texts = list(zip(*rows, strict=True))
    contents = [max(map(len, own)) for own in texts]
    headings = list(map(heading, columns))
    if _total(list(map(max, contents, map(_heading_width, headings)))) > room:
        headings = [own.replace(" ", "\n", 1) for own in headings]
    narrowest = [_NARROWEST_BY_KEY.get(c.key, _NARROWEST) if c.style == "text" else _NEVER_CUT for c in columns]
    floors = list(map(max, map(_heading_width, headings), map(min, contents, narrowest)))
    kept = list(range(len(columns)))
    # A column that says the same in most rows says least.
    spare = [place for place in kept if columns[place].key not in (*_NAMES, *_SENTENCES, *_NEVER_DROPPED)]
    spare.sort(key=lambda place: (Counter(texts[place]).most_common(1)[0][1], place))
    while spare and len(kept) > 2 and _total([floors[place] for place in kept]) > room:
        kept.remove(spare.pop())
    for cap in range(max(contents), -1, -1):
        widths = [max(floors[place], min(contents[place], cap)) for place in kept]
        if _total(widths) <= room:
            break
    shown = [columns[place] for place in kept]
    cut = [
        [_shortened(columns[place], row[place], width) for place, width in zip(kept, widths, strict=True)]
        for row in rows
    ]
    wraps = [width if column.key in _SENTENCES else None for column, width in zip(shown, widths, strict=True)]
    titles = [headings[place] for place in kept]
    titles[0] += GAP if len(kept) < len(columns) else ""
    return Fitted(shown, titles, cut, wraps, _total(widths))


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + MARGIN * (len(widths) - 1)


def _heading_width(text: str) -> int:
    return MARGIN + 1 + max(map(len, text.split("\n")))  # tabulate pads each, and the first may get a GAP


def _shortened(column: Column, text: str, width: int) -> str:
    """In the middle, as the two ends of a name say most. A sentence is wrapped instead."""
    if len(text) <= width or column.key in _SENTENCES:
        return text
    start = (width - 1) // (6 if column.key in ("file", "source") else 2)
    return text[:start] + GAP + text[start + 1 - width :]
