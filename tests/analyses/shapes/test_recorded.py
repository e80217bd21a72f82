from graphstat import list_shapes
from tests.build import FLOAT, INT64, case, graph, node, sample, shape


def recorded(loaded):
    return {tensor.name: tensor.shape for tensor in list_shapes(loaded, recorded=True).tensors}


def attr_rows(loaded, key):
    return [(row.dtype, row.shape) for row in list_shapes(loaded, recorded=True).attrs if row.attr == key]


def test_not_recorded_unknown_rank_and_scalar_differ():
    assert recorded(case("unknown-rank-vs-scalar")) == {"anyrank:0": None, "scalar:0": (), "vector:0": (None,)}
    coverage = list_shapes(case("unknown-rank-vs-scalar"), recorded=True).coverage
    assert (coverage.tensors, coverage.rank_known, coverage.fully_known) == (4, 2, 1)


def test_an_old_placeholder_with_an_empty_shape_has_unknown_rank():
    assert recorded(case("legacy-scalar-placeholder")) == {"x:0": None}


def test_each_port_has_its_own_shape():
    shapes = recorded(case("two-ports-one-producer"))
    assert (shapes["cut:0"], shapes["cut:1"]) == ((2,), (5,))


def test_a_stale_shape_is_printed_as_written():
    assert recorded(case("stale-output-shapes"))["y:0"] == (2, 9)


def test_malformed_attrs_count_as_not_recorded():
    assert recorded(case("output-shapes-not-list")) == {"x:0": (2,)}
    assert attr_rows(case("output-shapes-not-list"), "_output_shapes") == []


def test_handle_shapes_describe_the_variable_and_not_the_handle():
    dump = sample("scorer_marked.pbtxt")
    assert attr_rows(dump, "_handle_shapes") == [("float32", (4, 8)), ("float32", (8, 2))]
    assert recorded(dump).get("matmul_readvariableop_resource:0", ()) == ()


def test_output_shapes_are_the_outputs_of_a_loop_but_the_elements_of_a_dataset():
    assert recorded(sample("while_loop.pbtxt"))["while:3"] == (None, 3)
    dataset = graph(node("d", "RangeDataset", output_types=[INT64, FLOAT], output_shapes=[shape([]), shape([0])]))
    assert (recorded(dataset), attr_rows(dataset, "output_shapes")) == ({}, [("int64", ()), ("float32", (0,))])


def test_function_arguments_and_bodies():
    rows = list_shapes(sample("while_loop.pbtxt"), recorded=True).tensors
    assert (None, 3) in [row.shape for row in rows if row.function and row.op == "_Arg"]
    assert [row.shape for row in rows if row.function and row.op == "Const"] == [()] * 3
