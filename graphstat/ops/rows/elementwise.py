"""Ops that work on each element, with or without broadcasting."""

from functools import reduce

from graphstat.ir.dtypes import DType, element_size
from graphstat.ir.sizes import (
    Contradiction,
    Size,
    Sizes,
    broadcast,
    concat,
    count,
    merge,
    same,
    size_at,
    spliced,
    times,
)
from graphstat.ops.aliasing import ALIAS, IN_PLACE
from graphstat.ops.facts import Fact
from graphstat.ops.families import BINARY_MATH, GRADIENT_MATH, UNARY_MATH
from graphstat.ops.formula import free, per_output
from graphstat.ops.row import Row
from graphstat.ops.rule import Context


def _broadcast(ctx: Context) -> Sizes:
    return reduce(broadcast, (fact.shape for fact in ctx.inputs))


def _compare(ctx: Context) -> Sizes:
    """These may answer with one scalar when the shapes don't fit."""
    if ctx.attr("incompatible_shape_error", bool):
        return _broadcast(ctx)
    for pair in zip(*(reversed(fact.shape or ()) for fact in ctx.inputs), strict=False):
        if 1 not in pair and isinstance(pair[0], int) != isinstance(pair[1], int):
            return None
    try:
        return _broadcast(ctx)
    except Contradiction:
        return ()


def _select(ctx: Context) -> Sizes:
    """The condition is a scalar, has one value for each row, or has one for each element."""
    condition, shape = ctx.shape(0), merge(ctx.shape(1), ctx.shape(2))
    if condition is None or condition == () or (len(condition) == 1 and shape is None):
        return shape
    return spliced(shape, 0, same(condition[0], size_at(shape, 0))) if len(condition) == 1 else merge(condition, shape)


def _add_n(ctx: Context) -> Fact:
    shape = merge(ctx.attr_shape("shape"), *(fact.shape for fact in ctx.inputs))
    return Fact(shape, contents=reduce(Fact.relax, ctx.inputs).contents)


def _additions(ctx: Context, output: Sizes) -> Size:
    return times(len(ctx.inputs) - 1, count(output))


def same_or_scalar(ctx: Context) -> Sizes:
    shapes = [fact.shape for fact in ctx.inputs if fact.shape != ()]
    return merge(*shapes) if shapes else ()


def _bitcast(ctx: Context) -> Sizes:
    old, new = (element_size(ctx.attr(key, DType).name) for key in ("T", "type"))
    shape = ctx.shape(0)
    if not (old and new) or old == new:
        return shape if old and new else None
    if old > new:
        return concat(shape, (old // new,))
    same(size_at(shape, -1), new // old)
    return spliced(shape, -1)


ROWS = [
    Row(UNARY_MATH - {"Rsqrt"}, "x -> x", per_output(1), IN_PLACE),
    Row("Rsqrt", "x -> x", per_output(2), IN_PLACE),
    Row(BINARY_MATH - {"SquaredDifference"}, _broadcast, per_output(1), IN_PLACE),
    Row("SquaredDifference", _broadcast, per_output(2), IN_PLACE),
    Row(GRADIENT_MATH, "x x -> x", per_output(1), IN_PLACE),
    Row("PopulationCount Invert", "x -> x", per_output(1)),
    Row("ClipByValue", "x -> x", per_output(2)),
    Row(
        "_UnaryOpsComposition",
        "x -> x",
        lambda ctx, output: times(len(ctx.attr_list("op_names", bytes)), count(output)),
    ),
    Row("Bucketize StochasticCastToInt", "x -> x"),
    Row("Cast _HostCast Real Imag Conj DataFormatDimMap DataFormatVecPermute", "x -> x", free),
    Row("QuantizeAndDequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3", "x -> x", free),
    Row("QuantizeAndDequantizeV4 Dequantize UniformQuantize UniformDequantize", "x -> x", free),
    Row("QuantizeAndDequantizeV4Grad", "x x r r -> x r", free),
    Row("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars", "x -> x", free),
    Row("FakeQuantWithMinMaxVarsPerChannel", "[*x,c] [c] [c] -> [*x,c]", free),
    Row("FakeQuantWithMinMaxArgsGradient", "x x -> x", free),
    Row("FakeQuantWithMinMaxVarsGradient", "x x -> x []", free),
    Row("FakeQuantWithMinMaxVarsPerChannelGradient", "[*x,c] [*x,c] [c] [c] -> [*x,c] [c]", free),
    Row("QuantizeV2", "x r r -> x r", free),
    Row("Requantize QuantizeDownAndShrinkRange", "x -> x []", free),
    Row("QuantizedRelu QuantizedRelu6", "x -> x []", per_output(1)),
    Row("CollectiveReduce CollectiveReduceV2 CollectiveReduceV3 CrossReplicaSum NcclAllReduce NcclBroadcast", "x -> x"),
    Row("ApproximateEqual", "x x -> x", per_output(1)),
    Row("Equal NotEqual", _compare, per_output(1)),
    Row("Prelu", _broadcast, per_output(1)),
    Row("Complex", _broadcast, free),
    Row("Select", _select, free, IN_PLACE),
    Row("SelectV2", _broadcast, free, IN_PLACE),
    Row("AddN", _add_n, _additions, IN_PLACE),
    Row("AccumulateNV2", _add_n, _additions),
    Row("Betainc", same_or_scalar, per_output(1)),
    Row("Bitcast", _bitcast, free, ALIAS),
    Row("OnesLike", "x -> x", free, IN_PLACE),
    Row("ZerosLike", lambda ctx: Fact(ctx.shape(0), contents=ctx.inputs[0].contents), free, IN_PLACE),
]
