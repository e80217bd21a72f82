"""Reads a StridedSlice's masks and bounds, for its shape and for its values."""

from typing import NamedTuple

from graphstat.shapes.context import Context
from graphstat.shapes.sizes import Contradiction, Size, known, merge, ranked


class AxisSlice(NamedTuple):
    """What is taken from one axis."""

    size: Size
    indices: range | None
    is_kept: bool = True


def axis_slices(ctx: Context, shape: tuple[Size, ...]) -> list[AxisSlice | None] | None:
    """In the order of the result, with None for a new axis."""
    length = ranked(merge(*(ctx.shape(slot) for slot in (1, 2, 3))), 1)[0]
    if not isinstance(length, int) or length > 64:
        return None
    begins, ends, strides = (ranked(ctx.sizes(slot), length) for slot in (1, 2, 3))
    no_begin, no_end, ellipsis, new, shrink = (
        {position for position in range(length) if ctx.attr(f"{mask}_mask", int) >> position & 1}
        for mask in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    )
    spare = len(shape) - (length - len(ellipsis | new))
    if spare < 0 or len(ellipsis) > 1:
        raise Contradiction("it has more than one ellipsis" if spare >= 0 else "it has more indices than axes")
    sizes, result = iter(shape), list[AxisSlice | None]()
    for position in range(length):
        if position in ellipsis:
            result += [_whole(next(sizes)) for _ in range(spare)]
        elif position in new:
            result.append(None)
        elif position in shrink:
            result.append(_one(next(sizes), begins[position]))
        else:
            begin = [] if position in no_begin else [begins[position]]
            end = [] if position in no_end else [ends[position]]
            result.append(_span(next(sizes), begin, end, strides[position]))
    return result + [_whole(size) for size in sizes]


def _whole(size: Size) -> AxisSlice:
    return AxisSlice(size, range(size) if isinstance(size, int) else None)


def _one(size: Size, index: Size) -> AxisSlice:
    if not (isinstance(size, int) and isinstance(index, int)):
        return AxisSlice(1, None, is_kept=False)
    if not -size <= index < size:
        raise Contradiction(f"index {index} is outside a size of {size}")
    return AxisSlice(1, range(index % size, index % size + 1), is_kept=False)


def _span(size: Size, begin: list[Size], end: list[Size], stride: Size) -> AxisSlice:
    """An open end is an empty list."""
    if stride == 0:
        raise Contradiction("a stride is 0")
    starts, stops = known(begin), known(end)
    if isinstance(size, int) and isinstance(stride, int) and starts is not None and stops is not None:
        indices = range(size)[starts[0] if starts else None : stops[0] if stops else None : stride]
        return AxisSlice(len(indices), indices)
    is_whole = not end and ((stride == 1 and begin in ([], [0])) or (stride == -1 and not begin))
    return AxisSlice(size if is_whole or size == 0 else None, None)
