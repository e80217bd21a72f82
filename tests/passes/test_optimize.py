"""Each rewrite on a small graph. `make compare-rewrites` has TensorFlow check that they keep the meaning."""

import pytest

import graphstat
from graphstat import Selection
from graphstat.graph.edit import Editor
from tests.build import (
    BOOL,
    FLOAT,
    INT32,
    RESOURCE,
    STRING,
    call,
    floats,
    func,
    function,
    graph,
    ints,
    node,
    placeholder,
    sample,
    shape,
    unary,
)

# TensorFlow's optimizer doesn't rely on a placeholder's shape.
X = placeholder("fed"), unary("x", "EnsureShape", "fed", shape=shape([2, 3]))
ONE = {"a": FLOAT}
TANH = function("f", ONE, {"t:y:0": FLOAT}, unary("t", "Tanh", "a"))


def optimized(*parts):
    """By name, each node's op and inputs. The output is `y`."""
    rows = graphstat.list_nodes(graph(*X, *parts), Selection(view="optimized", fetch="y")).nodes
    own = [row for row in rows if row.function is None and row.name not in ("fed", "x")]
    return {row.name: (row.op, *(written.removesuffix(":0") for written in row.inputs)) for row in own}


def test_what_the_output_does_not_need_is_pruned():
    assert optimized(unary("y", "Tanh", "x"), unary("aside", "Exp", "x")) == {"y": ("Tanh", "x")}


def test_a_call_is_inlined():
    assert optimized(call("c", "f", "x"), unary("y", "Exp", "c"), TANH) == {"t": ("Tanh", "x"), "y": ("Exp", "t")}


@pytest.mark.parametrize("attr", [{"_XlaMustCompile": True}, {"_noinline": True}])
def test_a_marked_call_stays(attr):
    assert optimized(call("c", "f", "x", **attr), unary("y", "Exp", "c"), TANH)["c"] == ("PartitionedCall", "x")


def test_a_side_effect_in_a_call_still_happens():
    writes = node("w", "AssignVariableOp", "v", "a", dtype=FLOAT)
    body = function("f", {"v": RESOURCE, "a": FLOAT}, {"t:y:0": FLOAT}, writes, unary("t", "Tanh", "a"))
    parts = placeholder("v", dtype=RESOURCE), call("c", "f", "v", "x", Tin=[RESOURCE, FLOAT]), unary("y", "Exp", "c")
    assert optimized(*parts, body)["c"] == ("PartitionedCall", "v", "x")


def conditional(**attrs):
    branches = {"then_branch": func("f"), "else_branch": func("g")}
    choice = node("c", "If", "p", "x", Tcond=BOOL, Tin=[FLOAT], Tout=[FLOAT], **branches, **attrs)
    other = function("g", ONE, {"s:y:0": FLOAT}, unary("s", "Sin", "a"))
    return optimized(placeholder("p", [], BOOL), choice, unary("y", "Exp", "c"), TANH, other)


def test_a_conditional_is_lowered_only_if_it_is_marked():
    assert conditional()["c"] == ("If", "p", "x")
    lowered = conditional(_lower_using_switch_merge=True)
    assert lowered["c/switch_0"] == ("Switch", "x", "p")
    # A Switch's first output is for false.
    assert (lowered["s"][:2], lowered["t"][:2]) == (("Sin", "c/switch_0"), ("Tanh", "c/switch_0:1"))
    assert lowered[lowered["y"][1]] == ("Merge", "s", "t")


def test_a_lowered_loop_takes_as_many_turns():
    loop = sample("while_loop.pbtxt")
    ops = {row.op for row in graphstat.count_ops(loop, Selection(view="optimized")).ops}
    assert ops >= {"Enter", "Merge", "Switch", "NextIteration", "Exit", "LoopCond"} and "StatelessWhile" not in ops
    assert graphstat.count_cost(loop, Selection(view="optimized", ops="Tanh")).flops == 5 * 3


def test_repeated_work_is_merged_whatever_the_order_of_a_sum():
    sums = unary("t", "Tanh", "x"), unary("a", "Mul", "x", "t"), unary("b", "Mul", "t", "x")
    assert optimized(*sums, unary("y", "Sub", "a", "b"))["y"] == ("Sub", "a", "a")
    differences = unary("t", "Tanh", "x"), unary("a", "Sub", "x", "t"), unary("b", "Sub", "t", "x")
    assert optimized(*differences, unary("y", "Mul", "a", "b"))["y"] == ("Mul", "a", "b")


