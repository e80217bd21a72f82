"""The FLOPs of the ops that only TFLite and HLO have, worked out from what each computes."""

import pytest

import graphstat

IMAGE, RESULT, POOLED = "2x8x6x3", "2x4x3x7", "2x4x3x3"
CONVOLUTION = 2 * (2 * 4 * 3 * 7) * (5 * 2 * 3)
KERNEL_AXES = "kernel_input_feature_dimension = 0, kernel_output_feature_dimension = 1"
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
    "dynamic_conv": ([IMAGE, "3x7x5x2"], RESULT, f"dimension_numbers = #mhlo.conv<raw {KERNEL_AXES}>", CONVOLUTION),
    "dot": (["5x3", "3x7"], "5x7", "", 2 * 5 * 7 * 3),
    "dot_general": (
        ["3x5", "7x3"],
        "5x7",
        "dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [1]>",
        2 * 5 * 7 * 3,
    ),
    "reduce_window": ([IMAGE], POOLED, "window_dimensions = array<i64: 1, 5, 2, 1>", (2 * 4 * 3 * 3) * 5 * 2),
    "batch_norm_inference": (["5x7"], "5x7", "", 2 * 5 * 7),
    "batch_norm_training": (["5x7"], "5x7", "", 6 * 5 * 7),
    "batch_norm_grad": (["5x7"], "5x7", "", 9 * 5 * 7),
}
CASES = {
    f"{dialect}.{name}": case
    for dialect, cases in (("tfl", TFLITE), ("mhlo", HLO), ("stablehlo", HLO))
    for name, case in cases.items()
}


def function_of_one_op(op, inputs, output, attrs):
    types = {f"%arg{number}": f"tensor<{sizes}xf32>" for number, sizes in enumerate(inputs)}
    arguments = ", ".join(f"{name}: {kind}" for name, kind in types.items())
    result = f"tensor<{output}xf32>"
    return f"""
        func.func @main({arguments}) -> {result} {{
          %0 = "{op}"({", ".join(types)}) {{{attrs}}} : ({", ".join(types.values())}) -> {result}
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
