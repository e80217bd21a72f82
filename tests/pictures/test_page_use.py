"""Finding one's way in the page: the picture, the map and the tables."""

import pytest
from playwright.sync_api import expect

import graphstat
from tests.build import graph, placeholder, unary
from tests.pictures.parts import CONVNET, PHONE, SENTIMENT, box, fact, is_in_sight, listed
from tests.pictures.test_draw import layers


def test_the_file_view_has_the_figures_and_the_clusters_of_the_model(opened):
    page, cost = opened(SENTIMENT, view="file"), graphstat.count_cost(SENTIMENT, graphstat.Selection(view="file"))
    for place in (fact(page, "FLOPs"), page.locator("#trail")):
        expect(place).to_contain_text(f"{cost.flops:,} at")
    expect(page.locator("main")).not_to_contain_text(f"{graphstat.count_cost(SENTIMENT).flops:,}")
    expect(page.locator("#panel")).to_contain_text("include nodes that no output needs")
    expect(fact(page, "Fails")).to_have_text(fact(opened(SENTIMENT), "Fails").text_content())
    expect(box(page, "lstm")).to_be_visible()
    page.get_by_role("tab", name="Clusters").click()
    clustering = graphstat.find_clusters(SENTIMENT)
    counts = f"{clustering.clustered_nodes} nodes in {len(clustering.clusters)} clusters"
    expect(page.locator("#clustered")).to_contain_text(counts)


@pytest.mark.parametrize("view", [None, "file"])
def test_the_map_and_the_totals_have_the_same_constants(opened, view):
    page, cost = opened(SENTIMENT, view=view), graphstat.count_cost(SENTIMENT, graphstat.Selection(view=view))
    page.get_by_role("button", name="constants").click()
    expect(page.locator("#trail")).to_contain_text(f": {cost.constant_elements}")
    expect(page.locator('#tab-panel dt:text-is("Constants") + dd')).to_contain_text(f"{cost.constant_elements} elem")


def test_a_loops_parameters_have_a_map_and_a_table(opened):
    page = opened(SENTIMENT, address="#scope=sentiment/lstm")
    page.get_by_role("button", name="parameters").click()
    sizes = [str(size) for size in (8 * 32, 8 * 32, 32)]
    expect(page.locator(".tile span")).to_have_text(sizes)
    expect(page.locator("#largest h3")).to_have_text("Largest variables")
    expect(page.locator("#largest td.numeric")).to_have_text(sizes)
    expect(page.locator("#largest td").first).to_contain_text("float32 [8,32]")
    page.locator(".tile").first.click()
    expect(fact(page, "Op")).to_have_text("VarHandleOp")
    expect(page.locator(".tile")).to_have_count(3)


def test_the_overview_names_the_errors(opened):
    page = opened(graph(unary("y", "Relu", "gone")))
    expect(page.locator("#panel")).to_contain_text("1 error")
    expect(page.locator("#panel .finding")).to_contain_text("missing-input at y")
    expect(page.locator("#panel .finding")).to_be_in_viewport()


def test_a_long_name_keeps_the_words_that_tell_it_apart(opened):
    kinds = ["query", "key", "value"]
    names = [f"transformer_encoder_self_attention_{kind}_projection_with_bias_and_dropout_layer_7" for kind in kinds]
    page = opened(graph(placeholder("x", [8]), *(unary(name, "Tanh", "x") for name in names)))
    for kind, name in zip(kinds, names, strict=True):
        on_box = "".join(box(page, name).locator(".title").all_text_contents())
        assert "…" in on_box
        tile = page.locator(f'.tile[href="#node={name}"] b')
        for text in (on_box, tile.text_content().replace("\n", "")):
            assert kind in text
            assert set(text.replace("…", "_").split("_")) <= {"", *name.split("_")}
        assert tile.evaluate("own => own.scrollWidth <= own.parentNode.clientWidth")


def test_a_box_opens_in_view_and_back_brings_the_earlier_picture(opened):
    page = opened(layers([name * 2 for name in "abcdefghijklmnopq"]))
    last = next(name * 2 for name in "qponmlkjihgfedcba" if is_in_sight(page, box(page, name * 2)))
    before = box(page, last).bounding_box()
    box(page, last).locator(".handle").click()
    assert all(is_in_sight(page, box(page, label)) for label in (last, "a", "c"))
    page.go_back()
    expect(box(page, last)).to_have_attribute("aria-expanded", "false")
    assert box(page, last).bounding_box() == pytest.approx(before, abs=1)
    page.go_forward()
    expect(box(page, last)).to_have_attribute("aria-expanded", "true")


