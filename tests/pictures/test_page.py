"""The report, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import graphstat
from tests.build import floats, graph, node, placeholder, sample, unary
from tests.pictures.test_draw import HOSTILE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("these need the chromium command")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a graph's report. Any console error, dialog or request fails the test."""
    trouble = []

    def open_report(model, **options):
        path = tmp_path / "report.html"
        path.write_text(graphstat.html_report(model), encoding="utf-8")
        page = browser.new_page(**options)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_report
    assert trouble == []


def first_cells(page, section):
    return page.locator(f"#{section} table").first.locator("tbody td:first-child")


def test_search_and_follow_links(opened):
    page = opened(sample("convnet.pbtxt"))
    page.get_by_role("searchbox").fill("CONV2/ maxpool")
    expect(first_cells(page, "nodes")).to_have_text(["conv2/MaxPool2d"])
    first_cells(page, "nodes").get_by_role("link").click()
    detail = page.locator("#detail")
    expect(detail).to_contain_text("ksize = [1, 2, 2, 1]")
    expect(detail.get_by_role("link")).to_have_text(["conv2/Relu:0", "dense/Reshape"])
    detail.get_by_role("link").first.click()
    expect(detail.locator("h2")).to_have_text("conv2/Relu")
    page.go_back()
    expect(detail.locator("h2")).to_have_text("conv2/MaxPool2d")


def test_tables_sort_by_value(opened):
    page = opened(sample("convnet.pbtxt"))
    cost = page.locator("#cost table").first
    cost.get_by_role("button", name="flops").click()
    # As text, 9,408 would come before 564,480.
    expect(first_cells(page, "cost").first).to_have_text("Conv2D")
    cost.get_by_role("button", name="op", exact=True).click()
    expect(first_cells(page, "cost").first).to_have_text("AddV2")
    cost.get_by_role("button", name="op", exact=True).click()
    expect(first_cells(page, "cost").first).to_have_text("VarHandleOp")


def test_drill_down_by_keyboard_with_the_terminals_numbers(opened):
    model = sample("convnet.pbtxt")
    page = opened(model)
    scopes = {row.group: row for row in graphstat.count_cost(model, by="scope").costs}
    tiles, crumbs = page.locator("#treemap button"), page.locator("#crumbs button")
    tiles.first.focus()
    page.keyboard.press("Enter")
    expect(crumbs).to_have_text(
        [f"All FLOPs: {graphstat.count_cost(model).flops:,}", f"conv2/: {scopes['conv2'].flops:,}"]
    )
    page.keyboard.press("Enter")
    expect(page.locator("#detail h2")).to_have_text("conv2/Conv2D")
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    expect(tiles.first).to_be_focused()
    page.locator("#cost").get_by_role("button", name="parameters").first.click()
    expect(tiles.locator("b")).to_have_text(["dense/", "conv2/", "conv1/"])


def test_many_scopes_can_all_be_reached(opened):
    page = opened(graph(placeholder("x", [2]), *(unary(f"net/a{n}/t", "Tanh", "x") for n in range(50))))
    page.locator("#treemap button", has_text="11 more").click()
    expect(page.locator("#treemap button")).to_have_count(11)


def test_it_fits_a_phone_and_follows_dark_mode(opened):
    light, dark = (
        opened(sample("scorer.pbtxt"), viewport={"width": 360, "height": 700}, color_scheme=scheme)
        for scheme in ("light", "dark")
    )
    assert light.evaluate("document.documentElement.scrollWidth") == 360
    colours = [page.evaluate("getComputedStyle(document.body).backgroundColor") for page in (light, dark)]
    assert colours[0] != colours[1]
    expect(light.locator("#clusters")).to_contain_text("no XLA kernel")
    expect(light.locator("#drawings svg")).to_have_count(2)


def test_hostile_names_stay_text(opened):
    names = [*HOSTILE, "<!--<script>", "__proto__", "$data"]
    page = opened(graph(*(node(name, name, device=name, _note=name) for name in names)))
    expect(first_cells(page, "nodes")).to_have_text([name.replace("\a", r"\x07") for name in names])
    first_cells(page, "nodes").get_by_role("link").first.click()
    expect(page.locator("#detail h2")).to_have_text(HOSTILE[0])
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_broken_graph_has_a_report(opened):
    page = opened(graph(unary("y", "Relu", "gone")))
    expect(page.locator("#clusters")).to_contain_text("Can't predict")
    page.locator("#findings").get_by_role("link", name="y").click()
    expect(page.locator("#detail")).to_contain_text("gone:0")


def test_no_weights_are_embedded():
    assert "12345" not in graphstat.html_report(graph(floats("k", [2], "float_val: [12345, 12345.5]")))
