"""The floating-point operations of one node. A multiply-add is 2. docs/cost.md has the formulas."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import product
from typing import TypeAlias

from graphstat.analyses.cost.dialects import DIALECT_FORMULAS, with_extras
from graphstat.analyses.cost.hlo import convolution_flops, fft_flops
from graphstat.analyses.cost.recurrent import block_cell, cudnn_rnn
from graphstat.analyses.shapes.rule import Context, Malformed
from graphstat.analyses.shapes.rules.client_ops import contracted_sizes, convolution_axes, window_setting
from graphstat.analyses.shapes.rules.linear_algebra import matmul_operand, read_einsum
from graphstat.analyses.shapes.rules.signal import transform_rank
from graphstat.analyses.shapes.sizes import (
    Contradiction,
    Size,
    Sizes,
    after,
    count,
    minus,
    plus,
    ranked,
    size_at,
    times,
)
from graphstat.ir.shape import element_count
from graphstat.ops import families
from graphstat.ops.variants import variant_of

Formula: TypeAlias = Callable[[Context, Sizes], Size]
"""From a node and the shape of its first output."""


def formula_flops(ctx: Context, output: Sizes) -> int | None:
    """None if a shape that matters is unknown or can't exist, or the node is faulty."""
    formula = formula_of(ctx.node.op)
    if formula is None or any(map(_is_too_large, [output, *(fact.shape for fact in ctx.inputs)])):
        return None
    try:
        flops = formula(ctx, output)
        if "fused_activation_function" in ctx.node.attrs and ctx.node.op in FORMULAS:
            flops = with_extras(ctx, output, flops)
    except (Contradiction, Malformed, IndexError, ValueError):
        return None
    return flops if isinstance(flops, int) and flops >= 0 else None


def _is_too_large(shape: Sizes) -> bool:
    return element_count(tuple(size for size in shape or () if isinstance(size, int))) is None


@lru_cache(4096)
def formula_of(op: str) -> Formula | None:
    variant = variant_of(op)
    if op in FORMULAS or variant is None or variant.plain not in FORMULAS:
        return FORMULAS.get(op) or DIALECT_FORMULAS.get(op)
    return _fused(FORMULAS[variant.plain], variant.steps)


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


def _fused(formula: Formula, named_steps: int = 0) -> Formula:
    def fused(ctx: Context, output: Sizes) -> Size:
        steps = [step for step in ctx.attr_list("fused_ops", bytes, ()) if b"uantize" not in step]
        return plus(formula(ctx, output), times(named_steps + len(steps), count(output)))

    return fused


def _padded_convolution(ctx: Context, output: Sizes) -> Size:
    weights, (batch, _, _, channels) = ranked(ctx.shape(-1), 4), ranked(ctx.shape(0), 4)
    resized = times(batch, count(ctx.as_shape(1, 2)), channels) if ctx.named("size") else 0
    return plus(times(2, count(output), *weights[:-1]), times(9, resized))


def _xla_convolution(ctx: Context, output: Sizes) -> Size:
    weights = ctx.shape(1)
    if weights is None:
        return None
    on_input, on_kernel = (window_setting(ctx, f"{side}_dilation", len(weights) - 2, 1) for side in ("lhs", "rhs"))
    return convolution_flops(ctx, output, convolution_axes(ctx, len(weights)), on_input, on_kernel)


def _factorisation(cubes: float, squares: int = 0) -> Formula:
    """For each n by n matrix: so many times n cubed, and so many times n squared for each column to solve."""

    def formula(ctx: Context, output: Sizes) -> Size:
        size, elements = size_at(ctx.shape(0), -1), count(ctx.shape(0))
        if not (isinstance(size, int) and isinstance(elements, int)):
            return None
        return plus(round(cubes * size * elements), times(squares, size, count(output)))

    return formula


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
    rank, is_real = transform_rank(ctx.node.op), "RFFT" in ctx.node.op
    if output is None:
        return None
    return fft_flops(output, ranked(ctx.as_shape(1), rank) if is_real else output[-rank:], is_real=is_real)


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


def _joined(*parts: str) -> str:
    """Every name that has one choice from each part. A bar parts the choices."""
    return " ".join(map("".join, product(*(part.split("|") for part in parts))))


_SEGMENTS = _joined("Segment|UnsortedSegment", "Sum|Min|Max|Prod", "|V2")
_SCATTERS = _joined("Scatter|ScatterNd|ResourceScatter|ResourceScatterNd|TensorScatter", "Add|Sub|Mul|Div|Min|Max")

