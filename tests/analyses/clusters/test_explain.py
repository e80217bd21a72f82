import re
from functools import partial

import pytest

import graphstat
from graphstat import ClusterOptions, GraphstatError
from graphstat.analyses.clusters.devices import parse_device
from graphstat.analyses.clusters.reasons import Reason
from tests.build import (
    BOOL,
    FLOAT,
    INT32,
    RESOURCE,
    ROOT,
    SAMPLES,
    STRING,
    call,
    case,
    floats,
    func,
    function,
    graph,
    ints,
    node,
    placeholder,
    sample,
    shape,
    tensor,
    unary,
)
from tests.commands.test_check_targets import marked

# These tests are about the clustering passes, so no rewrite may change a graph first.
explain = partial(graphstat.explain, view="file")
find_clusters = partial(graphstat.find_clusters, view="file")

X, N, V = placeholder("x"), placeholder("n", dtype=INT32), placeholder("v", dtype=RESOURCE)


def chain(name, source, *controls, **attrs):
    """Four ops, which is just enough for a cluster. The last is `name`."""
    names = [f"{name}{n}" for n in range(3)] + [name]
    sources = [(source, *controls), *((previous,) for previous in names)]
    return [unary(own, "Tanh", *inputs, **attrs) for own, inputs in zip(names, sources, strict=False)]


NOISY = function("f", {"a": FLOAT}, {"c:output:0": FLOAT}, unary("c", "CheckNumerics", "a", message=""))
RECURSIVE = function("f", {"a": FLOAT}, {"c:r0:0": FLOAT}, node("c", "f", "a"))
REF = node("w", "VariableV2", dtype=FLOAT, shape=shape([]))
UNCLUSTERED = {
    "graph-boundary": [placeholder("it")],
    "variable": [node("it", "VarHandleOp", dtype=FLOAT, shape=shape([]))],
    "control-flow": [unary("it", "Merge", "x", "x", N=2)],
    "unknown-op": [node("it", "MyOp", "x")],
    "no-xla-kernel": [unary("it", "AsString", "x")],
    "unsupported-type": [placeholder("s", dtype=STRING), unary("it", "Add", "s", "s", T=STRING)],
    "ref-variable": [REF, unary("it", "Identity", "w")],
    "uncompilable-function": [call("it", "f", "x"), NOISY],
    "xla-compile-false": [unary("it", "Tanh", "x", _XlaCompile=False)],
    "cpu-not-enabled": [unary("it", "Tanh", "x", device="/cpu:0")],
    "unsupported-device": [unary("it", "Tanh", "x", device="/device:TPU:0")],
    "stateful-random": [node("it", "RandomUniform", "n", T=INT32, dtype=FLOAT)],
    "assertion": [unary("it", "CheckNumerics", "x", message="")],
    "excluded-op": [unary("it", "Qr", "x")],
    "variant": [node("it", "TensorListFromTensor", "x", "n", element_dtype=FLOAT, shape_type=INT32)],
    "stack-or-array": [node("it", "StackV2", "n", elem_type=FLOAT)],
    "scoped-allocator": [unary("it", "Tanh", "x", _scoped_allocator=[0, 1])],
    "must-be-constant": [node("it", "ReadVariableOp", "v", dtype=INT32), unary("r", "Reshape", "x", "it")],
    "tpu-graph": [unary("it", "Tanh", "x"), node("t", "TPUExecute", Targs=[], Tresults=[])],
    "too-small": [unary("it", "Tanh", "x")],
    "large-constant": [floats("it", [200, 200]), *chain("a", "it"), unary("s", "AsString", "it")],
    "fill-used-outside": [*chain("a", "x"), unary("it", "Fill", "n", "a"), unary("s", "AsString", "it")],
    "avoids-recompilation": [unary("it", "Neg", "n", T=INT32), unary("r", "Reshape", "x", "it"), *chain("a", "r")],
    "shape-of-input": [unary("it", "Shape", "x"), node("c", "Cast", "it", SrcT=INT32, DstT=FLOAT), *chain("a", "c")],
}


@pytest.mark.parametrize("reason", UNCLUSTERED)
def test_why_a_node_is_unclustered(reason):
    model = graph(X, N, V, *UNCLUSTERED[reason])
    assert {row.name: row.reason for row in find_clusters(model).unclustered}["it"] == reason
    answer = explain(model, "it:0")
    assert (answer.reason, answer.evidence[0]) == (reason, "it")


