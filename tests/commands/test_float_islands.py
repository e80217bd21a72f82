import numpy as np
import pytest

import graphstat
from tests.tflite_build import model, op, subgraph, tensor


@pytest.fixture
def islands(saved):
    return lambda *subgraphs: graphstat.check(saved(model(*subgraphs), name="model.tflite"), target="tflite-int8")


def chain(*codes, is_float=True):
    """Each result is named after its op and its place."""
    tensors, ops = [], []
    for place, code in enumerate(("input", *codes)):
        is_float = {"QUANTIZE": False, "DEQUANTIZE": True}.get(code, is_float)
        name = f"{code.lower()}{place}"
        ops += [op(code, [tensors[-1]["name"]], [name])] if tensors else []
        tensors.append(tensor(name, [4]) if is_float else tensor(name, [4], "int8", scale=0.5))
    return subgraph(tensors, ops)


def test_float_inputs_and_outputs_are_no_islands(islands):
    assert islands(chain("QUANTIZE", "TANH", "DEQUANTIZE")) == ()


def test_each_island_has_its_ops_and_its_borders(islands):
    found = islands(chain("EXP", "QUANTIZE", "TANH", "DEQUANTIZE", "SQUARE", "LOG", "SQUARE", "QUANTIZE"))
    assert [(own.severity, own.code, own.op, own.nodes) for own in found] == [
        ("warning", "stays-float", "EXP", 1),
        ("warning", "stays-float", "SQUARE", 3),
    ]
    assert [own.message for own in found] == [
        "In float: EXP, before the QUANTIZE quantize2.",
        "In float: SQUARE and LOG, after the DEQUANTIZE dequantize4, before the QUANTIZE quantize8.",
    ]


def test_a_float_model_is_one_island_in_all_its_subgraphs(islands):
    (island,) = islands(chain("TANH", "EXP"), chain("LOG"))
    assert (island.nodes, island.message) == (3, "No activation is quantized. In float: TANH, EXP and LOG.")
    assert "representative_dataset" in island.remedy


def test_so_is_one_with_quantized_weights(islands):
    tensors = [tensor("x", [1, 4]), tensor("w", values=np.ones((4, 4), "int8"), scale=0.5), tensor("y", [1, 4])]
    (island,) = islands(subgraph(tensors, [op("FULLY_CONNECTED", ["x", "w", None], ["y"])]))
    assert island.message == "No activation is quantized. In float: FULLY_CONNECTED."


def test_weights_that_are_unpacked_are_no_border_and_join_nothing(islands):
    tensors = [tensor(name, [4]) for name in ("w", "a", "b", "c", "d")]
    tensors += [tensor("packed", values=np.ones(4, "int8"), scale=0.5), tensor("q", [4], "int8", scale=0.5)]
    ops = [op("DEQUANTIZE", ["packed"], ["w"]), op("ADD", ["a", "w"], ["b"]), op("QUANTIZE", ["b"], ["q"])]
    ops += [op("DEQUANTIZE", ["q"], ["c"]), op("MUL", ["c", "w"], ["d"])]
    assert [own.message for own in islands(subgraph(tensors, ops))] == [
        "In float: ADD, before the QUANTIZE q.",
        "In float: MUL, after the DEQUANTIZE c.",
    ]


def test_an_embedding_of_integers_does_not_make_a_model_quantized(islands):
    tensors = [tensor("table", values=np.ones((9, 4), "int8"), scale=0.5), tensor("ids", [1], "int32")]
    tensors += [tensor("rows", [1, 4], "int8", scale=0.5), tensor("x", [1, 4]), tensor("y", [1, 4])]
    ops = [op("GATHER", ["table", "ids"], ["rows"]), op("DEQUANTIZE", ["rows"], ["x"]), op("TANH", ["x"], ["y"])]
    (island,) = islands(subgraph(tensors, ops))
    assert island.message == "No activation is quantized. In float: TANH."
