"""Every link on the page leads to the thing that it names."""

import pytest
from playwright.sync_api import expect

import graphstat
from tests import mlir_texts, tflite_models
from tests.build import (
    BOOL,
    FLOAT,
    INT32,
    SAMPLES,
    STRING,
    call,
    floats,
    func,
    function,
    graph,
    ints,
    meta_graph,
    node,
    placeholder,
    shape,
    unary,
)
from tests.pictures.parts import SENTIMENT, box, fact, listed, results

# Follows each address that any tab or any panel links to, from a real link, and gives the kinds and the dead ones.
CRAWL = """(most) => {
    const pending = new Map(), counts = {}, dead = [];
    const collect = (place) => {
        for (const more of place.querySelectorAll("button.more:not([hidden])")) more.click();
        for (const link of place.querySelectorAll("a")) {
            const address = link.getAttribute("href");
            if (!pending.has(address)) pending.set(address, link.cloneNode(true));
        }
    };
    for (const choice of document.querySelectorAll(".choices button")) {
        document.getElementById(choice.id).click();
        collect(document.querySelector("main"));
    }
    for (const tab of [...document.querySelectorAll("[role=tab]")].slice(1)) {
        tab.click();
        collect(document.getElementById("tab-panel"));
    }
    history.pushState = history.replaceState = () => {};  // which the browser allows only so often
    for (const [address, link] of pending) {
        const fields = new URLSearchParams(address.slice(1));
        const [kind, name] = [...fields][0] ?? ["overview", "Overview"];
        counts[kind] = (counts[kind] ?? 0) + 1;
        if (counts[kind] > most) continue;
        document.body.append(link);
        link.click();
        link.remove();
        const shown = (label) => [...document.querySelectorAll("#panel dt")].find((own) => own.textContent === label);
        const within = kind === "node" ? shown("Function")?.nextSibling.textContent ?? null : fields.get("in");
        const isThere = document.getElementById("heading").textContent === name && within === fields.get("in");
        if (!isThere || document.getElementById("missing")) dead.push(address);
        collect(document.getElementById("panel"));
    }
    return [Object.keys(counts), dead];
}"""


def with_a_table():
    """Only the initializer reads the constants that fill it."""
    types = {"key_dtype": INT32, "value_dtype": INT32}
    return graph(
        placeholder("x", [4], INT32),
        node("table", "HashTableV2", shared_name="t", **types),
        *(ints(name, list(range(40))) for name in ("keys", "values")),
        node("fill", "LookupTableImportV2", "table", "keys", "values", Tin=INT32, Tout=INT32),
        ints("default", 0),
        node("y", "LookupTableFindV2", "table", "x", "default", Tin=INT32, Tout=INT32),
    )


def with_faults():
    """The last call stays in the model as an IdentityN, the first is inlined, and nothing calls `spare`."""
    read = node("read", "ReadFile", "path")
    return graph(
        placeholder("x", [2]),
        call("first", "f", "x", device="nowhere"),
        call("last", "f", "first", device="elsewhere"),
        function("f", {"a": FLOAT}, {"y:y:0": FLOAT}, unary("y", "Tanh", "a")),
        function("spare", {"path": STRING}, {"read:contents:0": STRING}, read),
    )


PAGES = {
    "GraphDef": (lambda: SAMPLES / "scorer.pbtxt", "node op cluster reason target blocker"),
    "marked": (lambda: SAMPLES / "scorer_marked.pbtxt", "node op cluster reason"),
    "frames": (lambda: SAMPLES / "while_loop.pbtxt", "node op reason"),
    "faults": (with_faults, "node finding function device"),
    "table": (with_a_table, "node target"),
    "SavedModel": (lambda: SENTIMENT, "node scope op function cluster reason target blocker"),
    "MLIR": (lambda: graphstat.load(mlir_texts.LOOP.encode()), "node op function"),
    "tflite": (lambda: SAMPLES / "convnet_int8.tflite", "node op target"),
    "tflite loop": (lambda: graphstat.load(tflite_models.loop()), "node op function target"),
    "HLO": (lambda: SAMPLES / "jax", "node op function cluster reason"),
}


