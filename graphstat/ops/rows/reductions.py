"""Reductions, scans and selections along an axis."""

from graphstat.ir.polynomial import Count
from graphstat.ir.requirements import require_at_most
from graphstat.ir.sizes import (
    Contradiction,
    Size,
    Sizes,
    axis_of,
    count,
    exact,
    minus,
    size_at,
    spliced,
    times,
    unknown,
)
from graphstat.ops.formula import free, per_input, per_output
from graphstat.ops.row import Row
from graphstat.ops.rule import Context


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
    if isinstance(k, Count) and isinstance(size, Count):
        require_at_most(k, size)
    return spliced(ctx.shape(0), axis, k if ctx.attr("aggregate_to_topk", bool, True) else None)


def _bincount(ctx: Context) -> Sizes:
    shape = ctx.shape(0)
    return None if shape is None else (*shape[:-1], ctx.as_size(1))


def combining_steps(ctx: Context, output: Sizes) -> Size:
    """It takes n - 1 steps to make one number of n."""
    steps = minus(count(ctx.shape(0)), count(output))
    return max(steps, 0) if isinstance(steps, int) else exact(steps)


def _l2_loss(ctx: Context, output: Sizes) -> Size:
    elements = count(ctx.shape(0))
    return elements and minus(times(3, elements), 1)


ROWS = [
    Row("All Any Max Min Prod Sum", _reduce, combining_steps),
    Row("Mean", _reduce, per_input(1)),
    Row("EuclideanNorm", _reduce, per_input(2)),
    Row("ReduceJoin", _reduce, free),
    Row("ArgMax ArgMin", _arg_reduce, combining_steps),
    Row("Cumsum Cumprod", "x -> x", per_output(1)),
    Row("CumulativeLogsumexp", "x -> x"),
    Row("TopK TopKV2 ApproxTopK", _top_k),
    Row("NthElement", "[*x,?] -> x"),
    Row("InTopK InTopKV2", "[b,?] [b] -> [b]"),
    Row("Bincount", "_ -> [$1]"),
    Row("DenseBincount", _bincount),
    Row("HistogramFixedWidth", "_ -> [$2]"),
    Row("L2Loss", None, _l2_loss),
]
