"""What the commands say of a .tflite."""

import numpy as np
import pytest

import graphstat
from tests.build import SAMPLES
from tests.tflite_build import model, op, subgraph, tensor
from tests.tflite_models import ALL, dense, ones

FLOAT, INT8 = SAMPLES / "convnet.tflite", SAMPLES / "convnet_int8.tflite"
PARAMETERS = (9 * 8 + 8) + (72 * 16 + 16) + (784 * 10 + 10)


def in_integers(dtype):
    tensors = [tensor(name, [1, 4], dtype, scale=1) for name in "xy"]
    return [*tensors, ones("w", 4, 4, dtype="int8", scale=1)], [op("FULLY_CONNECTED", ["x", "w"], ["y"])]


def unpacked(weights, name="unpacked"):
    tensors = [weights, tensor(name, [4, 4]), tensor("x", [1, 4]), tensor("y", [1, 4])]
    return tensors, [op("DEQUANTIZE", [weights["name"]], [name]), op("FULLY_CONNECTED", ["x", name], ["y"])]


def with_float_tail():
    tensors, steps = in_integers("int8")
    tail = [op("DEQUANTIZE", ["y"], ["real"]), op("SQUARE", ["real"], ["squared"])]
    return [*tensors, tensor("real", [1, 4]), tensor("squared", [1, 4])], steps + tail


def embedding():
    tensors = [tensor("ids", [2], "int32"), ones("w", 9, 4, dtype="int8", scale=1), *(tensor(n, [2, 4]) for n in "hy")]
    return tensors, [op("EMBEDDING_LOOKUP", ["ids", "w"], ["h"]), op("TANH", ["h"], ["y"])]


@pytest.mark.parametrize(
    ("graph", "name", "share"),
    [
        (dense(ones("w", 4, 4)), "float", 0),
        (subgraph(*unpacked(ones("w", 4, 4, dtype="float16"))), "float16", 0),
        (dense(ones("w", 4, 4, dtype="int8", scale=1)), "dynamic range", 1),
        (subgraph(*unpacked(ones("w", 4, 4, dtype="int8", scale=1))), "dynamic range", 0),
        (subgraph(*embedding()), "dynamic range", 0),
        (subgraph(*in_integers("int8")), "int8", 1),
        (subgraph(*in_integers("uint8")), "int8", 1),
        (subgraph(*in_integers("int16")), "int16", 1),
        (subgraph(*with_float_tail()), "mixed", 32 / 36),
        (subgraph(in_integers("int8")[0], [op("Mine", ["x", "w"], ["y"])]), "int8", None),
    ],
)
def test_the_scheme_and_its_share_of_integers(cli, saved, graph, name, share):
    found = cli("summary", saved(model(graph)), "--json").json["quantization"]
    assert found == {"scheme": name, "integer_share": share}


@pytest.mark.parametrize("path", [FLOAT, INT8])
def test_the_weights_are_the_parameters(path):
    assert graphstat.summarize(path).model.parameters == PARAMETERS
    assert graphstat.count_cost(path).flops == graphstat.count_cost(SAMPLES / "convnet.pbtxt").flops


def test_nobody_reads_that_there_are_zero_parameters(cli, saved):
    path = saved(ALL["custom"])
    assert "none, unless they are inside Mine" in cli("summary", path).out
    assert "0 parameters" not in cli("cost", path).out


def test_the_integers_stand_for_the_float_models_weights():
    exact, rounded = ({row.name: row for row in graphstat.read_weights(path).weights} for path in (FLOAT, INT8))
    for name in ("conv1/Conv2D", "conv2/Conv2D", "dense/matmul", "dense/bias"):
        half_a_step = max(-exact[name].min, exact[name].max) / 254
        assert np.allclose([rounded[name].min, rounded[name].max], [exact[name].min, exact[name].max], 0, half_a_step)