FORMULAS: Mapping[str, Formula] = {
    **_each(families.UNARY_MATH | families.BINARY_MATH | families.GRADIENT_MATH, _per_output(1)),
    **_each("Equal NotEqual ApproximateEqual BiasAdd BiasAddV1 AssignAdd AssignSub Cumsum Cumprod", _per_output(1)),
    **_each("Prelu Invert PopulationCount Betainc", _per_output(1)),
    **_each("SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv SparseTensorDenseAdd", _per_input(1, slot=1)),
    **_each("Rsqrt SquaredDifference ClipByValue", _per_output(2)),
    **_each("AssignAddVariableOp AssignSubVariableOp", _per_input(1, slot=1)),
    **_each("AddN AccumulateNV2", lambda ctx, output: times(len(ctx.inputs) - 1, count(output))),
    "_UnaryOpsComposition": lambda ctx, output: times(len(ctx.attr_list("op_names", bytes)), count(output)),
    **_each("Sum Prod Min Max All Any ArgMin ArgMax BiasAddGrad", _combined),
    **_each(f"Mean SegmentMean {_SEGMENTS}", _per_input(1)),
    **_each(_joined("SparseSegment", "Sum|Mean|SqrtN", "|WithNumSegments|Grad|GradV2"), _sparse_segments),
    **_each(f"{_SCATTERS} ScatterNdNonAliasingAdd InplaceAdd InplaceSub", _per_input(1, slot=2)),
    "EuclideanNorm": _per_input(2),
    "L2Loss": _l2_loss,
    **_each("Softmax LogSoftmax", _per_input(5)),
    **_each("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", _per_input(8)),
    **_each("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx", _batch_norm),
    **_each("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3 _FusedBatchNormGradEx", _per_output(9)),
    "BatchNormWithGlobalNormalization": _per_output(2),
    **_each("MaxPool MaxPoolV2 MaxPool3D MaxPoolWithArgmax AvgPool AvgPool3D", _pool),
    **_each("MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax MaxPool3DGrad AvgPoolGrad AvgPool3DGrad", _pool),
    **_each("Conv Conv2D Conv3D DepthwiseConv2dNative", _convolution),
    **_each(
        "Conv2DBackpropInput Conv2DBackpropInputV2 Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput",
        _convolution,
    ),
    **_each(
        "Conv2DBackpropFilter Conv2DBackpropFilterV2 Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter",
        _convolution,
    ),
    **_each("_FusedConv2D _FusedConv3D _FusedDepthwiseConv2dNative FusedDepthwiseConv2dNative", _fused(_convolution)),
    **_each("FusedPadConv2D FusedResizeAndPadConv2D", _padded_convolution),
    **_each("XlaConv XlaConvV2 UniformQuantizedConvolution UniformQuantizedConvolutionHybrid", _xla_convolution),
    **_each("XlaDot XlaDotV2", lambda ctx, output: times(2, count(output), count(contracted_sizes(ctx)))),
    "Dilation2D": lambda ctx, output: times(2, count(output), *ranked(ctx.shape(1), 3)[:2]),
    "LRN": lambda ctx, output: times(4 * ctx.attr("depth_radius", int) + 5, count(output)),
    **_each("LSTMBlockCell GRUBlockCell BlockLSTM BlockLSTMV2", block_cell),
    **_each(_joined("CudnnRNN", "|Backprop", "|V2|V3"), cudnn_rnn),
    "Cholesky": _factorisation(1 / 3),
    **_each("Lu MatrixDeterminant LogMatrixDeterminant", _factorisation(2 / 3)),
    "MatrixInverse": _factorisation(2),
    "MatrixSolve": _factorisation(2 / 3, 2),
    "MatrixTriangularSolve": _factorisation(0, 1),
    **_each("MatMul SparseMatMul BatchMatMul BatchMatMulV2 BatchMatMulV3", _product),
    **_each("UniformQuantizedDot UniformQuantizedDotHybrid", _product),
    "_FusedMatMul": _fused(_product),
    "SparseTensorDenseMatMul": lambda ctx, output: times(2, count(ctx.shape(1)), size_at(output, 1)),
    **_each("Einsum XlaEinsum", _einsum),
    **_each("ResizeBilinear CropAndResize", _per_output(9)),
    **_each(_joined("|I|R|IR", "FFT", "|2D|3D"), _transform),
    **{
        f"{resource}{sparse}Apply{name}": _optimizer(flops)
        for name, flops in _OPTIMIZER_STEPS.items()
        for resource in ("", "Resource")
        for sparse in ("", "Sparse")
    },
}
