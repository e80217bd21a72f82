"""The page gives the answers of `cost --size`, `why`, and `check --for`."""

import pytest
from playwright.sync_api import expect

import graphstat
from graphstat import ShapeOptions
from graphstat.pictures.page import blockers, findings
from graphstat.reports import words
from tests.build import SAMPLES, floats, graph, placeholder, unary
from tests.pictures.parts import SCORER, SENTIMENT, box, fact, listed
from tests.tflite_build import model, op, subgraph, tensor


def strided():
    """Its formulas have quotients."""
    convolution = unary("conv/y", "Conv2D", "x", "conv/k", strides=[1, 3, 2, 1], padding="VALID")
    nodes = floats("conv/k", [5, 5, 3, 8]), convolution, unary("head/y", "Tanh", "conv/y")
    return graph(placeholder("x", [None, None, None, 3]), *nodes)


def cost_fact(page, label):
    return page.locator(f'#tab-panel dt:text-is("{label}") + dd')


@pytest.mark.parametrize("made", [strided, lambda: SAMPLES / "transformer", lambda: SENTIMENT])
def test_the_fields_give_the_figures_of_cost(opened, made):
    page = opened(own := made())
    names = [size.name for size in graphstat.count_cost(own).sizes]
    sizes = dict(zip(names, (3, 37, 20), strict=False))
    for name, value in sizes.items():
        page.locator(f'input[name="{name}"]').fill(str(value))
    expect(page.locator(f'input[name="{names[-1]}"]')).to_be_focused()
    cost = graphstat.count_cost(own, options=ShapeOptions(sizes=sizes))
    values = ", ".join(f"{name}={value}" for name, value in sizes.items())
    for place in (fact(page, "FLOPs"), cost_fact(page, "FLOPs"), page.locator("#trail")):
        expect(place).to_contain_text(f"{cost.flops:,} at {values}")
    expect(cost_fact(page, "Multiply-adds")).to_contain_text(f"{cost.multiply_adds:,} at")
    expect(cost_fact(page, "Peak memory")).to_contain_text(f"{words.size(cost.peak_bytes)} at")
    expect(cost_fact(page, "Memory in all")).to_contain_text(f"{words.size(cost.total_bytes)} at")
    page.get_by_role("button", name="memory").click()
    page.reload()
    expect(page.locator("#trail")).to_contain_text(words.size(sum(row.output_bytes for row in cost.costs)))


def test_the_map_and_the_boxes_follow_a_size(opened):
    square = unary("square", "BatchMatMulV2", "x", "x", adj_y=True)
    page = opened(
        graph(placeholder("x", [1, None, 4]), floats("k", [4, 500]), square, unary("wide", "BatchMatMulV2", "x", "k"))
    )
    expect(page.locator(".tile b")).to_have_text(["wide", "square"])
    expect(page.locator("#formula")).to_have_text(f"FLOPs = {2 * 4}*x_1**2 + {2 * 4 * 500}*x_1")
    page.locator('input[name="x_1"]').fill("1000")
    expect(page.locator(".tile b")).to_have_text(["square", "wide"])
    expect(box(page, "square")).to_contain_text("8M FLOPs")  # 2 * 1000 * 1000 * 4


@pytest.mark.parametrize(
    ("typed", "why"), [("4", "can't run at x_1=4"), ("0", "whole number"), ("2.5", "whole number")]
)
def test_a_size_that_cost_refuses_changes_no_figure(opened, typed, why):
    page = opened(strided())
    before = fact(page, "FLOPs").text_content()
    page.locator('input[name="x_1"]').fill(typed)
    expect(page.locator("#tab-panel .error")).to_contain_text(why)
    expect(fact(page, "FLOPs")).to_have_text(before)


def test_the_blockers_are_those_of_why(opened):
    page, answer = opened(SCORER), graphstat.rank_blockers(SCORER)
    best = answer.kinds[0].blockers[0]
    listed(page, "What splits XLA's clusters").first.click()
    expect(page.locator("#heading")).to_contain_text("AsString")
    expect(fact(page, "Without it")).to_have_text(f"{answer.clusters} clusters become {best.clusters_without}")
    expect(fact(page, "Remedy")).to_contain_text(best.advice[:40])
    expect(listed(page, "Nodes")).to_have_text(list(best.nodes))


