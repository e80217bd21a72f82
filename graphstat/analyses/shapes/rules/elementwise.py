"""Ops that work on each element, with or without broadcasting."""

from functools import reduce

from graphstat.analyses.shapes.facts import Fact
from graphstat.analyses.shapes.rule import Context, table
from graphstat.analyses.shapes.sizes import Contradiction, Sizes, broadcast, concat, merge, same, size_at, spliced
from graphstat.ir.dtypes import DType, element_size
from graphstat.ops.families import BINARY_MATH, GRADIENT_MATH, UNARY_MATH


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


RULES = table(
    (" ".join(UNARY_MATH), "x -> x"),
    ("Cast _HostCast OnesLike Real Imag Conj Bucketize ClipByValue PopulationCount Invert", "x -> x"),
    ("_UnaryOpsComposition StochasticCastToInt DataFormatDimMap DataFormatVecPermute", "x -> x"),
    ("QuantizeAndDequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4", "x -> x"),
    ("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars Dequantize UniformQuantize UniformDequantize", "x -> x"),
    ("FakeQuantWithMinMaxVarsPerChannel", "[*x,c] [c] [c] -> [*x,c]"),
    ("FakeQuantWithMinMaxVarsGradient", "x x -> x []"),
    ("FakeQuantWithMinMaxVarsPerChannelGradient", "[*x,c] [*x,c] [c] [c] -> [*x,c] [c]"),
    ("QuantizeAndDequantizeV4Grad", "x x r r -> x r"),
    ("QuantizeV2", "x r r -> x r"),
    ("Requantize QuantizeDownAndShrinkRange QuantizedRelu QuantizedRelu6", "x -> x []"),
    ("CollectiveReduce CollectiveReduceV2 CollectiveReduceV3 CrossReplicaSum NcclAllReduce NcclBroadcast", "x -> x"),
    (" ".join(GRADIENT_MATH) + " FakeQuantWithMinMaxArgsGradient ApproximateEqual", "x x -> x"),
    (" ".join(BINARY_MATH) + " Complex SelectV2 Prelu", _broadcast),
    ("Equal NotEqual", _compare),
    ("Select", _select),
    ("AddN AccumulateNV2", _add_n),
    ("Betainc", same_or_scalar),
    ("Bitcast", _bitcast),
    ("ZerosLike", lambda ctx: Fact(ctx.shape(0), contents=ctx.inputs[0].contents)),
)
