"""Each tensor here has 100 float32 elements, which take 400 bytes."""

import pytest

import graphstat
from tests.build import BOOL, FLOAT, INT32, call, dtype, floats, func, function, graph, ints, node, placeholder, unary

X, SIZE = placeholder("x", [10, 10]), 400
VARIANT = dtype("VARIANT")


def peak(*parts):
    cost = graphstat.count_cost(graph(*parts))
    assert sum(tensor.bytes for tensor in cost.peak) == cost.peak_bytes and not cost.peak_is_lower_bound
    return cost.peak_bytes, {tensor.name for tensor in cost.peak}


def product(name, left, right="x"):
    return unary(name, "MatMul", left, right)


def test_a_tensor_dies_with_its_last_reader_and_inputs_and_weights_are_apart():
    chain = product("a", "x", "w"), product("b", "a"), product("c", "b")
    assert peak(X, floats("w", [10, 10]), *chain) == (2 * SIZE, {"a:0", "b:0"})
    assert peak(X, floats("w", [10, 10]), *chain, product("d", "c", "a")) == (3 * SIZE, {"a:0", "b:0", "c:0"})


def test_an_alias_costs_nothing_and_keeps_its_source_alive():
    aliases = ints("size", [10, 10]), unary("same", "Reshape", "a", "size"), unary("again", "Identity", "same")
    rest = product("b", "x"), product("c", "b"), product("d", "c", "again")
    assert peak(X, product("a", "x"), *aliases, *rest) == (3 * SIZE, {"a:0", "b:0", "c:0"})


def test_an_elementwise_op_writes_over_an_input_that_nothing_else_needs():
    start = X, product("a", "x"), unary("b", "Relu", "a")
    assert peak(*start)[0] == SIZE
    assert peak(*start, unary("c", "AddV2", "b", "a"))[0] == 2 * SIZE


@pytest.mark.parametrize(("equation", "copies"), [("ij,jk->ik", 0), ("ij,jk->ki", 1)])
def test_einsum_copies_what_it_must_transpose(equation, copies):
    assert peak(X, unary("y", "Einsum", "x", "x", N=2, equation=equation))[0] == (1 + copies) * SIZE


def test_a_branch_adds_its_own_peak_to_what_is_alive_around_it():
    work = product("p", "a", "a"), product("q", "p:product:0", "a")
    branches = function("f", {"a": FLOAT}, {"q:product:0": FLOAT}, *work), function("g", {"a": FLOAT}, {"a": FLOAT})
    choice = node(
        "y", "If", "go", "x", Tcond=BOOL, Tin=[FLOAT], Tout=[FLOAT], then_branch=func("f"), else_branch=func("g")
    )
    parts = X, placeholder("go", [], BOOL), product("kept", "x"), choice, unary("z", "AddV2", "y", "kept"), *branches
    assert peak(*parts) == (3 * SIZE, {"kept:0", "p:0", "q:0"})


def test_a_call_has_the_peak_of_its_body_in_either_view():
    body = function("f", {"a": FLOAT}, {"q:product:0": FLOAT}, product("p", "a", "a"), product("q", "p:product:0", "a"))
    model = graph(X, call("y", "f", "x"), body)
    assert {graphstat.count_cost(model, graphstat.Selection(view=view)).peak_bytes for view in ("file", "model")} == {
        2 * SIZE
    }


@pytest.mark.parametrize("turns", [3, 50])
def test_a_list_holds_an_item_from_every_turn(turns):
    types = {"n": INT32, "rows": VARIANT, "a": FLOAT}
    test = ints("end", turns), node("less", "Less", "n", "end:output:0", T=INT32)
    write = node("put", "TensorListPushBack", "rows", "p:product:0", element_dtype=FLOAT)
    step = ints("one", 1), node("next", "AddV2", "n", "one:output:0", T=INT32), product("p", "a", "a"), write
    body = function("body", types, {"next:z:0": INT32, "put:output_handle:0": VARIANT, "a": FLOAT}, *step)
    empty = (
        ints("size", [10, 10]),
        ints("any", -1),
        node("rows", "EmptyTensorList", "size", "any", element_dtype=FLOAT, shape_type=INT32),
    )
    loop = node("loop", "While", "zero", "rows", "x", T=list(types.values()), cond=func("cond"), body=func("body"))
    parts = X, ints("zero", 0), *empty, loop, body, function("cond", types, {"less:z:0": BOOL}, *test)
    assert peak(*parts)[0] // SIZE in (turns, turns + 1)


def test_an_item_of_two_lists_is_kept_for_as_many_turns_as_the_longer_has():
    types = {"n": INT32, "last": VARIANT, "all": VARIANT, "a": FLOAT}
    test = ints("end", 50), node("less", "Less", "n", "end:output:0", T=INT32)
    step = ints("one", 1), node("next", "AddV2", "n", "one:output:0", T=INT32), product("p", "a", "a")
    writes = (
        node("set", "TensorListSetItem", "last", "one:output:0", "p:product:0", element_dtype=FLOAT),
        node("put", "TensorListSetItem", "all", "n", "p:product:0", element_dtype=FLOAT),
    )
    results = {"next:z:0": INT32, "set:output_handle:0": VARIANT, "put:output_handle:0": VARIANT, "a": FLOAT}
    lists = [
        ints(f"{name}_length", length)
        + node(name, "TensorListReserve", "size", f"{name}_length", element_dtype=FLOAT, shape_type=INT32)
        for name, length in (("last", 2), ("all", 50))
    ]
    loop = node("y", "While", "zero", "last", "all", "x", T=list(types.values()), cond=func("cond"), body=func("body"))
    functions = function("body", types, results, *step, *writes), function("cond", types, {"less:z:0": BOOL}, *test)
    assert peak(X, ints("zero", 0), ints("size", [10, 10]), *lists, loop, *functions)[0] // SIZE in (50, 51)


def test_an_unknown_size_makes_it_a_lower_bound(cli, saved):
    unknown = placeholder("u"), product("b", "x", "u")
    result = cli("cost", saved(X, product("a", "x"), *unknown))
    assert "Peak memory    at least 400 B" in result.out and "--input u=" in result.err
    assert cli("cost", saved(X, *unknown), "--json").json["peak_bytes"] is None


def test_by_dtype_shows_what_stayed_in_float32_and_the_casts():
    half = dtype("HALF")
    down = (
        node("dense/down", "Cast", "x", SrcT=FLOAT, DstT=half),
        unary("dense/p", "MatMul", "dense/down", "dense/down", T=half),
    )
    up = node("head/up", "Cast", "dense/p", SrcT=half, DstT=FLOAT), unary("head/y", "Tanh", "head/up")
    cost = graphstat.count_cost(graph(X, *down, *up), by="dtype")
    assert {row.group: row.flops for row in cost.costs} == {"float16": 2 * 100 * 10, "float32": 100}
    casts = [(row.source, row.target, row.scope, row.output_bytes) for row in cost.casts]
    assert casts == [("float16", "float32", "head", 400), ("float32", "float16", "dense", 200)]
