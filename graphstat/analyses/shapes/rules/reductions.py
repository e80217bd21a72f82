"""Reductions, scans and selections along an axis."""

from graphstat.analyses.shapes.rule import Context, table
from graphstat.analyses.shapes.sizes import Contradiction, Sizes, axis_of, size_at, spliced, unknown
from graphstat.ops.families import REDUCTIONS


def _reduce(ctx: Context) -> Sizes:
    shape, axes, keeps = ctx.shape(0), ctx.numbers(1), ctx.flag("keep_dims")
    if shape is None or shape == ():
        return shape
    if axes is None and keeps:
        return tuple(1 if size == 1 else None for size in shape)
    if axes is None:
        return unknown(len(shape) - 1) if ctx.values(1) == (None,) else None
    reduced = {axis_of(axis, len(shape)) for axis in axes}
    return tuple(1 if axis in reduced else size for axis, size in enumerate(shape) if keeps or axis not in reduced)


def _arg_reduce(ctx: Context) -> Sizes:
    shape = ctx.shape(0)
    return () if shape is not None and len(shape) < 2 else spliced(shape, ctx.number(1))


def _top_k(ctx: Context) -> Sizes:
    axis = ctx.attr("reduction_dimension", int, -1)
    k, size = ctx.as_size(1) if len(ctx.inputs) > 1 else ctx.attr("k", int), size_at(ctx.shape(0), axis)
    if isinstance(k, int) and isinstance(size, int) and k > size:
        raise Contradiction(f"it can't take {k} of {size}")
    return spliced(ctx.shape(0), axis, k if ctx.attr("aggregate_to_topk", bool, True) else None)


def _bincount(ctx: Context) -> Sizes:
    shape = ctx.shape(0)
    return None if shape is None else (*shape[:-1], ctx.as_size(1))


RULES = table(
    (" ".join(REDUCTIONS) + " ReduceJoin", _reduce),
    ("ArgMax ArgMin", _arg_reduce),
    ("Cumsum Cumprod CumulativeLogsumexp", "x -> x"),
    ("TopK TopKV2 ApproxTopK", _top_k),
    ("NthElement", "[*x,?] -> x"),
    ("InTopK InTopKV2", "[b,?] [b] -> [b]"),
    ("Bincount", "_ -> [$1]"),
    ("DenseBincount", _bincount),
    ("HistogramFixedWidth", "_ -> [$2]"),
)
