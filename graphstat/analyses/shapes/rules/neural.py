"""Biases, normalisation, losses and recurrent cells."""

from graphstat.analyses.shapes.rule import Context, table
from graphstat.analyses.shapes.sizes import (
    Size,
    Sizes,
    at_least,
    broadcast,
    divided,
    merge,
    ranked,
    same,
    size_at,
    spliced,
    times,
)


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


def _lstm_cell(ctx: Context) -> Sizes:
    return ranked(ctx.shape(0), 2)[0], ranked(ctx.shape(1), 2)[1]


def _block_lstm(ctx: Context) -> Sizes:
    return (*ranked(ctx.shape(1), 3)[:2], divided(ranked(ctx.shape(-1), 1)[0], 4))


def _cudnn_rnn(ctx: Context) -> list[Sizes]:
    state = ranked(ctx.shape(1), 3)
    ways = 2 if ctx.attr("direction", bytes) == b"bidirectional" else 1
    cell = merge(state, ctx.shape(2)) if ctx.attr("rnn_mode", bytes) == b"lstm" else ()
    return [(*ranked(ctx.shape(0), 3)[:2], times(state[2], ways)), state, cell]


def _beam_search(ctx: Context) -> list[Sizes]:
    paths, batch = ctx.attr("top_paths", int), same(ranked(ctx.shape(0), 3)[1], *ranked(ctx.shape(1), 1))
    return [*[(None, 2)] * paths, *[(None,)] * paths, *[(2,)] * paths, (batch, paths)]


RULES = table(
    ("BiasAdd BiasAddV1", lambda ctx: _with_channels(ctx, at_least(ctx.shape(0), 2), 1)[0]),
    ("BiasAddGrad", lambda ctx: (_with_channels(ctx, at_least(ctx.shape(0), 2))[1],)),
    ("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx", _batch_norm),
    ("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3 _FusedBatchNormGradEx", _batch_norm_gradient),
    ("BatchNormWithGlobalNormalization", "[b,h,w,c] [c] [c] [c] [c] -> [b,h,w,c]"),
    ("LRN", "[b,h,w,c] -> [b,h,w,c]"),
    ("LRNGrad", "[b,h,w,c] [b,h,w,c] [b,h,w,c] -> [b,h,w,c]"),
    ("Softmax LogSoftmax", "[*x,n] -> [*x,n]"),
    ("SoftmaxCrossEntropyWithLogits", _cross_entropy),
    ("SparseSoftmaxCrossEntropyWithLogits", "[b,n] [b] -> [b] [b,n]"),
    ("CTCLoss CTCLossV2", "[t,b,n] _ _ [b] -> [b] [t,b,n]"),
    ("CTCGreedyDecoder", "[t,b,n] [b] -> [?,2] [?] [2] [b,1]"),
    ("CTCBeamSearchDecoder", _beam_search),
    ("LSTMBlockCell GRUBlockCell", _lstm_cell),
    ("BlockLSTM BlockLSTMV2", _block_lstm),
    (
        "BlockLSTMGrad BlockLSTMGradV2",
        "_ [t,b,i] [b,u] [b,u] [m,g] [u] [u] [u] [g] -> [t,b,i] [b,u] [b,u] [m,g] [u] [u] [u] [g]",
    ),
    ("CudnnRNN CudnnRNNV2 CudnnRNNV3", _cudnn_rnn),
    ("CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3", "x h c p -> x h c p"),
)