def test_json_has_a_number_a_list_or_null_for_a_scale(cli, saved):
    tensors = [
        tensor("x", [1, 4], "int8", scale=0.5, zero_point=3),
        ones("w", 2, 4, dtype="int8", scale=[1, 2]),
        tensor("y", [1, 2]),
    ]
    path = saved(model(subgraph(tensors, [op("FULLY_CONNECTED", ["x", "w"], ["y"])])))
    found = {row["name"]: (row["scale"], row["zero_point"]) for row in cli("shapes", path, "--json").json["tensors"]}
    assert found == {"x": (0.5, 3), "w": ([1, 2], [0, 0]), "y": (None, None)}
    (row,) = cli("summary", path, "--json").json["inputs"]
    assert (row["scale"], row["zero_point"]) == (0.5, 3)


def test_an_int8_model_has_no_float_work(cli):
    assert {row["dtype"] for row in cli("cost", INT8, "--by", "dtype", "--json").json["costs"]} == {"int8", "int32"}
    assert {row.group for row in graphstat.count_ops(INT8, by="dtype").ops} == {"int8"}


def test_operators_and_nodes_are_told_apart(cli):
    assert all("7 operators" in cli(command, INT8).out for command in ("summary", "ops"))
    assert all("15 nodes" in cli(command, INT8).out for command in ("summary", "nodes"))


def test_allow_takes_builtin_names_and_notes_a_misspelt_one(cli, saved):
    names = b"CONV_2D\nMAX_POOL2D\nRESHAPE\nFULLY_CONNECTED\nSOFTMAX\nTANH\nFlexErf\n"
    result = cli("ops", INT8, "--allow", saved(names), "--json")
    assert (result.code, [row["op"] for row in result.json["offenders"]]) == (1, ["MAX_POOL_2D"])
    assert "neither in the graph nor in TFLite: MAX_POOL2D." in result.out + result.err
    assert cli("ops", INT8, "--allow", saved(names + b"MAX_POOL_2D\n")).code == 0


def test_a_tensor_is_called_by_its_name_in_the_file(cli):
    fused = "conv1/Relu;conv1/BiasAdd;conv1/Conv2D;conv1/bias"
    assert fused in {row.name for row in graphstat.read_weights(INT8).weights}
    assert fused in {row.name for row in graphstat.list_shapes(INT8).tensors}
    (output,) = cli("show", INT8, fused, "--json").json["outputs"]
    assert (output["tensor"], len(output["scale"])) == (fused, 8)
    by_scope = cli("weights", INT8, "--by", "scope", "--depth", "2")
    assert ";" not in by_scope.out


def parameters_by_scope(content):
    return {row.group: row.parameters for row in graphstat.count_cost(content, by="scope").costs if row.flops}


def test_weights_are_in_the_scope_of_their_reader():
    assert parameters_by_scope(INT8) == {"conv1": 80, "conv2": 1168, "dense": 7850, None: 0}
    tensors, steps = unpacked(ones("arith.constant", 4, 4, dtype="float16"), "tfl.dequantize")
    tensors[-1], steps[-1]["outputs"] = tensor("layer/MatMul", [1, 4]), ["layer/MatMul"]
    assert parameters_by_scope(model(subgraph(tensors, steps))) == {"layer": 16}


def test_the_last_operator_is_in_the_scope_of_its_weights():
    content = model(subgraph(*unpacked(ones("scores/MatMul", 4, 4, dtype="float16"))))
    assert parameters_by_scope(content) == {"scores": 16}


def test_a_drawing_has_layers_and_no_box_for_an_input_that_is_left_out(cli, saved):
    assert all(f'label="{scope}"' in cli("draw", INT8).out for scope in ("conv1", "conv2", "dense"))
    content = model(subgraph([tensor("x", [2]), tensor("y", [2])], [op("Mine", [None, "x"], ["y"])]))
    assert "Omitted" not in cli("draw", saved(content)).out


@pytest.mark.parametrize("words", [["clusters"], ["why", "images"], ["extract", "-o", "-"]])
def test_what_is_for_tensorflow_graphs_says_so(cli, words):
    result = cli(words[0], INT8, *words[1:])
    assert result.code == 2
    assert "for TensorFlow graphs" in result.err


@pytest.mark.parametrize("name", ALL)
def test_a_sound_file_has_no_faults(cli, saved, name):
    assert [cli(command, saved(ALL[name])).code for command in ("check", "weights", "functions")] == [0, 0, 0]
