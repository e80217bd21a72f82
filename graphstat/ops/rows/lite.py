"""TFLite's ops state their results' types. Their rules only carry an input's batch size through them."""

from graphstat.ir.sizes import Size, Sizes, count, divided, plus, ranked, size_at, spliced, times, unknown
from graphstat.ops.formula import Formula, free
from graphstat.ops.row import Row
from graphstat.ops.rule import Context, Rule


def _same_batch(ctx: Context) -> Sizes:
    shape = ctx.shape(0)
    return shape and (shape[0], *(unknown(len(shape) - 1) or ()))


def _fully_connected(ctx: Context) -> Sizes:
    units, inner = size_at(ctx.shape(1), 0), size_at(ctx.shape(1), -1)
    return (
        spliced(ctx.shape(0), -1, units) if ctx.flag("keep_num_dims") else (divided(count(ctx.shape(0)), inner), units)
    )


def _gather(ctx: Context) -> Sizes:
    indices = ctx.shape(1)
    if indices is None or ctx.attr("batch_dims", int, 0):
        return None
    return spliced(ctx.shape(0), ctx.attr("axis", int), *indices)


def _convolution_products(ctx: Context, output: Sizes) -> Size:
    kind = ctx.node.kind
    weights = ranked(ctx.shape(1), 5 if "3D" in kind else 4)
    return times(
        count(output), *(weights[1:3] if "Depthwise" in kind else weights[:-1] if "3D" in kind else weights[1:])
    )


def _transposed_products(ctx: Context, output: Sizes) -> Size:
    """Each number of the input is spread over a window, for each output channel."""
    return times(count(ctx.shape(2)), *ranked(ctx.shape(1), 4)[:3])


def _dense_products(ctx: Context, output: Sizes) -> Size:
    return times(count(output), size_at(ctx.shape(1), -1))


def _pool_flops(ctx: Context, output: Sizes) -> Size:
    return times(ctx.attr("filter_height", int), ctx.attr("filter_width", int), count(output))


def _with_bias(kinds: str, shape: Rule | str, multiply_adds: Formula, bias: int) -> Row:
    """`bias` is the input that may hold one. Where there is none, that has no shape."""

    def flops(ctx: Context, output: Sizes) -> Size:
        has_bias = bias < len(ctx.inputs) and ctx.shape(bias) is not None
        return plus(times(2, multiply_adds(ctx, output)), count(output) if has_bias else 0)

    return Row(kinds, shape, flops, multiply_adds=multiply_adds)


ROWS = [
    _with_bias("LiteConv2D LiteConv3D LiteDepthwiseConv2D", _same_batch, _convolution_products, bias=2),
    _with_bias("LiteTransposeConv", "[4] -> $0", _transposed_products, bias=3),
    _with_bias("LiteFullyConnected", _fully_connected, _dense_products, bias=2),
    Row("LiteMaxPool2D LiteAveragePool2D", _same_batch, _pool_flops),
    Row("LiteSpaceToDepth LiteDepthToSpace", _same_batch, free),
    Row("LiteL2Normalization LiteLocalResponseNormalization", _same_batch),
    Row("LiteGather", _gather, free),
    Row("LiteEmbeddingLookup", "[n] [?,*x] -> [n,*x]", free),
    Row("LiteBatchToSpaceNd LiteSpaceToBatchNd LiteBitcast LiteBroadcastArgs LiteDensify LiteFakeQuant", None, free),
    Row("LiteDynamicUpdateSlice LiteOneHot LiteReverseSequence LiteScatterNd LiteSparseToDense", None, free),
    Row("LiteAssignVariable LiteVarHandle LiteNoValue", None, free),
]
