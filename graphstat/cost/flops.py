"""The floating-point operations of one node. A multiply-add is 2. docs/cost.md has the formulas."""

import math
from collections.abc import Callable, Mapping
from typing import TypeAlias

from graphstat.registry import families
from graphstat.shapes.rule import Context, Malformed
from graphstat.shapes.rules.linear_algebra import matmul_operand, read_einsum
from graphstat.shapes.rules.signal import transform_rank
from graphstat.shapes.sizes import Contradiction, Size, Sizes, after, count, minus, plus, ranked, size_at, times

Formula: TypeAlias = Callable[[Context, Sizes], Size]
"""From a node and the shape of its first output."""


def formula_flops(ctx: Context, output: Sizes) -> int | None:
    """None if a shape that matters is unknown, or the node is faulty."""
    try:
        flops = FORMULAS[ctx.node.op](ctx, output) if ctx.node.op in FORMULAS else None
    except (Contradiction, Malformed, IndexError):
        return None
    return flops if isinstance(flops, int) and flops >= 0 else None


def _per_output(flops: int) -> Formula:
    return lambda ctx, output: times(flops, count(output))


def _per_input(flops: int, slot: int = 0) -> Formula:
    return lambda ctx, output: times(flops, count(ctx.shape(slot)))


def _combined(ctx: Context, output: Sizes) -> Size:
    """It takes n - 1 steps to make one number of n."""
    steps = minus(count(ctx.shape(0)), count(output))
    return max(steps, 0) if isinstance(steps, int) else None


def _convolution(ctx: Context, output: Sizes) -> Size:
    """Each number of the forward result takes a multiply-add for each weight of its own channel."""
    op = ctx.node.op
    result = ctx.shape(2) if "Backprop" in op else output
    weights = output if "BackpropFilter" in op else ctx.shape(1)
    return None if weights is None else times(2, count(result), *weights[: -2 if "Depthwise" in op else -1])


def _product(ctx: Context, output: Sizes) -> Size:
    inner = matmul_operand(ctx, 0, ctx.shape(0))[2]
    return times(2, count(output), inner if isinstance(inner, int) else matmul_operand(ctx, 1, ctx.shape(1))[1])


def _fused(formula: Formula) -> Formula:
    return lambda ctx, out: plus(formula(ctx, out), times(len(ctx.attr_list("fused_ops", bytes)), count(out)))


def _einsum(ctx: Context, output: Sizes) -> Size:
    einsum = read_einsum(ctx.attr("equation", bytes), [fact.shape for fact in ctx.inputs])
    terms = times(count(einsum.ellipsis), *einsum.sizes.values())
    sums = not einsum.sizes.keys() <= set(einsum.output)
    if len(ctx.inputs) == 1:
        return minus(terms, count(output)) if sums else 0
    return times(2 if sums else 1, terms)


def _pool(ctx: Context, output: Sizes) -> Size:
    """A gradient takes as many steps as the pooling did."""
    window = ctx.sizes(ctx.named("ksize")[0]) if ctx.named("ksize") else ctx.attr_list("ksize", int)
    pooled = ctx.shape(ctx.named("grad")[0]) if "Grad" in ctx.node.op else output
    return times(count(window), count(pooled))


def _sparse_segments(ctx: Context, output: Sizes) -> Size:
    return times(count(ctx.shape(1)), count(after(output, 1)))


def _l2_loss(ctx: Context, output: Sizes) -> Size:
    elements = count(ctx.shape(0))
    return max(3 * elements - 1, 0) if isinstance(elements, int) else None


def _batch_norm(ctx: Context, output: Sizes) -> Size:
    return times(6 if ctx.flag("is_training") else 2, count(output))


def _transform(ctx: Context, output: Sizes) -> Size:
    """5 n log2 n for n complex numbers, and half of that for real ones."""
    op = ctx.node.op
    rank = transform_rank(op)
    if output is None:
        return None
    length = times(*(ranked(ctx.as_shape(1), rank) if "RFFT" in op else output[-rank:]))
    if not isinstance(length, int):
        return None
    return times(round((2.5 if "RFFT" in op else 5) * length * math.log2(length or 1)), *output[:-rank])


def _optimizer(flops: int) -> Formula:
    return lambda ctx, _: times(flops, count(ctx.shape([*ctx.named("grad"), *ctx.named("delta")][0])))


def _each(ops: str | frozenset[str], formula: Formula) -> dict[str, Formula]:
    return dict.fromkeys(ops.split() if isinstance(ops, str) else ops, formula)


_OPTIMIZER_STEPS = {
    "GradientDescent": 2,
    "Momentum": 4,
    "KerasMomentum": 4,
    "Adagrad": 6,
    "AdagradV2": 7,
    "RMSProp": 11,
    "Adam": 12,
}
_SEGMENTS = " ".join(f"{kind}Segment{how}" for kind in ("", "Unsorted") for how in ("Sum", "Min", "Max", "Prod"))

