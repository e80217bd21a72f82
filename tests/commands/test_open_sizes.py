"""Named sizes in clusters, check, extract, show and draw."""

import pytest

import graphstat
from graphstat import ClusterOptions, GraphstatError, Selection, ShapeOptions
from graphstat.analyses.boxes.labels import arrow_text
from tests.build import (
    BOOL,
    FLOAT,
    INT32,
    STRING,
    floats,
    func,
    function,
    graph,
    ints,
    meta_graph,
    node,
    placeholder,
    unary,
)

EVERY_CLUSTER = ClusterOptions(min_size=1)
X = placeholder("x", [None, None])


def boundaries(model, **options):
    return graphstat.find_clusters(model, EVERY_CLUSTER, detail=True, **options).detail.boundaries


def outside(name, source, dtype=FLOAT):
    """It hands a tensor on, and XLA has no kernel for it."""
    return node(name, "DeepCopy", source, T=dtype)


def shape_of(name, source):
    return unary(name, "Shape", source, out_type=INT32)


def broadcast_to(sizes):
    return placeholder("row", [1]), unary("y", "BroadcastTo", "row", sizes, Tidx=INT32)


def cluster_of_y(model, **options):
    (own,) = (own for own in boundaries(model, **options) if "y:0" in [tensor.name for tensor in own.outputs])
    return own


def sizes(**values):
    return ShapeOptions(sizes=values)


def test_a_cluster_names_only_the_sizes_of_its_own_inputs():
    summed = ints("axis", 1), unary("sum", "Sum", "x", "axis"), outside("copy", "sum")
    model = graph(X, *summed, unary("y", "Tanh", "copy"))
    first, second = boundaries(model)
    assert {first.recompiles_with, second.recompiles_with} == {("batch", "x_1"), ("batch",)}
    assert [(own.shape, own.dims) for own in cluster_of_y(model).inputs] == [((None,), ("batch",))]
    assert {own.recompiles_with for own in boundaries(model, shape_options=sizes(batch=4))} == {("x_1",), ()}


def test_a_constant_input_counts_by_its_value():
    own = cluster_of_y(graph(X, shape_of("shape", "x"), *broadcast_to("shape")))
    assert [(tensor.dims, tensor.varies) for tensor in own.inputs] == [((1,), False), ((2,), True)]
    assert own.recompiles_with == ("batch", "x_1")


def test_a_shape_that_is_read_as_data_compiles_nothing_again():
    own = cluster_of_y(graph(X, shape_of("shape", "x"), node("y", "Cast", "shape", SrcT=INT32, DstT=FLOAT)))
    assert [tensor.varies for tensor in own.inputs] == [False]
    assert own.recompiles_with == ()


def test_a_value_that_inference_loses_still_has_the_sizes_that_it_is_made_from():
    own = cluster_of_y(
        graph(X, shape_of("shape", "x"), node("bits", "Invert", "shape", T=INT32), *broadcast_to("bits"))
    )
    assert own.recompiles_with == ("batch", "x_1")
    assert not any(tensor.has_other_causes for tensor in own.inputs)


def test_a_constant_input_from_the_data_is_counted_without_a_name():
    model = graph(placeholder("x", [4, 8]), placeholder("axis", [], INT32), unary("y", "Sum", "x", "axis"))
    assert [(own.name, own.varies) for own in cluster_of_y(model).inputs] == [("x:0", False), ("axis:0", True)]
    assert '<td style="text-align: left">1 input</td>' in (
        graphstat.find_clusters(model, EVERY_CLUSTER, detail=True)._repr_html_()
    )


def test_the_size_that_a_pass_works_out_for_a_slice_has_its_own_shape():
    sliced = (
        placeholder("start", [2], INT32),
        ints("size", [1, -1]),
        unary("y", "Slice", "x", "start", "size", Index=INT32),
    )
    inputs = [tensor for own in boundaries(graph(placeholder("x", [4, 8]), *sliced)) for tensor in own.inputs]
    assert {own.dims for own in inputs if "static_shaped_slice" in own.name} == {(2,)}


def test_sizes_that_only_a_removed_node_ties_keep_one_name():
    """The optimizer drops a check whose result nothing reads."""
    added = placeholder("mask", [None, None]), unary("both", "AddV2", "x", "mask")
    model = graph(X, *added, unary("y", "Tanh", "mask", "^both"))
    assert "both" not in [own.name for own in graphstat.list_nodes(model, Selection(view="optimized")).nodes]
    assert [own.name for own in graphstat.count_cost(model).sizes] == ["batch", "x_1"]
    assert cluster_of_y(model).recompiles_with == ("batch", "x_1")


def test_a_size_from_the_data_has_its_name_in_the_model_even_in_a_branch():
    def branch(name):
        distinct = node("distinct", "Unique", "a", T=STRING, out_idx=INT32)
        numbers = node("numbers", "StringToNumber", "distinct:y:0", out_type=FLOAT)
        return function(
            name, {"a": STRING}, {"out:y:0": FLOAT}, distinct, numbers, unary("out", "Tanh", "numbers:output:0")
        )

    types = {"Tcond": BOOL, "Tin": [STRING], "Tout": [FLOAT], "_lower_using_switch_merge": True}
    choice = node("y", "If", "p", "text", then_branch=func("f"), else_branch=func("g"), **types)
    model = graph(placeholder("text", [9], STRING), placeholder("p", [], BOOL), choice, branch("f"), branch("g"))
    in_model = graphstat.list_shapes(model, Selection(view="model")).tensors
    expected = {own.function: own.dims for own in in_model if own.name == "numbers:0"}
    inputs = [tensor for own in boundaries(model) for tensor in own.inputs if tensor.name.endswith("numbers:0")]
    found = {"f" if "then" in own.name else "g": own.sizes for own in inputs}
    assert found == expected == {"f": ("distinct_size",), "g": ("distinct_size_2",)}


