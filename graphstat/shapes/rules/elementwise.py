"""Ops that work on each element, with or without broadcasting."""

from functools import reduce

from graphstat.model.dtypes import DType, element_size
from graphstat.registry.families import BINARY_MATH, GRADIENT_MATH, UNARY_MATH
from graphstat.shapes.facts import Fact
from graphstat.shapes.patterns import table
from graphstat.shapes.site import Site
from graphstat.shapes.sizes import Contradiction, Sizes, broadcast, joined, merge, same, size_at, spliced


def _broadcast(site: Site) -> Sizes:
    return reduce(broadcast, (fact.shape for fact in site.inputs))


def _compare(site: Site) -> Sizes:
    """These may answer with one scalar when the shapes don't fit."""
    if site.attr("incompatible_shape_error", bool):
        return _broadcast(site)
    for pair in zip(*(reversed(fact.shape or ()) for fact in site.inputs), strict=False):
        if 1 not in pair and isinstance(pair[0], int) != isinstance(pair[1], int):
            return None
    try:
        return _broadcast(site)
    except Contradiction:
        return ()


def _select(site: Site) -> Sizes:
    """The condition is a scalar, has one value for each row, or has one for each element."""
    condition, shape = site.shape(0), merge(site.shape(1), site.shape(2))
    if condition is None or condition == () or (len(condition) == 1 and shape is None):
        return shape
    return spliced(shape, 0, same(condition[0], size_at(shape, 0))) if len(condition) == 1 else merge(condition, shape)


def _add_n(site: Site) -> Fact:
    return Fact(
        merge(site.attr_shape("shape"), *(fact.shape for fact in site.inputs)),
        contents=reduce(Fact.either, site.inputs).contents,
    )


def same_or_scalar(site: Site) -> Sizes:
    shapes = [fact.shape for fact in site.inputs if fact.shape != ()]
    return merge(*shapes) if shapes else ()


def _bitcast(site: Site) -> Sizes:
    old, new = (element_size(site.attr(key, DType).name) for key in ("T", "type"))
    shape = site.shape(0)
    if not (old and new) or old == new:
        return shape if old and new else None
    if old > new:
        return joined(shape, (old // new,))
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
    (" ".join(BINARY_MATH) + " Complex SelectV2", _broadcast),
    ("Equal NotEqual", _compare),
    ("Select", _select),
    ("AddN AccumulateNV2", _add_n),
    ("Betainc", same_or_scalar),
    ("Bitcast", _bitcast),
    ("ZerosLike", lambda site: Fact(site.shape(0), contents=site.inputs[0].contents)),
)
