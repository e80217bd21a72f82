"""The expressions in which TFLite's converter replaces an op that has no int8 kernel, as found by running it."""

import math

from graphstat.analyses.targets.expressions import DIVISIONS, constant, readers
from graphstat.analyses.targets.patterns import Pattern, is_constant
from graphstat.analyses.targets.site import Site

_ADD, _MUL = ("Add", "AddV2"), ("Mul",)
_LARGEST_EPSILON = 1e-3
_MOST_DIMENSIONS = 4  # that a SQUARED_DIFFERENCE broadcasts


def _unary(op: str, operand: Pattern | str) -> Pattern:
    return Pattern([op], [operand])


def _is_epsilon(site: Site, slot: int) -> bool:
    value = constant(site, slot)
    return value is not None and abs(value) < _LARGEST_EPSILON


def _is_last_or_every_axis(total: Site, slot: int) -> bool:
    rank, axes = len(total.inputs[0].shape or ()), total.inputs[slot].values or ()
    return axes in ((-1,), (rank - 1,)) or 0 < rank == len(axes)


def _is_slope_for_each_channel(product: Site, slot: int) -> bool:
    """It has every axis but the batch."""
    return is_constant(product, slot) and len(product.inputs[slot].shape or ()) + 1 == len(product.result().shape or ())


def _broadcasts_few_dimensions(site: Site) -> bool:
    return len(site.result().shape or ()) <= _MOST_DIMENSIONS or site.dims("x") == site.dims("y")


def _has_no_activation(site: Site) -> bool:
    """The converter first merges a ReLU into the op before it, which then fits no pattern."""
    return [reader.op for reader in readers(site)] not in (["Relu"], ["Relu6"])


_NEGATIVE, _ZEROS = _unary("Neg", "x"), _unary("ZerosLike", "x")
_SIMPLIFIED = [
    *(Pattern(["Pow"], ["x", exponent]) for exponent in (0, 1, 2, 0.5, -0.5)),
    *(Pattern([*_ADD, "Sub"], ["y", term]) for term in (_NEGATIVE, _ZEROS)),
    *(Pattern(_ADD, [term, "y"]) for term in (_NEGATIVE, _ZEROS)),
    _unary("Neg", _NEGATIVE),
    _unary("AddN", "x"),
    Pattern(["Cast"], ["x"], lambda cast: cast.input_dtypes == [cast.dtype]),
    _unary("Cast", Pattern(["OneHot"], ["indices", "depth", is_constant, is_constant])),
]

_DIFFERENCE = Pattern(["Sub"], ["x", "y"], _broadcasts_few_dimensions)
_DIFFERENCES = [_DIFFERENCE, _unary("StopGradient", _DIFFERENCE), Pattern(_ADD, ["y", _NEGATIVE])]
_SQUARED_DIFFERENCE = [_unary("Square", difference) for difference in _DIFFERENCES]

_SUM_OF_SQUARES = Pattern(["Sum"], [_unary("Square", "x"), _is_last_or_every_axis])
_SQUARED_NORMS = [_SUM_OF_SQUARES, Pattern([*_ADD, "Maximum"], [_SUM_OF_SQUARES, _is_epsilon])]
_L2_NORMALIZATION = [
    *(Pattern(_MUL, ["x", _unary("Rsqrt", norm)], _has_no_activation) for norm in _SQUARED_NORMS),
    *(Pattern(DIVISIONS, ["x", _unary("Sqrt", norm)], _has_no_activation) for norm in _SQUARED_NORMS),
]

_DENOMINATOR = Pattern(_ADD, [_unary("Exp", _NEGATIVE), 1])
_LOGISTIC = [Pattern(DIVISIONS, [1, _DENOMINATOR]), _unary("Reciprocal", _DENOMINATOR)]

_PRELU = [Pattern(_ADD, [_unary("Relu", "x"), Pattern(_MUL, [_unary("Relu", _NEGATIVE), _is_slope_for_each_channel])])]

_CUBIC = Pattern(_ADD, ["x", Pattern(_MUL, [Pattern(["Pow"], ["x", 3]), 0.044715])])
_TANH_TERM = Pattern(_ADD, [_unary("Tanh", Pattern(_MUL, [_CUBIC, math.sqrt(2 / math.pi)])), 1])
_GELU = [
    Pattern(_MUL, [Pattern(_MUL, ["x", 0.5]), _TANH_TERM], _has_no_activation),
    Pattern(_MUL, ["x", Pattern(_MUL, [_TANH_TERM, 0.5])], _has_no_activation),
    # An Erfc converts only as a part of GELU.
    _unary("Erfc", Pattern([*_MUL, *DIVISIONS], [_NEGATIVE, is_constant])),
]

FUSIONS = [*_SIMPLIFIED, *_SQUARED_DIFFERENCE, *_L2_NORMALIZATION, *_LOGISTIC, *_PRELU, *_GELU]
