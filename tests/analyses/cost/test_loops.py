from dataclasses import replace

import pytest

import graphstat
from graphstat import Selection, ShapeOptions
from tests.build import BOOL, FLOAT, INT32, dtype, func, function, graph, ints, node, placeholder, unary

VARIANT = dtype("VARIANT")
STATE = {"i": INT32, "n": INT32, "a": FLOAT}


def loop(*inputs, test="Less", step=1):
    """From `start` while `i TEST n`, with one Tanh of 4 elements in each turn."""
    counts = ints("k", step), unary("next", "AddV2", "i", "k:output:0", T=INT32)
    body = function("body", STATE, {"next:z:0": INT32, "n": INT32, "t:y:0": FLOAT}, *counts, unary("t", "Tanh", "a"))
    cond = function("cond", STATE, {"c:z:0": BOOL}, unary("c", test, "i", "n", T=INT32))
    attrs = {"T": [INT32, INT32, FLOAT], "cond": func("cond"), "body": func("body"), "_lower_using_switch_merge": True}
    turning = node("loop", "While", "start", "n", "x", **attrs)
    return graph(placeholder("x", [4]), *inputs, turning, unary("y", "Identity", "loop:2"), body, cond)


def cost_of(model, view="model", **inputs):
    return graphstat.count_cost(model, Selection(ops="Tanh", view=view, fetch="y"), ShapeOptions(inputs=inputs))


@pytest.mark.parametrize("view", ["model", "optimized"])
@pytest.mark.parametrize(
    ("start", "test", "end", "step", "turns"),
    [
        (0, "Less", 7, 1, 7),
        (0, "LessEqual", 7, 1, 8),
        (1, "Less", 8, 3, 3),
        (9, "Greater", 0, -2, 5),
        (5, "Less", 5, 1, 0),
        (2, "NotEqual", 8, 2, 3),
    ],
)
def test_constants_decide_the_turns(view, start, test, end, step, turns):
    cost = cost_of(loop(ints("start", start), ints("n", end), test=test, step=step), view)
    assert ([row.turns for row in cost.loops], cost.flops) == ([turns], 4 * turns)


def test_a_shape_decides_the_turns():
    model = loop(ints("start", 0), placeholder("tokens", [None, None]), unary("n", "Size", "tokens"))
    assert cost_of(model, tokens=(1, 6)).flops == 24
    for view in ("model", "optimized"):
        named = cost_of(model, view, tokens=("batch", "length"))
        assert (named.loops[0].turns_formula, named.flops_formula) == ("batch*length", "4*batch*length")


def test_turns_that_data_decides_are_a_named_size_of_which_one_is_counted_and_marked():
    model = loop(ints("start", 0), placeholder("n", [], INT32))
    unknown = cost_of(model)
    assert (unknown.loops[0].turns, unknown.flops, unknown.flops_formula) == (None, 4, "4*loop_turns")
    assert unknown.flops_are_lower_bound and any("--size loop_turns=N" in note for note in unknown.notes)
    given = graphstat.count_cost(model, Selection(ops="Tanh", fetch="y"), ShapeOptions(sizes={"loop_turns": 9}))
    assert (given.flops, given.flops_are_lower_bound) == (36, False)

    assert cost_of(loop(ints("start", 0), ints("n", 3), step=-1)).loops[0].turns is None


@pytest.mark.parametrize("view", ["model", "optimized"])
def test_a_loop_may_count_up_to_where_an_earlier_one_ended(view):
    """As a gradient's loop does. The first goes 2, 5, 8, 11, so the second takes 11 / 3 turns, rounded up."""
    attrs = {"T": [INT32, INT32, FLOAT], "cond": func("cond"), "body": func("body"), "_lower_using_switch_merge": True}
    second = node("back", "While", "zero", "loop", "loop:2", **attrs), unary("z", "Identity", "back:2")
    model = loop(ints("start", 2), ints("n", 10), ints("zero", 0), *second, step=3)
    cost = graphstat.count_cost(model, Selection(ops="Tanh", view=view, fetch="z"))
    assert (sorted(row.turns for row in cost.loops), cost.flops) == ([3, 4], 4 * 7)


