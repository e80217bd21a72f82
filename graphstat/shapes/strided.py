"""Reads a StridedSlice's masks and bounds, for its shape and for its values."""

from typing import NamedTuple

from graphstat.shapes.site import Site
from graphstat.shapes.sizes import Contradiction, Size, known, merge, ranked


class Cut(NamedTuple):
    """What is taken from one axis."""

    size: Size
    indices: range | None
    is_kept: bool = True


def cuts(site: Site, shape: tuple[Size, ...]) -> list[Cut | None] | None:
    """In the order of the result, with None for a new axis."""
    length = ranked(merge(*(site.shape(slot) for slot in (1, 2, 3))), 1)[0]
    if not isinstance(length, int) or length > 64:
        return None
    begins, ends, strides = (ranked(site.sizes(slot), length) for slot in (1, 2, 3))
    no_begin, no_end, ellipsis, new, shrink = (
        {position for position in range(length) if site.attr(f"{mask}_mask", int) >> position & 1}
        for mask in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    )
    spare = len(shape) - (length - len(ellipsis | new))
    if spare < 0 or len(ellipsis) > 1:
        raise Contradiction("it has more than one ellipsis" if spare >= 0 else "it has more indices than axes")
    sizes, result = iter(shape), list[Cut | None]()
    for position in range(length):
        if position in ellipsis:
            result += [_whole(next(sizes)) for _ in range(spare)]
        elif position in new:
            result.append(None)
        elif position in shrink:
            result.append(_one(next(sizes), begins[position]))
        else:
            bounds = [begins[position]] * (position not in no_begin), [ends[position]] * (position not in no_end)
            result.append(_span(next(sizes), *bounds, strides[position]))
    return result + [_whole(size) for size in sizes]


def _whole(size: Size) -> Cut:
    return Cut(size, range(size) if isinstance(size, int) else None)


def _one(size: Size, index: Size) -> Cut:
    if not (isinstance(size, int) and isinstance(index, int)):
        return Cut(1, None, is_kept=False)
    if not -size <= index < size:
        raise Contradiction(f"index {index} is outside a size of {size}")
    return Cut(1, range(index % size, index % size + 1), is_kept=False)


def _span(size: Size, begin: list[Size], end: list[Size], stride: Size) -> Cut:
    """An open end is an empty list."""
    if stride == 0:
        raise Contradiction("a stride is 0")
    starts, stops = known(begin), known(end)
    if isinstance(size, int) and isinstance(stride, int) and starts is not None and stops is not None:
        indices = range(size)[starts[0] if starts else None : stops[0] if stops else None : stride]
        return Cut(len(indices), indices)
    is_whole = not end and ((stride == 1 and begin in ([], [0])) or (stride == -1 and not begin))
    return Cut(size if is_whole or size == 0 else None, None)
