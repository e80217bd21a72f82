import json
import struct

import pytest
from google.protobuf import json_format

import graphstat
from tests.build import FLOAT, INT32, INT64, STRING, dtype, function, node, placeholder, tensor, text_of, unary
from tests.protos import parsed


def constant(name, kind, dims):
    return node(
        name,
        "Const",
        dtype={"FLOAT": FLOAT, "INT32": INT32, "INT64": INT64, "STRING": STRING}[kind],
        value=tensor(kind, dims),
    )


def topology(*parts):
    return json_format.MessageToDict(parsed(text_of(*parts)))


@pytest.fixture
def model(tmp_path):
    def write(parts, weights=(), data=b"", **more):
        """The shards part in the middle of a number."""
        (tmp_path / "a.bin").write_bytes(data[:3])
        (tmp_path / "b.bin").write_bytes(data[3:])
        manifest = [{"paths": ["a.bin", "b.bin"], "weights": list(weights)}]
        (tmp_path / "model.json").write_text(
            json.dumps({"modelTopology": topology(*parts), "weightsManifest": manifest, **more})
        )
        return tmp_path

    return write


RESHAPE = placeholder("x", [2, 6]), constant("to", "INT64", [2]), unary("y", "Reshape", "x", "to", Tshape=INT64)
TO = {"name": "to", "shape": [2], "dtype": "int32"}


def shape_of_y(folder):
    return next(row.shape for row in graphstat.list_shapes(folder).tensors if row.name == "y:0")


def test_a_constant_in_a_shard_decides_a_shape(model):
    assert shape_of_y(model(RESHAPE, [TO], struct.pack("<2i", 3, -1))) == (3, 4)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(bytes(7), "lists 8 bytes, and 7 are in"), (b"...version https://git-lfs.github.com", "Git LFS")],
)
def test_a_shard_that_does_not_fit_is_named_and_not_read(model, data, cause):
    folder = model(RESHAPE, [TO], data)
    assert shape_of_y(folder) == (None, None)
    assert cause in graphstat.load(folder).notes[0]


def test_a_shard_outside_the_folder_is_not_read(model):
    folder = model(RESHAPE, weightsManifest=[{"paths": ["../a.bin"], "weights": [TO]}])
    assert "outside" in graphstat.load(folder).notes[0]


@pytest.mark.parametrize(
    ("quantization", "data"),
    [
        ({"dtype": "uint8", "min": -1, "scale": 0.5}, bytes([0, 5])),
        ({"dtype": "uint16", "min": -1, "scale": 0.5}, struct.pack("<2H", 0, 5)),
        ({"dtype": "float16"}, struct.pack("<2e", -1, 1.5)),
    ],
)
def test_a_quantized_constant(model, quantization, data):
    folder = model(
        [constant("w", "FLOAT", [2])],
        [{"name": "w", "shape": [2], "dtype": "float32", "quantization": quantization}],
        data,
    )
    value = graphstat.load(folder).nodes[0].attrs["value"]
    assert (value.values(2), value.stored_bytes, value.nbytes) == ([-1, 1.5], len(data), 8)


