"""The FLOPs of the ops that only TFLite and HLO have, worked out from what each computes."""

import pytest

import graphstat
from tests.mlir_texts import SHARD_MAP

IMAGE, RESULT, POOLED = "2x8x6x3", "2x4x3x7", "2x4x3x3"
CONVOLUTION = 2 * (2 * 4 * 3 * 7) * (5 * 2 * 3)
RAW_AXES = """
    input_batch_dimension = 0, input_feature_dimension = 3, input_spatial_dimensions = [1, 2],
    kernel_input_feature_dimension = 0, kernel_output_feature_dimension = 1, kernel_spatial_dimensions = [2, 3],
    output_batch_dimension = 0, output_feature_dimension = 3, output_spatial_dimensions = [1, 2]
"""
TFLITE = {
    "conv_2d": ([IMAGE, "7x5x2x3"], RESULT, "", CONVOLUTION),
    "conv_3d": (["2x9x8x6x3", "4x5x2x3x7", "7"], "2x9x4x3x7", "", 9 * 4 * CONVOLUTION + 2 * 9 * 4 * 3 * 7),
    "depthwise_conv_2d": ([IMAGE, "1x5x2x6", "6"], "2x4x3x6", "", (2 * 4 * 3 * 6) * (2 * 5 * 2 + 1)),
    "transpose_conv": (["4", "3x5x2x7", RESULT, "3"], IMAGE, "", CONVOLUTION + 2 * 8 * 6 * 3),
    "fully_connected": (["2x3", "7x3", "7"], "2x7", 'fused_activation_function = "RELU"', 2 * 7 * (2 * 3 + 1 + 1)),
    "max_pool_2d": ([IMAGE], POOLED, "filter_height = 5 : i32, filter_width = 2 : i32", (2 * 4 * 3 * 3) * 5 * 2),
}
HLO = {
    "convolution": (
        [IMAGE, "5x2x3x7"],
        RESULT,
        "dimension_numbers = #mhlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>",
        CONVOLUTION,
    ),
    "dynamic_conv": ([IMAGE, "3x7x5x2"], RESULT, f"dimension_numbers = #mhlo.conv<raw {RAW_AXES}>", CONVOLUTION),
    "dot": (["5x3", "3x7"], "5x7", "", 2 * 5 * 7 * 3),
    "dot_general": (
        ["3x5", "7x3"],
        "5x7",
        "dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [1]>",
        2 * 5 * 7 * 3,
    ),
    "reduce_window": ([IMAGE], POOLED, "window_dimensions = array<i64: 1, 5, 2, 1>", (2 * 4 * 3 * 3) * 5 * 2),
    "fft": (["4x64"], "4x33", "fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 64>", 4 * 2.5 * 64 * 6),
    "cholesky": (["2x6x6"], "2x6x6", "", 2 * 6**3 / 3),
    "triangular_solve": (["6x6", "6x2"], "6x2", "left_side = true", 2 * 6**2),
    "batch_norm_inference": (["5x7"], "5x7", "", 2 * 5 * 7),
    "batch_norm_training": (["5x7"], "5x7", "", 6 * 5 * 7),
    "batch_norm_grad": (["5x7"], "5x7", "", 9 * 5 * 7),
}
CASES = {
    f"{dialect}.{name}": case
    for dialect, cases in (("tfl", TFLITE), ("mhlo", HLO), ("stablehlo", HLO))
    for name, case in cases.items()
}


def function_of_one_op(op, inputs, output, attrs, region=""):
    types = {f"%arg{number}": f"tensor<{sizes}xf32>" for number, sizes in enumerate(inputs)}
    arguments = ", ".join(f"{name}: {kind}" for name, kind in types.items())
    result = f"tensor<{output}xf32>"
    return f"""
        func.func @main({arguments}) -> {result} {{
          %0 = "{op}"({", ".join(types)}) {region} {{{attrs}}} : ({", ".join(types.values())}) -> {result}
          return %0 : {result}
        }}
    """


@pytest.mark.parametrize("op", CASES)
def test_flops(op):
    *operation, expected = CASES[op]
    cost = graphstat.count_cost(graphstat.load(function_of_one_op(op, *operation).encode()))
    assert (cost.flops, cost.uncounted) == (expected, ())


def test_an_outer_product_adds_nothing():
    text = function_of_one_op("stablehlo.dot_general", ["5", "7"], "5x7", "dot_dimension_numbers = #stablehlo.dot<>")
    assert graphstat.count_cost(graphstat.load(text.encode())).flops == 5 * 7


def cost_of(text, **options):
    return graphstat.count_cost(graphstat.load(text.encode()), **options)


