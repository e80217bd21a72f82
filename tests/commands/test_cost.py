"""The expected counts follow from the formulas in docs/cost.md."""

import pytest

import graphstat
from graphstat import Selection, ShapeOptions
from tests.build import (
    BOOL,
    FLOAT,
    call,
    case,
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

ONE = {"a": FLOAT}


def flops_by_op(model, **options):
    return {row.group: row.flops for row in graphstat.count_cost(model, **options).costs}


def test_a_function_counts_once_for_each_call():
    cost = graphstat.count_cost(case("ops-inside-functions"))
    assert (cost.flops, cost.costs[0].group, cost.costs[0].nodes) == (256, "MatMul", 2)
    assert "Tanh" not in [row.group for row in cost.costs]


def test_an_unknown_batch_counts_as_one_and_the_report_says_so():
    cost = graphstat.count_cost(case("unknown-batch-flops"))
    assert cost.flops == 24
    assert "batch size of 1" in cost.notes[0]
    given = graphstat.count_cost(case("unknown-batch-flops"), options=ShapeOptions(batch=10))
    assert (given.flops, given.notes) == (240, ())


def test_what_cannot_be_counted_is_listed_and_never_zero(cli, saved):
    parts = placeholder("x"), unary("y", "Relu", "x"), node("z", "MyOp", "x"), unary("q", "Qr", "x")
    result = cli("cost", saved(*parts), "--json").json
    assert result["flops"] is None
    assert {row["op"]: row["flops"] for row in result["costs"]} == {
        "Placeholder": 0,
        "Relu": None,
        "MyOp": None,
        "Qr": None,
    }
    reasons = {row["op"]: row["reason"] for row in result["uncounted"]}
    assert reasons == {"Relu": "unknown-shape", "MyOp": "unknown-op", "Qr": "no-formula"}


def test_a_conditional_counts_its_dearer_branch_and_a_loop_its_turns():
    cheap = function("cheap", ONE, {"t:y:0": FLOAT}, unary("t", "Tanh", "a"))
    dear = function("dear", ONE, {"t:softmax:0": FLOAT}, unary("t", "Softmax", "a"))
    choice = node(
        "c", "If", "p", "x", Tcond=BOOL, Tin=[FLOAT], Tout=[FLOAT], then_branch=func("cheap"), else_branch=func("dear")
    )
    inputs = placeholder("p", [], BOOL), placeholder("x", [4])
    switched = unary("s", "Switch", "x", "p"), unary("a", "Softmax", "s"), unary("b", "Tanh", "s:1")
    for parts in ([choice, cheap, dear], [*switched, unary("m", "Merge", "a", "b", N=2)]):
        cost = graphstat.count_cost(graph(*inputs, *parts))
        assert cost.flops == 20
        assert any("dearer branch" in note for note in cost.notes)
    looped = graphstat.count_cost(sample("while_loop.pbtxt"))
    assert {row.group: row.flops for row in looped.costs}["Tanh"] == 5 * 3


@pytest.mark.parametrize("by", ["op", "scope", "cluster", "node"])
def test_rows_add_up(by):
    cost = graphstat.count_cost(sample("convnet.pbtxt"), by=by)
    assert cost.variable_parameters == (72 + 8) + (1152 + 16) + (7840 + 10)
    assert sum(row.parameters for row in cost.costs) == cost.variable_parameters
    assert sum(row.flops for row in cost.costs) == cost.flops > 2 * (28 * 28 * 72 + 14 * 14 * 1152 + 7840)
    assert [row.flops for row in cost.costs] == sorted((row.flops for row in cost.costs), reverse=True)


def test_each_variable_counts_once_and_apart_from_constants():
    twins = [node(name, "VarHandleOp", dtype=FLOAT, shape=shape([2, 3]), shared_name="w") for name in "ab"]
    cost = graphstat.count_cost(graph(*twins, floats("k", [5])))
    assert (cost.variable_parameters, cost.constant_elements, cost.constant_bytes) == (6, 5, 20)
    assert graphstat.count_cost(case("training-graph-outputs")).variable_parameters == 16
    assert graphstat.count_cost(case("short-const-values")).constant_elements == 13


def test_the_signature_and_the_selection_say_what_runs():
    assert "Softmax" in flops_by_op(sample("saved_model"))
    assert "Softmax" not in flops_by_op(sample("saved_model"), selection=Selection(signature="embed"))
    assert flops_by_op(case("ops-inside-functions"), selection=Selection(ops="MatMul")) == {"MatMul": 256}
    assert flops_by_op(case("ops-inside-functions"), selection=Selection(function="inner")) == {"MatMul": 128}


def test_a_called_function_belongs_to_the_cluster_of_its_call():
    body = function("f", ONE, {"t:y:0": FLOAT}, unary("t", "Tanh", "a"))
    model = graph(placeholder("x", [4]), call("c", "f", "x", _XlaCluster="cluster_3"), call("d", "f", "x"), body)
    assert flops_by_op(model, by="cluster") == {"cluster_3": 4, None: 4}


def test_the_largest_and_the_repeated_constants(cli, saved):
    parts = (
        floats("a", [1000], "float_val: 1"),
        floats("b", [1000], "float_val: [1, 1]"),
        floats("c", [1000]),
        floats("d", [2000]),
    )
    result = cli("cost", saved(*parts), "--json").json
    assert [(row["name"], row["bytes"]) for row in result["constants"]][:2] == [("d", 8000), ("a", 4000)]
    assert [(row["names"], row["bytes"]) for row in result["duplicates"]] == [(["a", "b"], 4000)]
    spelled_out = floats("e", [20], f"float_val: {list(range(20))}")
    last = graphstat.count_cost(graph(*parts, spelled_out)).constants[-1]
    assert (last.name, last.bytes, last.stored_bytes) == ("e", 80, 80)


def test_a_layer_is_one_row_with_its_variables_and_helpers():
    cost = graphstat.count_cost(sample("sentiment"), by="scope", depth=2)
    rows = {row.group: row for row in cost.costs if row.parameters}
    assert {scope: row.parameters for scope, row in rows.items()} == {
        "sentiment/embedding": 800,
        "sentiment/lstm": 544,
        "sentiment/scores": 27,
    }
    assert all(row.flops for row in rows.values())
    helped = graph(placeholder("x"), ints("dense/Sum/axis", 0), unary("dense/Sum", "Sum", "x", "dense/Sum/axis"))
    assert {row.group for row in graphstat.count_ops(helped, by="scope", depth=2).ops} == {None, "dense"}


def test_people_are_not_shown_tiny_duplicates(cli, saved):
    for size, is_shown in ((1, False), (16, True)):
        path = saved(*(floats(f"c{n}", [size], "float_val: 1") for n in range(40)))
        assert ("Identical constants" in cli("cost", path).out) == is_shown


def test_a_vocabulary_that_only_an_initializer_reads_counts():
    kinds = {"Tin": FLOAT, "Tout": FLOAT}
    tables = (node(name, "HashTableV2", key_dtype=FLOAT, value_dtype=FLOAT) for name in ("used", "unused"))
    fills = [
        node(f"fill_{name}", "LookupTableImportV2", name, keys, keys, **kinds)
        for name, keys in (("used", "a"), ("unused", "b"))
    ]
    lookup = node("y", "LookupTableFindV2", "used", "x", "x", **kinds)
    model = graph(placeholder("x"), *tables, floats("a", [5]), floats("b", [7]), *fills, lookup)
    assert graphstat.count_cost(model).constant_elements == 5
    assert "LookupTableFindV2" in graphstat.html_report(model)


def test_what_a_gradient_loop_pops_has_the_shape_that_was_pushed():
    stack = ints("limit", -1), node("stack", "StackV2", "limit", elem_type=FLOAT)
    moves = unary("push", "StackPushV2", "stack", "x"), node("pop", "StackPopV2", "stack", "^push", elem_type=FLOAT)
    model = graph(placeholder("x", [3, 3]), *stack, *moves, unary("y", "MatMul", "pop", "pop"))
    assert graphstat.count_cost(model, graphstat.Selection(view="file")).flops == 2 * 27


def test_the_batch_is_the_one_that_the_graph_fixes():
    parts = floats("state", [8, 2]), ints("axis", 1), unary("both", "ConcatV2", "x", "state", "axis", N=2)
    cost = graphstat.count_cost(graph(placeholder("x", [None, 3]), *parts, unary("y", "Tanh", "both")))
    assert (cost.sizes, cost.flops) == ((), 8 * 5)


def test_nested_conditionals_count_their_costliest_sides():
    inputs = placeholder("p", [], BOOL), placeholder("q", [], BOOL), placeholder("x", [4])
    inner = (
        unary("t", "Switch", "s:1", "q"),
        unary("a", "Rsqrt", "t"),
        unary("b", "Rsqrt", "t:1"),
        unary("m", "Merge", "a", "b", N=2),
    )
    outer = (
        unary("s", "Switch", "x", "p"),
        unary("c", "Rsqrt", "s"),
        unary("d", "Tanh", "c"),
        unary("y", "Merge", "m", "d", N=2),
    )
    assert graphstat.count_cost(graph(*inputs, *inner, *outer)).flops == 8 + 4  # the inner sides' 8 and 8 don't add up


def test_a_note_names_the_input_whose_rank_is_needed():
    model = graph(placeholder("tokens"), unary("y", "Tanh", "tokens"))
    for ask in (graphstat.count_cost, graphstat.summarize, graphstat.list_shapes):
        assert any("--input tokens=" in note for note in ask(model).notes)


def test_a_variable_counts_in_its_layer_and_not_in_its_regularizer():
    weight = node("kernels/w", "VariableV2", dtype=FLOAT, shape=shape([2, 3]))
    users = unary("loss/w/Regularizer/Square", "Square", "kernels/w"), unary("dense/y", "MatMul", "x", "kernels/w")
    cost = graphstat.count_cost(
        graph(placeholder("x", [1, 2]), weight, *users), graphstat.Selection(view="file"), by="scope"
    )
    assert {row.group: row.parameters for row in cost.costs if row.parameters} == {"dense": 6}


def test_parameters_that_lack_a_variable_say_so(cli, saved):
    variables = (node(name, "VariableV2", dtype=FLOAT, shape=shape(dims)) for name, dims in (("v", [3]), ("u", None)))
    path = saved(placeholder("x", [3]), *variables, unary("y", "AddN", "x", "v", "u", N=3))
    assert "at least 3 parameters" in cli("cost", path).out and "at least 3\n" in cli("summary", path).out