A = chain("a", "x")
APART = {
    "cycle": (
        [unary("s", "AsString", "a"), node("t", "StringToNumber", "s"), *chain("b", "t")],
        ("a", "s", "t", "b0"),
    ),
    "deadness": (
        [placeholder("p", dtype=BOOL), unary("s", "Switch", "a", "p"), *chain("b", "s:1")],
        ("a", "s", "b0"),
    ),
    "different-devices": (chain("b", "a", device="/gpu:1"), ("a", "b0")),
    "resource-order": (
        [
            node("w", "AssignVariableOp", "v", "a", dtype=FLOAT),
            node("r", "ReadVariableOp", "v", "^w", dtype=FLOAT),
            *chain("b", "r"),
        ],
        ("w", "r"),
    ),
    "cross-device-input": (
        [unary("far", "Tanh", "x", device="/gpu:1"), *chain("b", "a", "^far")],
        ("far", "b0"),
    ),
    "unconnected": (chain("b", "x"), ("a", "b")),
    "same-cluster": (chain("b", "a"), ("a", "b")),
}


@pytest.mark.parametrize("reason", APART)
def test_why_two_nodes_are_apart(reason):
    parts, evidence = APART[reason]
    answer = explain(graph(X, V, *A, *parts), "a", "b")
    assert (answer.reason, answer.evidence) == (reason, evidence)
    assert explain(graph(X, V, *A, *parts), "b", "a").reason == reason


TANGLED = (
    unary("in1", "Enter", "x", frame_name="one"),
    unary("out1", "Exit", "in1"),
    unary("in2", "Enter", "out1", frame_name="two"),
    unary("out2", "Exit", "in2"),
    unary("in3", "Enter", "out2", frame_name="one"),
)
FOR_THE_HOST = (
    node("c", "Cast", "a", SrcT=FLOAT, DstT=INT32),
    unary("it", "Neg", "c", T=INT32),
    node("r", "RandomUniform", "it", T=INT32, dtype=FLOAT),
)
READS = function("f", {"v": RESOURCE}, {}, node("r", "ReadVariableOp", "v", dtype=FLOAT))
SCOPES = *chain("a", "x", _XlaInternalScope="one"), *chain("b", "a", _XlaInternalScope="two")
# A graph, and the nodes to ask about.
OTHERS = {
    "clustered": (graph(X, *A), "a"),
    "loop-pivot": (case("while-loop-cycle"), "loop/body"),
    "tangled-loops": (graph(X, *TANGLED, unary("it", "Tanh", "x")), "it"),
    "host-copy": (graph(X, *A, *FOR_THE_HOST), "it/declustered"),
    "different-scopes": (graph(X, *SCOPES), "a", "b"),
    "prediction-differs": (graph(X, *chain("a", "x", _XlaCluster="cluster_7"), unary("b", "Tanh", "a")), "b"),
    "must-compile": (marked("Tanh"), "y"),
    "in-uncompilable-function": (marked("MatrixLogarithm"), "noise"),
    "resource-in-function": (graph(V, call("it", "f", "v", Tin=[RESOURCE], Tout=[]), READS), "it"),
}


@pytest.mark.parametrize("reason", [own for own in Reason if own not in UNCLUSTERED | APART])
def test_every_other_reason_is_given(reason):
    answer = explain(*OTHERS[reason])
    if reason == "resource-in-function":  # which is only ever the cause inside a call
        assert reason.label in answer.message
    else:
        assert answer.reason == reason


def test_the_path_between_clusters_names_what_blocks_it(cli):
    result = cli("why", SAMPLES / "scorer.pbtxt", "cluster_0", "1", "--json").json
    assert "cluster_0 -> AsString (no XLA kernel) -> StringToNumber (no XLA kernel) -> cluster_1" in result["message"]
    assert result["evidence"][1:3] == ["AsString", "StringToNumber"]


def test_a_function_is_blamed_on_the_node_inside():
    answer = explain(graph(X, call("it", "f", "x"), NOISY), "it")
    assert answer.evidence == ("it", "c")
    assert "CheckNumerics" in answer.message
    assert explain(graph(X, call("it", "f", "x"), NOISY), "c").reason == "assertion"


def test_recursion_and_a_missing_function_are_uncompilable():
    for library in ([RECURSIVE], []):
        assert explain(graph(X, call("it", "f", "x"), *library), "it").reason == "uncompilable-function"


def test_added_nodes_are_listed_counted_and_explained():
    model = graph(X, ints("k", [1]), unary("r", "Reshape", "x", "k"), unary("s", "Reshape", "x", "k"), *chain("a", "r"))
    found = find_clusters(model)
    (clone,) = found.added_nodes
    assert (clone.op, clone.origin, clone.added_by) == ("Const", "k", "clone-constants")
    assert found.clustered_nodes + found.unclustered_nodes == len(model.nodes) + 1
    assert any("add nodes" in note for note in found.notes)
    assert explain(model, clone.name).reason == "clustered"


def test_a_rewritten_slice_still_answers_to_its_name():
    model = graph(X, N, ints("k", [2]), unary("cut", "Slice", "x", "n", "k", Index=INT32), *chain("a", "cut"))
    assert explain(model, "cut", "a").reason == "same-cluster"
    assert find_clusters(model).cluster_of["cut"] == "cluster_0"


