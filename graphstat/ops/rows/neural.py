"""Biases, normalisation and losses."""

from graphstat.ir.sizes import Size, Sizes, at_least, broadcast, count, merge, ranked, same, size_at, spliced, times
from graphstat.ops.aliasing import IN_PLACE
from graphstat.ops.formula import per_input, per_output
from graphstat.ops.row import Row
from graphstat.ops.rows.reductions import combining_steps
from graphstat.ops.rule import Context


def _channel_axis(ctx: Context) -> int:
    return 1 if ctx.attr("data_format", bytes, b"NHWC").startswith(b"NC") else -1


def _with_channels(ctx: Context, shape: Sizes, *slots: int) -> tuple[Sizes, Size]:
    """The shape and its channels, which must match these vectors."""
    axis = _channel_axis(ctx)
    channels = same(size_at(shape, axis), *(ranked(ctx.shape(slot), 1)[0] for slot in slots))
    return spliced(shape, axis, channels), channels


def _image(ctx: Context, slot: int) -> Sizes:
    return ranked(ctx.shape(slot), 5 if b"D" in ctx.attr("data_format", bytes) else 4)


def _batch_norm(ctx: Context) -> list[Sizes]:
    # In training the running mean and variance may be empty.
    shape, channels = _with_channels(ctx, _image(ctx, 0), *((1, 2) if ctx.flag("is_training") else (1, 2, 3, 4)))
    return [shape, *[(channels,)] * 4]


def _batch_norm_gradient(ctx: Context) -> list[Sizes]:
    shape, channels = _with_channels(ctx, merge(_image(ctx, 0), _image(ctx, 1)), 2, 3, 4)
    return [shape, (channels,), (channels,), (0,), (0,), *[shape] * (ctx.outputs - 5)]


def _cross_entropy(ctx: Context) -> list[Sizes]:
    shapes = ctx.shape(0), ctx.shape(1)
    shape = ranked(broadcast(*shapes), 2) if None not in shapes else ranked(merge(*shapes), 2)
    return [shape[:1], shape]


def _beam_search(ctx: Context) -> list[Sizes]:
    paths, batch = ctx.attr("top_paths", int), same(ranked(ctx.shape(0), 3)[1], *ranked(ctx.shape(1), 1))
    return [*[(None, 2)] * paths, *[(None,)] * paths, *[(2,)] * paths, (batch, paths)]


def _batch_norm_flops(ctx: Context, output: Sizes) -> Size:
    return times(6 if ctx.flag("is_training") else 2, count(output))


ROWS = [
    Row("BiasAdd", lambda ctx: _with_channels(ctx, at_least(ctx.shape(0), 2), 1)[0], per_output(1), IN_PLACE),
    Row("BiasAddV1", lambda ctx: _with_channels(ctx, at_least(ctx.shape(0), 2), 1)[0], per_output(1)),
    Row("BiasAddGrad", lambda ctx: (_with_channels(ctx, at_least(ctx.shape(0), 2))[1],), combining_steps),
    Row("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx", _batch_norm, _batch_norm_flops),
    Row("FusedBatchNormGrad FusedBatchNormGradV2", _batch_norm_gradient, per_output(9)),
    Row("FusedBatchNormGradV3 _FusedBatchNormGradEx", _batch_norm_gradient, per_output(9)),
    Row("BatchNormWithGlobalNormalization", "[b,h,w,c] [c] [c] [c] [c] -> [b,h,w,c]", per_output(2)),
    Row(
        "LRN", "[b,h,w,c] -> [b,h,w,c]", lambda ctx, output: times(4 * ctx.attr("depth_radius", int) + 5, count(output))
    ),
    Row("LRNGrad", "[b,h,w,c] [b,h,w,c] [b,h,w,c] -> [b,h,w,c]"),
    Row("Softmax LogSoftmax", "[*x,n] -> [*x,n]", per_input(5), IN_PLACE),
    Row("SoftmaxCrossEntropyWithLogits", _cross_entropy, per_input(8)),
    Row("SparseSoftmaxCrossEntropyWithLogits", "[b,n] [b] -> [b] [b,n]", per_input(8)),
    Row("CTCLoss CTCLossV2", "[t,b,n] _ _ [b] -> [b] [t,b,n]"),
    Row("CTCGreedyDecoder", "[t,b,n] [b] -> [?,2] [?] [2] [b,1]"),
    Row("CTCBeamSearchDecoder", _beam_search),
]
