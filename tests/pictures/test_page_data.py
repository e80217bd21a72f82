"""What the page is given has the commands' figures."""

from collections import Counter
from html.parser import HTMLParser

import pytest

import graphstat
from graphstat.pictures.page import layout, page_data
from graphstat.program import Program
from tests.analyses.clusters.random_graphs import random_graph
from tests.build import SAMPLES, floats, graph, placeholder, sample, unary
from tests.commands.test_check_targets import marked
from tests.pictures.test_draw import HOSTILE

MODELS = {name: lambda name=name: sample(name) for name in ("sentiment", "scorer_marked.pbtxt", "while_loop.pbtxt")}
MODELS |= {f"random {n}": lambda n=n: graphstat.load(random_graph(n, "gpu").encode()) for n in range(8)}
MODELS["fusions"] = lambda: sample("jax")
MODELS["jit_compile"] = lambda: marked("Tanh")


@pytest.mark.parametrize("name", MODELS)
def test_every_node_has_its_cluster_or_a_reason_and_the_sums_are_costs(name):
    model = MODELS[name]()
    data, clustering, cost = page_data(Program(model)), graphstat.find_clusters(model), graphstat.count_cost(model)
    clusters, amounts = data["clusters"], data["nodes"]["amounts"]
    for row, (cluster, reason) in enumerate(zip(clusters["of"], clusters["why"], strict=True)):
        assert (cluster >= 0) + (reason >= 0) + (row in data["nodes"]["gone"]) == 1
    sizes = Counter(clusters["list"][own]["name"] for own in clusters["of"] if own >= 0)
    assert sizes == {cluster.name: cluster.size for cluster in clustering.clusters}
    assert sum(clusters["reasons"][own][4] for own in clusters["why"] if own >= 0) == clustering.unclustered_nodes
    assert sum(filter(None, amounts["flops"])) == (cost.flops or 0)
    assert sum(filter(None, amounts["parameters"])) == (cost.variable_parameters or 0)
    assert sum(filter(None, amounts["constants"])) == (cost.constant_elements or 0)
    assert sum(amounts["nodes"]) == graphstat.summarize(model).model.nodes


@pytest.mark.parametrize("has_graphviz", [True, False])
def test_an_open_block_shows_where_its_input_goes(monkeypatch, has_graphviz):
    monkeypatch.setattr(layout, "can_lay_out", lambda: has_graphviz)
    residual = graph(placeholder("x"), unary("block/a", "Tanh", "x"), unary("block/sum", "AddV2", "block/a", "x"))
    boxes = page_data(Program(residual))["boxes"]
    (block,) = (boxes["layouts"][group["layout"]] for group in boxes["groups"].values() if group.get("path") == "block")
    assert block["ranks"] == [0, 1]
    assert [(source, target, len(passes)) for source, target, passes in block["arrows"]] == [
        (-1, 0, 0),
        (-1, 1, 1),
        (0, 1, 0),
    ]


def test_no_weights_are_embedded():
    assert "12345" not in graphstat.html_report(graph(floats("k", [2], "float_val: [12345, 12345.5]")))


@pytest.mark.parametrize(
    "attr",
    [
        "{weights = dense<[12345.5, 2.0]> : tensor<2xf32>}",
        "{weights = dense<[12345, 2]> : tensor<2xi16>}",
        "[[12345.5, 2.0], [1.0, 2.0]]",
        "array<f32: 12345.5, 2.0>",
        "array<i16: 12345, 2, 3, 4, 5, 6, 7, 8, 9>",
        '#tfl<const_bytes : "0x12345F0B5661">',
    ],
)
def test_no_weights_come_from_an_mlir_attribute(attr):
    op = f'%0 = "custom.scale"(%x) {{config = {attr}, layout = "NHWC"}} : (tensor<4xf32>) -> tensor<4xf32>'
    text = f"func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {{\n{op}\nreturn %0 : tensor<4xf32>\n}}"
    page = graphstat.html_report(graphstat.load(text.encode()))
    assert "12345" not in page and "NHWC" in page


def test_a_note_comes_without_advice_for_the_command_line():
    page = graphstat.html_report(graph(placeholder("a--b"), unary("y", "Tanh", "a--b")))
    assert "unknown rank is unknown too: a--b" in page and "--input" not in page


class Markup(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text)


@pytest.mark.parametrize(
    "function", ["summarize", "count_ops", "list_shapes", "count_cost", "list_nodes", "list_functions", "read_weights"]
)
def test_a_notebook_shows_an_answer_as_tables(function):
    assert {"table", "th", "td"} <= Markup(getattr(graphstat, function)(SAMPLES / "sentiment")._repr_html_()).tags


def test_in_a_notebook_names_stay_text():
    name = HOSTILE[0]
    model = graph(placeholder(name), unary("y", "Tanh", name))
    answers = [graphstat.check(model), graphstat.show_node(model, "y"), graphstat.find_path(model, name, "y")]
    answers += [graphstat.explain(model, name), graphstat.diff_graphs(model, graph(placeholder("x")))]
    for markup in [*(Markup(answer._repr_html_()) for answer in answers), Markup(graphstat.draw(model)._repr_svg_())]:
        assert any(name in text for text in markup.texts) and not markup.tags & {"img", "script"}
    assert "Number of clusters: 0" in graphstat.find_clusters(model)._repr_html_()