@pytest.mark.parametrize(
    ("shapes", "window", "flops"),
    [  # as XLA's cost analysis counts them
        ("1x8x8x3 4x4x3x5 1x32x32x5", "lhs_dilation = array<i64: 4, 4>, padding = dense<3> : tensor<2x2xi64>", 30_720),
        ("6x4x4x4 3x3x4x3 6x9x9x3", "lhs_dilation = array<i64: 2, 2>, padding = dense<2> : tensor<2x2xi64>", 20_736),
        ("1x1x1x3 4x4x3x5 1x4x4x5", "padding = dense<3> : tensor<2x2xi64>", 480),
        ("1x8x8x3 32x32x3x5 1x4x4x5", "lhs_dilation = array<i64: 4, 4>, padding = dense<3> : tensor<2x2xi64>", 30_720),
    ],
)
def test_a_transposed_convolution_does_not_multiply_the_zeros_that_it_inserts(shapes, window, flops):
    *inputs, output = shapes.split()
    attrs = f"dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>, {window}"
    assert cost_of(function_of_one_op("stablehlo.convolution", inputs, output, attrs)).flops == flops


def region_of(*ops):
    lines = "".join(f'%v{n + 1} = "{op}"(%v{n}, %b) : (f32, f32) -> f32\n' for n, op in enumerate(ops))
    return f"({{ ^bb0(%v0: f32, %b: f32):\n{lines} stablehlo.return %v{len(ops)} : f32 }})"


@pytest.mark.parametrize("work", [0, 1, 2])
@pytest.mark.parametrize(
    ("op", "inputs", "output", "attrs", "steps"),
    [
        ("scatter", ["100x16", "8x1", "8x16"], "100x16", "", 128),
        ("all_reduce", ["4x16"], "4x16", "", 64),
        ("map", ["4x16", "4x16"], "4x16", "", 64),
        ("reduce", ["4x16"], "4", "dimensions = array<i64: 1>", 60),
        ("select_and_scatter", ["8x6", "4x2"], "8x6", "window_dimensions = array<i64: 2, 3>", 48),
    ],
)
def test_a_region_counts_for_each_time_that_it_is_applied(op, inputs, output, attrs, steps, work):
    cost = cost_of(function_of_one_op(f"stablehlo.{op}", inputs, output, attrs, region_of(*["stablehlo.add"] * work)))
    assert (cost.flops, cost.uncounted) == (steps * work, ())
    assert {row.group: row.flops for row in cost.costs}[f"stablehlo.{op}"] == steps * work


@pytest.mark.parametrize(
    ("op", "inner", "reason"),
    [
        ("stablehlo.sort", "stablehlo.add", "no-formula"),
        ("stablehlo.map", "acme.blend", "no-formula"),
        ("tensor.generate", "stablehlo.add", "call-not-followed"),
        ("sdy.anything", "stablehlo.add", "call-not-followed"),
    ],
)
def test_a_region_that_is_not_counted_is_listed(op, inner, reason):
    cost = cost_of(function_of_one_op(op, ["4"], "4", "", region_of(inner)))
    assert (cost.flops, [(row.op, row.reason) for row in cost.uncounted]) == (None, [(op, reason)])


def test_a_named_computation_runs_once():
    text = function_of_one_op("sdy.named_computation", ["4", "4"], "4", "", region_of("stablehlo.add"))
    assert cost_of(text.replace(": f32", ": tensor<4xf32>").replace("-> f32", "-> tensor<4xf32>")).flops == 4


@pytest.mark.parametrize("view", ["file", "model"])
def test_a_manual_computation_counts_for_each_device(view):
    """XLA counts 816 on each of the 8."""
    cost = cost_of(SHARD_MAP, selection=graphstat.Selection(view=view), options=graphstat.ShapeOptions(batch=32))
    assert (cost.flops, cost.uncounted) == (8 * 816, ())


def test_so_does_the_part_between_the_marks_of_gspmd():
    whole, shard, tiled = "tensor<8x4xf32>", "tensor<2x4xf32>", "{devices=[4,1,2]<=[8] last_tile_dim_replicate}"
    text = f"""
        func.func @main(%x: {whole}) -> {whole} {{
          %0 = stablehlo.custom_call @Sharding(%x) {{mhlo.sharding = "{tiled}"}} : ({whole}) -> {whole}
          %1 = stablehlo.custom_call @SPMDFullToShardShape(%0) {{mhlo.sharding = "{{manual}}"}} : ({whole}) -> {shard}
          %2 = stablehlo.tanh %1 : {shard}
          %3 = stablehlo.custom_call @Sharding(%2) {{mhlo.sharding = "{{manual}}"}} : ({shard}) -> {shard}
          %4 = stablehlo.custom_call @SPMDShardToFullShape(%3) {{mhlo.sharding = "{tiled}"}} : ({shard}) -> {whole}
          %5 = stablehlo.abs %4 : {whole}
          return %5 : {whole}
        }}
    """
    flops = {row.group: row.flops for row in cost_of(text).costs if row.flops}
    assert flops == {"stablehlo.tanh": 8 * 2 * 4, "stablehlo.abs": 8 * 4}
