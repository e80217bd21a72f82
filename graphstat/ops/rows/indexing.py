"""Slices, gathers and scatters."""

from typing import NamedTuple

from graphstat.ir.polynomial import Count, Polynomial, smallest
from graphstat.ir.requirements import require_at_most
from graphstat.ir.sizes import (
    Contradiction,
    Size,
    Sizes,
    after,
    all_exact,
    concat,
    is_negative,
    known,
    merge,
    minus,
    not_negative,
    ranked,
    size_at,
    spliced,
    unknown,
)
from graphstat.ops.formula import free, per_input
from graphstat.ops.row import Row
from graphstat.ops.rule import Context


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
    if isinstance(size, Polynomial) and isinstance(index, int):
        require_at_most(max(index + 1, -index), size)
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
    firsts, lasts = all_exact(begin), all_exact(end)
    if isinstance(size, Count) and isinstance(stride, int) and firsts is not None and lasts is not None:
        return AxisSlice(_span_length(size, firsts, lasts, stride), None)
    is_whole = not end and ((stride == 1 and begin in ([], [0])) or (stride == -1 and not begin))
    return AxisSlice(size if is_whole or size == 0 else None, None)


def _span_length(size: Count, begin: list[Count], end: list[Count], stride: int) -> Count | None:
    """With named sizes."""
    if stride < 0:  # the same, seen from the other end
        return _span_length(size, [-1 - own for own in begin], [-1 - own for own in end], -stride)
    first, last = begin[0] if begin else 0, end[0] if end else size
    signs = is_negative(first), is_negative(last) if end else False
    if None in signs:
        return None
    start = not_negative(size + first) if signs[0] else first
    stop = size + last if signs[1] else smallest(last, size)
    length = smallest(-first, size) if signs[0] and not end else not_negative(stop - start)
    return (length + stride - 1) // stride


def _slice(ctx: Context) -> Sizes:
    shape = merge(ctx.shape(0), unknown(ranked(merge(ctx.shape(1), ctx.shape(2)), 1)[0]))
    if shape is None:
        return None
    return tuple(map(_extent, shape, *(ranked(ctx.sizes(slot), len(shape)) for slot in (1, 2))))


def _extent(whole: Size, begin: Size, size: Size) -> Size:
    return minus(whole, begin) if size == -1 else size


def _strided_slice(ctx: Context) -> Sizes:
    shape = ctx.shape(0)
    taken = None if shape is None else axis_slices(ctx, shape)
    return None if taken is None else tuple(part.size if part else 1 for part in taken if not part or part.is_kept)


def gathered(table_shape: Sizes, indices: Sizes, axis: int | None, batch_dims: int) -> Sizes:
    if table_shape is None or indices is None:
        return None
    inner = after(indices, batch_dims + len(indices) if batch_dims < 0 else batch_dims) or ()
    return spliced(table_shape, axis, *inner)


def gathered_nd(table_shape: Sizes, indices: Sizes) -> Sizes:
    depth = size_at(indices, -1)
    return concat(spliced(indices, -1), after(table_shape, depth)) if isinstance(depth, int) else None


def _dynamic_partition(ctx: Context) -> Sizes:
    partitions = ctx.shape(1)
    return None if partitions is None else concat((None,), after(ctx.shape(0), len(partitions)))


def _dynamic_stitch(ctx: Context) -> Sizes:
    pairs = [(ctx.shape(i), ctx.shape(d)) for i, d in zip(ctx.named("indices"), ctx.named("data"), strict=True)]
    item = merge(*(after(data, len(indices)) for indices, data in pairs if indices is not None))
    values = known(concat(*map(ctx.sizes, ctx.named("indices"))))
    return concat((None if values is None else max(values, default=-1) + 1,), item)


def _unique(ctx: Context) -> list[Sizes]:
    shape, axes = ctx.shape(0), ctx.sizes(1) if len(ctx.inputs) > 1 else ()
    if axes == ():
        return [(None,), ranked(shape, 1), (None,)]
    axis = ctx.number(1)
    return [spliced(shape, axis, None), (None if axis is None else size_at(shape, axis),), (None,)]


def _unravel_index(ctx: Context) -> Sizes:
    indices = ctx.shape(0)
    return concat(ranked(ctx.shape(1), 1), indices)


ROWS = [
    Row("Slice", _slice, free),
    Row("StridedSlice", _strided_slice, free),
    Row("StridedSliceGrad", "_ -> $0", free),
    Row("Gather", lambda ctx: gathered(ctx.shape(0), ctx.shape(1), 0, 0), free),
    Row("GatherV2", lambda ctx: gathered(ctx.shape(0), ctx.shape(1), ctx.number(2), ctx.attr("batch_dims", int)), free),
    Row("GatherNd", lambda ctx: gathered_nd(ctx.shape(0), ctx.shape(1)), free),
    Row("ScatterNd", "_ -> $2", free),
    Row("TensorScatterUpdate", "x -> x", free),
    Row("TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax", "x -> x", per_input(1, slot=2)),
    Row("ScatterNdNonAliasingAdd", "x -> x", per_input(1, slot=2)),
    Row("TensorStridedSliceUpdate", "x -> x", free),
    Row("DynamicPartition", _dynamic_partition, free),
    Row("DynamicStitch ParallelDynamicStitch", _dynamic_stitch, free),
    Row("Where", lambda ctx: (None, None if (shape := ctx.shape(0)) is None else len(shape)), free),
    Row("Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2", _unique),
    Row("UnravelIndex", _unravel_index),
    Row("LowerBound UpperBound", "[b,?] [b,n] -> [b,n]"),
]
