"""One model has the same figures in every format: a convolution, tanh, a reshape and a matrix product."""

import json

import pytest
from google.protobuf import json_format, text_format

import graphstat
from graphstat.formats.containers import CONTAINERS
from tests import tflite_build
from tests.build import FLOAT, SAMPLES, floats, function, ints, placeholder, text_of, unary
from tests.protos import binary, event, parsed
from tests.tflite_build import op, subgraph, tensor
from tests.tflite_models import ones

WEIGHTS = 3 * 3 * 3 * 4 + 64 * 5
MULTIPLY_ADDS = (2 * 4 * 4 * 4) * (3 * 3 * 3) + 2 * 5 * 64
FLOPS = 2 * MULTIPLY_ADDS + 2 * 4 * 4 * 4
PEAK = 4 * (2 * 64 + 2 * 5)  # tanh writes over the convolution's result, and the product needs that and its own


def layers(output_of):
    return (
        floats("kernel", [3, 3, 3, 4], "float_val: 0.5"),
        floats("matrix", [64, 5], "float_val: 0.25"),
        ints("rows", [2, 64]),
        unary("conv", "Conv2D", "x", output_of("kernel", "output"), strides=[1, 1, 1, 1], padding="VALID"),
        unary("tanh", "Tanh", output_of("conv", "output")),
        unary("flat", "Reshape", output_of("tanh", "y"), output_of("rows", "output")),
        unary("y", "MatMul", output_of("flat", "output"), output_of("matrix", "output")),
    )


TEXT = text_of(placeholder("x", [2, 6, 6, 3]), *layers(lambda node, output: node))
META = f'meta_info_def {{ tags: "serve" }} graph_def {{ {TEXT} }}'
X, IMAGE, FLAT, Y = (f"tensor<{sizes}xf32>" for sizes in ("2x6x6x3", "2x4x4x4", "2x64", "2x5"))


def library():
    body = layers(lambda node, output: f"{node}:{output}:0")
    (message,) = parsed(text_of(function("model", {"x": FLOAT}, {"y:product:0": FLOAT}, *body))).library.function
    text_format.Parse(
        "list { shape { dim { size: 2 } dim { size: 6 } dim { size: 6 } dim { size: 3 } } }",
        message.arg_attr[0].attr["_output_shapes"],
    )
    return text_format.MessageToString(message).encode()


def mlir(constant, kernel, matrix, conv, tanh, reshape, product):
    kernel, matrix, rows = f"tensor<{kernel}xf32>", f"tensor<{matrix}xf32>", "tensor<2xi32>"
    operands = f"(%tanh) : ({IMAGE})" if "hlo" in reshape else f"(%tanh, %rows) : ({IMAGE}, {rows})"
    return f"""
        func.func @main(%x: {X}) -> {Y} {{
          %kernel = "{constant}"() {{value = dense<0.5> : {kernel}}} : () -> {kernel}
          %matrix = "{constant}"() {{value = dense<0.25> : {matrix}}} : () -> {matrix}
          %rows = "{constant}"() {{value = dense<[2, 64]> : {rows}}} : () -> {rows}
          %conv = "{conv[0]}"(%x, %kernel) {{{conv[1]}}} : ({X}, {kernel}) -> {IMAGE}
          %tanh = "{tanh}"(%conv) : ({IMAGE}) -> {IMAGE}
          %flat = "{reshape}"{operands} -> {FLAT}
          %y = "{product}"(%flat, %matrix) : ({FLAT}, {matrix}) -> {Y}
          return %y : {Y}
        }}
    """.encode()


