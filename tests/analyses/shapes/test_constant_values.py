"""Each value that is followed is TensorFlow's, to the last bit."""

import json
from pathlib import Path

import pytest

import graphstat
from graphstat.analyses.shapes.infer import Inference
from graphstat.graph.calls import Dataflows
from graphstat.ir.sizes import merge
from graphstat.ops.constant_values import FOLDS, SHAPE_FOLDS
from tests.analyses.shapes.awkward_values import graph_of
from tests.build import INT32, dtype, floats, graph, ints, node, placeholder, tensor, unary

ANSWERS = dict(map(json.loads, Path(__file__).with_name("fold_answers.jsonl").read_text().splitlines()))


def facts_by_name(model):
    body = Inference(Dataflows(model)).main
    return {own.name: facts for own, facts in zip(body.flow.nodes, body.facts, strict=True)}


def exactly(number):
    """As text, -0.0 differs from 0.0."""
    return repr(int(number) if isinstance(number, bool) else number)


@pytest.mark.parametrize("op", sorted({*FOLDS, *SHAPE_FOLDS} - {"VariableShape"}))
def test_known_values_are_tensorflows(op):
    facts, compared = facts_by_name(graphstat.load(graph_of(op).encode())), 0
    for number, results in enumerate(ANSWERS[op]):
        for fact, (shape, values) in zip(facts[f"{op}_{number}"], results, strict=True) if results else ():
            assert merge(fact.shape, tuple(shape)) == tuple(shape)
            known = [pair for pair in zip(fact.values or (), values, strict=False) if pair[0] is not None]
            assert [exactly(ours) for ours, _ in known] == [exactly(theirs) for _, theirs in known], f"{op}_{number}"
            compared += len(known)
    assert compared >= 4


TENTH = node("tenth", "Const", dtype=dtype("DOUBLE"), value=tensor("DOUBLE", [], "double_val: 0.1"))


@pytest.mark.parametrize(
    ("parts", "value"),
    [
        ((floats("a", [], "float_val: 1"), floats("b", [], "float_val: 0.1"), unary("k", "FloorDiv", "a", "b")), 10),
        ((floats("a", [3], "float_val: [1e8, 1, -1e8]"), ints("axis", 0), unary("k", "Sum", "a", "axis")), None),
        ((floats("a", [3], "float_val: [5, 1, -2]"), ints("axis", 0), unary("k", "Sum", "a", "axis")), 4),
        ((TENTH, node("k", "Cast", "tenth", SrcT=dtype("DOUBLE"), DstT=dtype("FLOAT"), Truncate=True)), None),
        ((floats("a", [], "float_val: -0.4"), unary("k", "Ceil", "a")), None),
    ],
)
def test_a_value_that_hangs_on_rounding_is_right_or_unknown(parts, value):
    assert facts_by_name(graph(*parts))["k"][0].values == (value and (value,))


@pytest.mark.parametrize(
    ("second", "shape"), [([0, 1, 2], (5, 2, 3)), ([1, -1, 0], (2, 3, 5)), ([-1, 0, 1], (3, 5, 2))]
)
def test_two_transposes_cancel_only_if_they_undo_each_other(second, shape):
    orders = ints("p", [-1, 0, 1]), ints("q", second)
    turns = unary("t", "Transpose", "x", "p", Tperm=INT32), unary("y", "Transpose", "t", "q", Tperm=INT32)
    selection = graphstat.Selection(view="optimized", names="y")
    assert (
        graphstat.list_shapes(graph(placeholder("x", [2, 3, 5]), *orders, *turns), selection).tensors[0].shape == shape
    )
