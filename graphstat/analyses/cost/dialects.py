"""The FLOPs of TFLite's ops that no TensorFlow op stands for, and the ops of MLIR's dialects that are free."""

from graphstat.analyses.cost.hlo import HLO_FORMULAS
from graphstat.analyses.shapes.rule import Context
from graphstat.analyses.shapes.sizes import Size, Sizes, count, plus, ranked, size_at, times
from graphstat.ir.graph import Node
from graphstat.ops.dialects import FROM_SHARDS, STRUCTURE, TO_SHARDS, in_hlo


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


DIALECT_FORMULAS = {
    **dict.fromkeys(("tfl.conv_2d", "tfl.conv_3d", "tfl.depthwise_conv_2d"), _tflite_convolution),
    "tfl.transpose_conv": _tflite_transposed,
    "tfl.fully_connected": _fully_connected,
    **dict.fromkeys(("tfl.max_pool_2d", "tfl.average_pool_2d"), _tflite_pool),
    **HLO_FORMULAS,
}

_FREE_IN_HLO = """
    after_all bitcast_convert broadcast broadcast_in_dim complex concatenate copy create_token dynamic_broadcast_in_dim
    dynamic_gather dynamic_iota dynamic_pad dynamic_reshape dynamic_slice dynamic_update_slice gather get_dimension_size
    get_tuple_element imag infeed iota optimization_barrier outfeed pad real real_dynamic_slice recv reduce_precision
    reshape reverse send set_dimension_size slice torch_index_select transpose tuple uniform_dequantize uniform_quantize
    all_gather all_to_all collective_broadcast collective_permute partition_id replica_id
"""
_FREE_IN_TFLITE = """
    assign_variable batch_to_space_nd bitcast broadcast_args concatenation densify depth_to_space dynamic_update_slice
    embedding_lookup fake_quant gather no_value one_hot reverse_sequence scatter_nd space_to_batch_nd space_to_depth
    sparse_to_dense var_handle
"""
_FREE = STRUCTURE | set(in_hlo(_FREE_IN_HLO).split())
_FREE |= {f"tfl.{name}" for name in _FREE_IN_TFLITE.split()} | {"tfg.get_result", "chlo.constant_like"}
_FREE_DIALECTS = ("shape.", "tensor.", "sdy.", "tf_saved_model.", "quant.", "quantfork.", "builtin.", "cf.")
_FREE_TARGETS = (TO_SHARDS, FROM_SHARDS, b"shape_assertion")


def is_free_in_dialect(node: Node) -> bool:
    """A region may do anything."""
    is_listed = node.op in _FREE or node.op.startswith(_FREE_DIALECTS)
    return not node.regions and (is_listed or node.attrs.get("call_target_name") in _FREE_TARGETS)
