"""How a .tflite becomes a graph, and what its values stand for."""

import gzip
import io
import sys

import numpy as np
import pytest

import graphstat
from graphstat import Selection, ShapeOptions
from tests.build import SAMPLES
from tests.tflite_build import model, op, subgraph, tensor
from tests.tflite_models import ALL, compressed_axis, dense, in_blocks, ints, ones, sparse

INT8 = SAMPLES / "convnet_int8.tflite"


def counts(content):
    return {row.op: row.count for row in graphstat.count_ops(content).ops}


def shapes(content, **inputs):
    rows = graphstat.list_shapes(content, options=ShapeOptions(inputs=inputs)).tensors
    return {row.name: row.shape for row in rows if row.function is None}


def node(content, name):
    return next(own for own in graphstat.load(content).nodes if own.name == name)


def values(content):
    weights = node(content, "w").attrs["value"]
    return np.concatenate(list(weights.arrays())).reshape(weights.shape).tolist()


def test_a_loop_runs_its_subgraphs():
    assert counts(ALL["loop"]) == {"WHILE": 1, "LESS": 1, "ADD": 1, "FULLY_CONNECTED": 1}
    assert [own.name for own in graphstat.load(ALL["loop"]).functions] == ["cond", "body"]
    cost = graphstat.count_cost(ALL["loop"], options=ShapeOptions(inputs={"x": (3, 4)}))
    assert (cost.multiply_adds, cost.variable_parameters) == (5 * 3 * 16, 16)
    assert shapes(ALL["loop"], x=(3, 4))["y"] == (3, 4)


def test_a_conditional_costs_its_costlier_branch():
    assert [own.name for own in graphstat.load(ALL["choice"]).functions] == ["subgraph_1", "subgraph_2"]
    assert graphstat.count_cost(ALL["choice"]).flops == 2 * 16
    assert shapes(ALL["choice"], x=(3, 4))["y"] == (3, 4)


def test_a_composite_is_a_call_of_its_decomposition():
    attrs = node(ALL["composite"], "y").attrs
    assert (attrs["name"], attrs["epsilon"], attrs["decomposition"].name) == (b"odml.project", 0.5, "project")
    assert graphstat.count_cost(ALL["composite"]).multiply_adds == 12
    assert shapes(ALL["composite"], x=(5, 4))["y"] == (5, 3)


def test_each_signature_has_its_own_subgraph():
    summary = graphstat.summarize(ALL["two_signatures"])
    assert summary.signatures == ("prefill", "decode")
    assert [(own.signature, own.key, own.name) for own in summary.outputs] == [
        ("prefill", "scores", "Call:0"),
        ("decode", "scores", "Call:1"),
    ]
    assert counts(ALL["two_signatures"]) == {"FULLY_CONNECTED": 2}
    assert graphstat.count_cost(ALL["two_signatures"], Selection(signature="decode")).multiply_adds == 12


def test_weights_in_one_buffer_count_once():
    assert graphstat.summarize(ALL["two_signatures"]).variable_parameters == 12
    tensors = [ones("w", 4, 4), tensor("tied", [4, 4], buffer=1), *(tensor(name, [1, 4]) for name in "xhy")]
    steps = [op("FULLY_CONNECTED", ["x", "w"], ["h"]), op("FULLY_CONNECTED", ["h", "tied"], ["y"])]
    cost = graphstat.count_cost(model(subgraph(tensors, steps, inputs=["x"])))
    assert (cost.variable_parameters, cost.multiply_adds, cost.duplicates) == (16, 32, ())


def test_large_weights_are_duplicates_only_if_they_are_equal_to_the_end():
    other = np.ones((300, 300), "float32")
    other[-1, -1] = 2
    tensors = [ones("a", 300, 300), tensor("b", values=other), ones("c", 300, 300), tensor("y", [300, 300])]
    cost = graphstat.count_cost(model(subgraph(tensors, [op("ADD_N", ["a", "b", "c"], ["y"])])))
    assert [own.names for own in cost.duplicates] == [("a", "c")]


def test_without_a_signature_the_first_subgraph_gives_the_inputs_and_outputs():
    summary = graphstat.summarize(ALL["choice"])
    assert summary.signatures == ()
    assert [own.name for own in (*summary.inputs, *summary.outputs)] == ["flag", "x", "y"]


@pytest.mark.parametrize("name", ["rows", "prefill_rows:0", "prefill_rows"])
def test_an_input_is_set_by_its_key_or_its_name(name):
    assert shapes(ALL["two_signatures"], **{name: (7, 4)})["Call:0"] == (7, 3)