def tflite():
    shapes = {"x": [2, 6, 6, 3], "conv": [2, 4, 4, 4], "tanh": [2, 4, 4, 4], "flat": [2, 64], "y": [2, 5]}
    constants = [ones("kernel", 4, 3, 3, 3), ones("matrix", 5, 64), tensor("rows", dtype="int32", values=[2, 64])]
    operators = [
        op("CONV_2D", ["x", "kernel"], ["conv"], padding="VALID", stride_h=1, stride_w=1),
        op("TANH", ["conv"], ["tanh"]),
        op("RESHAPE", ["tanh", "rows"], ["flat"]),
        op("FULLY_CONNECTED", ["flat", "matrix"], ["y"]),
    ]
    return tflite_build.model(subgraph([*map(tensor, shapes, shapes.values()), *constants], operators))


TF_CONV = "tf.Conv2D", 'strides = [1, 1, 1, 1], padding = "VALID"'
LITE_CONV = "tfl.conv_2d", 'stride_h = 1 : i32, stride_w = 1 : i32, padding = "VALID"'
HLO_CONV = "stablehlo.convolution", "dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>"
HLO = """HloModule model
ENTRY main {
  x = f32[2,6,6,3] parameter(0)
  kernel = f32[3,3,3,4] constant({...})
  matrix = f32[64,5] constant({...})
  conv = f32[2,4,4,4] convolution(x, kernel), window={size=3x3}, dim_labels=b01f_01io->b01f
  tanh = f32[2,4,4,4] tanh(conv)
  flat = f32[2,64] reshape(tanh)
  ROOT y = f32[2,5] dot(flat, matrix), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}"""
FILES = {
    "hlo": HLO.encode(),
    "text": TEXT.encode(),
    "binary": binary(TEXT),
    "metagraph": binary(META, "MetaGraphDef"),
    "savedmodel": binary(f"saved_model_schema_version: 1 meta_graphs {{ {META} }}", "SavedModel"),
    "events": event(3, b"brain.Event:2") + event(4, binary(TEXT)),
    "function": library(),
    "tfjs": json.dumps({"modelTopology": json_format.MessageToDict(parsed(TEXT))}).encode(),
    "tflite": tflite(),
    "tf": mlir("tf.Const", "3x3x3x4", "64x5", TF_CONV, "tf.Tanh", "tf.Reshape", "tf.MatMul"),
    "tfl": mlir("tfl.pseudo_const", "4x3x3x3", "5x64", LITE_CONV, "tfl.tanh", "tfl.reshape", "tfl.fully_connected"),
    "stablehlo": mlir(
        "stablehlo.constant", "3x3x3x4", "64x5", HLO_CONV, "stablehlo.tanh", "stablehlo.reshape", "stablehlo.dot"
    ),
}


def test_every_container_is_among_them():
    assert {graphstat.load(data).container for data in FILES.values()} == set(CONTAINERS)


@pytest.mark.parametrize("name", FILES)
def test_the_figures_are_the_same(name):
    model = graphstat.load(FILES[name])
    cost = graphstat.count_cost(model)
    weights = sum(row.elements for row in graphstat.read_weights(model).weights if row.dtype == "float32")
    assert (weights, cost.multiply_adds, cost.flops, cost.peak_bytes) == (WEIGHTS, MULTIPLY_ADDS, FLOPS, PEAK)


def test_the_samples_that_tensorflow_converted_agree():
    ends = ".pbtxt", "_tf.mlir", "_stablehlo.mlir", ".tflite", "_int8.tflite"
    costs = [graphstat.count_cost(SAMPLES / f"convnet{end}") for end in ends]
    assert {cost.multiply_adds for cost in costs} == {784 * 8 * 9 + 196 * 16 * 72 + 784 * 10}
    graph_def, tf_dialect = ((cost.flops, cost.peak_bytes) for cost in costs[:2])
    assert graph_def == tf_dialect


def test_a_jax_program_has_the_same_products_as_stablehlo_and_as_hlo():
    paths = [SAMPLES / "jax/tagger.mlir", *SAMPLES.glob("jax/*_optimizations.*")]
    conv, rnn, dense = (2 * 10 * 8) * (3 * 4), 10 * (2 * 8 * 8), 2 * 8 * 5
    assert [graphstat.count_cost(path).multiply_adds for path in paths] == [conv + rnn + dense] * 5
