"""Shapes through calls, loops, handles and partly known values. The expected shapes follow from what the ops do."""

import pytest

import graphstat
from graphstat import GraphstatError, Selection, ShapeOptions
from tests.build import (
    BOOL,
    FLOAT,
    INT32,
    RESOURCE,
    SAMPLES,
    STRING,
    call,
    case,
    dtype,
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
VARIANT = dtype("VARIANT")


def shapes(model, selection=None, **options):
    rows = graphstat.list_shapes(model, selection or Selection(), ShapeOptions(**options)).tensors
    return {f"{row.function}/{row.name}" if row.function else row.name: row.shape for row in rows}


def grow(name, source):
    """Twice as many rows."""
    return ints(f"{name}_by", [2, 1]), unary(name, "Tile", source, f"{name}_by")


def test_an_unknown_batch_cancels_out_of_a_reshape():
    model = graph(
        placeholder("x", [None, 7, 7, 16]),
        unary("h", "Relu", "x"),
        unary("shapes", "ShapeN", "h", "x", N=2),
        *(ints(name, [value]) for name, value in (("zero", 0), ("one", 1))),
        unary("batch", "StridedSlice", "shapes:1", "zero", "one", "one", T=INT32, Index=INT32, shrink_axis_mask=1),
        ints("rest", -1),
        unary("to", "Pack", "batch", "rest", T=INT32, N=2),
        unary("flat", "Reshape", "h", "to"),
        placeholder("other", [7, None, 7, 16]),
        unary("unrelated", "Reshape", "other", "to"),
    )
    assert (shapes(model)["flat:0"], shapes(model)["unrelated:0"]) == ((None, 784), (None, None))


def test_split_and_padded_text_has_a_row_for_each_line():
    """As Keras's TextVectorization does it."""
    long = dtype("INT64")
    slicing = {"T": long, "Index": INT32, "shrink_axis_mask": 1}
    kinds = {"num_row_partition_tensors": 2, "row_partition_types": ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]}
    model = graph(
        placeholder("lines", [None], STRING),
        placeholder("blank", [], STRING),
        node("words", "StringSplitV2", "lines", "blank"),
        *(ints(name, value) for name, value in (("zero", [0]), ("one", [1]), ("to", [-1, 12]))),
        node("rows", "StridedSlice", "words:2", "zero", "one", "one", **slicing),
        placeholder("row_ids", [None], long),
        node("padded", "RaggedTensorToTensor", "to", "words:1", "blank", "rows", "row_ids", T=STRING, **kinds),
    )
    assert shapes(model, inputs={"lines": (5,)})["padded:0"] == (5, 12)
    assert shapes(model)["padded:0"] == (None, 12)


def test_a_function_has_what_holds_for_all_its_calls_and_each_call_its_own_result():
    body = function("f", ONE, {"t:y:0": FLOAT}, unary("t", "Tanh", "a"))
    found = shapes(
        graph(placeholder("x", [2, 3]), placeholder("y", [4, 3]), call("c", "f", "x"), node("d", "f", "y"), body)
    )
    assert (found["c:0"], found["d:0"], found["f/t:0"]) == ((2, 3), (4, 3), (None, 3))


@pytest.mark.parametrize("op", ["If", "Case"])
def test_a_conditional_gives_what_holds_for_every_branch(op):
    library = function("f", ONE, {"a": FLOAT}), function("g", ONE, {"t:output:0": FLOAT}, *grow("t", "a"))
    branches = {"then_branch": func("f"), "else_branch": func("g"), "Tcond": INT32}
    attrs = branches if op == "If" else {"branches": [func("f"), func("g")]}
    choice = node("c", op, "p", "x", Tin=[FLOAT], Tout=[FLOAT], **attrs)
    assert shapes(graph(placeholder("p", [], INT32), placeholder("x", [2, 3]), choice, *library))["c:0"] == (None, 3)


def test_a_while_loop_reaches_a_fixed_point():
    args = {"a": FLOAT, "b": FLOAT, "c": FLOAT}
    # What grows reaches `b` only on the second turn.
    body = function("body", args, {"t:output:0": FLOAT, "a": FLOAT, "c": FLOAT}, *grow("t", "a"))
    cond = function("cond", args, {"p:y:0": BOOL}, unary("p", "IsNan", "b"))
    loop = node("w", "While", "x", "x", "x", T=[FLOAT] * 3, cond=func("cond"), body=func("body"))
    found = shapes(graph(placeholder("x", [2, 3]), loop, body, cond))
    assert [found[name] for name in ("w:0", "w:1", "w:2", "cond/p:0")] == [(None, 3), (None, 3), (2, 3), (None, 3)]