@pytest.mark.parametrize(("name", "view"), [*((name, None) for name in PAGES), ("SavedModel", "file")])
def test_no_link_is_dead(opened, name, view):
    model, wanted = PAGES[name]
    kinds, dead = opened(model(), view=view).evaluate(CRAWL, 120)
    assert dead == []
    assert set(wanted.split()) <= set(kinds)


def follow_finding(page, name):
    page.get_by_role("tab", name="Findings").click()
    page.locator("#tab-panel .finding").get_by_role("link", name=name, exact=True).first.click()


@pytest.mark.parametrize("name", ["first", "last"])
def test_a_finding_about_an_inlined_call_leads_to_the_call(opened, name):
    page = opened(with_faults())
    follow_finding(page, name)
    expect(fact(page, "Op")).to_have_text("PartitionedCall")
    expect(fact(page, "Not in the model")).to_contain_text("its function's nodes have taken its place")
    expect(page.locator("#panel .finding").first).to_contain_text("malformed-device")
    fact(page, "Runs").get_by_role("link").click()
    expect(listed(page, "Nodes")).to_have_text(["first/y", "last/y"])


def test_a_finding_outside_the_model_leads_to_its_node_and_its_function(opened):
    page = opened(with_faults())
    follow_finding(page, "read")
    expect(fact(page, "Op")).to_have_text("ReadFile")
    expect(fact(page, "Not in the model")).to_contain_text("doesn't run")
    follow_finding(page, "spare")
    expect(listed(page, "Nodes").first).to_have_text("read")


def test_the_constants_of_a_table_are_linked_and_add_up(opened):
    page = opened(with_a_table())
    page.get_by_label("Colour by").select_option("constants")
    expect(page.locator('#tab-panel dt:text-is("Constants") + dd')).to_contain_text(f"{40 + 40 + 1} elements")
    expect(page.locator("#trail")).to_contain_text(": 1")
    expect(page.locator("#tab-panel")).to_contain_text("Nodes outside the picture have 80 more")
    page.locator('h3:text-is("Largest constants") + table').get_by_role("link", name="keys").click()
    expect(fact(page, "Constant elements")).to_have_text("40")


def test_each_member_of_a_cluster_leads_to_that_cluster(opened):
    """Its loop's constants are cloned, and the optimizer adds ops that the model doesn't have."""
    page, clustering = opened(SENTIMENT), graphstat.find_clusters(SENTIMENT)
    assert clustering.added_nodes
    follow = """(name) => {
        const members = () => document.querySelectorAll("#panel table:first-of-type td:first-child > a");
        const show = () => {
            document.querySelector(`#tab-panel a[href="#cluster=${name}"]`).click();
            document.querySelector("#panel button.more:not([hidden])")?.click();
        };
        show();
        return [...members()].map((_, at) => {
            show();
            members()[at].click();
            const terms = [...document.querySelectorAll("#panel dt")];
            const fact = (label) => terms.find((own) => own.textContent === label).nextSibling.textContent;
            return [fact("Op"), fact("Cluster")];
        });
    }"""
    page.get_by_role("tab", name="Clusters").click()
    for cluster in clustering.clusters:
        expected = [[op, cluster.name] for op, count in cluster.ops.items() for _ in range(count)]
        assert sorted(page.evaluate(follow, cluster.name)) == expected


def test_nodes_that_share_a_name_each_have_an_address(opened):
    page = opened(graph(placeholder("x"), unary("y", "Tanh", "x"), unary("y", "Relu", "x")), address="#node=x")
    for position, op in enumerate(["Tanh", "Relu"]):
        listed(page, "Consumers").nth(position).click()
        page.reload()
        expect(fact(page, "Op")).to_have_text(op)
        page.go_back()


def edge(page, title, remark):
    return page.locator(f'#panel h3:text-is("{title}") + table td', has_text=remark).locator("> a")


