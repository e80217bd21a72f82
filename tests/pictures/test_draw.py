import re
import xml.etree.ElementTree as xml
from itertools import pairwise
from string import ascii_lowercase

import pytest

import graphstat
from graphstat import GraphstatError, Selection
from graphstat.pictures import dot
from tests.analyses.clusters.random_graphs import random_graph
from tests.build import FLOAT, INT32, SAMPLES, graph, ints, node, placeholder, sample, shape, unary

HOSTILE = ['</script><img src=x onerror="alert(1)">', r"back\slash\N", "a&amp;b", "bell\a", 'q"];evil[x="']


def layers(names):
    """Three nodes in a row for each name."""
    own = [f"{name}/{part}" for name in names for part in "abc"]
    return graph(
        placeholder("x", [2]), *(unary(n, "Tanh", source) for source, n in zip(["x", *own], own, strict=False))
    )


FILE = graphstat.Selection(view="file")


def titles(drawing):
    return [box.title for box in drawing.boxes]


def test_a_depth_folds_by_scope_and_arrows_carry_shapes():
    drawing = graphstat.draw(sample("convnet.pbtxt"), FILE, depth=1)
    assert titles(drawing) == ["images", "conv1", "conv2", "dense", "probabilities"]
    assert sum(box.nodes for box in drawing.boxes) == 54
    assert [arrow.shape for arrow in drawing.arrows] == [
        (None, 28, 28, 1),
        (None, 14, 14, 8),
        (None, 7, 7, 16),
        (None, 10),
    ]


@pytest.mark.parametrize(
    "names",
    [
        [
            f"net/stage{s}_block{b}_{part}"
            for s in range(4)
            for b in range(5)
            for part in ("conv", "norm", "relu", "add")
        ],
        [f"layer{n}" for n in range(500)],
        ["/".join(f"{n:09b}") for n in range(500)],
    ],
)
def test_by_default_it_fits_and_loses_no_node(names):
    drawing = graphstat.draw(layers(names))
    assert 1 < len(drawing.boxes) <= 40
    assert sum(box.nodes for box in drawing.boxes) == 1 + 3 * len(names)


def test_scopes_that_are_too_many_fold_by_their_words():
    kinds = ("conv", "norm", "relu", "add", "pool", "pad", "drop")
    names = [f"net/{block}_{kind}" for n, block in enumerate("abcdefghijkl") for kind in kinds[n % 3 :]]
    assert titles(graphstat.draw(layers(names)))[1:] == [f"net/{block}_*" for block in "abcdefghijkl"]


@pytest.mark.parametrize(
    ("inside", "outside", "is_open"), [(5, 14, True), (5, 15, False), (15, 8, False), (17, 6, True)]
)
def test_a_layer_is_opened_in_a_graph_of_20_nodes_or_if_it_is_most_of_the_graph(inside, outside, is_open):
    names = ["x", *(f"layer/{letter}" for letter in ascii_lowercase[:inside]), *ascii_lowercase[:outside]]
    chain = [unary(name, "Tanh", source) for source, name in pairwise(names)]
    assert ("layer/a" in titles(graphstat.draw(graph(placeholder("x", [2]), *chain), FILE))) == is_open


def test_repeated_blocks_are_counted_and_the_first_is_opened():
    drawing = graphstat.draw(
        layers([f"layer_{n}/{part}" for n in range(30) for part in ("attention", "dense", "norm")])
    )
    assert titles(drawing) == ["x", "layer_0/attention", "layer_0/dense", "layer_0/norm", "layer_1 … layer_29"]
    assert [box.repeats for box in drawing.boxes] == [1, 1, 1, 1, 29]
    assert "29 \N{MULTIPLICATION SIGN} alike" in graphstat.to_dot(drawing)


def test_a_graph_without_scopes_is_cut_where_one_tensor_crosses():
    ops = ["Tanh", "Relu", "Exp", "Sin", "Cos", "Abs", "Neg", "Elu", "Log", "Erf"]
    parts = [placeholder("sum0", [2])]
    for n, op in enumerate(ops):  # residual blocks, no two alike
        steps = [f"sum{n}", *(f"{op}{step}" for step in range(3))]
        parts += [unary(name, ops[(n + k * k) % 10], source) for k, (source, name) in enumerate(pairwise(steps))]
        parts.append(unary(f"sum{n + 1}", "AddV2", steps[-1], steps[0]))
    drawing = graphstat.draw(graph(*parts, unary("y", "Softmax", "sum10")))
    assert 4 < len(drawing.boxes) < 12
    assert [(arrow.source + 1, arrow.count) for arrow in drawing.arrows] == [
        (n, 1) for n in range(1, len(drawing.boxes))
    ]


def test_a_weight_with_its_read_and_initializer_is_in_the_box_of_its_user_and_the_saver_in_none():
    weight = (
        node("weights/w", "VariableV2", dtype=FLOAT, shape=shape([2, 3])),
        unary("weights/w/read", "Identity", "weights/w"),
    )
    start = (
        ints("size", [2, 3]),
        node("noise", "RandomUniform", "size", T=INT32, dtype=FLOAT),
        unary("set", "Assign", "weights/w", "noise"),
    )
    others = node("init", "NoOp", "^set"), unary("save/Identity", "Identity", "weights/w")
    model = graph(placeholder("x", [1, 2]), *weight, *start, *others, unary("dense/y", "MatMul", "x", "weights/w/read"))
    drawing = graphstat.draw(model, FILE)
    assert [(box.title, box.nodes, box.op, box.weights) for box in drawing.boxes] == [
        ("x", 1, "Placeholder", ()),
        ("dense/y", 7, "MatMul", ((2, 3),)),
    ]
    assert drawing.notes == ("The saver's nodes are left out: 1.",)


