"""Segments, and sparse and ragged tensors."""

from graphstat.ir.sizes import Size, Sizes, after, concat, count, merge, plus, ranked, same, size_at, times, unknown
from graphstat.ops.formula import free, per_input
from graphstat.ops.row import Row
from graphstat.ops.rows.elementwise import same_or_scalar
from graphstat.ops.rule import Context


def unsorted_segments(ctx: Context) -> Sizes:
    data, ids = ctx.shape(0), ctx.shape(1)
    if ids is None:
        return None
    merge(ids, data and data[: len(ids)])
    return concat((ctx.as_size(2),), after(data, len(ids)))


def _sparse_concat(ctx: Context) -> list[Sizes]:
    parts = zip(ctx.named("indices"), ctx.named("values"), strict=True)
    entries = plus(*(same(*(size_at(ctx.shape(slot), 0) for slot in part)) for part in parts))
    rank = same(*(size_at(ctx.shape(slot), -1) for slot in (*ctx.named("indices"), *ctx.named("shapes"))))
    return [(entries, rank), (entries,), (rank,)]


def _sparse_split(ctx: Context) -> list[Sizes]:
    parts, rank = ctx.outputs // 3, ranked(ctx.shape(3), 1)[0]
    return [*[(None, rank)] * parts, *[(None,)] * parts, *[(rank,)] * parts]


def _fill_empty_rows(ctx: Context) -> list[Sizes]:
    entries, rank = ranked(ctx.shape(0), 2)
    rows = size_at(ctx.as_shape(2) or None, 0)
    return [(None, same(rank, *ranked(ctx.shape(2), 1))), (None,), (rows,), merge((entries,), ctx.shape(1))]


def _set_operation(ctx: Context) -> list[Sizes]:
    shape = ctx.shape(0) if ctx.shape(0) is not None else ctx.shape(1)
    rank = None if shape is None else len(shape)
    return [(None, rank), (None,), (rank,)]


def _ragged_rows(ctx: Context, kinds: tuple[bytes, ...]) -> Size:
    """From the outermost partition, which is input 3."""
    if kinds[:1] == (b"FIRST_DIM_SIZE",):
        return ctx.as_size(3)
    return plus(size_at(ctx.shape(3), 0), -1) if kinds[:1] == (b"ROW_SPLITS",) else None


def _ragged_to_tensor(ctx: Context) -> Sizes:
    kinds = ctx.attr_list("row_partition_types", bytes)
    ragged = unknown(len(kinds) - kinds.count(b"FIRST_DIM_SIZE"))
    inner = concat((_ragged_rows(ctx, kinds),), ragged, after(ctx.shape(1), 1))
    asked = ctx.sizes(0) if ctx.shape(0) != () else None
    if inner is None or asked is None:
        return ctx.as_shape(0) if inner is None else inner if ctx.number(0) == -1 else unknown(len(inner))
    return tuple(own if size == -1 else size for size, own in zip(ranked(asked, len(inner)), inner, strict=True))


def _ragged_to_sparse(ctx: Context) -> list[Sizes]:
    values = ctx.shape(-1)
    rank = None if values is None else len(values) + len(ctx.inputs) - 1
    entries = count(values)
    return [(entries, rank), (entries,), (rank,)]


def _ragged_gather(ctx: Context) -> list[Sizes]:
    return [*[(None,)] * (ctx.outputs - 1), concat((None,), after(ctx.shape(-2), 1))]


def _ragged_range(ctx: Context) -> list[Sizes]:
    shape = same_or_scalar(ctx)
    rows = 1 if shape == () else ranked(shape, 1)[0]
    return [(plus(rows, 1),), (None,)]


def _per_picked_row(ctx: Context, output: Sizes) -> Size:
    return times(count(ctx.shape(1)), count(after(output, 1)))


_SPARSE_SEGMENTS = ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN")

ROWS = [
    Row("SegmentSum SegmentMean SegmentMin SegmentMax SegmentProd", "[?,*x] -> [?,*x]", per_input(1)),
    Row(" ".join(_SPARSE_SEGMENTS), "[?,*x] -> [?,*x]", _per_picked_row),
    Row("SegmentSumV2 SegmentMinV2 SegmentMaxV2 SegmentProdV2", unsorted_segments, per_input(1)),
    Row("UnsortedSegmentJoin", unsorted_segments, free),
    Row("UnsortedSegmentSum UnsortedSegmentMin", unsorted_segments, per_input(1)),
    Row("UnsortedSegmentMax UnsortedSegmentProd", unsorted_segments, per_input(1)),
    Row(" ".join(f"{op}WithNumSegments {op}Grad" for op in _SPARSE_SEGMENTS), "[?,*x] -> [$3,*x]", _per_picked_row),
    Row(" ".join(f"{op}GradV2" for op in _SPARSE_SEGMENTS), "[?,*x] -> [?,*x] [?]", _per_picked_row),
    Row("SparseToDense", "_ -> $1", free),
    Row("SparseReorder", "[n,r] [n] -> [n,r] [n]", free),
    Row("SparseReshape", "[n,?] _ [r] -> [n,r] [r]", free),
    Row("SparseSlice", "[?,r] _ [r] -> [?,r] [?] [r]", free),
    Row("SparseAdd", "_ _ [r] -> [?,r] [?] [r]"),
    Row("SparseAddGrad", "_ [a,?] [b,?] -> [a] [b]"),
    Row("SparseSliceGrad", "_ [n,?] -> [n]"),
    Row("SparseSoftmax", "[n,?] [n] -> [n]"),
    Row("SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv", "[n,?] [n] -> [n]", per_input(1, slot=1)),
    Row("SparseTensorDenseAdd", "_ _ _ x -> x", per_input(1, slot=1)),
    Row("SparseConcat", _sparse_concat, free),
    Row("SparseSplit", _sparse_split, free),
    Row("SparseFillEmptyRows", _fill_empty_rows, free),
    Row("SparseFillEmptyRowsGrad RaggedFillEmptyRowsGrad", "[n] -> [n] []"),
    Row("DenseToDenseSetOperation", _set_operation),
    Row("RaggedTensorToTensor", _ragged_to_tensor, free),
    Row("RaggedTensorToSparse", _ragged_to_sparse, free),
    Row("RaggedGather", _ragged_gather, free),
    Row("RaggedRange", _ragged_range, free),
    Row("RaggedCross RaggedFillEmptyRows", None, free),
]
