"""What each of TFLite's ops does, in the common form. The tfl dialect of MLIR has the same names and attrs."""

from collections.abc import Sequence

from graphstat.formats.names import camel_case, kinds_by_name
from graphstat.ir.attrs import Attrs, AttrValue, one
from graphstat.ir.graph import CommonForm, TensorType

# Any other op has its own name in CamelCase, after Lite.
_KINDS = kinds_by_name("""
    abs add=AddV2 add_n arg_max arg_min atan2 average_pool_2d=AvgPool batch_matmul=BatchMatMulV2
    batch_to_space_nd=BatchToSpaceND bitcast=HloBitcastConvert bitwise_xor broadcast_args broadcast_to bucketize call
    cast ceil complex_abs concatenation=HloConcatenate cos cumsum depth_to_space dequantize=Cast div=RealDiv
    dynamic_update_slice=HloDynamicUpdateSlice elu equal exp expand_dims fill floor floor_div floor_mod gather_nd
    gelu=Relu greater greater_equal hard_swish=Relu if imag l2_pool_2d=AvgPool leaky_relu less less_equal log
    log_softmax logical_and logical_not logical_or logistic=Sigmoid matrix_diag matrix_set_diag max_pool_2d=MaxPool
    maximum mean minimum mirror_pad mul multinomial neg not_equal one_hot pack pad padv2=PadV2 pow prelu
    pseudo_const=Const pseudo_qconst=Const quantize=Cast random_standard_normal random_uniform range rank real
    reduce_all=All reduce_any=Any reduce_max=Max reduce_min=Min reduce_prod=Prod relu relu6 relu_0_to_1=Relu
    relu_n1_to_1=Relu reshape resize_bilinear resize_nearest_neighbor reverse_sequence reverse_v2 rfft2d=RFFT2D
    right_shift round rsqrt scatter_nd segment_sum select select_v2 shape sign sin slice softmax
    space_to_batch_nd=SpaceToBatchND space_to_depth sparse_to_dense split split_v sqrt square squared_difference squeeze
    strided_slice sub sum tanh tile topk_v2=TopKV2 transpose unique unpack unsorted_segment_max unsorted_segment_min
    unsorted_segment_sum where while=SequentialWhile zeros_like
""")
# Each list attr of a window, and its fields for the depth, the height and the width.
_WINDOW = {
    "strides": ("stride_d", "stride_h", "stride_w"),
    "dilations": ("dilation_d_factor", "dilation_h_factor", "dilation_w_factor"),
    "ksize": ("filter_depth", "filter_height", "filter_width"),
}


def common_form(name: str, attrs: Attrs, types: Sequence[TensorType]) -> CommonForm:
    """`name` is in lower case."""
    divides_integers = name == "div" and any(own.holds_plain_integers for own in types)
    kind = "Div" if divides_integers else _KINDS.get(name, "Lite" + camel_case(name))
    common: dict[str, AttrValue] = {"dimension": attrs.get("axis", 0)} if name == "concatenation" else {}
    for key, fields in _WINDOW.items() if "conv" in name or "pool" in name else ():
        common[key] = (1, *(one(attrs.get(field), int) or 1 for field in fields[0 if "3d" in name else 1 :]), 1)
    return CommonForm(kind, common)