def test_random_numbers_are_neither_merged_nor_folded():
    draws = [node(name, "RandomUniform", "n", T=INT32, dtype=FLOAT) for name in "ab"]
    found = optimized(ints("n", [2]), *draws, unary("y", "Sub", "a", "b"))
    assert found["a"] == found["b"] == ("RandomUniform", "n")


def test_constants_and_known_shapes_are_folded():
    parts = unary("s", "Shape", "x"), ints("two", 2), unary("twice", "Mul", "s", "two", T=INT32)
    model = graph(*X, *parts, unary("y", "Fill", "twice", "v"), placeholder("v", []))
    shown = graphstat.show_node(model, "twice", view="optimized", fetch="y")
    assert (shown.op, shown.attrs["value"].values(9)) == ("Const", [4, 6])


def test_a_constant_that_would_grow_large_is_not_folded():
    for size, op in ((100, "Const"), (100_000, "Fill")):
        parts = ints("n", [size]), floats("v", [], "float_val: 2"), unary("f", "Fill", "n", "v")
        assert optimized(*parts, unary("y", "Atan2", "f", "x"))["f"][0] == op


def test_identities_and_implied_control_edges_go():
    parts = unary("a", "Tanh", "x"), unary("i", "Identity", "a"), unary("b", "Sin", "i"), node("n", "NoOp", "^a")
    assert optimized(*parts, unary("y", "Exp", "b", "^n")) == {"a": ("Tanh", "x"), "b": ("Sin", "a"), "y": ("Exp", "b")}


@pytest.mark.parametrize(("op", "stays"), [("Sin", False), ("CheckNumerics", True), ("PrintV2", True)])
def test_a_node_that_is_only_waited_for_stays_if_running_it_has_an_effect(op, stays):
    found = optimized(unary("it", op, "x"), unary("y", "Exp", "x", "^it"))
    assert found == ({"it": (op, "x"), "y": ("Exp", "x", "^it")} if stays else {"y": ("Exp", "x")})


def test_a_sum_does_not_take_all_its_terms_straight_from_a_switch():
    parts = placeholder("p", [], BOOL), unary("s", "Switch", "x", "p"), unary("i", "Identity", "s:1")
    assert optimized(*parts, unary("y", "AddV2", "i", "i"))["y"] == ("AddV2", "i", "i")
    assert optimized(*parts, unary("y", "Sub", "i", "i"))["y"] == ("Sub", "s:1", "s:1")


def test_strings_that_are_joined_in_another_order_are_not_merged():
    strings = placeholder("a", dtype=STRING), placeholder("b", dtype=STRING)
    joined = unary("ab", "Add", "a", "b", T=STRING), unary("ba", "Add", "b", "a", T=STRING)
    assert optimized(*strings, *joined, unary("y", "Equal", "ab", "ba", T=STRING))["y"] == ("Equal", "ab", "ba")


@pytest.mark.parametrize(("op", "first"), [("Neg", floats("c0", [4])), ("Identity", unary("c0", "Tanh", "x"))])
def test_a_chain_that_goes_hands_on_its_control_edges_once(op, first, monkeypatch):
    links = 300
    checks = [node(f"w{n}", "CheckNumerics", "x", T=FLOAT, message=str(n)) for n in range(links)]
    chain = [unary(f"c{n + 1}", op, f"c{n}", f"^w{n}") for n in range(links)]
    model = graph(placeholder("x", [4]), first, *checks, *chain, unary("y", "Mul", "x", f"c{links}"))
    written, set_controls = [], Editor.set_controls
    monkeypatch.setattr(Editor, "set_controls", lambda *given: written.extend(given[2]) or set_controls(*given))
    nodes = graphstat.extract(model, graphstat.Selection(view="optimized", fetch="y")).nodes
    assert sum(name.startswith("^w") for own in nodes for name in own.inputs) == links
    assert len(written) < 20 * links


def test_an_identity_with_two_inputs_stays():
    model = graph(placeholder("x", [4]), unary("i", "Identity", "x", "x"), unary("y", "Tanh", "i"))
    assert "i" in [row.name for row in graphstat.list_nodes(model, graphstat.Selection(view="optimized")).nodes]
