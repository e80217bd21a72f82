import re
import xml.etree.ElementTree as xml

import pytest

import graphstat
from graphstat import GraphstatError, Selection
from graphstat.pictures import dot
from tests.build import SAMPLES, graph, ints, node, placeholder, sample, unary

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
    assert 4 < len(drawing.boxes) <= 60
    assert sum(box.nodes for box in drawing.boxes) == 1 + 3 * len(names)


def test_scopes_that_are_too_many_fold_by_their_words():
    names = [
        f"net/stage{s}_block{b}_{part}" for s in range(4) for b in range(5) for part in ("conv", "norm", "relu", "add")
    ]
    assert titles(graphstat.draw(layers(names)))[1:3] == ["net/stage0_block0_*", "net/stage0_block1_*"]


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
    assert cli("report", SAMPLES / "convnet.pbtxt", "-o", tmp_path / "out.html").code == 0
    assert "<svg" not in (tmp_path / "out.html").read_text()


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