def counting_loop():
    test = node("test", "Less", "i", "i", T=INT32)
    step = unary("step", "Tanh", "v")
    state = {"i": INT32, "v": FLOAT}
    return graph(
        ints("zero", 0),
        placeholder("x", [2]),
        node("loop", "While", "zero", "x", cond=func("cond"), body=func("body"), T=[INT32, FLOAT]),
        unary("after", "Relu", "loop:1"),
        function("cond", state, {"test:z:0": BOOL}, test),
        function("body", state, {"i": INT32, "step:y:0": FLOAT}, step),
    )


def test_the_dataflow_goes_into_a_loop_around_it_and_out(opened):
    page = opened(counting_loop(), address="#node=x")
    steps = [
        *(("Consumers", "into the loop's body", "v"), ("Consumers", "Tanh", "step")),
        *(("Consumers", "body, for the next iteration", "v"), ("Inputs", "from the iteration before", "step")),
        *(("Consumers", "after the loop", "after"), ("Inputs", "from the loop's body", "step")),
        *(("Inputs", "_Arg", "v"), ("Inputs", "from before the loop", "x")),
    ]
    for title, remark, heading in steps:
        edge(page, title, remark).click()
        expect(page.locator("#heading")).to_have_text(heading)


def test_a_consumer_says_what_it_reads_and_who_made_it(opened):
    page = opened(SENTIMENT, address="#node=sentiment/lstm/zeros")
    consumers = page.locator('#panel h3:text-is("Consumers") + table td')
    expect(consumers.first).to_contain_text("While reads float32 [batch,8]")
    expect(consumers.first).not_to_contain_text("made by")
    expect(consumers.filter(has_text="Enter").first).to_contain_text("made by TensorFlow's optimizer")


def test_a_key_goes_one_hop(opened):
    model = graph(placeholder("x"), unary("a", "Tanh", "x"), unary("b", "Relu", "x"), unary("y", "Mul", "a", "b"))
    page = opened(model)
    box(page, "a").click()
    for keys, heading in ((["i"], "x"), (["c", "ArrowDown", "Enter"], "b"), (["c"], "y"), (["i", "Enter"], "a")):
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("#heading")).to_have_text(heading)


@pytest.mark.parametrize(("typed", "scope"), [("lstm", "sentiment/lstm"), ("scores", "sentiment/scores")])
def test_a_search_for_a_layer_leads_to_the_layer(opened, typed, scope):
    page = opened(SENTIMENT)
    page.get_by_role("searchbox").fill(typed)
    page.keyboard.press("Enter")
    expect(page.locator("#heading")).to_have_text(scope)


def test_a_search_finds_a_layer_of_one_op_before_its_variable(opened):
    kernel = node("dense/kernel", "VariableV2", dtype=FLOAT, shape=shape([2, 2]))
    page = opened(graph(placeholder("x", [2, 2]), kernel, unary("model/dense/MatMul", "MatMul", "x", "dense/kernel")))
    page.get_by_role("searchbox").fill("dense")
    page.keyboard.press("Enter")
    expect(page.locator("#heading")).to_have_text("model/dense")


def test_a_search_says_what_became_of_a_node(opened):
    constant = floats("one", [], "float_val: 1"), unary("two", "AddV2", "one", "one"), unary("four", "Square", "two")
    page = opened(graph(placeholder("x", [2]), *constant, unary("y", "Mul", "x", "four")), view="optimized")
    page.get_by_role("searchbox").fill("two")
    expect(results(page)).to_have_text(["two"])
    expect(page.locator("#tab-panel")).to_contain_text("folded into a constant")
    page = opened(with_faults())
    page.get_by_role("searchbox").fill("first")
    results(page).first.click()
    expect(fact(page, "Its result is")).to_have_text("first/y")


def test_an_input_that_nothing_reads_leads_to_the_files_node(opened):
    parts = placeholder("x", [2]), placeholder("spare", [2]), unary("y", "Tanh", "x")
    page = opened(graphstat.load(meta_graph(parts, serving_default=({"a": "x", "b": "spare"}, {"out": "y"}))))
    page.locator("#panel").get_by_role("link", name="spare:0").click()
    expect(fact(page, "Not in the model")).to_contain_text("doesn't run")