FORMULAS: Mapping[str, Formula] = {
    **_each(families.UNARY_MATH | families.BINARY_MATH | families.GRADIENT_MATH, _per_output(1)),
    **_each("Equal NotEqual ApproximateEqual BiasAdd BiasAddV1 AssignAdd AssignSub Cumsum Cumprod", _per_output(1)),
    **_each("Rsqrt SquaredDifference ClipByValue", _per_output(2)),
    **_each("AssignAddVariableOp AssignSubVariableOp", _per_input(1, slot=1)),
    **_each("AddN AccumulateNV2", lambda ctx, output: times(len(ctx.inputs) - 1, count(output))),
    "_UnaryOpsComposition": lambda ctx, output: times(len(ctx.attr_list("op_names", bytes)), count(output)),
    **_each("Sum Prod Min Max All Any ArgMin ArgMax BiasAddGrad", _combined),
    **_each(f"Mean SegmentMean {_SEGMENTS}", _per_input(1)),
    **_each("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", _sparse_segments),
    **_each("ScatterAdd ScatterSub ResourceScatterAdd ResourceScatterSub TensorScatterAdd", _per_input(1, slot=2)),
    "EuclideanNorm": _per_input(2),
    "L2Loss": _l2_loss,
    **_each("Softmax LogSoftmax", _per_input(5)),
    **_each("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", _per_input(8)),
    **_each("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx", _batch_norm),
    **_each("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", _per_output(9)),
    "BatchNormWithGlobalNormalization": _per_output(2),
    **_each("MaxPool MaxPoolV2 MaxPool3D MaxPoolWithArgmax AvgPool AvgPool3D", _pool),
    **_each("MaxPoolGrad MaxPoolGradV2 MaxPool3DGrad AvgPoolGrad AvgPool3DGrad", _pool),
    **_each("Conv Conv2D Conv3D DepthwiseConv2dNative", _convolution),
    **_each("Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput", _convolution),
    **_each("Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter", _convolution),
    **_each("_FusedConv2D _FusedConv3D _FusedDepthwiseConv2dNative", _fused(_convolution)),
    **_each("MatMul SparseMatMul BatchMatMul BatchMatMulV2 BatchMatMulV3", _product),
    "_FusedMatMul": _fused(_product),
    "SparseTensorDenseMatMul": lambda ctx, output: times(2, count(ctx.shape(1)), size_at(output, 1)),
    **_each("Einsum XlaEinsum", _einsum),
    "ResizeBilinear": _per_output(9),
    **_each(" ".join(f"{kind}FFT{rank}" for kind in ("", "I", "R", "IR") for rank in ("", "2D", "3D")), _transform),
    **{
        f"{resource}{sparse}Apply{name}": _optimizer(flops)
        for name, flops in _OPTIMIZER_STEPS.items()
        for resource in ("", "Resource")
        for sparse in ("", "Sparse")
    },
}

# Ops that only hold, move, choose or convert numbers.
_MOVES = """
    Assert Assign AssignVariableOp BatchToSpace BatchToSpaceND Bitcast BroadcastTo Cast CheckNumerics Complex Concat
    ConcatV2 DeepCopy DepthToSpace DestroyTemporaryVariable Diag DiagPart DynamicPartition DynamicStitch Empty
    EmptyTensorList EnsureShape ExpandDims ExtractImagePatches FakeParam Fill Gather GatherNd GatherV2 IdentityN
    Imag IsVariableInitialized MatrixBandPart MatrixDiag MatrixDiagPartV3 MatrixDiagV3 MatrixSetDiagV3 MirrorPad
    OneHot OnesLike OptionalFromValue OptionalGetValue Pack Pad PadV2 PreventGradient Print ReadVariableOp Real
    Reshape ResizeNearestNeighbor ResourceGather ResourceGatherNd ResourceScatterUpdate RestoreV2 Reverse
    ReverseSequence ReverseV2 Roll SaveV2 ScatterNd ScatterUpdate Select SelectV2 ShapeN Slice Snapshot SpaceToBatch
    SpaceToBatchND SpaceToDepth SparseFillEmptyRows SparseToDense Split SplitV Squeeze StopGradient StridedSlice
    StridedSliceGrad TemporaryVariable TensorScatterUpdate Tile Transpose Unpack Where ZerosLike _Send _HostSend
"""
NO_ARITHMETIC = frozenset(_MOVES.split()).union(
    *(families.CONSTANTS, families.INPUTS, families.RETURNS, families.VARIABLES, families.IDENTITIES),
    *(families.V1_CONTROL_FLOW, families.SHAPE_READERS),
)
NO_ARITHMETIC_PREFIXES = ("TensorList", "TensorArray", "StackP", "QueueEnqueue", "Parse", "LookupTable")