@pytest.mark.parametrize("seed", range(10))
def test_folding_loses_no_node_of_a_random_graph(seed):
    model = graphstat.load(random_graph(seed, "gpu").encode())
    assert sum(box.nodes for box in graphstat.draw(model, FILE).boxes) == len(model.nodes)


def test_a_selection_is_drawn_node_by_node_with_control_edges_dashed():
    model = graph(placeholder("x"), unary("s/a", "Relu", "x"), node("s/b", "NoOp", "^s/a"), placeholder("other"))
    drawing = graphstat.draw(model, Selection(upstream_of="s/b"))
    assert titles(drawing) == ["x", "s/a", "s/b"]
    assert ["dashed" in line for line in graphstat.to_dot(drawing).splitlines() if "->" in line] == [False, True]


@pytest.mark.parametrize("name", ["scorer.pbtxt", "scorer_marked.pbtxt"])
def test_what_keeps_clusters_apart_stands_out(name):
    drawing = graphstat.draw(sample(name), by="cluster")
    (obstacle,) = (box for box in drawing.boxes if box.is_obstacle)
    assert (set(obstacle.ops), obstacle.remark) == ({"AsString", "StringToNumber"}, "no XLA kernel")
    assert sorted(box.nodes for box in drawing.boxes if box.colour) == [4, 5]
    assert "Legend" in graphstat.to_dot(drawing)


def test_a_cloned_constant_draws_no_arrow_between_clusters():
    def cluster(name):
        steps = [unary(f"{name}{n + 1}", "Tanh", f"{name}{n}") for n in range(4)]
        return unary(f"{name}0", "Reshape", "x", "k"), *steps

    drawing = graphstat.draw(graph(placeholder("x"), ints("k", [1]), *cluster("a"), *cluster("b")), by="cluster")
    assert {drawing.boxes[arrow.source].title for arrow in drawing.arrows} == {"unclustered, before the clusters"}


def test_the_arrows_of_a_hub_are_thinned_and_counted():
    steps = [unary(f"s{n + 1}/t", "Tanh", f"s{n}/t") for n in range(30)]
    model = graph(placeholder("s0/t"), *steps, *(node(f"end/{n}", "NoOp", f"^s{n}/t") for n in range(30)))
    thin, whole = graphstat.draw(model, FILE, depth=1), graphstat.draw(model, FILE, depth=1, every_arrow=True)
    assert len(thin.arrows) + thin.arrows_left_out == len(whole.arrows) == 60
    assert (sum(not arrow.is_control for arrow in thin.arrows), thin.arrows_left_out > 20) == (30, True)


def test_too_large_a_drawing_is_refused_with_what_would_narrow_it():
    with pytest.raises(GraphstatError, match=r"451 boxes .* --depth.* --upstream-of"):
        graphstat.draw(layers([f"layer{n}" for n in range(150)]), by="node")


def test_hostile_names_stay_text(cli, saved, tmp_path):
    path = saved(*(placeholder(name, device=name) for name in HOSTILE))
    assert cli("draw", path, "--by", "node", "-o", tmp_path / "out.svg").code == 0
    picture = xml.parse(tmp_path / "out.svg")
    shown = [text.text for text in picture.iter("{http://www.w3.org/2000/svg}text")]
    assert [shown.count(name.replace("\a", r"\x07")) for name in HOSTILE] == [2] * len(
        HOSTILE
    )  # its box, and the legend
    tooltips = [
        link.get("{http://www.w3.org/1999/xlink}title") for link in picture.iter("{http://www.w3.org/2000/svg}a")
    ]
    assert {name.replace("\a", r"\x07") for name in HOSTILE} <= set(tooltips)
    assert not [element for element in picture.iter() if re.search("script|img", element.tag)]


def test_formats(cli, tmp_path):
    for suffix, start in (("png", b"\x89PNG"), ("svg", b"<?xml"), ("dot", b"digraph")):
        assert cli("draw", SAMPLES / "convnet.pbtxt", "-o", tmp_path / f"out.{suffix}").code == 0
        assert (tmp_path / f"out.{suffix}").read_bytes().startswith(start)
    assert cli("draw", SAMPLES / "convnet.pbtxt").out == (tmp_path / "out.dot").read_text()
    assert "must end in" in cli("draw", SAMPLES / "convnet.pbtxt", "-o", tmp_path / "out.jpg").err


def test_without_the_extra(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(dot, "find_spec", lambda name: None)
    refused = cli("draw", SAMPLES / "convnet.pbtxt", "-o", tmp_path / "out.svg")
    assert (refused.code, "pip install" in refused.err) == (2, True)
    assert cli("draw", SAMPLES / "convnet.pbtxt", "-o", tmp_path / "out.dot").code == 0
    page = cli("report", SAMPLES / "convnet.pbtxt", "-o", tmp_path / "out.html")
    assert (page.code, "pip install" in page.err) == (0, True)


@pytest.mark.parametrize("command", ["draw", "report"])
def test_no_input_is_overwritten_and_a_failure_leaves_the_output(cli, saved, tmp_path, command):
    model, link, earlier = (
        saved(placeholder("x"), name="model.dot"),
        tmp_path / "link.dot",
        saved(b"earlier", name="out.dot"),
    )
    link.symlink_to(model)
    before = model.read_bytes()
    assert [cli(command, model, "-o", target).code for target in (model, link, tmp_path / "no/out.dot")] == [2, 2, 2]
    assert cli(command, saved(b"node {", name="broken"), "-o", earlier).code == 2
    assert (model.read_bytes(), earlier.read_bytes(), len(list(tmp_path.iterdir()))) == (before, b"earlier", 4)
