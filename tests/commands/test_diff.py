import pytest

import graphstat
from tests.build import CASES, FLOAT, SAMPLES, call, floats, function, graph, node, placeholder, unary

X = placeholder("x")
ONE = {"a": FLOAT}


def body(name, op="Tanh"):
    return function(name, ONE, {"t:y:0": FLOAT}, unary("t", op, "a"))


def marked(**clusters):
    return [unary(name, "Relu", "x", _XlaCluster=cluster) for cluster, names in clusters.items() for name in names]


SAME = {
    "node order": ([X, unary("y", "Relu", "x")], [unary("y", "Relu", "x"), X]),
    "attr order": ([node("y", "Op", a=1, b=2)], [node("y", "Op", b=2, a=1)]),
    "control order": ([node("y", "NoOp", "^a", "^b")], [node("y", "NoOp", "^b", "^a")]),
    "port 0": ([X, unary("y", "Relu", "x")], [X, unary("y", "Relu", "x:0")]),
    "a default": ([unary("y", "LeakyRelu", "x")], [unary("y", "LeakyRelu", "x", alpha=0.2)]),
    "encoding": ([floats("k", [2], "float_val: 1")], [floats("k", [2], r'tensor_content: "\0\0\200?\0\0\200?"')]),
    "function counters": ([X, call("c", "f_12", "x"), body("f_12")], [X, call("c", "f_345", "x"), body("f_345")]),
    "counters that collide": (
        [X, node("c", "f_1", "x"), node("d", "f_2", "x"), body("f_1"), body("f_2", "Exp")],
        [X, node("c", "f_3", "x"), node("d", "f_1", "x"), body("f_3"), body("f_1", "Exp")],
    ),
    "uncalled functions": ([X, body("f_9"), body("f_10", "Exp")], [X, body("f_10"), body("f_11", "Exp")]),
    "counters in arguments": tuple(
        [X, function(f"c_{n}", {f"while_c_{n}___redundant_placeholder0": FLOAT}, {})] for n in (37, 277)
    ),
    "cluster numbers": (marked(cluster_0="ab", cluster_1="c"), marked(cluster_1="ab", cluster_7="c")),
}


@pytest.mark.parametrize("what", SAME)
def test_makes_no_difference(what):
    answer = graphstat.diff_graphs(*(graph(*parts) for parts in SAME[what]))
    assert (answer.differs, answer.ops, answer.clusters) == (False, (), ())


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        (unary("y", "Relu", "x"), unary("y", "Tanh", "x"), "op"),
        (unary("y", "Sub", "x", "z"), unary("y", "Sub", "z", "x"), "inputs"),
        (unary("y", "Relu", "x"), unary("y", "Relu", "x", "^x"), "control_inputs"),
        (unary("y", "Relu", "x"), unary("y", "Relu", "x", device="/gpu:0"), "device"),
        (unary("y", "LeakyRelu", "x"), unary("y", "LeakyRelu", "x", alpha=0.3), "attr:alpha"),
        (node("y", "Op", a=1), node("y", "Op", a=True), "attr:a"),
        (floats("y", [99], f"float_val: {[1] * 99}"), floats("y", [99], f"float_val: {[1] * 98 + [2]}"), "attr:value"),
    ],
)
def test_a_change(cli, saved, old, new, field):
    files = saved(X, old), saved(X, new)
    result = cli("diff", *files, "--json")
    assert (result.code, [(row["name"], row["field"]) for row in result.json["changed"]]) == (1, [("y", field)])
    assert (result.json["old"], result.json["new"], "file" in result.json) == (*map(str, files), False)
    assert field in cli("diff", *files).out
    assert cli("diff", *files, "--ignore-attr", "*").code == (0 if field.startswith("attr") else 1)


def test_changes_in_functions_and_op_deltas():
    old = graph(X, call("c", "f_1", "x"), body("f_1"), body("gone"))
    answer = graphstat.diff_graphs(old, graph(X, call("c", "f_2", "x"), unary("new", "Exp", "c"), body("f_2", "Exp")))
    assert [(row.op, row.old, row.new) for row in answer.ops] == [("Exp", 0, 2), ("Tanh", 2, 0)]
    assert [(row.name, row.function) for row in answer.added + answer.removed] == [("new", None), ("t", "gone")]
    assert [(row.name, row.function, row.old, row.new) for row in answer.changed] == [("t", "f_2", "Tanh", "Exp")]


def test_clusters_are_paired_by_their_members(cli, saved):
    old = saved(*marked(cluster_3="abcd", cluster_4="e", cluster_5="f", cluster_6="g"))
    new = saved(*marked(cluster_0="ab", cluster_1="cd", cluster_2="ef", cluster_3="g"))
    rows = cli("diff", old, new, "--json").json["clusters"]
    assert [tuple(row.values()) for row in rows] == [
        (["cluster_3"], ["cluster_0", "cluster_1"], "split"),
        (["cluster_4", "cluster_5"], ["cluster_2"], "merged"),
    ]
    assert "cluster_3 split in two" in cli("diff", old, new).out
    assert cli("diff", old, new, "--ignore-attr", "_Xla*").out == "No difference.\n"


def test_nan_equals_itself_and_text_equals_binary(cli, saved):
    from google.protobuf import text_format

    from graphstat.formats.tensorflow.schema import message_class

    for path in (CASES / "inf-nan.pbtxt", SAMPLES / "while_loop.pbtxt"):
        binary = saved(text_format.Parse(path.read_text(), message_class("GraphDef")()).SerializeToString())
        assert cli("diff", path, path) == cli("diff", path, binary) == (0, "No difference.\n", "")
