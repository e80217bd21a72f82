"""Commands agree with each other, because they ask one Program."""

import json
import re
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest

import graphstat
from graphstat import Selection, ShapeOptions
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.shapes.infer import Inference
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.graph import Signature, SignatureTensor
from tests.build import FLOAT, SAMPLES, call, floats, func, function, graph, node, placeholder, sample, shape, unary


def page_data(model, *options, **selection):
    page = graphstat.html_report(model, *options, **selection)
    return json.loads(re.search(r"<script[^>]*application/json[^>]*>(.*?)</script>", page, re.DOTALL)[1])


def served(*parts, fed):
    """The signature `serve` gives `y`."""
    inputs, outputs = ((SignatureTensor(name, f"{name}:0", "float32", None),) for name in (fed, "y"))
    return replace(graph(*parts), signatures=(Signature("serve", inputs, outputs),))


@pytest.fixture
def made(monkeypatch):
    """How often each analysis is computed."""
    counts = Counter()

    def counted(original, name):
        return lambda *arguments: counts.update([name]) or original(*arguments)

    for owner, method in ((Dataflow, "_resolve_edges"), (Inference, "__init__"), (Prediction, "__init__")):
        monkeypatch.setattr(owner, method, counted(getattr(owner, method), owner.__name__))
    return counts


def test_the_page_computes_each_analysis_once(made):
    graphstat.html_report(sample("scorer.pbtxt"), ShapeOptions(batch=2))
    assert made == {"Dataflow": 1, "Inference": 2, "Prediction": 1}  # in names, and in numbers


def test_calls_on_one_graph_share_their_analyses(made):
    model = sample("sentiment")
    questions = graphstat.summarize, graphstat.count_cost, graphstat.find_clusters, graphstat.list_shapes
    first = [ask(model) for ask in questions]
    paid = made.copy()
    assert [ask(model) for ask in questions] == first and made == paid
    graphstat.count_cost(model, by="scope")
    assert made == paid


def test_other_options_get_answers_of_their_own():
    model = graph(placeholder("x", [None, 4]), unary("y", "Tanh", "x"))
    sizes = [*range(1, 20), 1]
    assert [graphstat.count_cost(model, options=ShapeOptions(batch=n)).flops for n in sizes] == [4 * n for n in sizes]
    assert graphstat.count_cost(model, Selection(ops="Placeholder")).peak_bytes == 0


@pytest.mark.parametrize("options", [["--min-size", 1], ["--min-size", 2, "--stage", "mark"], ["--target", "cpu"]])
def test_every_command_goes_by_the_same_clusters(cli, options):
    def ask(command, *more):
        return cli(command, SAMPLES / "scorer_marked.pbtxt", "--predict", "--json", *options, *more).json

    in_file = {node.name for node in sample("scorer_marked.pbtxt").nodes}
    members = {row["name"]: in_file.intersection(row["nodes"]) for row in ask("clusters")["clusters"]}
    last = max(members)
    assert {row["name"] for row in ask("nodes", "--cluster", last)["nodes"]} == members[last]
    assert {row["name"] for row in ask("nodes")["nodes"] if row["cluster"] == last} == members[last]
    assert {row["name"].partition(":")[0] for row in ask("shapes", "--cluster", last)["tensors"]} <= members[last]
    assert sum(row["count"] for row in ask("ops", "--by", "cluster")["ops"] if row["cluster"] == last) == len(
        members[last]
    )
    assert {row["cluster"]: row["nodes"] for row in ask("cost", "--by", "cluster")["costs"]}[last] == len(members[last])