def test_a_while_loop_keeps_the_values_that_it_does_not_change():
    args = {"fixed": INT32, "growing": INT32}
    doubled = unary("d", "AddV2", "growing", "growing", T=INT32)
    body = function("body", args, {"fixed": INT32, "d:z:0": INT32}, doubled)
    cond = function("cond", args, {"p:z:0": BOOL}, unary("p", "Less", "fixed", "growing", T=INT32))
    loop = node("w", "While", "k", "k", T=[INT32] * 2, cond=func("cond"), body=func("body"))
    fills = [unary(f"fill{port}", "Fill", f"w:{port}", "x") for port in (0, 1)]
    found = shapes(graph(placeholder("x", []), ints("k", [2, 3]), loop, body, cond, *fills))
    assert (found["fill0:0"], found["fill1:0"]) == ((2, 3), (None, None))


def test_a_merge_loop_reaches_a_fixed_point_in_shapes_and_values():
    def loop(name, start, kind):
        return (
            unary(f"{name}_enter", "Enter", start, T=kind, frame_name="f"),
            unary(name, "Merge", f"{name}_enter", f"{name}_next", T=kind, N=2),
            unary(f"{name}_next", "NextIteration", f"{name}_step", T=kind),
        )

    model = graph(
        *(placeholder("x", [2, 3]), *loop("m", "x", FLOAT), *grow("m_step", "m"), unary("out", "Exit", "m")),
        *(ints("one", [1]), *loop("n", "one", INT32), unary("n_step", "AddV2", "n", "n", T=INT32)),
        *(floats("zero", []), unary("filled", "Fill", "n", "zero")),
    )
    assert (shapes(model)["out:0"], shapes(model)["filled:0"]) == ((None, 3), (None,))


def test_handles_carry_shapes_into_functions():
    reads = function("f", {"v": RESOURCE}, {"r:value:0": FLOAT}, node("r", "ReadVariableOp", "v", dtype=FLOAT))
    argument = node("arg", "_Arg", T=RESOURCE, index=0, _handle_shapes=[shape([5])], _handle_dtypes=[FLOAT])
    calls = [call(f"of_{name}", "f", name, Tin=[RESOURCE]) for name in ("var", "arg")]
    found = shapes(graph(node("var", "VarHandleOp", dtype=FLOAT, shape=shape([2, 3])), argument, *calls, reads))
    assert (found["of_var:0"], found["of_arg:0"]) == ((2, 3), (5,))


def test_lists_arrays_queues_and_tables_remember_what_they_hold():
    listed = {"element_dtype": FLOAT}
    model = graph(
        *(placeholder("x", [2, 3]), ints("four", 4), ints("any", -1), placeholder("keys", [6], STRING)),
        node("empty", "TensorListReserve", "any", "four", shape_type=INT32, **listed),
        node("list", "TensorListSetItem", "empty", "four", "x", **listed),
        node("stacked", "TensorListStack", "list", "any", **listed),
        node("array", "TensorArrayV3", "four", dtype=FLOAT),
        unary("flow", "TensorArrayWriteV3", "array", "four", "x", "array:1"),
        node("read", "TensorArrayReadV3", "array", "four", "flow", dtype=FLOAT),
        node("queue", "FIFOQueueV2", component_types=[FLOAT], shapes=[shape([7])]),
        node("many", "QueueDequeueManyV2", "queue", "four", component_types=[FLOAT]),
        node("table", "MutableHashTableOfTensorsV2", key_dtype=STRING, value_dtype=FLOAT, value_shape=shape([8])),
        node("found", "LookupTableFindV2", "table", "keys", "x", Tin=STRING, Tout=FLOAT),
        node("all", "LookupTableExportV2", "table", Tkeys=STRING, Tvalues=FLOAT),
    )
    expected = {"stacked:0": (4, 2, 3), "read:0": (2, 3), "many:0": (4, 7), "found:0": (6, 8), "all:1": (None, 8)}
    assert shapes(model).items() >= expected.items()


def test_given_shapes_flow_and_recorded_ones_give_way(cli):
    rows = cli("shapes", SAMPLES / "convnet.pbtxt", "--batch", 5, "--json").json["tensors"]
    found = {row["name"]: (row["shape"], row["source"]) for row in rows}
    assert (found["images:0"], found["probabilities:0"]) == (([5, 28, 28, 1], "given"), ([5, 10], "inferred"))
    assert found["conv1/kernel:0"] == ([], "recorded")
    answer = graphstat.list_shapes(sample("convnet.pbtxt"), options=ShapeOptions(inputs={"images": [1, 56, 56, 1]}))
    assert ({row.name: row.shape for row in answer.tensors}["probabilities:0"], answer.findings) == ((4, 10), ())


def test_a_shape_recorded_for_another_input_is_not_trusted():
    model = graph(placeholder("x", [2, 3]), node("y", "MyOp", "x", _output_shapes=[shape([2, 3])]))
    assert (shapes(model)["y:0"], shapes(model, inputs={"x": [5, 3]})["y:0"]) == ((2, 3), None)