def test_open_sizes_are_named():
    assert graphstat.count_cost(INT8).multiply_adds_formula == "290080*batch"


def test_a_fixed_size_can_be_resized():
    content = model(subgraph([tensor("x", [1, 4]), tensor("y", [1, 4])], [op("TANH", ["x"], ["y"])]))
    assert shapes(content, x=(6, 4))["y"] == (6, 4)


def test_tensors_without_names_get_those_of_their_ops():
    unnamed = [tensor(None, [2]) for _ in range(3)]
    content = model(subgraph(unnamed, [op("NEG", [0], [1]), op("NEG", [1], [2])], inputs=[0]))
    assert [own.name for own in graphstat.load(content).nodes] == ["input", "neg", "neg_1"]


def test_an_operator_that_no_output_needs_still_runs():
    cost = graphstat.count_cost(ALL["variable"])
    assert (cost.flops, cost.variable_parameters, cost.uncounted) == (3, 3, ())
    assert "ASSIGN_VARIABLE" in {row.op for row in graphstat.summarize(ALL["variable"]).model.ops}


def test_a_flex_op_is_tensorflows_op_with_its_attrs():
    assert shapes(ALL["custom"], x=(3, 4, 4, 4, 1))["pooled"] == (3, 2, 2, 2, 1)
    assert graphstat.count_cost(ALL["custom"]).flops == 8 * 8


def test_a_custom_op_has_its_options_and_is_uncounted():
    assert dict(node(ALL["custom"], "y").attrs) == {"rate": 3, "mode": b"fast", "axes": (1, 2), "op_version": 2}
    assert [(own.op, own.reason) for own in graphstat.count_cost(ALL["custom"]).uncounted] == [("Mine", "unknown-op")]


def test_a_newer_builtin_is_an_unknown_op_with_a_note():
    graph = graphstat.load(model(subgraph([tensor("x", [2]), tensor("y", [2])], [op(999, ["x"], ["y"])])))
    assert counts(graph) == {"BUILTIN_999": 1}
    assert [own.code for own in graph.diagnostics] == ["newer-builtins"]
    assert graphstat.count_cost(graph).uncounted[0].reason == "unknown-op"


def test_metadata_is_shown_if_it_is_a_short_text():
    assert graphstat.summarize(ALL["two_signatures"]).metadata == {"min_runtime_version": "1.5.0", "vocabulary": None}


def test_one_scale_for_a_tensor():
    weights = tensor("w", values=np.array([[0, 128, 255]], "uint8"), scale=0.5, zero_point=128)
    assert values(model(dense(weights))) == [[-64, 0, 63.5]]


@pytest.mark.parametrize(("axis", "expected"), [(0, [[0.5, 1], [4, 6]]), (1, [[0.5, 2], [1.5, 6]])])
def test_a_scale_for_each_channel(axis, expected):
    weights = tensor("w", values=np.array([[1, 2], [3, 4]], "int8"), scale=[0.5, 2], zero_point=[0, 1], axis=axis)
    content = model(dense(weights))
    assert values(content) == expected
    row = next(own for own in graphstat.list_shapes(content).tensors if own.name == "w")
    assert (row.scale, row.zero_point) == ((0.5, 2), (0, 1))


@pytest.mark.parametrize(
    ("scales", "details", "expected"),
    [
        ([1, 2, 3, 4], {"block_size": 2}, [[1, 1, 2, 2], [3, 3, 4, 4]]),
        ([1, 2], {"block_shape": [2, 2]}, [[1, 1, 2, 2], [1, 1, 2, 2]]),
        ([1, 2], {"table": "MultiAxisQuantization", "quantized_dimensions": [0]}, [[1, 1, 1, 1], [2, 2, 2, 2]]),
    ],
)
def test_a_scale_for_each_block(scales, details, expected):
    assert values(in_blocks(ones("w", 2, 4, dtype="int8"), np.array(scales, "float16"), **details)) == expected


def test_blocks_with_zero_points():
    content = in_blocks(ones("w", 1, 4, dtype="int8"), np.array([2, 3], "float32"), [0, -1], block_size=2)
    assert values(content) == [[2, 2, 6, 6]]


