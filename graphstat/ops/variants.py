"""Quantized and oneDNN ops, as the plain op whose work they do."""

import re
from functools import lru_cache
from typing import NamedTuple

_VARIANT = re.compile(
    r"(?:_Mkl(?:Native)?(?:Fused(?!BatchNorm))?(?:Quantized)?|_?(?:Fused|Uniform)?Quantized)(?P<plain>\w+?)"
    r"(?P<steps>(?:(?:With|And)?(?:Bias|SignedSum|Sum|Relu|Requantize|Dequantize|PerChannel))*)"
)
_PLAIN_NAMES = {"DepthwiseConv2D": "DepthwiseConv2dNative", "ReluX": "Relu", "FusedBatchNormEx": "_FusedBatchNormEx"}


class Variant(NamedTuple):
    plain: str
    """Its first inputs and its first output are those of this op."""
    steps: int
    """How many elementwise ops its name adds to that, such as a bias."""


@lru_cache(4096)
def variant_of(op: str) -> Variant | None:
    match = _VARIANT.fullmatch(op)
    if match is None:
        return None
    return Variant(_PLAIN_NAMES.get(match["plain"], match["plain"]), len(re.findall("Bias|Sum|Relu", match["steps"])))
