import pytest

import graphstat
from graphstat import GraphstatError, Selection
from tests.build import FLOAT, INT32, call, case, function, graph, placeholder, sample, unary

ONE = {"a": FLOAT}
MODEL = graph(
    placeholder("x", [2], device="/cpu:0"),
    placeholder("unused", dtype=INT32),
    unary("in/a", "Relu", "x", device="/job:w/device:GPU:0", _XlaCluster="cluster_4"),
    call("in/c", "f", "in/a"),
    unary("out[0]", "LeakyRelu", "in/c", "^side", alpha=0.1),
    unary("side", "BiasAdd", "x", "x"),
    function("f", ONE, {"t:y:0": FLOAT}, unary("t", "Tanh", "a")),
    function("spare", ONE, {"e:y:0": FLOAT}, unary("e", "Exp", "a")),
)


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({}, "x unused in/a in/c out[0] side t e"),
        ({"reachable": True}, "x unused in/a in/c out[0] side t"),
        ({"function": "spare"}, "e"),
        ({"names": "in/*"}, "in/a in/c"),
        ({"names": ["out[0]", "x:0"]}, "x out[0]"),
        ({"ops": ["*Relu", "Exp"]}, "in/a out[0] e"),
        ({"ops": "*Relu", "names": "in/*"}, "in/a"),
        ({"devices": "GPU:0"}, "in/a"),
        ({"devices": "*CPU*"}, "x"),
        ({"clusters": "4"}, "in/a"),
        ({"attrs": "alpha"}, "out[0]"),
        ({"attrs": "alpha=0.1"}, "out[0]"),
        ({"attrs": ["dtype=DT_INT32", "shape=[2]"]}, "x unused"),
        ({"attrs": "data_format=NHWC"}, "side"),
        ({"upstream_of": "in/c:0"}, "x in/a in/c t"),
        ({"upstream_of": "out[0]", "ops": "Placeholder"}, "x"),
        ({"upstream_of": "out[0]", "hops": 1}, "in/c out[0] side t"),
        ({"upstream_of": ["in/a", "side"]}, "x in/a side"),
        ({"downstream_of": "side"}, "out[0] side"),
        ({"downstream_of": "in/a", "upstream_of": "in/c"}, "in/a in/c t"),
        ({"upstream_of": "t"}, "t"),
    ],
)
def test_selection(selection, expected):
    rows = graphstat.list_nodes(MODEL, Selection(**selection)).nodes
    assert [row.name for row in rows] == expected.split()
    assert graphstat.count_ops(MODEL, Selection(**selection)).nodes == len(rows)


def test_a_signature_selects_what_it_needs():
    rows = graphstat.list_nodes(sample("saved_model"), Selection(signature="embed")).nodes
    assert {row.op for row in rows} == {"Placeholder", "Const", "MatMul", "Relu"}


def test_an_offender_inside_a_called_function_blocks_a_conversion():
    allowed = ["Placeholder", "Relu", "PartitionedCall"]
    offenders = graphstat.count_ops(MODEL, Selection(upstream_of="in/c"), allow=allowed).offenders
    assert [(row.op, row.function) for row in offenders] == [("Tanh", "f")]


def test_predicted_clusters_can_be_selected():
    rows = graphstat.list_nodes(sample("scorer.pbtxt"), Selection(clusters="cluster_0")).nodes
    assert sorted((row.op, row.cluster) for row in rows) == [
        (op, "cluster_0") for op in ("MatMul", "ReadVariableOp", "Square", "Tanh")
    ]


@pytest.mark.parametrize(
    ("selection", "cause"),
    [
        ({"upstream_of": "sidee"}, "Did you mean side"),
        ({"hops": 1}, "limit a walk"),
        ({"clusters": "9"}, "No cluster"),
        ({"upstream_of": ["t", "x"]}, "one body"),
    ],
)
def test_a_selection_that_cannot_be_made(selection, cause):
    with pytest.raises(GraphstatError, match=cause):
        graphstat.list_nodes(MODEL, Selection(**selection))


def test_nothing_matching_is_said_and_walks_end_on_loops():
    assert graphstat.list_nodes(MODEL, Selection(ops="Conv*")).notes == ("No node matches.",)
    loop = case("while-loop-cycle")
    merge = next(node.name for node in loop.nodes if node.op == "Merge")
    assert "NextIteration" in [row.op for row in graphstat.list_nodes(loop, Selection(upstream_of=merge)).nodes]