def test_options():
    model = graph(X, unary("a", "Tanh", "x", device="/cpu:0"), unary("b", "Tanh", "a"))

    def clustered(**options):
        return sorted(find_clusters(model, ClusterOptions(**options)).cluster_of)

    assert (clustered(), clustered(min_size=1), clustered(min_size=2, target="cpu")) == ([], ["b"], ["a", "b"])
    with pytest.raises(GraphstatError, match="target must be one of"):
        ClusterOptions(target="tpu")


@pytest.mark.parametrize("name", ["/gpu:0", "GPU:0", "/device:GPU:*", "/job:localhost/replica:0/task:0/device:GPU:0"])
def test_spellings_of_a_device(name):
    assert str(parse_device(name)) == "/job:localhost/replica:0/task:0/device:GPU:0"


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([unary("a", "Tanh", "gone")], "the input gone of a is missing"),
        ([unary("a", "Tanh", "b"), unary("b", "Tanh", "a")], "a cycle, a -> b -> a"),
        ([X, X], "two nodes are named x"),
        ([X, unary("e", "Enter", "x", frame_name="f"), unary("a", "Mul", "x", "e")], "different loop frames"),
    ],
)
def test_a_graph_that_cannot_be_predicted(cli, saved, parts, cause):
    result = cli("clusters", saved(*parts))
    assert (result.code, result.out) == (2, "")
    assert cause in result.err


def test_recorded_marks_are_explained_and_compared():
    agreed = find_clusters(sample("scorer_marked.pbtxt"), detail=True)
    assert (agreed.source, agreed.detail.differences) == ("recorded", ())
    assert [(row.op, row.between_clusters) for row in agreed.detail.left_out[:2]] == [
        ("AsString", 1),
        ("StringToNumber", 1),
    ]
    model = graph(X, *chain("a", "x", _XlaCluster="cluster_7"), unary("b", "Tanh", "a"))
    found = find_clusters(model, detail=True)
    assert [(row.name, row.recorded, row.predicted) for row in found.detail.differences] == [("b", None, "cluster_7")]
    assert any("disagrees" in note for note in found.notes)
    assert explain(model, "b").reason == "prediction-differs"
    assert find_clusters(model, ClusterOptions(source="predicted")).clustered_nodes == 5


def test_detail_follows_the_golden_layout(cli):
    plain, detailed = (cli("clusters", SAMPLES / "scorer.pbtxt", *flags) for flags in ([], ["--detail"]))
    assert detailed.out.startswith(plain.out)
    assert "as written" not in plain.err  # a dump is the exact input
    rows = cli("clusters", SAMPLES / "scorer.pbtxt", "--detail", "--json").json["boundary_tensors"]
    assert [row["tensor"] for row in rows if row["direction"] == "out"] == ["Tanh:0", "Softmax:0"]


def test_a_note_names_the_function_that_holds_the_ops():
    body = [unary(f"t{n}", "Tanh", "a") for n in range(5)]
    model = graph(X, call("c", "big", "x"), function("big", {"a": FLOAT}, {"t0:y:0": FLOAT}, *body))
    assert any("--function big" in note for note in find_clusters(model).notes)
    assert find_clusters(model, function="big").unclustered_nodes == 5


def test_the_docs_list_every_reason():
    assert set(re.findall(r"(?m)^\| `([a-z-]+)` \|", (ROOT / "docs/xla.md").read_text())) == set(Reason)


def test_conditionals_nested_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr("graphstat.analyses.clusters.deadness.MAX_NESTING", 3)
    nested = [
        part
        for n in range(6)
        for part in (placeholder(f"p{n}", dtype=BOOL), unary(f"s{n + 1}", "Switch", f"s{n}", f"p{n}"))
    ]
    with pytest.raises(GraphstatError, match="more than 3 conditions"):
        find_clusters(graph(placeholder("s0"), *nested, unary("y", "Tanh", "s6")))


def reasons_in(*parts):
    return {row.name: row.reason for row in find_clusters(graph(*parts)).unclustered}


@pytest.mark.parametrize(
    ("op", "attrs", "reason"),
    [
        ("_Arg", {"index": 0}, "graph-boundary"),
        ("ControlTrigger", {}, "control-flow"),
        ("AssignAdd", {}, "ref-variable"),
        ("Unique", {}, "excluded-op"),
        ("Const", {"dtype": STRING, "value": tensor("STRING", [])}, "unsupported-type"),
    ],
)
def test_other_ways_to_the_same_reason(op, attrs, reason):
    assert reasons_in(unary("it", op, **attrs)) == {"it": reason}