def test_check_for_xla_names_the_sizes_in_one_warning():
    model = graph(X, placeholder("z", [None, None, 3]), unary("y", "Tanh", "x"), unary("w", "Tanh", "z"))
    (own,) = graphstat.check(model, target="xla")
    assert (own.severity, own.code, own.nodes) == ("warning", "recompiles", 2)
    assert set(own.message.rpartition(": ")[2].rstrip(".").split(", ")) == {
        size.name for size in graphstat.count_cost(model).sizes
    }
    (own,) = graphstat.check(graph(X, unary("y", "Tanh", "x")), target="xla", shape_options=sizes(batch=2))
    assert own.message.endswith("open sizes: x_1.")


PAIRS = X, ints("shape", [-1, 6]), unary("rows", "Reshape", "x", "shape"), unary("y", "Tanh", "rows")


@pytest.mark.parametrize("target", [None, "xla", "tflite"])
@pytest.mark.parametrize(("length", "codes"), [(5, ["shape-contradiction"]), (12, [])])
def test_check_takes_a_size_as_it_takes_a_shape(target, length, codes):
    model = graph(*PAIRS)
    findings = graphstat.check(model, target=target, shape_options=sizes(batch=1, x_1=length))
    assert [own.code for own in findings] == codes
    assert findings == graphstat.check(model, target=target, shape_options=ShapeOptions(inputs={"x": [1, length]}))


@pytest.mark.parametrize(
    "ask",
    [
        lambda model, options: graphstat.check(model, shape_options=options),
        lambda model, options: graphstat.check(model, target="onnx", shape_options=options),
        lambda model, options: graphstat.extract(model, options=options),
        lambda model, options: graphstat.extract(model, Selection(view="optimized"), options),
        lambda model, options: graphstat.find_clusters(model, shape_options=options),
        graphstat.html_report,
    ],
)
def test_an_unknown_size_gets_the_names(ask):
    with pytest.raises(GraphstatError, match=r"No size is named length\. The names are batch, x_1\."):
        ask(graph(*PAIRS), sizes(length=5))


def test_a_report_refuses_a_value_that_the_graph_contradicts():
    with pytest.raises(GraphstatError, match=r"can't take batch=1, x_1=5\. At rows"):
        graphstat.html_report(graph(*PAIRS), sizes(batch=1, x_1=5))


@pytest.mark.parametrize("target", [None, "xla", "tfjs"])
def test_check_knows_the_sizes_of_every_signature(target):
    parts = X, unary("y", "Tanh", "x"), placeholder("z", [2, None]), unary("w", "Tanh", "z")
    signatures = {"serving_default": ({"ids": "x"}, {"y": "y"}), "other": ({"sound": "z"}, {"w": "w"})}
    model = graphstat.load(meta_graph(parts, **signatures))
    assert graphstat.check(model, target=target, shape_options=sizes(batch=1, ids_1=3, sound_1=5)) == ()
    with pytest.raises(GraphstatError, match="The names are batch, ids_1, sound_1"):
        graphstat.check(model, target=target, shape_options=sizes(length=5))


def stand_in(model, options, view="model"):
    nodes = graphstat.extract(model, Selection(names="y", view=view), options).nodes
    return next(own.attrs["shape"].dims for own in nodes if own.op == "Placeholder")


@pytest.mark.parametrize("view", ["file", "model", "optimized"])
def test_extract_fixes_only_the_sizes_that_are_given(view):
    model = graph(*PAIRS)
    assert stand_in(model, ShapeOptions(), view) == (None, 6)
    assert stand_in(model, sizes(batch=2), view) == (None, 6)
    assert stand_in(model, sizes(batch=2, x_1=9), view) == (3, 6)
    assert stand_in(model, ShapeOptions(inputs={"x": [2, 9]}), view) == (3, 6)


@pytest.mark.parametrize("options", [ShapeOptions(), sizes(batch=2)])
def test_a_size_that_is_only_found_is_not_written_or_folded(options):
    """The product needs 4 columns, but TensorFlow doesn't know that of x."""
    product = floats("w", [4, 8]), unary("product", "MatMul", "x", "w")
    model = graph(X, *product, unary("y", "Tanh", "x"), shape_of("shape", "x"))
    graphstat.count_cost(model, options=options)  # whose assumptions stay with the graph
    assert graphstat.show_node(model, "x").outputs[0].dims == ("batch", 4)
    assert stand_in(model, options) == (options.values.get("batch"), None)
    optimized = graphstat.extract(model, Selection(view="optimized", fetch=["product", "shape"]), options)
    by_name = {own.name: own for own in optimized.nodes}
    assert by_name["shape"].op == "Shape"
    assert by_name["x"].attrs["shape"].dims == (None, None)


def test_show_and_draw_give_formulas():
    model = graph(*PAIRS)
    detail = graphstat.show_node(model, "rows")
    assert [(own.shape, own.dims) for own in detail.outputs] == [((None, 6), ("(batch*x_1)//6", 6))]
    assert "float32 [batch,x_1]" in detail._repr_html_()
    drawing = graphstat.draw(model)
    assert {own.shape for own in drawing.arrows} == {(None, None), (None, 6)}
    assert '" [(batch*x_1)//6,6]"' in graphstat.to_dot(drawing)


def test_an_arrow_drops_a_long_formula_whole():
    long = "(decoder_input_ids_1+past_key_values_2)//2"
    assert arrow_text(1, False, [("batch", 4, long, "length")]) == "[batch,4,…,length]"
    assert arrow_text(2, False, [("batch", "decoder_input_ids_1"), ("batch", "input_ids_1", 32)]) == "2 tensors"
