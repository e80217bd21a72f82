"""The report, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

import graphstat
from graphstat import ClusterOptions, ShapeOptions
from graphstat.pictures import dot
from tests.build import FLOAT, ROOT, SAMPLES, floats, graph, ints, node, placeholder, shape, unary
from tests.pictures.parts import CONVNET, PHONE, SCORER, SENTIMENT, TABS, box, fact, is_in_sight, listed, results, scale
from tests.pictures.test_draw import HOSTILE, layers


def test_a_box_shows_its_nodes_and_opens_and_closes_in_place(opened):
    page = opened(CONVNET, viewport={"width": 1280, "height": 1000})
    layer = box(page, "conv2")
    layer.click()
    scopes = {row.group: row for row in graphstat.count_cost(CONVNET, by="scope").costs}
    expect(fact(page, "FLOPs")).to_have_text(f"{scopes['conv2'].flops:,}")
    expect(fact(page, "Parameters")).to_have_text(f"{3 * 3 * 8 * 16 + 16:,}")
    expect(listed(page, "Nodes")).to_have_count(scopes["conv2"].nodes)
    top, below = layer.bounding_box()["y"], box(page, "dense").bounding_box()["y"]
    layer.click()
    expect(box(page, "MaxPool2d")).to_be_visible()
    assert layer.bounding_box()["y"] == pytest.approx(top, abs=2)
    assert box(page, "dense").bounding_box()["y"] > box(page, "MaxPool2d").bounding_box()["y"] > top
    layer.locator(".handle").click()
    expect(box(page, "MaxPool2d")).to_have_count(0)
    assert box(page, "dense").bounding_box()["y"] == pytest.approx(below, abs=2)


def test_no_two_boxes_overlap_when_all_are_open(opened):
    page = opened(SENTIMENT)
    while (shut := page.locator('.box[aria-expanded="false"] .handle')).count():
        shut.first.dispatch_event("click")
    faces = page.eval_on_selector_all(".face", "all => all.map(own => own.getBoundingClientRect().toJSON())")
    assert len(faces) > 40
    for position, one in enumerate(faces):
        for other in faces[:position]:
            assert min(one["right"], other["right"]) <= max(one["left"], other["left"]) or min(
                one["bottom"], other["bottom"]
            ) <= max(one["top"], other["top"])


def test_a_row_selects_its_nodes_in_the_panel_and_the_picture(opened):
    page = opened(CONVNET)
    page.get_by_role("tab", name="Ops").click()
    page.locator("#tab-panel tr", has_text="Conv2D").locator("td").last.click()
    expect(listed(page, "Nodes")).to_have_text(["conv1/Conv2D", "conv2/Conv2D"])
    expect(page.locator(".box.holds")).to_have_count(2)
    expect(page.locator("#tab-panel [aria-current]")).to_have_text("Conv2D")


def test_a_cluster_has_its_own_nodes_and_says_why_it_ends(opened):
    def chain(name):
        steps = [unary(f"{name}/{n + 1}", "Tanh", f"{name}/{n}") for n in range(4)]
        return unary(f"{name}/0", "Reshape", "x", "size"), *steps, unary(f"{name}/text", "AsString", f"{name}/4")

    model = graph(placeholder("x"), ints("size", [1]), *(part for n in range(12) for part in chain(f"c{n}")))
    clustering = graphstat.find_clusters(model, view="file")
    cluster = clustering.find("1")
    assert {own.name for own in clustering.added_nodes} & set(cluster.nodes)
    page = opened(model, view="file")
    page.get_by_role("searchbox").fill("cluster 1")
    expect(results(page)).to_have_count(cluster.size)
    page.keyboard.press("Enter")
    expect(page.locator("#heading")).to_have_text("cluster_1")
    assert sorted(listed(page, "Nodes").all_text_contents()) == sorted(cluster.nodes)
    expect(page.locator('#panel h3:text("Why it ends here") + table')).to_contain_text("AsString: no XLA kernel")
    listed(page, "Nodes").filter(has_text="size").click()
    expect(fact(page, "Not in the model")).to_contain_text("clone-constants makes this node")
    expect(fact(page, "Made from")).to_have_text("size")


def test_each_count_is_labelled_and_the_batch_reaches_every_section(opened):
    page = opened(SENTIMENT, ShapeOptions(batch=32), ClusterOptions(min_size=2))
    summary, clustering = graphstat.summarize(SENTIMENT), graphstat.find_clusters(SENTIMENT, ClusterOptions(min_size=2))
    expect(fact(page, "Model")).to_contain_text(f"{summary.model.nodes} nodes")
    expect(fact(page, "Nodes")).to_contain_text(f"{summary.nodes + summary.function_nodes},")
    expect(fact(page, "With XLA")).to_contain_text(
        f"{clustering.clustered_nodes} nodes in {len(clustering.clusters)} clusters"
    )
    flops = f"{graphstat.count_cost(SENTIMENT, options=ShapeOptions(batch=32)).flops:,}"
    expect(fact(page, "FLOPs")).to_have_text(f"{flops} at batch=32")
    expect(page.locator("#trail")).to_contain_text(flops)
    for part in ("#panel", "#scene"):
        expect(page.locator(part)).to_contain_text("[32,20]")
        expect(page.locator(part)).not_to_contain_text("[?")


def test_what_is_not_counted_is_marked(opened):
    convolution = unary("conv/y", "Conv2D", "x", "conv/k", strides=[1] * 4, padding="SAME")
    head = (
        ints("head/axes", [1, 2]),
        unary("head/mean", "Max", "conv/y", "head/axes", _output_shapes=[shape([1, 8])]),
        unary("out/y", "Tanh", "head/mean"),
    )
    page = opened(graph(placeholder("x"), floats("conv/k", [3, 3, 3, 8]), convolution, *head))
    expect(page.locator(".tile.marked", has_text="conv/y")).to_contain_text("1 node not counted")
    expect(box(page, "conv/y").locator(".mark")).to_have_count(1)
    expect(box(page, "out/y").locator(".mark")).to_have_count(0)
    expect(page.locator("#legend")).to_contain_text("not counted")


def test_optimizer_state_is_marked(opened):
    variables = [node(name, "VariableV2", dtype=FLOAT, shape=shape([4, 4])) for name in ("dense/w", "dense/w/Momentum")]
    step = unary("train/step", "ApplyMomentum", "dense/w", "dense/w/Momentum", "rate", "gradients/g", "rate")
    work = unary("dense/y", "MatMul", "x", "dense/w"), unary("gradients/g", "Neg", "dense/y"), floats("rate", [])
    page = opened(graph(placeholder("x", [4, 4]), *variables, *work, step), view="file")
    page.get_by_label("Colour by").select_option("parameters")
    expect(page.locator("#trail")).to_contain_text("32, of which 16 are optimizer state")
    expect(page.locator(".tile.marked")).to_contain_text("50% optimizer state")
    expect(box(page, "dense/y").locator(".mark")).to_have_count(1)


@pytest.mark.parametrize("by", ["flops", "parameters", "memory", "cluster", "device", "dtype"])
def test_every_colouring_tells_boxes_apart(opened, by):
    first = (
        placeholder("x", [8, 8]),
        node("w", "VariableV2", dtype=FLOAT, shape=shape([8, 8])),
        unary("t0", "MatMul", "x", "w"),
    )
    rest = [unary(f"t{n + 1}", "Tanh", f"t{n}", device="/gpu:0") for n in range(4)]
    page = opened(
        graph(*first, *rest, unary("text", "AsString", "t4"), node("y", "StringLength", "text", device="/cpu:0"))
    )
    page.get_by_label("Colour by").select_option(by)
    assert len(set(page.eval_on_selector_all(".face", "all => all.map(own => getComputedStyle(own).fill)"))) > 1


@pytest.mark.parametrize(
    ("typed", "first"), [("relu", "z/act"), ("z/act:0", "z/act"), ("^Z/ACT", "z/act"), ("act", "z/act")]
)
def test_search_puts_the_likeliest_first(opened, typed, first):
    decoys = unary("a/relu_like", "Tanh", "x"), unary("a/z/action", "Tanh", "a/relu_like")
    page = opened(graph(placeholder("x"), *decoys, unary("z/act", "Relu", "a/z/action")))
    page.get_by_role("searchbox").fill(typed)
    expect(results(page).first).to_have_text(first)


def test_a_node_has_its_figures_and_leads_into_its_functions(opened):
    page = opened(SENTIMENT, address="#node=sentiment/lstm/while")
    (loop,) = graphstat.count_cost(SENTIMENT).loops
    expect(fact(page, "FLOPs")).to_have_text(f"{loop.turns * loop.flops_per_turn:,}")
    expect(fact(page, "Parameters")).to_have_text(f"{8 * 32 * 2 + 32}")
    assert page.eval_on_selector("#panel", "panel => panel.scrollWidth <= panel.clientWidth")
    fact(page, "Runs").get_by_role("link", name="body").click()
    expect(page.locator("#heading")).to_contain_text("while_body")
    expect(box(page, "lstm_cell")).to_be_visible()
    fact(page, "Called by").get_by_role("link").click()
    expect(page.locator("#heading")).to_have_text("sentiment/lstm/while")


def test_a_large_picture_starts_legible_and_pans_and_zooms(opened):
    page = opened(layers([name * 2 for name in "abcdefghijklmnopq"]))
    assert scale(page) * 11 >= 9 and not is_in_sight(page, box(page, "qq"))
    page.get_by_role("button", name="Fit").click()
    assert is_in_sight(page, box(page, "qq")) and is_in_sight(page, box(page, "x"))
    fitted, before = scale(page), box(page, "hh").bounding_box()
    page.mouse.move(before["x"], before["y"])
    page.mouse.wheel(0, -500)
    page.wait_for_function("least => document.getElementById('scene').getCTM().a > least", arg=2 * fitted)
    assert box(page, "hh").bounding_box()["y"] == pytest.approx(before["y"], abs=4)
    page.mouse.move(before["x"] + 20, before["y"] + 10)
    page.mouse.down()
    page.mouse.move(before["x"] + 20, before["y"] + 110, steps=4)
    page.mouse.up()
    assert box(page, "hh").bounding_box()["y"] == pytest.approx(before["y"] + 100, abs=4)
    expect(page.locator("#heading")).to_have_text("Overview")


def test_an_address_finds_the_node_in_a_newer_report(opened):
    page = opened(SENTIMENT)
    page.get_by_role("searchbox").fill("lstm_cell/MatMul_1")
    page.keyboard.press("Enter")
    expect(page.locator("#heading")).to_have_text("sentiment/lstm/while/lstm_cell/MatMul_1")
    address, function = page.evaluate("location.hash"), fact(page, "Function").text_content()
    text = graphstat.to_graph_def(graphstat.extract(SENTIMENT), as_text=True).replace(
        function.encode(), f"{function}99".encode()
    )
    newer = opened(graphstat.load(placeholder("earlier").encode() + text), address=address, view="file")
    expect(newer.locator("#heading")).to_have_text("sentiment/lstm/while/lstm_cell/MatMul_1")
    assert is_in_sight(newer, newer.locator(".box[aria-current]"))
    expect(opened(CONVNET, address=address).locator("#panel")).to_contain_text("no such node")


def test_back_goes_up_one_level_of_the_treemap(opened):
    page = opened(CONVNET)
    page.locator(".tile", has_text="conv2").click()
    expect(page.locator("#trail a")).to_have_text(["Whole model", "conv2"])
    page.locator(".tile", has_text="Conv2D").click()
    expect(page.locator(".box[aria-current]")).to_have_attribute("data-label", "Conv2D")
    page.go_back()
    expect(page.locator("#heading")).to_have_text("conv2")
    page.go_back()
    expect(page.locator("#trail a")).to_have_text(["Whole model"])


def test_focus_follows_the_selection(opened):
    page = opened(CONVNET)
    page.get_by_role("button", name="Reset").focus()
    for key, label, heading in [
        ("Tab", "images", "Overview"),
        ("ArrowDown", "conv1", "conv1"),
        ("Enter", "conv1", "conv1"),
        ("ArrowDown", "Conv2D", "conv1/Conv2D"),
        ("Escape", "conv1", "conv1"),
    ]:
        page.keyboard.press(key)
        expect(box(page, label)).to_be_focused()
        expect(page.locator("#heading")).to_have_text(heading)
    zoom, top = scale(page), box(page, "conv1").bounding_box()["y"]
    page.keyboard.press("Shift+ArrowDown")
    assert box(page, "conv1").bounding_box()["y"] < top
    page.keyboard.press("-")
    assert scale(page) < zoom
    listed(page, "Nodes").first.press("Enter")
    expect(page.locator("#heading")).to_be_focused()
    page.locator(".tile").first.press("Enter")
    expect(page.locator(".tile:focus")).to_have_count(1)
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()


def brightness(page, selector, style):
    script = """([selector, style]) => {
        const canvas = document.createElement("canvas").getContext("2d");
        canvas.fillStyle = getComputedStyle(document.querySelector(selector))[style];
        canvas.fillRect(0, 0, 1, 1);
        return [...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)].reduce((a, b) => a + b) / 765;
    }"""
    return page.evaluate(script, [selector, style])


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_the_picture_follows_dark_mode(opened, scheme, is_dark):
    page = opened(CONVNET, color_scheme=scheme)
    grounds = [("body", "backgroundColor"), ('[data-label="conv2"] .face', "fill"), (".tile", "backgroundColor")]
    assert [brightness(page, *ground) < 0.4 for ground in grounds] == [is_dark] * 3
    assert (brightness(page, ".box text", "fill") > 0.8) == is_dark


def test_on_a_phone_it_fits_and_goes_by_touch(opened):
    parts = [unary(f"{'ab'[n % 2] * (n + 1)}/y", "Tile", "x", f"k{n}") for n in range(12)]
    work = [unary(f"{'ab'[n % 2] * (n + 1)}/z", "Tanh", f"{'ab'[n % 2] * (n + 1)}/y") for n in range(12)]
    page = opened(
        graph(placeholder("x", [1]), *(ints(f"k{n}", [2**n]) for n in range(12)), *parts, *work), view="file", **PHONE
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    tiles = [tile.bounding_box() for tile in page.locator(".tile").all()]
    assert len(tiles) > 3 and min(min(tile["width"], tile["height"]) for tile in tiles) >= 43.5
    page.locator("#parts button.more").tap()
    expect(page.locator("#parts tbody tr")).to_have_count(12)

    page = opened(CONVNET, **PHONE)
    box(page, "conv1").locator(".handle").tap()
    expect(box(page, "conv1")).to_have_attribute("aria-expanded", "true")
    box(page, "Conv2D").tap()
    expect(page.locator("#heading")).to_have_text("conv1/Conv2D")
    touch = page.context.new_cdp_session(page)

    def gesture(*steps):
        for kind, points in zip(
            ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"], [*steps, []], strict=True
        ):
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]})

    zoom, top = scale(page), box(page, "conv1").bounding_box()["y"]
    gesture([(30, 300)], [(30, 330)], [(30, 360)])
    assert box(page, "conv1").bounding_box()["y"] == pytest.approx(top + 60, abs=2)
    gesture([(150, 300), (210, 300)], [(130, 300), (230, 300)], [(120, 300), (240, 300)])
    assert scale(page) == pytest.approx(2 * zoom, rel=0.05)
    page.get_by_role("searchbox").fill("Softmax")
    expect(results(page).first).to_be_in_viewport()


@pytest.mark.parametrize(
    "model", [SENTIMENT, SAMPLES / "scorer_marked.pbtxt", SAMPLES / "saved_model", SAMPLES / "convnet_tf.mlir"]
)
def test_no_note_names_a_flag(opened, model):
    page = opened(model)
    for tab in TABS:
        page.get_by_role("tab", name=tab).click()
        assert not re.search(r"--[a-z]", page.locator("main").inner_text())


@pytest.mark.parametrize("settings", [{"color_scheme": "light"}, {"color_scheme": "dark"}, PHONE])
def test_an_accessibility_checker_finds_nothing_serious(opened, settings):
    axe = ROOT / "node_modules/axe-core/axe.min.js"
    if not axe.exists():
        pytest.skip("this needs axe-core, which `make lint` installs")
    page = opened(SCORER, **settings)
    page.evaluate(axe.read_text(encoding="utf-8"))
    addresses = ["", "node=Tanh", "cluster=cluster_0", "op=MatMul", "reason=no-xla-kernel", "finding=cycle"]
    for tab, address in zip(TABS, addresses, strict=True):
        page.evaluate("address => { location.hash = address }", address)
        page.get_by_role("tab", name=tab).click()
        violations = page.evaluate("axe.run().then(result => result.violations)")
        serious = [
            (own["id"], own["nodes"][0]["html"]) for own in violations if own["impact"] in ("serious", "critical")
        ]
        assert serious == []


def test_tables_sort_by_value(opened):
    page = opened(CONVNET)
    page.get_by_role("tab", name="Ops").click()
    for heading, first in (("FLOPs", "Conv2D"), ("op", "AddV2"), ("op", "VarHandleOp")):
        page.locator("#tab-panel").get_by_role("button", name=heading, exact=True).click()
        expect(results(page).first).to_have_text(first)


def test_hostile_names_stay_text(opened):
    names = [*HOSTILE, "<!--<script>", "__proto__", "$data", "a&node=b#c d+e%41"]
    page = opened(graph(*(node(name, name, device=name, _note=name) for name in names)))
    page.get_by_role("tab", name="Nodes").click()
    assert sorted(results(page).all_text_contents()) == sorted(name.replace("\a", r"\x07") for name in names)
    for link in results(page).all():
        link.click()
        expect(page.locator("#heading")).to_have_text(link.text_content())
        expect(fact(page, "Op")).to_have_text(link.text_content())
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_broken_graph_has_a_report(opened):
    page = opened(graph(unary("y", "Relu", "gone")))
    page.get_by_role("tab", name="Clusters").click()
    expect(page.locator("#tab-panel")).to_contain_text("Can't predict")
    page.get_by_role("tab", name="Findings").click()
    page.locator("#tab-panel").get_by_role("link", name="y", exact=True).click()
    expect(page.locator("#panel")).to_contain_text("gone:0")
    page.locator("#panel").get_by_role("link", name="missing-input").click()
    expect(page.locator(".box.holds")).to_have_attribute("data-label", "y")


def test_without_graphviz_the_boxes_are_in_rows(opened, monkeypatch):
    monkeypatch.setattr(dot, "find_spec", lambda name: None)
    page = opened(SCORER)
    tops = [box(page, name).bounding_box()["y"] for name in ("Tanh", "AsString", "add")]
    assert tops == sorted(set(tops))
    expect(page.locator("#panel")).to_contain_text("needs pygraphviz")


def test_back_opens_no_box_and_a_link_to_the_selection_shows_it_again(opened):
    page = opened(CONVNET)
    box(page, "conv1").click()
    box(page, "conv2").click()
    page.go_back()
    expect(page.locator("#heading")).to_have_text("conv1")
    expect(box(page, "conv1")).to_have_attribute("aria-expanded", "false")
    corner = page.locator("#viewport").bounding_box()
    page.mouse.click(corner["x"] + 5, corner["y"] + 5)
    for _ in range(8):
        page.keyboard.press("Shift+ArrowDown")
    assert not is_in_sight(page, box(page, "conv1"))
    page.locator("#trail a").last.click()
    assert is_in_sight(page, box(page, "conv1"))


def test_on_a_phone_the_map_stays_under_the_finger(opened):
    page = opened(CONVNET, **PHONE)
    page.locator(".tile", has_text="conv2").tap()
    expect(page.locator("#trail a")).to_have_text(["Whole model", "conv2"])
    expect(page.locator("#treemap")).to_be_in_viewport(ratio=0.5)


def attention():
    """Its FLOPs are too long a formula for the headline."""
    tokens, states = "decoder_input_token_embeddings", "encoder_hidden_states_of_the_last_layer"
    return graph(
        *(placeholder(name, [None, None, 16]) for name in (tokens, states)),
        unary("cross/scores", "BatchMatMulV2", tokens, states, adj_y=True),
        unary("cross/weights", "Softmax", "cross/scores"),
        unary("own/scores", "BatchMatMulV2", tokens, tokens, adj_y=True),
        unary("own/y", "BatchMatMulV2", "own/scores", "cross/weights"),
    )


def test_figures_stand_beside_the_sizes_that_they_assume(opened):
    page = opened(attention(), ShapeOptions(sizes={"decoder_input_token_embeddings_1": 10}))
    values = "at batch=1, decoder_input_token_embeddings_1=10, encoder_hidden_states_of_the_last_layer_1=128"
    cost = graphstat.count_cost(attention(), options=ShapeOptions(sizes={"decoder_input_token_embeddings_1": 10}))
    for place in (fact(page, "FLOPs"), page.locator("#trail")):
        expect(place).to_contain_text(f"{cost.flops:,} {values}")
    expect(page.locator("#legend")).to_contain_text(values)
    expect(page.locator(".tile b").first).to_have_text("cross")
    expect(page.locator("#tab-panel")).to_contain_text(cost.flops_formula)
    expect(page.locator(".size small")).to_contain_text(["assumed", "given", "assumed"])
    assert [field.input_value() for field in page.locator(".size input").all()] == ["1", "10", "128"]
    expect(page.locator("main")).not_to_contain_text("--")
    box(page, "cross").click()
    expect(fact(page, "Counted")).to_have_text(values)


@pytest.mark.parametrize("address", ["", "#node=own/y", "#cluster=cluster_0"])
def test_long_formulas_fit_a_phone(opened, address):
    page = opened(attention(), address=address, **PHONE)
    expect(page.locator("#panel")).to_contain_text("[batch,decoder_input_token_embeddings_1,")
    spare = page.eval_on_selector_all("html, #panel, #tab-panel", "all => all.map(e => e.scrollWidth - e.clientWidth)")
    assert spare == [0, 0, 0]
