"""Slices, gathers and scatters."""

from graphstat.shapes.context import Context
from graphstat.shapes.patterns import table
from graphstat.shapes.sizes import (
    Size,
    Sizes,
    after,
    concat,
    known,
    merge,
    minus,
    ranked,
    size_at,
    spliced,
    unknown,
)
from graphstat.shapes.strided import axis_slices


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


RULES = table(
    ("Slice", _slice),
    ("StridedSlice", _strided_slice),
    ("StridedSliceGrad", "_ -> $0"),
    ("Gather", lambda ctx: gathered(ctx.shape(0), ctx.shape(1), 0, 0)),
    ("GatherV2", lambda ctx: gathered(ctx.shape(0), ctx.shape(1), ctx.number(2), ctx.attr("batch_dims", int))),
    ("GatherNd", lambda ctx: gathered_nd(ctx.shape(0), ctx.shape(1))),
    ("ScatterNd", "_ -> $2"),
    ("TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax", "x -> x"),
    ("ScatterNdNonAliasingAdd TensorStridedSliceUpdate", "x -> x"),
    ("DynamicPartition", _dynamic_partition),
    ("DynamicStitch ParallelDynamicStitch", _dynamic_stitch),
    ("Where", lambda ctx: (None, None if (shape := ctx.shape(0)) is None else len(shape))),
    ("Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2", _unique),
    ("UnravelIndex", _unravel_index),
    ("LowerBound UpperBound", "[b,?] [b,n] -> [b,n]"),
)
