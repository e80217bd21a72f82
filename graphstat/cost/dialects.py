"""The FLOPs of the ops of TFLite and HLO that no TensorFlow op stands for, and those that are free."""

import re

from graphstat.registry.dialects import STRUCTURE
from graphstat.shapes.rule import Context
from graphstat.shapes.rules.dialects import integers, written
from graphstat.shapes.sizes import Size, Sizes, count, minus, plus, ranked, size_at, times


def with_extras(ctx: Context, output: Sizes, flops: Size, bias: int | None = None) -> Size:
    """A TFLite op may add a bias, which is that input, and apply an activation. No bias has the type `none`."""
    has_bias = bias is not None and bias < len(ctx.inputs) and ctx.shape(bias) is not None
    has_activation = ctx.attr("fused_activation_function", bytes, b"NONE") != b"NONE"
    return plus(flops, times(has_bias + has_activation, count(output)))


def _tflite_convolution(ctx: Context, output: Sizes) -> Size:
    weights, op = ranked(ctx.shape(1), 5 if "3d" in ctx.node.op else 4), ctx.node.op
    per_output = weights[1:3] if "depthwise" in op else weights[:-1] if "3d" in op else weights[1:]
    return with_extras(ctx, output, times(2, count(output), *per_output), 2)


def _tflite_transposed(ctx: Context, output: Sizes) -> Size:
    """Each number of the input is spread over a window, for each output channel."""
    return with_extras(ctx, output, times(2, count(ctx.shape(2)), *ranked(ctx.shape(1), 4)[:3]), 3)


def _fully_connected(ctx: Context, output: Sizes) -> Size:
    return with_extras(ctx, output, times(2, count(output), size_at(ctx.shape(1), -1)), 2)


def _tflite_pool(ctx: Context, output: Sizes) -> Size:
    return with_extras(ctx, output, times(ctx.attr("filter_height", int), ctx.attr("filter_width", int), count(output)))


def _hlo_convolution(ctx: Context, output: Sizes) -> Size:
    """The kernel's axes are written as in `x[0, 1, i, o]`."""
    weights, axes = ctx.shape(1), written(ctx, "dim_numbers", "dimension_numbers")
    if labels := re.search(r"x\s*\[(.*?)\]", axes):
        outward = labels[1].replace(" ", "").split(",").index("o")
    else:
        outward = int((re.search(r"kernel_output_feature_dimension = (\d+)", axes) or ["", "0"])[1])
    return None if weights is None or not axes else times(2, count(output), *weights[:outward], *weights[outward + 1 :])


def _dot_general(ctx: Context, output: Sizes) -> Size:
    numbers = written(ctx, "contracting_dims", "dot_dimension_numbers")
    axes = re.search(r"(?:^|lhs_contracting_dimensions = )\[(.*?)\]", numbers)
    inner = [size_at(ctx.shape(0), int(axis)) for axis in re.findall(r"\d+", axes[1] if axes else "")]
    return times(2 if inner else 1, count(output), *inner)


def _reduce(ctx: Context, output: Sizes) -> Size:
    """One step to combine two numbers, whatever its region does."""
    return minus(count(ctx.shape(0)), count(output))


def _reduce_window(ctx: Context, output: Sizes) -> Size:
    return times(count(output), *integers(ctx, "window_dimensions"))


_HLO = {
    "convolution": _hlo_convolution,
    "dynamic_conv": _hlo_convolution,
    "dot": lambda ctx, output: times(2, count(output), size_at(ctx.shape(0), -1)),
    "dot_general": _dot_general,
    "reduce": _reduce,
    "reduce_window": _reduce_window,
    "batch_norm_inference": lambda ctx, output: times(2, count(output)),
    "batch_norm_training": lambda ctx, output: times(6, count(output)),
    "batch_norm_grad": lambda ctx, output: times(9, count(output)),
}
DIALECT_FORMULAS = {
    **dict.fromkeys(("tfl.conv_2d", "tfl.conv_3d", "tfl.depthwise_conv_2d"), _tflite_convolution),
    "tfl.transpose_conv": _tflite_transposed,
    "tfl.fully_connected": _fully_connected,
    **dict.fromkeys(("tfl.max_pool_2d", "tfl.average_pool_2d"), _tflite_pool),
    **{f"{dialect}.{name}": formula for dialect in ("mhlo", "stablehlo") for name, formula in _HLO.items()},
}

_FREE_IN_HLO = """
    after_all bitcast_convert broadcast broadcast_in_dim complex concatenate copy create_token dynamic_broadcast_in_dim
    dynamic_gather dynamic_iota dynamic_pad dynamic_reshape dynamic_slice dynamic_update_slice gather get_dimension_size
    get_tuple_element imag infeed iota optimization_barrier outfeed pad real real_dynamic_slice recv reduce_precision
    reshape reverse send set_dimension_size slice torch_index_select transpose tuple uniform_dequantize uniform_quantize
"""
_FREE_IN_TFLITE = """
    assign_variable batch_to_space_nd bitcast broadcast_args concatenation densify depth_to_space dynamic_update_slice
    embedding_lookup fake_quant gather no_value one_hot reverse_sequence scatter_nd space_to_batch_nd space_to_depth
    sparse_to_dense var_handle
"""
_FREE = STRUCTURE | {f"{dialect}.{name}" for dialect in ("mhlo", "stablehlo") for name in _FREE_IN_HLO.split()}
_FREE |= {f"tfl.{name}" for name in _FREE_IN_TFLITE.split()} | {"tfg.get_result", "chlo.constant_like"}
_FREE_DIALECTS = ("shape.", "tensor.", "sdy.", "tf_saved_model.", "quant.", "quantfork.", "builtin.", "cf.")
_MARKS_A_SHARDING = (b"Sharding", b"SPMDFullToShardShape", b"SPMDShardToFullShape")


def is_free_in_dialect(op: str, target: object) -> bool:
    """`target` is what a custom call calls."""
    return op in _FREE or op.startswith(_FREE_DIALECTS) or target in _MARKS_A_SHARDING
