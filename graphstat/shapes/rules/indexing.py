"""Slices, gathers and scatters."""

from graphstat.shapes.patterns import table
from graphstat.shapes.site import Site
from graphstat.shapes.sizes import (
    Size,
    Sizes,
    after,
    joined,
    known,
    merge,
    minus,
    ranked,
    size_at,
    spliced,
    unknown,
)
from graphstat.shapes.strided import cuts


def _slice(site: Site) -> Sizes:
    shape = merge(site.shape(0), unknown(ranked(merge(site.shape(1), site.shape(2)), 1)[0]))
    if shape is None:
        return None
    return tuple(map(_extent, shape, *(ranked(site.sizes(slot), len(shape)) for slot in (1, 2))))


def _extent(whole: Size, begin: Size, size: Size) -> Size:
    return minus(whole, begin) if size == -1 else size


def _strided_slice(site: Site) -> Sizes:
    shape = site.shape(0)
    taken = None if shape is None else cuts(site, shape)
    return None if taken is None else tuple(cut.size if cut else 1 for cut in taken if not cut or cut.is_kept)


def gathered(table_shape: Sizes, indices: Sizes, axis: int | None, batch_dims: int) -> Sizes:
    if table_shape is None or indices is None:
        return None
    inner = after(indices, batch_dims + len(indices) if batch_dims < 0 else batch_dims) or ()
    return spliced(table_shape, axis, *inner)


def gathered_nd(table_shape: Sizes, indices: Sizes) -> Sizes:
    depth = size_at(indices, -1)
    return joined(spliced(indices, -1), after(table_shape, depth)) if isinstance(depth, int) else None


def _dynamic_partition(site: Site) -> Sizes:
    partitions = site.shape(1)
    return None if partitions is None else joined((None,), after(site.shape(0), len(partitions)))


def _dynamic_stitch(site: Site) -> Sizes:
    pairs = [(site.shape(i), site.shape(d)) for i, d in zip(site.named("indices"), site.named("data"), strict=True)]
    item = merge(*(after(data, len(indices)) for indices, data in pairs if indices is not None))
    values = known(joined(*map(site.sizes, site.named("indices"))))
    return joined((None if values is None else max(values, default=-1) + 1,), item)


def _unique(site: Site) -> list[Sizes]:
    shape, axes = site.shape(0), site.sizes(1) if len(site.inputs) > 1 else ()
    if axes == ():
        return [(None,), ranked(shape, 1), (None,)]
    axis = site.number(1)
    return [spliced(shape, axis, None), (None if axis is None else size_at(shape, axis),), (None,)]


def _unravel_index(site: Site) -> Sizes:
    indices = site.shape(0)
    return joined(ranked(site.shape(1), 1), indices)


RULES = table(
    ("Slice", _slice),
    ("StridedSlice", _strided_slice),
    ("StridedSliceGrad", "_ -> $0"),
    ("Gather", lambda site: gathered(site.shape(0), site.shape(1), 0, 0)),
    ("GatherV2", lambda site: gathered(site.shape(0), site.shape(1), site.number(2), site.attr("batch_dims", int))),
    ("GatherNd", lambda site: gathered_nd(site.shape(0), site.shape(1))),
    ("ScatterNd", "_ -> $2"),
    ("TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax", "x -> x"),
    ("ScatterNdNonAliasingAdd TensorStridedSliceUpdate", "x -> x"),
    ("DynamicPartition", _dynamic_partition),
    ("DynamicStitch ParallelDynamicStitch", _dynamic_stitch),
    ("Where", lambda site: (None, None if (shape := site.shape(0)) is None else len(shape))),
    ("Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2", _unique),
    ("UnravelIndex", _unravel_index),
    ("LowerBound UpperBound", "[b,?] [b,n] -> [b,n]"),
)