@pytest.mark.parametrize(
    ("written", "expected"),
    [("x=", []), ("x=?,2", [None, 2]), ("x:0=[1, -1]", [1, None]), ("x=1x2", [1, 2]), ("x=(None, 3)", [None, 3])],
)
def test_spellings_of_an_input(cli, saved, written, expected):
    assert cli("shapes", saved(placeholder("x")), "--input", written, "--json").json["tensors"][0]["shape"] == expected


@pytest.mark.parametrize(
    ("written", "cause"),
    [("x", "a name and a shape"), ("x=2a", "a name"), ("xx=1", "mean x?"), ("x:3=1", "no output 3")],
)
def test_a_bad_input_is_refused(cli, saved, written, cause):
    result = cli("shapes", saved(placeholder("x")), "--input", written)
    assert result.code == 2
    assert cause in result.err


def test_an_input_may_be_named_by_its_key_or_inside_a_function():
    assert shapes(sample("saved_model"), inputs={"features": [9, 3]})["scores:0"] == (9, 2)
    model = graph(function("f", ONE, {"t:y:0": FLOAT}, unary("t", "Tanh", "a")))
    assert shapes(model, Selection(function="f"), inputs={"a": [4]})["f/t:0"] == (4,)


def test_a_contradiction_is_a_finding_and_inference_goes_on():
    model = graph(placeholder("x", [2, 3]), unary("bad", "MatMul", "x", "x"), unary("fine", "Relu", "x"))
    answer = graphstat.list_shapes(model)
    assert [(f.node, f.code) for f in answer.findings] == [("bad", "shape-contradiction")]
    assert "[2,3], [2,3]" in answer.findings[0].message
    assert [row.shape for row in answer.tensors] == [(2, 3), None, (2, 3)]


def test_the_cases():
    stale = graphstat.list_shapes(case("stale-output-shapes"))
    assert (stale.tensors[1].shape, stale.findings[0].node) == ((2, 3), "y")
    assert "[2,9]" in stale.findings[0].message
    assert [f.code for f in graphstat.list_shapes(case("output-shapes-not-list")).findings] == ["malformed-attr"] * 2
    assert shapes(case("named-output-refs"))["best/top:1"] == (2,)
    assert [shapes(case("two-ports-one-producer"))[f"cut:{port}"] for port in (0, 1)] == [(2,), (5,)]
    assert graphstat.list_shapes(case("while-loop-cycle")).findings == ()


def test_an_op_with_no_rule_is_named_and_a_user_can_add_one(cli, saved):
    parts = placeholder("x", [2, 3]), node("y", "Flip", "x"), unary("z", "Relu", "y")
    assert "lost at Flip (2)" in cli("shapes", saved(*parts)).out
    assert shapes(graph(*parts), rules={"Flip": lambda node, inputs: [inputs[0][::-1]]})["z:0"] == (3, 2)
    assert graphstat.list_shapes(graph(*parts)).tensors[1].dtype == "float32"  # as its reader requires


def test_recursion_huge_constants_and_multiplying_calls_end():
    recursive = function("f", ONE, {"c:r0:0": FLOAT}, *grow("t", "a"), node("c", "f", "t:output:0"))
    assert shapes(graph(placeholder("x", [1, 1]), node("y", "f", "x"), recursive))["y:0"] is None
    huge = graph(floats("k", [10**9, 10**9]), ints("n", [10**9]), unary("f", "Fill", "n", "n", T=INT32))
    assert list(shapes(huge).values()) == [(10**9, 10**9), (1,), (10**9,)]
    levels = [
        function(
            f"f{n}",
            ONE,
            {"c:r0:0": FLOAT},
            *grow("t", "a"),
            node("b", f"f{n + 1}", "t:output:0"),
            node("c", f"f{n + 1}", "b:r0:0"),
        )
        for n in range(300)
    ]
    answer = graphstat.list_shapes(graph(placeholder("x", [None, 1]), node("y", "f0", "x"), *levels))
    assert any("nested over 60 deep" in note for note in answer.notes)


def test_a_call_with_no_arguments():
    constant = function("f", {}, {"k:output:0": FLOAT}, floats("k", [3]))
    assert shapes(graph(call("c", "f", Tin=[]), constant))["c:0"] == (3,)


def test_sizes_must_be_possible():
    with pytest.raises(GraphstatError, match="no tensor can have"):
        ShapeOptions(batch=-3)


def test_summary_and_cluster_detail_use_inferred_shapes():
    model = graph(placeholder("x", [None, 3]), floats("w", [3, 4]), unary("y", "MatMul", "x", "w"))
    assert graphstat.summarize(model).outputs[0].shape == (None, 4)
    inputs = graphstat.find_clusters(sample("scorer.pbtxt"), detail=True).detail.boundaries[0].inputs
    assert [(tensor.shape, tensor.varies) for tensor in inputs] == [((None, 4), True), ((4, 8), False)]
