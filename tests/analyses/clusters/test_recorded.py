import pytest

from graphstat import find_clusters
from tests.build import FLOAT, call, func, function, graph, node, placeholder, unary

BODY = function("cluster_3", {"a": FLOAT}, {"t:y:0": FLOAT}, unary("n", "Neg", "a"), unary("t", "Tanh", "n:y:0"))


def test_the_golden_layout(cli, saved):
    marks = {"a": "cluster_10", "b": "cluster_9", "c": "cluster_9", "d": "mine"}
    ops = {"a": "Abs", "b": "_Fused", "c": "Tanh", "d": "Neg"}
    path = saved(*(node(name, ops[name], _XlaCluster=mark) for name, mark in marks.items()))
    assert cli("clusters", path).out == (
        "Clustered nodes: 4\nUnclustered nodes: 0\nNumber of clusters: 3\n\n"
        "cluster 9 size 2\n Tanh 1\n _Fused 1\ncluster 10 size 1\n Abs 1\ncluster mine size 1\n Neg 1\n"
    )


LAZY_COMPILATION = [
    node("c/xla_compile", "_XlaCompile", "x", function=func("cluster_3")),
    node("c/key", "Switch", "c/xla_compile", "c/xla_compile:1"),
    node("c/xla_run", "_XlaRun", "x", "c/key:1"),
    node("c/data_as_ctrl", "Identity", "c/key"),
    call("c/fallback", "cluster_3", "x", "^c/data_as_ctrl"),
    node("c", "_XlaMerge", "c/fallback", "c/xla_run"),
]
NAMED_APART = [
    node("key", "Switch", "compile", "compile:1"),
    node("compile", "_XlaCompile", "x", function=func("cluster_3")),
    node("run", "_XlaRun", "x", "key:1"),
    node("c", "_XlaMerge", "x", "run"),
]


@pytest.mark.parametrize(
    ("launch", "name", "kind"),
    [
        ([node("c", "cluster_3", "x", _XlaCompiledKernel=True)], "cluster_3", "xla"),
        ([node("c", "XlaLaunch", "x", function=func("cluster_3"))], "cluster_3", "xla"),
        (LAZY_COMPILATION, "cluster_3", "xla"),
        (NAMED_APART, "cluster_3", "xla"),
        ([node("c", "TRTEngineOp", "x", segment_func=func("cluster_3"))], "c", "tensorrt"),
        ([node("c", "TRTEngineOp", "x", segment_funcdef_name="cluster_3")], "c", "tensorrt"),
    ],
)
def test_a_cluster_that_has_become_a_function_has_the_size_of_its_body(launch, name, kind):
    answer = find_clusters(graph(placeholder("x"), *launch, unary("y", "Identity", "c"), BODY))
    assert [(c.name, c.kind, c.ops) for c in answer.clusters] == [(name, kind, {"Neg": 1, "Tanh": 1})]
    assert [n.name for n in answer.unclustered] == ["x", "y"]


def test_tpu_marks():
    answer = find_clusters(graph(placeholder("x"), unary("y", "Neg", "x", _tpu_replicate="cluster")))
    assert [(c.name, c.kind, c.nodes) for c in answer.clusters] == [("cluster", "tpu", ("y",))]


def test_an_engine_without_its_body_gets_a_note():
    assert "size is unknown" in find_clusters(graph(node("engine", "TRTEngineOp"))).notes[0]
