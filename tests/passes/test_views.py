import re
from dataclasses import replace

import pytest

import graphstat
from graphstat import GraphstatError, Selection
from graphstat.graph.lookup import REWRITES
from graphstat.ir.graph import SavedFunction
from tests.build import FLOAT, INT32, ROOT, SAMPLES, call, function, graph, ints, placeholder, sample, unary

SENTIMENT = SAMPLES / "sentiment"
MODEL = Selection(view="model")
X, ONE = placeholder("x", [2]), {"a": FLOAT}
TANH = function("f", ONE, {"dense/t:y:0": FLOAT}, unary("dense/t", "Tanh", "a"))


def names(model, selection=MODEL):
    return [row.name for row in graphstat.list_nodes(model, selection).nodes]


def test_a_node_keeps_its_name_unless_its_function_is_called_twice():
    assert sorted(names(graph(X, call("c", "f", "x"), unary("y", "Exp", "c"), TANH))) == ["dense/t", "x", "y"]
    twice = graph(X, call("c", "f", "x"), call("d", "f", "c"), unary("y", "Exp", "d"), TANH)
    assert sorted(names(twice)) == ["c/dense/t", "d/dense/t", "x", "y"]


def test_the_model_of_an_export_has_no_saver_no_call_and_one_copy(cli):
    ops = {row["op"]: row["count"] for row in cli("ops", SENTIMENT, "--view", "model", "--json").json["ops"]}
    assert ops["MatMul"] == 3  # two in the LSTM's cell, and the last layer's
    assert ops.keys().isdisjoint({"SaveV2", "RestoreV2", "StatefulPartitionedCall", "AssignVariableOp"})


@pytest.mark.parametrize(
    ("line", "view"),
    [("ops", "file"), ("cost", "model"), ("clusters", "optimized"), ("ops --by cluster", "optimized")],
)
def test_default_views(cli, line, view):
    assert cli(*line.split(), SENTIMENT, "--json").json["view"] == view


def test_a_note_says_when_the_model_is_a_small_part_of_the_file(cli):
    assert "--view model" in cli("ops", SENTIMENT).err
    assert "--view model" not in cli("ops", SENTIMENT, "--view", "file").err


def test_an_export_is_clustered_as_it_runs():
    found = graphstat.find_clusters(sample("sentiment"), detail=True)
    scopes = {row.cluster: row.scope for row in found.detail.boundaries}
    (cell,) = (cluster for cluster in found.clusters if cluster.ops.get("MatMul") == 2)
    assert scopes[cell.name] == "sentiment/lstm/while/lstm_cell"
    assert not graphstat.find_clusters(sample("sentiment"), view="file").clusters


def test_a_dump_is_taken_as_written():
    dump = sample("scorer.pbtxt")
    assert names(dump, Selection(view="optimized")) == [node.name for node in dump.nodes]


def test_a_folder_of_dumps_gives_the_one_with_clusters(cli, saved):
    saved(X, name="dumps/mark_for_compilation.pbtxt")
    path = saved((SAMPLES / "scorer_marked.pbtxt").read_bytes(), name="dumps/mark_for_compilation_1.pbtxt")
    result = cli("clusters", path.parent)
    assert "Number of clusters: 2" in result.out and path.name in result.err


CHANGED = graph(
    *(X, ints("k", [2]), unary("negated", "Neg", "k", T=INT32), unary("pruned", "Cos", "x"), call("inlined", "f", "x")),
    *(unary("first", "Sin", "inlined"), unary("merged", "Sin", "inlined"), unary("bypassed", "Identity", "merged")),
    *(ints("simplified", [1]), unary("scaled", "Tile", "first", "simplified")),
    *(unary("unread", "Tan", "x"), unary("sum", "Sub", "scaled", "bypassed", "^unread")),
    *(unary("folded", "Neg", "negated", T=INT32), unary("y", "Tile", "sum", "folded"), TANH),
)


@pytest.mark.parametrize("reason", ["pruned", "inlined", "merged", "bypassed", "simplified", "unread", "folded"])
def test_why_says_what_became_of_a_node(reason):
    assert graphstat.explain(CHANGED, reason, fetch="y").reason == reason


def test_a_name_of_the_file_finds_the_node_that_took_its_place():
    assert graphstat.show_node(CHANGED, "merged", view="optimized", fetch="y").name == "first"
    assert graphstat.explain(sample("sentiment"), "sentiment/lstm/while").reason == "lowered"
    with pytest.raises(GraphstatError, match=r"doesn't run.*--view file"):
        graphstat.show_node(CHANGED, "pruned", view="model", fetch="y")


def test_the_docs_list_every_rewrite():
    listed = re.findall(r"(?m)^\| `(\w+)` \|", (ROOT / "docs/views.md").read_text().partition("## What became")[2])
    assert set(listed) == REWRITES.keys() - {"renamed"}


def doubling(levels):
    def level(n):
        calls = call("p", f"f{n + 1}", "a"), call("q", f"f{n + 1}", "p:output:0")
        return function(f"f{n}", ONE, {"q:output:0": FLOAT}, *calls)

    return [*map(level, range(levels)), function(f"f{levels}", ONE, {"a": FLOAT})]


def test_a_recursive_function_leaves_only_the_file(cli, saved):
    path = saved(X, call("y", "f0", "x"), function("f0", ONE, {"c:output:0": FLOAT}, call("c", "f0", "a")))
    refused, answered = cli("ops", path, "--view", "model"), cli("summary", path)
    assert (refused.code, answered.code) == (2, 0)
    assert "recursive" in refused.err and "recursive" in answered.err
    assert cli("diff", path, path, "--limit", "clusters=+0").code == 2


def test_calls_that_multiply_are_counted_without_inlining_them(cli, saved):
    last = function("f40", ONE, {"t:y:0": FLOAT}, unary("t", "Tanh", "a"))
    path = saved(placeholder("x", [4]), call("y", "f0", "x"), *doubling(40)[:-1], last)
    assert cli("summary", path, "--json").json["model"]["flops"] == 4 * 2**40
    assert cli("diff", path, path, "--limit", "flops=+0").code == cli("report", path, "-o", "-").code == 0
    refused = cli("ops", path, "--view", "optimized")
    assert refused.code == 2 and "1,000,000" in refused.err


def test_allow_says_how_variables_fare_and_flags_no_call(cli, saved):
    result = cli("ops", SENTIMENT, "--view", "model", "--allow", saved(b"MatMul", name="ops.txt"), "--json").json
    assert not any("Call" in row["op"] for row in result["offenders"])
    assert any("freezes" in note for note in result["notes"])


def test_diff_of_the_models_sees_no_saver():
    parts = X, unary("y", "Tanh", "x")
    old, new = graph(*parts), graph(*parts, ints("save/Const", 1))
    assert graphstat.diff_graphs(old, new).differs
    assert not graphstat.diff_graphs(old, new, view="model").differs


def test_with_no_signature_the_model_is_a_function_that_has_inputs_and_draws_no_numbers():
    config = function("config", {}, {"k:output:0": INT32}, ints("k", 1))
    training = function("training", ONE, {"r:output:0": FLOAT}, unary("r", "RandomShuffle", "a"))
    paths = {"config": "get_config", "training": "predict", "f": "predict"}
    saved = tuple(SavedFunction(path, name, ()) for name, path in paths.items())
    found = graphstat.list_nodes(replace(graph(X, config, training, TANH), saved_functions=saved), MODEL)
    assert "dense/t" in [row.name for row in found.nodes]
    assert "such as training or config" in found.notes[-1]