def test_each_target_has_its_verdict_and_its_remedies(opened):
    page = opened(SCORER)
    for target in ("xla", "cpu", "gpu", "tflite", "tflite-int8", "onnx", "tfjs"):
        severities = {own.severity for own in graphstat.check(SCORER, target=target)}
        verdict = "Fails" if "error" in severities else "With warnings" if "warning" in severities else "Passes"
        expect(fact(page, verdict).get_by_role("link", name=target, exact=True)).to_be_visible()
    fact(page, "Fails").get_by_role("link", name="tflite", exact=True).click()
    for own in graphstat.check(SCORER, target="tflite"):
        expect(page.locator("#panel")).to_contain_text(own.remedy)
    expect(page.locator("#panel")).to_contain_text("SELECT_TF_OPS")
    expect(page.locator(".box.holds").first).to_be_visible()


def test_layers_with_one_cause_share_a_finding(opened):
    squares = [unary(f"block_{n}/y", "Square", f"block_{n - 1}/y" if n else "x") for n in range(3)]
    page = opened(graph(placeholder("x", [4, 8]), *squares))
    fact(page, "With warnings").get_by_role("link", name="tflite-int8").click()
    expect(page.locator("#panel .finding")).to_have_count(1)
    expect(page.locator("#panel .finding").get_by_role("link")).to_have_text([f"block_{n}/y" for n in range(3)])


def test_a_box_names_the_op_that_does_its_work(opened):
    tensors = [tensor(name, [1, 4]) for name in ("x", "dense/a", "dense/b", "dense/y")] + [tensor("w", [4, 4])]
    ops = [op("ABS", ["x"], ["dense/a"]), op("ABS", ["dense/a"], ["dense/b"])]
    ops += [op("FULLY_CONNECTED", ["dense/b", "w"], ["dense/y"])]
    page = opened(graphstat.load(model(subgraph(tensors, ops))))
    expect(box(page, "dense")).to_contain_text("· FULLY_CONNECTED")


def test_what_a_large_graph_leaves_out_is_said(opened, monkeypatch):
    monkeypatch.setattr(findings, "MOST_FOR_TARGETS", 3)
    monkeypatch.setattr(blockers, "MOST_RANKED", 3)
    page = opened(SCORER)
    expect(page.locator("#panel")).to_contain_text("Targets are left out for a model of over 3 nodes")
    page.get_by_role("tab", name="Clusters").click()
    expect(page.locator("#tab-panel")).to_contain_text("Blockers aren't ranked")


def test_a_tflite_shows_its_float_islands_and_its_arena(opened):
    tensors = [tensor(name, [1, 64], "int8", scale=0.5) for name in "xy"]
    tensors += [tensor(name, [1, 64], "float32") for name in ("real", "sine", "cosine")]
    steps = [
        ("DEQUANTIZE", "x", "real"),
        ("SIN", "real", "sine"),
        ("COS", "sine", "cosine"),
        ("QUANTIZE", "cosine", "y"),
    ]
    operators = [op(code, [source], [result]) for code, source, result in steps]
    page = opened(graphstat.load(model(subgraph(tensors, operators, ["x"], ["y"]))))
    expect(fact(page, "Micro's arena")).to_have_text(f"{2 * 64 * 4} B for tensors")
    expect(fact(page, "With warnings")).to_have_text("tflite-int8")
    page.locator('h3:text-is("Alive at the peak of Micro\'s arena") + table a', has_text="sine").first.click()
    expect(fact(page, "Op")).to_have_text("SIN")
    page.go_back()
    listed(page, "Float islands").click()
    expect(listed(page, "Nodes")).to_have_text(["sine", "cosine"])
    expect(page.locator(".box.holds")).to_have_count(2)


def test_hlo_lists_its_fusions_by_the_bytes_that_they_move(opened):
    page, first = opened(SAMPLES / "jax"), graphstat.count_cost(SAMPLES / "jax").fusions[0]
    page.get_by_role("tab", name="Fusions").click()
    row = page.locator("#tab-panel tbody tr").first
    expect(row).to_contain_text(words.size(first.bytes))
    row.click()
    expect(page.locator("#heading")).to_have_text(first.name)
    fact(page, "Fusion").get_by_role("link").click()
    cluster = graphstat.find_clusters(SAMPLES / "jax").find(first.name)
    expect(fact(page, "Nodes")).to_have_text(str(cluster.size))
