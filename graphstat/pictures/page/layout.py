"""Where the parts of one open box go. Graphviz decides that ahead of time, for parts that are all shut.

A layout gives each part a rank and a place across it, and each arrow a place in every rank that it passes. The script
makes room in a rank for the parts that are open.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from graphstat.analyses.boxes.arrows import OUTSIDE
from graphstat.graph import walks
from graphstat.pictures.dot import can_lay_out, to_image

BOX_WIDTH, _GAP = 208, 24  # in pixels, which are points to Graphviz
_INCH = 72
_MANY_ARROWS = 100

Edge: TypeAlias = tuple[int, int]


class Layout(NamedTuple):
    ranks: list[int]
    places: list[int]
    """Of each part's middle."""
    arrows: list[tuple[int, int, list[int]]]
    """The source, the target, and the places in the ranks between them, from the top."""


def lay_out(parts: int, edges: Sequence[Edge]) -> Layout:
    """Parts that have no arrows, of which there may be many, go in rows of their own below."""
    joined = sorted({part for edge in edges for part in edge})
    ranks, places, arrows = (_by_graphviz if can_lay_out() else _in_rows)(joined, edges) if edges else ({}, {}, [])
    if OUTSIDE in ranks:  # which has the first rank to itself
        ranks = {part: rank - 1 for part, rank in ranks.items()}
    alone = [part for part in range(parts) if part not in ranks]
    first_rank, left = max(ranks.values(), default=-1) + 1, min(places.values(), default=0)
    across = max(3, round(len(alone) ** 0.5 / 2))
    for number, part in enumerate(alone):
        ranks[part], places[part] = first_rank + number // across, left + number % across * (BOX_WIDTH + _GAP)
    return Layout([ranks[part] for part in range(parts)], [places[part] for part in range(parts)], arrows)


_Placed: TypeAlias = tuple[dict[int, int], dict[int, int], list[tuple[int, int, list[int]]]]


def _by_graphviz(parts: Sequence[int], edges: Sequence[Edge]) -> _Placed:
    size = f"width={BOX_WIDTH / _INCH}, height=0.5"
    lines = [
        f"splines=polyline; nodesep={_GAP / _INCH}; ranksep=0.5;",
        f'node [shape=box, fixedsize=true, label="", {size}];',
    ]
    if len(edges) > _MANY_ARROWS:
        lines.append("nslimit=5; mclimit=0.5;")
    lines += [f"{part};" for part in parts]
    if OUTSIDE in parts:
        lines.append(f"{{rank=source; {OUTSIDE}}}")
    lines += [f"{source} -> {target};" for source, target in edges]
    heights, places, routes = {}, {}, {}
    for kind, *fields in map(str.split, to_image(f"digraph {{{''.join(lines)}}}", "plain").decode().splitlines()):
        if kind == "node":
            places[int(fields[0])], heights[int(fields[0])] = round(float(fields[1]) * _INCH), float(fields[2])
        elif kind == "edge":
            numbers = list(map(float, fields[3 : 3 + 2 * int(fields[2])]))
            routes[int(fields[0]), int(fields[1])] = list(zip(numbers[::2], numbers[1::2], strict=True))
    levels = sorted(set(heights.values()), reverse=True)
    ranks = {part: levels.index(height) for part, height in heights.items()}
    arrows = []
    for edge in edges:
        top, bottom = sorted(ranks[part] for part in edge)
        arrows.append((*edge, [_crossing(routes[edge], height) for height in levels[top + 1 : bottom]]))
    return ranks, places, arrows


def _crossing(points: Sequence[tuple[float, float]], height: float) -> int:
    for (x, y), (next_x, next_y) in pairwise(points):
        if y != next_y and min(y, next_y) <= height <= max(y, next_y):
            return round((x + (next_x - x) * (height - y) / (next_y - y)) * _INCH)
    return round(points[0][0] * _INCH)


def _in_rows(parts: Sequence[int], edges: Sequence[Edge]) -> _Placed:
    """Without Graphviz: a row for each generation, with the long arrows beside the rows."""
    from_outside = [(OUTSIDE, part) for part in parts[1:]] if OUTSIDE in parts else []
    rows = walks.generations(walks.digraph(parts, [*from_outside, *((min(edge), max(edge)) for edge in edges)]))
    ranks = {part: rank for rank, row in enumerate(rows) for part in row}
    step = BOX_WIDTH + _GAP
    places = {part: round((column - (len(row) - 1) / 2) * step) for row in rows for column, part in enumerate(row)}
    used, arrows = defaultdict[int, int](int), []
    for edge in edges:
        top, bottom = sorted(ranks[part] for part in edge)
        for rank in range(top + 1, bottom):
            used[rank] += 1
        arrows.append((*edge, [len(rows[rank]) * step // 2 + 10 * used[rank] for rank in range(top + 1, bottom)]))
    return ranks, places, arrows