def test_a_shard_is_streamed_and_its_zeros_are_exact(model):
    count, scale = 2**22, 0.013
    entry = {"dtype": "float32", "quantization": {"dtype": "uint8", "min": -117 * scale, "scale": scale}}
    folder = model([constant("w", "FLOAT", [count])], [{"name": "w", "shape": [count], **entry}], b"u\0" * (count // 2))
    tensor = graphstat.load(folder).nodes[0].attrs["value"]
    assert max(map(len, tensor.arrays())) <= 2**18
    (row,) = graphstat.read_weights(folder).weights
    assert (row.zeros, row.min) == (count // 2, pytest.approx(-117 * scale))


def test_the_converters_fused_ops(model):
    slide = {"strides": [1, 1, 1, 1], "padding": "VALID", "fused_ops": ["BiasAdd"], "num_args": 1}
    inputs = placeholder("x", [1, 4, 4, 2]), placeholder("k", [3, 3, 2, 1]), placeholder("b", [2])
    folder = model(
        [*inputs, unary("d", "FusedDepthwiseConv2dNative", "x", "k", "b", **slide), node("y", "Prelu", "d", "b")]
    )
    assert (shape_of_y(folder), graphstat.count_cost(folder).flops) == ((1, 2, 2, 2), 8 * (2 * 9 + 1 + 1))
    assert not graphstat.check(folder)


def test_the_initializer_is_a_function_and_its_vocabulary_counts(model):
    table = node("table", "HashTableV2", key_dtype=STRING, value_dtype=STRING)
    fill = node("fill", "LookupTableImportV2", "table", "words", "words", Tin=STRING, Tout=STRING)
    find = node("y", "LookupTableFindV2", "table", "x", "x", Tin=STRING, Tout=STRING)
    folder = model(
        [table, placeholder("x", [], STRING), find],
        [{"name": "words", "shape": [2], "dtype": "string"}],
        b"\1\0\0\0a\2\0\0\0bc",
        modelInitializer=topology(table, constant("words", "STRING", [2]), fill),
    )
    assert "LookupTableImportV2" in [row.op for row in graphstat.count_ops(folder).ops]
    cost = graphstat.count_cost(folder)
    assert (cost.constant_elements, cost.constant_bytes) == (2, 3)
    assert not graphstat.check(folder)


@pytest.mark.parametrize(
    ("kind", "entry", "data", "extremes"),
    [
        ("HALF", {"dtype": "float32"}, struct.pack("<2f", -2, 3.5), (-2, 3.5)),
        ("HALF", {"dtype": "float32", "quantization": {"dtype": "float16"}}, struct.pack("<2e", -2, 3.5), (-2, 3.5)),
        (
            "HALF",
            {"dtype": "float32", "quantization": {"dtype": "uint8", "min": 0, "scale": 0.1}},
            bytes([0, 7]),
            (0, 0.7),
        ),
        ("DOUBLE", {"dtype": "float32"}, struct.pack("<2f", -2, 3.5), (-2, 3.5)),
        ("COMPLEX128", {"dtype": "complex64"}, struct.pack("<4f", 0, 1, 3, -4), (1, 5)),
    ],
)
def test_a_constant_that_is_stored_in_another_type(model, kind, entry, data, extremes):
    weight = node("w", "Const", dtype=dtype(kind), value=tensor(kind, [2]))
    folder = model([weight], [{"name": "w", "shape": [2], **entry}], data)
    (row,) = graphstat.read_weights(folder).weights
    assert (row.min, row.max) == pytest.approx(extremes, rel=1e-7)
    (written,) = graphstat.read_weights(graphstat.to_graph_def(folder)).weights
    assert (written.dtype, written.max) == (row.dtype, pytest.approx(extremes[1], rel=1e-3))


SLIDE = {"strides": [1, 1, 1, 1], "padding": "VALID"}
PRELU = ["Neg", "Relu", "Relu", "Mul", "Sub", "Identity"]


@pytest.mark.parametrize(
    ("own", "ops"),
    [
        (node("y", "Prelu", "x", "b"), PRELU),
        (
            unary("y", "_FusedConv2D", "x", "k", "b", fused_ops=["BiasAdd", "LeakyRelu"], num_args=1, **SLIDE),
            ["Conv2D", "BiasAdd", "LeakyRelu", "Identity"],
        ),
        (
            unary("y", "FusedDepthwiseConv2dNative", "x", "k", fused_ops=["NoOp", "Relu6"], num_args=0, **SLIDE),
            ["DepthwiseConv2dNative", "Relu6", "Identity"],
        ),
        (
            unary("y", "_FusedConv2D", "x", "k", "b", "b", fused_ops=["BiasAdd", "Prelu"], num_args=2, **SLIDE),
            ["Conv2D", "BiasAdd", *PRELU],
        ),
        (
            unary("y", "_FusedConv2D", "x", "k", "b", fused_ops=["BiasAdd"], num_args=1, **SLIDE),
            ["Conv2D", "BiasAdd", "Identity"],
        ),
    ],
)
def test_the_converters_ops_are_written_as_tensorflows(model, own, ops):
    folder = model([placeholder("x", [1, 4, 4, 1]), placeholder("k", [3, 3, 1, 1]), placeholder("b", [1]), own])
    written = graphstat.load(graphstat.to_graph_def(folder))
    assert [each.op for each in written.nodes[3:]] == ops
    assert shape_of_y(written) == shape_of_y(folder) and not graphstat.check(written)


def test_the_converters_ops_in_a_function(model):
    fused = unary("y", "_FusedMatMul", "x", "x", "b", "b", fused_ops=["BiasAdd", "Prelu"], num_args=2)
    body = function("f", {"x": FLOAT, "b": FLOAT}, {"y:product:0": FLOAT}, fused)
    folder = model([placeholder("x", [2, 2]), placeholder("b", [2]), node("y", "f", "x", "b"), body])
    written = graphstat.load(graphstat.to_graph_def(folder))
    assert [each.op for each in written.functions[0].nodes] == ["MatMul", "BiasAdd", *PRELU]
    assert shape_of_y(written) == (2, 2) and not graphstat.check(written)