def test_a_signature_stops_at_its_inputs_in_every_command():
    decoded = placeholder("raw"), node("x", "PyFunc", "raw", Tin=[FLOAT], Tout=[FLOAT], token="t")
    model = served(*decoded, unary("y", "Tanh", "x"), unary("aside", "Neg", "x", "^gone"), fed="x")
    selection, page = Selection(signature="serve"), page_data(model, signature="serve")
    in_model = [name for row, name in enumerate(page["nodes"]["name"]) if page["nodes"]["amounts"]["nodes"][row]]
    assert [row.name for row in graphstat.list_nodes(model, selection).nodes] == in_model == ["x", "y"]
    assert [link.name for link in graphstat.show_node(model, "x", signature="serve").consumers] == ["y"]
    assert [finding.code for finding in graphstat.check(model, signature="serve")] == ["runs-python"]
    assert [finding["code"] for finding in page["findings"]["list"]] == ["runs-python"]
    with pytest.raises(graphstat.GraphstatError, match="No node is named raw"):
        graphstat.find_path(model, "raw", "y", signature="serve")


def test_the_summary_says_which_parameters_cost_counts():
    variables = [node(name, "VariableV2", dtype=FLOAT, shape=shape([size])) for name, size in (("w", 20), ("step", 1))]
    model = served(placeholder("x"), *variables, unary("y", "Mul", "x", "w"), fed="x")
    assert graphstat.count_cost(model).variable_parameters == 20
    summary = graphstat.summarize(model)
    assert (summary.model.parameters, summary.variable_parameters) == (20, 21)
    assert dict(page_data(model)["overview"]["facts"])["Parameters"] == "20"


def test_a_batch_size_reaches_the_whole_page():
    data = page_data(sample("convnet.pbtxt"), ShapeOptions(batch=77))
    assert all("[77," in json.dumps(data[section]) for section in ("overview", "boxes", "nodes"))
    assert "float32 [?," not in json.dumps(data)


def test_a_function_that_the_signature_does_not_call_is_named():
    model = served(placeholder("x"), unary("y", "Tanh", "x"), function("g", {}, {}, node("n", "NoOp")), fed="x")
    for ask in (partial(graphstat.show_node, model, "n"), partial(graphstat.diff_graphs, model, model)):
        with pytest.raises(graphstat.GraphstatError, match="Signature serve doesn't call g"):
            ask(function="g", signature="serve")


def test_diff_leaves_out_the_clusters_that_the_signature_does_not_need():
    def marked(second):
        aside = unary("a", "Neg", "x", _XlaCluster="cluster_0"), unary("b", "Neg", "a", _XlaCluster=second)
        return served(placeholder("x"), unary("y", "Tanh", "x"), *aside, fed="x")

    assert graphstat.diff_graphs(marked("cluster_0"), marked("cluster_1")).clusters
    assert not graphstat.diff_graphs(marked("cluster_0"), marked("cluster_1"), signature="serve").clusters


def test_a_malformed_colocation_is_an_attr_like_any_other():
    old, new = (graph(placeholder("x", _class=func(name))) for name in "fg")
    assert [change.field for change in graphstat.diff_graphs(old, new).changed] == ["attr:_class"]
    assert "_class = f()" in page_data(old)["nodes"]["texts"]


def test_a_function_that_is_in_the_file_twice_counts_once():
    body = function("f", {}, {"k:output:0": FLOAT}, floats("k", [3]))
    assert graphstat.count_cost(graph(call("c", "f", Tin=[]), body, body)).constant_elements == 3


MARKED_APART = graph(
    placeholder("x"), unary("a", "Tanh", "x", _XlaCluster="cluster_0"), unary("b", "Tanh", "a", _XlaCluster="cluster_1")
)


@pytest.mark.parametrize(("model", "code"), [(MARKED_APART, "prediction-differs"), (sample("scorer.pbtxt"), "cycle")])
def test_the_page_and_why_give_one_reason_for_two_clusters(model, code):
    clusters = page_data(model)["clusters"]
    _, reason = next(own for own in clusters["list"][0]["border"] if clusters["of"][own[0]] == 1)
    assert clusters["reasons"][reason][0] == graphstat.explain(model, "cluster_0", "cluster_1").reason == code
