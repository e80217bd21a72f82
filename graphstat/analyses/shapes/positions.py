"""A table of positions limits a length, although no shape says so."""

from collections.abc import Iterator
from typing import NamedTuple

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.ir.polynomial import Count
from graphstat.ops.ops import attr

_LOOKUPS = ("Gather", "GatherV2", "ResourceGather", "LiteGather")
_KEEP_VALUES = ("Identity", "ExpandDims", "Reshape", "Cast", "Tile", "BroadcastTo")


class PositionLookup(NamedTuple):
    body: BodyShapes
    number: int
    positions: Count
    rows: int

    @property
    def overruns(self) -> bool:
        return isinstance(self.positions, int) and self.positions > self.rows


def position_lookups(body: BodyShapes) -> Iterator[PositionLookup]:
    """The nodes that take a row of a table for each number of a Range."""
    flow = body.flow
    for number in (number for number in flow.numbers_of(_LOOKUPS) if len(flow.inputs[number]) > 1):
        table, indices = flow.inputs[number][:2]
        source = flow.behind(indices, _KEEP_VALUES)[0] if indices else number
        if flow.nodes[source].kind != "Range" or not _takes_rows(body, number):
            continue
        rows, positions = (body.fact(table).value_shape or [None])[0], (body.fact((source, 0)).shape or [None])[0]
        if isinstance(rows, int) and isinstance(positions, Count):
            yield PositionLookup(body, number, positions, rows)


def _takes_rows(body: BodyShapes, number: int) -> bool:
    if any(attr(body.flow.nodes[number], name) for name in ("axis", "batch_dims")):
        return False
    return all(axis.values == (0,) for axis in body.inputs(number)[2:])