@pytest.mark.parametrize(
    ("inside", "label"),
    [
        ([node("r", "ReadVariableOp", "v", dtype=FLOAT)], "uses a resource inside a called function"),
        ([REF, unary("r", "Identity", "w:ref:0")][::-1], "uses a reference variable"),
        ([unary("r", "Tanh", "gone")], "f has a missing input"),
    ],
)
def test_the_cause_inside_a_function(inside, label):
    body = function("f", {"v": RESOURCE}, {}, *inside)
    answer = explain(graph(V, call("it", "f", "v", Tin=[RESOURCE], Tout=[]), body), "it")
    assert answer.reason == "uncompilable-function"
    assert label in answer.message


@pytest.mark.parametrize(("next_size", "reason"), [("Identity", "must-be-constant"), ("Neg", "clustered")])
def test_a_loop_needs_a_constant_only_if_its_body_hands_it_on_unchanged(next_size, reason):
    state = {"a": FLOAT, "size": INT32}
    results = {"r:output:0": FLOAT, f"s:{'y' if next_size == 'Neg' else 'output'}:0": INT32}
    body = function("body", state, results, unary("r", "Reshape", "a", "size"), unary("s", next_size, "size", T=INT32))
    cond = function("cond", state, {"c:y:0": BOOL}, unary("c", "IsNan", "a"))
    loop = node("loop", "While", "x", "it", T=[FLOAT, INT32], cond=func("cond"), body=func("body"))
    model = graph(X, V, node("it", "ReadVariableOp", "v", dtype=INT32), loop, body, cond)
    assert explain(model, "it").reason == reason


SWITCHED = [placeholder("p", dtype=BOOL), unary("s", "Switch", "x", "p"), *chain("b", "s:1")]


@pytest.mark.parametrize(
    ("parts", "reason", "ending"),
    [
        (SWITCHED, "deadness", "the first runs always, and the second when p:0 is true."),
        (
            chain("b", "x", device="/gpu:1"),
            "different-devices",
            "GPU:0 and /job:localhost/replica:0/task:0/device:GPU:1.",
        ),
        (chain("b", "x", _XlaInternalScope="two"), "different-scopes", ": one and two."),
        (APART["resource-order"][0], "resource-order", "r (ReadVariableOp) comes after w (AssignVariableOp)."),
        (APART["cycle"][0], "cycle", "make a cycle: cluster_0 -> s (no XLA kernel) -> t (no XLA kernel) -> cluster_1."),
    ],
)
def test_the_particulars_of_what_keeps_two_apart(parts, reason, ending):
    answer = explain(graph(X, V, *chain("a", "x", _XlaInternalScope="one"), *parts), "a", "b")
    assert (answer.reason, answer.message[-len(ending) :]) == (reason, ending)


def test_a_cluster_by_its_name_and_marks_that_the_prediction_would_join():
    model = graph(X, *chain("a", "x", _XlaCluster="cluster_0"), *chain("b", "a", _XlaCluster="cluster_1"))
    answer = explain(model, "1")
    assert (answer.reason, answer.evidence) == ("clustered", ("b0", "b1", "b2", "b"))
    assert explain(model, "0", "1").reason == "prediction-differs"


def test_the_cause_is_the_innermost_one():
    outer = function("outer", {"a": FLOAT}, {"o:output:0": FLOAT}, call("o", "f", "a"))
    answer = explain(graph(X, call("it", "outer", "x"), outer, NOISY), "it")
    assert answer.evidence == ("it", "o", "c")
    assert "whole: calls are recursive" in explain(graph(X, call("it", "f", "x"), RECURSIVE), "it").message


def test_causes_come_before_groups_that_are_merely_too_small():
    model = graph(X, unary("a", "Tanh", "x"), unary("b", "Tanh", "a"), unary("s", "AsString", "b"))
    assert find_clusters(model, detail=True).detail.left_out[-1].reason == "too-small"


def test_the_two_sides_of_a_stage_stay_apart():
    stages = node("s", "Stage", "a", dtypes=[FLOAT]), node("u", "Unstage", dtypes=[FLOAT])
    answer = explain(graph(X, *A, *stages, *chain("b", "u", "^a")), "a", "b")
    assert (answer.reason, answer.message[-len("before s and after u.") :]) == (
        "different-scopes",
        "before s and after u.",
    )


def test_a_symbolic_gradient_compiles_if_its_function_does():
    gradient = node("it", "SymbolicGradient", "a", "a", Tin=[FLOAT, FLOAT], Tout=[FLOAT], f=func("f"))
    plain = function("f", {"a": FLOAT}, {"t:y:0": FLOAT}, unary("t", "Tanh", "a"))
    assert [explain(graph(X, *A, gradient, own), "it").reason for own in (plain, NOISY)] == [
        "clustered",
        "uncompilable-function",
    ]
    assert explain(graph(X, *A, gradient), "it").reason == "uncompilable-function"