def test_narrow_integers_are_packed_with_the_first_in_the_lowest_bits():
    assert values(ALL["blocks"]) == [[1, 2, 3, 4], [-1, -2, 7, -8]]
    assert graphstat.count_cost(ALL["blocks"]).variable_bytes == 4
    assert values(model(dense(tensor("w", [1, 3], "int4", b"\x21\x0f", scale=2)))) == [[2, 4, -2]]
    assert values(model(dense(tensor("w", [1, 4], "int2", bytes([0b11_10_01_00]), scale=1)))) == [[0, 1, -2, -1]]


def test_scales_follow_the_values_from_chunk_to_chunk():
    scales = np.arange(1, 601)
    weights = tensor("w", [600, 1001], "int4", b"\x11" * 300_300, scale=scales)
    assert np.array_equal(values(model(dense(weights))), np.tile(scales[:, None], 1001))


def test_other_scales_make_other_weights():
    one, same, other = (
        node(model(dense(ones("w", 40, 2, dtype="int8", scale=[1] * 39 + [last]))), "w").attrs["value"]
        for last in (1, 1, 2)
    )
    assert one == same != other


def test_scales_that_do_not_fit_get_a_note():
    graph = graphstat.load(model(dense(ones("w", 3, 4, dtype="int8", scale=[1, 2]))))
    assert [own.code for own in graph.diagnostics] == ["unusable-scales"]


def test_a_scale_of_zero_is_none():
    assert values(model(dense(ones("w", 1, 2, dtype="int8", scale=0)))) == [[1, 1]]


@pytest.mark.parametrize("vector", ["Int32Vector", "Uint16Vector", "Uint8Vector"])
def test_sparse_rows(vector):
    content = sparse([1, 2, 3], [3, 3], [0, 1], [3, compressed_axis([0, 2, 2, 3], [0, 2, 1], vector)])
    assert values(content) == [[1, 0, 2], [0, 0, 0], [0, 3, 0]]


def test_sparse_columns_with_a_scale():
    content = sparse(np.array([1, 2], "int8"), [2, 2], [1, 0], [2, compressed_axis([0, 1, 2], [1, 0])], scale=0.5)
    assert values(content) == [[0, 1], [0.5, 0]]


def test_sparse_blocks_and_their_stored_bytes():
    assert values(ALL["sparse"]) == [[0, 0, 1, 2], [0, 0, 3, 4], [5, 6, 0, 0], [7, 8, 0, 0]]
    (weights,) = graphstat.count_cost(ALL["sparse"]).constants
    assert (weights.bytes, weights.stored_bytes) == (4 * 16, 4 * (8 + 3 + 2))


def test_strings():
    assert node(ALL["words"], "words").attrs["value"].values(5) == [b"one", b"", b"three"]


def test_buffers_after_the_flatbuffer():
    assert ALL["separate"].endswith(b"\1" * 12)
    assert values(ALL["separate"]) == [[1] * 4, [2] * 4, [3] * 4]


def test_values_in_another_file_are_counted_but_not_vouched_for(cli, saved):
    path = saved(model(dense(tensor("w", [3, 4], external_buffer=1))))
    assert graphstat.summarize(path).model.parameters == 12
    assert cli("weights", path).code == 1


def test_gzip_standard_input_and_bytes_give_the_same(cli, saved, monkeypatch):
    content = model(dense(tensor("w", values=np.arange(2**21 + 2**10, dtype="float32").reshape(-1, 4))))
    assert len(content) > 2**23  # so a piped copy is on disk
    for own in (content, INT8.read_bytes()):
        expected = cli("weights", saved(own), "--json").json["weights"]
        assert cli("weights", saved(gzip.compress(own, 1)), "--json").json["weights"] == expected
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(own)))
        assert cli("weights", "-", "--json").json["weights"] == expected
        assert [row.max for row in graphstat.read_weights(own).weights] == [row["max"] for row in expected]


def test_values_are_read_only_when_they_are_asked_for(saved):
    path = saved(ALL["separate"])
    graph = graphstat.load(path)
    path.write_bytes(b"")
    assert graphstat.summarize(graph).model.parameters == 12
    with pytest.raises(graphstat.GraphstatError, match="has changed"):
        next(graph.tensors()[0].arrays())


def test_shapes_and_single_numbers_are_no_parameters():
    tensors = [tensor("x", [2, 3]), ints("sizes", [6]), tensor("flat", [6]), ones("half"), tensor("y", [6])]
    steps = [op("RESHAPE", ["x", "sizes"], ["flat"]), op("MUL", ["flat", "half"], ["y"])]
    cost = graphstat.count_cost(model(subgraph(tensors, steps)))
    assert (cost.variable_parameters, cost.constant_elements) == (0, 2)
