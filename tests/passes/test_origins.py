"""Every node of every view leads back to the file."""

import pytest

import graphstat
from graphstat import Selection
from tests.build import FLOAT, SAMPLES, call, function, graph, placeholder, sample, unary

MODELS = [path.name for path in SAMPLES.iterdir()]


def origins(model, **selection):
    return {row.name: row.origin[:2] for row in graphstat.list_nodes(model, Selection(**selection)).nodes}


@pytest.mark.parametrize("name", MODELS)
def test_each_origin_is_a_node_of_the_file(name):
    model = sample(name)
    in_file = {(own.name, body) for body, nodes in model.bodies() for own in nodes}
    in_file |= {(own.name, body.name) for body in model.all_functions for own in body.arguments}
    starts = [{}, *({"function": body.name} for body in model.functions)]
    views = ["file", "model"] if model.container in ("mlir", "tflite", "hlo") else ["file", "model", "optimized"]
    for selection in (Selection(view=view, **start) for view in views for start in starts):
        assert {row.origin[:2] for row in graphstat.list_nodes(model, selection).nodes} <= in_file


def test_a_node_of_the_file_is_its_own_origin():
    rows = graphstat.list_nodes(sample("while_loop.pbtxt")).nodes
    assert [row.origin[:2] for row in rows] == [(row.name, row.function) for row in rows]


def test_each_copy_of_an_inlined_node_has_the_one_origin(cli, saved):
    inner = function("inner", {"a": FLOAT}, {"t:y:0": FLOAT}, unary("t", "Tanh", "a"))
    outer = function("outer", {"a": FLOAT}, {"c:output:0": FLOAT}, call("c", "inner", "a"))
    parts = placeholder("x"), call("p", "outer", "x"), call("q", "outer", "p"), unary("y", "Neg", "q"), inner, outer
    expected = {"x": ("x", None), "p/c/t": ("t", "inner"), "q/c/t": ("t", "inner"), "y": ("y", None)}
    assert origins(graph(*parts), view="model") == expected
    shown = cli("show", saved(*parts), "q/c/t", "--view", "model", "--json").json
    assert shown["origin"] == {"name": "t", "function": "inner"}


def test_the_nodes_that_a_loop_is_lowered_to_come_from_the_loop():
    found = origins(sample("while_loop.pbtxt"), view="optimized", ops=["Switch", "Merge", "Enter", "Exit"])
    assert set(found.values()) == {("while", None)}