def test_back_from_a_deep_node_shuts_the_boxes_around_it(opened):
    page = opened(SENTIMENT)
    first = page.locator(".box").count()
    page.get_by_role("searchbox").fill("lstm_cell/MatMul_1")
    page.keyboard.press("Enter")
    assert page.locator(".box").count() > first
    page.go_back()
    expect(page.locator(".box")).to_have_count(first)


def middle(locator):
    place = locator.bounding_box()
    return place["x"] + place["width"] / 2


def test_on_a_phone_the_top_is_centred_and_a_table_fits(opened):
    """A chain that runs down the left of a picture that is wide further down."""
    name = "serving_default_input_token_ids_with_padding_and_more"
    chain = [unary(f"{own}/y", op, source) for own, op, source in [("a", "Tanh", name), ("b", "Relu", "a/y")]]
    ops = ["Exp", "Sin", "Cos", "Neg", "Abs", "Log", "Erf", "Elu"]
    chain += [unary(op, op, source) for op, source in zip(ops, ["b/y", *ops], strict=False)]
    fan = [unary(f"z{op}", op, "Elu") for op in ops[:5]] + [unary("last", "Mul", "zExp", "Sin")]
    page = opened(graph(placeholder(name, [None, None, 1024, 1024]), *chain, *fan), **PHONE)
    assert middle(box(page, name)) == pytest.approx(180, abs=30)
    spare = page.eval_on_selector_all("html, #panel, #tab-panel", "all => all.map(e => e.scrollWidth - e.clientWidth)")
    assert spare == [0, 0, 0]


def test_a_phone_on_its_side_gives_the_picture_its_height(opened):
    page = opened(CONVNET, **PHONE)
    page.set_viewport_size({"width": 700, "height": 360})
    expect(page.locator("#heading")).to_be_in_viewport()
    expect(page.locator("#viewport")).to_be_in_viewport(ratio=1)
    assert page.locator("#viewport").bounding_box()["height"] > 260
    assert middle(box(page, "images")) == pytest.approx(middle(page.locator("#viewport")), abs=10)
    assert page.evaluate("document.documentElement.scrollWidth") == 700


def test_the_last_tile_opens_a_map_of_the_small_parts(opened):
    sizes = {"large": 1000, "half": 500, "a": 3, "b": 2, "c": 1}
    parts = [(placeholder(f"x{size}", [size]), unary(name, "Neg", f"x{size}")) for name, size in sizes.items()]
    page = opened(graph(*(part for pair in parts for part in pair)))
    expect(page.locator(".tile b")).to_have_text(["large", "half", "3 more"])
    expect(page.locator(".tile span").last).to_have_text(str(3 + 2 + 1))
    page.locator(".tile").last.click()
    expect(page.locator(".tile b")).to_have_text(["a", "b", "c"])
    page.get_by_role("button", name="Show the larger parts").click()
    expect(page.locator(".tile b").first).to_have_text("large")


def test_clusters_sort_by_their_numbers(opened):
    marked = [unary(f"y{n}", "Tanh", "x", _XlaCluster=f"cluster_{n}") for n in range(12)]
    page = opened(graph(placeholder("x"), *marked))
    page.get_by_role("tab", name="Clusters").click()
    page.locator("#tab-panel").get_by_role("button", name="cluster", exact=True).click()
    names = page.locator('h3:text-is("Clusters") + table td > a')
    expect(names).to_have_text([f"cluster_{n}" for n in range(12)])


def test_a_list_of_nodes_has_the_measure_and_a_reload_keeps_it(opened):
    page = opened(CONVNET, address="#op=Conv2D")
    figures = page.locator('#panel h3:text-is("Nodes") + table td.numeric')
    expect(figures.first).to_have_text("113K")  # 2 * 28 * 28 * 8 * 9 FLOPs
    page.get_by_role("button", name="memory").click()
    listed(page, "Nodes").first.click()
    page.go_back()
    page.reload()
    expect(page.get_by_label("Colour by")).to_have_value("memory")
    expect(figures.first).to_have_text(f"{28 * 28 * 8 * 4 / 1024} KiB")


def test_repeated_blocks_start_where_the_names_change(opened):
    """Each block's last layer reads one tensor and its first reads one too, so either could start a block."""
    steps = {"conv": "Exp", "bn": "Sin", "relu": "Relu", "add": "Neg", "out": "Abs"}
    names = [(f"block{n}_{name}", op) for n in range(1, 6) for name, op in steps.items()][3:]
    sources = ["x", *(name for name, _ in names)]
    page = opened(graph(placeholder("x"), *(unary(n, op, own) for (n, op), own in zip(names, sources, strict=False))))
    expect(box(page, "block2_conv … block5_out")).to_contain_text("× 4")  # noqa: RUF001
