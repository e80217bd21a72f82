"""Each arithmetic rule, where it holds and where it doesn't. The node that it is tried on is `it`."""

import pytest

from graphstat.passes.arithmetic import _RULES
from tests.build import FLOAT, INT32, RESOURCE, floats, graph, ints, node, placeholder, shape, tensor, unary
from tests.passes.test_optimize import optimized


def scalar(value):
    return floats("k", [], f"float_val: {value}")


def paddings(after):
    return node("k", "Const", dtype=INT32, value=tensor("INT32", [2, 2], f"int_val: [0, 0, 0, {after}]"))


def shaped(name, dims, dtype=FLOAT):
    return placeholder(f"{name}_fed", dtype=dtype) + unary(
        name, "EnsureShape", f"{name}_fed", shape=shape(dims), T=dtype
    )


def lookup(positions):
    table, ids = placeholder("table", [], RESOURCE), placeholder("ids", dtype=INT32)
    rows = (
        unary("u", "Unique", "ids", T=INT32),
        node("rows", "ResourceGather", "table", "u", dtype=FLOAT, Tindices=INT32),
    )
    return [table, ids, *rows, unary("it", "SparseSegmentSum", "rows", positions, "ids")]


NO_AXES = node("k", "Const", dtype=INT32, value=tensor("INT32", [0]))
CHANGE_NOTHING = [
    [scalar(0), unary("it", "AddV2", "k", "x")],
    [scalar(0), unary("it", "AddV2", "x", "k")],
    [scalar(0), unary("it", "Sub", "x", "k")],
    [scalar(1), unary("it", "Mul", "x", "k")],
    [scalar(1), unary("it", "Mul", "k", "x")],
    [scalar(1), unary("it", "RealDiv", "x", "k")],
    [scalar(1), unary("it", "Pow", "x", "k")],
    [ints("k", [0, 1]), unary("it", "Transpose", "x", "k")],
    [ints("k", [-2, -1]), unary("it", "Transpose", "x", "k")],
    [ints("k", [1, 0]), unary("t", "Transpose", "x", "k"), unary("it", "Transpose", "t", "k")],
    [ints("k", [2, 3]), unary("it", "Reshape", "x", "k")],
    [ints("k", [1, 1]), unary("it", "Tile", "x", "k")],
    [paddings(0), unary("it", "Pad", "x", "k")],
    [NO_AXES, unary("it", "Sum", "x", "k")],
    [node("it", "Cast", "x", SrcT=FLOAT, DstT=FLOAT)],
    [unary("t", "Tanh", "x"), node("it", "IdentityN", "x", "t", T=[FLOAT, FLOAT])],
]
GET_CHEAPER = [
    ([scalar(4), unary("it", "RealDiv", "x", "k")], ("Mul", "x", "it/Reciprocal")),
    ([scalar(0), unary("it", "RealDiv", "x", "k")], ("Mul", "x", "it/Reciprocal")),
    ([scalar(2), unary("it", "Pow", "x", "k")], ("Square", "x")),
    ([scalar(3), unary("it", "Pow", "x", "k")], ("Mul", "x", "it/Square")),
    ([scalar(0.5), unary("it", "Pow", "x", "k")], ("Sqrt", "x")),
    ([scalar(-0.5), unary("it", "Pow", "x", "k")], ("Rsqrt", "x")),
    ([unary("it", "Pack", "x", N=1)], ("ExpandDims", "x", "it/axis")),
    ([unary("t", "Tanh", "x"), unary("s", "AddV2", "x", "t"), unary("it", "AddV2", "s", "x")], ("AddN", "x", "x", "t")),
    ([shaped("b", [3]), unary("s", "AddV2", "x", "b"), unary("it", "AddV2", "s", "x")], ("AddV2", "it/AddN", "b")),
    (lookup("u:1"), ("SparseSegmentSum", "rows/read", "ids", "ids")),
]
STAY = [
    [scalar(0), unary("it", "Sub", "k", "x")],
    [scalar(2), unary("it", "Mul", "x", "k")],
    [scalar(1), unary("it", "RealDiv", "k", "x")],
    [shaped("n", [2, 3], INT32), ints("k", 4), unary("it", "Div", "n", "k", T=INT32)],  # 1 / 4 would be 0
    [floats("k", [5, 2, 3]), unary("it", "AddV2", "x", "k")],  # the zeros broadcast x
    [floats("k", [5, 2, 3], "float_val: 2"), unary("it", "Pow", "x", "k")],
    [floats("k", [3], "float_val: [2, 2, 3]"), unary("it", "Pow", "x", "k")],
    [ints("k", [3, 2]), unary("it", "Reshape", "x", "k")],
    [ints("k", [1, 0]), unary("it", "Transpose", "x", "k")],
    [placeholder("k", [2], INT32), unary("it", "Transpose", "x", "k")],
    [ints("k", [1, 2]), unary("it", "Tile", "x", "k")],
    [paddings(1), unary("it", "Pad", "x", "k")],
    [ints("k", [0]), unary("it", "Sum", "x", "k")],
    [NO_AXES, unary("it", "EuclideanNorm", "x", "k")],  # which is abs(x)
    [node("it", "Cast", "x", SrcT=FLOAT, DstT=INT32)],
    [unary("it", "Pack", "x", "x", N=2)],
    [unary("t", "CheckNumerics", "x", message=""), node("it", "IdentityN", "x", "x", "^t", T=[FLOAT, FLOAT])],
    lookup("ids"),
]
Y = unary("y", "Exp", "it")


def as_written(parts):
    return next((own.op, *own.inputs) for own in graph(*parts).nodes if own.name == "it")


@pytest.mark.parametrize("parts", CHANGE_NOTHING, ids=lambda parts: as_written(parts)[0])
def test_an_op_that_changes_nothing_goes(parts):
    assert optimized(*parts, Y) == {"y": ("Exp", "x")}


@pytest.mark.parametrize(("parts", "expected"), GET_CHEAPER, ids=[expected[0] for _, expected in GET_CHEAPER])
def test_an_op_gets_cheaper(parts, expected):
    assert optimized(*parts, Y)["it"] == expected


@pytest.mark.parametrize("parts", STAY, ids=lambda parts: as_written(parts)[0])
def test_an_op_stays(parts):
    assert optimized(*parts, Y)["it"] == as_written(parts)


@pytest.mark.parametrize("cases", [[*CHANGE_NOTHING, *(parts for parts, _ in GET_CHEAPER)], STAY])
def test_every_rule_has_a_case_on_each_side(cases):
    assert {_RULES.get(as_written(parts)[0]) for parts in cases} >= set(_RULES.values())