@pytest.mark.parametrize("view", ["model", "optimized"])
@pytest.mark.parametrize(
    ("items", "states"),
    [(("a", "w"), 100), (("t:y:0", "w"), 100), (("a", "t:y:0"), 100), (("a", "e:y:0"), 200), (("w", "w"), 0)],
)
def test_the_peak_has_each_state_that_a_loop_stores_once(view, items, states):
    state = {"i": INT32, "a": FLOAT, "w": FLOAT, "one": VARIANT, "two": VARIANT}
    pushes = [
        node(f"push_{name}", "TensorListPushBack", name, item, element_dtype=FLOAT)
        for name, item in zip(("one", "two"), items, strict=True)
    ]
    results = {"next:z:0": INT32, "t:y:0": FLOAT, "w": FLOAT}
    results |= {f"push_{name}:output_handle:0": VARIANT for name in ("one", "two")}
    work = ints("k", 1), unary("next", "AddV2", "i", "k:output:0", T=INT32), unary("t", "Tanh", "a")
    test = ints("n", 100), unary("c", "Less", "i", "n:output:0", T=INT32)
    attrs = {"T": list(state.values()), "cond": func("cond"), "body": func("body"), "_lower_using_switch_merge": True}
    model = graph(
        *(placeholder("x", [1000]), placeholder("w", [1000]), ints("start", 0), ints("dims", [1000]), ints("any", -1)),
        node("empty", "EmptyTensorList", "dims", "any", element_dtype=FLOAT, shape_type=INT32),
        node("loop", "While", "start", "x", "w", "empty", "empty", **attrs),
        node("y", "IdentityN", "loop:1", "loop:3", "loop:4", T=[FLOAT, VARIANT, VARIANT]),
        function("body", state, results, *work, unary("e", "Exp", "a"), *pushes),
        function("cond", state, {"c:z:0": BOOL}, *test),
    )
    peak = graphstat.count_cost(model, Selection(view=view, fetch="y")).peak_bytes
    assert peak / 4000 == pytest.approx(states, abs=4)


def test_a_gradients_loop_is_known_by_the_name_of_its_body():
    """Inside a branch or an outer loop, its count comes out of a container."""
    forward = loop(ints("start", 0), ints("n", 6), placeholder("count", [], INT32))
    gradient = replace(forward.functions[0], spec=replace(forward.functions[0].spec, name="body_grad_12"))
    (turning,) = (own for own in forward.nodes if own.name == "loop")
    attrs = {**turning.attrs, "body": replace(turning.attrs["body"], name=gradient.name)}
    back = replace(turning, name="back", inputs=("start", "count", "y"), attrs=attrs)
    model = replace(forward, nodes=(*forward.nodes, back), functions=(*forward.functions, gradient))
    assert [row.turns for row in graphstat.count_cost(model, Selection(fetch="back")).loops] == [6, 6]


def test_a_gradients_frame_is_known_by_its_name():
    forward = loop(ints("start", 0), ints("n", 6), placeholder("count", [], INT32))
    (turning,) = (own for own in forward.nodes if own.name == "loop")
    back = replace(turning, name="gradients/loop", inputs=("start", "count", "y"))
    model = replace(forward, nodes=(*forward.nodes, back))
    lowered = Selection(fetch="gradients/loop", view="optimized")
    assert [row.turns for row in graphstat.count_cost(model, lowered).loops] == [6, 6]


@pytest.mark.parametrize("view", ["model", "optimized"])
def test_a_loop_knows_the_items_that_an_earlier_one_put_in_a_list(view):
    """As a second recurrent layer does. The first loop fills a list with 3 items, which are the second's state."""
    state = {"i": INT32, "a": FLOAT, "items": VARIANT}
    work = ints("k", 1), unary("next", "AddV2", "i", "k:output:0", T=INT32), unary("t", "Tanh", "a")
    push = node("push", "TensorListPushBack", "items", "t:y:0", element_dtype=FLOAT)
    test = ints("n", 3), unary("c", "Less", "i", "n:output:0", T=INT32)
    attrs = {"T": list(state.values()), "cond": func("cond"), "body": func("body"), "_lower_using_switch_merge": True}
    model = graph(
        *(placeholder("x", [4]), ints("start", 0), ints("any", -1)),
        node("empty", "EmptyTensorList", "any", "any", element_dtype=FLOAT, shape_type=INT32),
        node("first", "While", "start", "x", "empty", **attrs),
        node("stacked", "TensorListStack", "first:2", "any", element_dtype=FLOAT, num_elements=3),
        node("second", "While", "start", "stacked", "empty", **attrs),
        unary("y", "Identity", "second:1"),
        function("body", state, {"next:z:0": INT32, "t:y:0": FLOAT, "push:output_handle:0": VARIANT}, *work, push),
        function("cond", state, {"c:z:0": BOOL}, *test),
    )
    assert cost_of(model, view).flops == 3 * 4 + 3 * 12
