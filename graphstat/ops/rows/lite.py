"""TFLite's ops that no op of TensorFlow stands for. Their types are stated, so these rules carry given sizes on."""

import math
from collections.abc import Sequence

from graphstat.ir.sizes import (
    Size,
    Sizes,
    all_exact,
    concat,
    count,
    divided,
    minus,
    plus,
    ranked,
    size_at,
    spliced,
    times,
)
from graphstat.ops.aliasing import HELD_ELSEWHERE
from graphstat.ops.facts import MAX_VALUES, Fact
from graphstat.ops.formula import Formula, free, per_output
from graphstat.ops.row import Row
from graphstat.ops.rows.hlo import with_values
from graphstat.ops.rows.hlo_products import window_positions
from graphstat.ops.rows.indexing import gathered
from graphstat.ops.rows.sparse import unsorted_segments
from graphstat.ops.rows.windows import Layout, strides_of, window_places
from graphstat.ops.rule import Context, Rule

_LSTM_WEIGHTS = (*range(1, 9), 16)  # on the input and on the state, for each gate, and the projection
_TWO_WAY_LSTM_WEIGHTS = (*_LSTM_WEIGHTS, *range(18, 26), 33, *range(40, 48))  # the last are on a second input
_LSTM_STEPS, _RNN_STEPS = 13, 2  # for each unit: its biases and gates, beside the fused activation


def _filter(ctx: Context, shape: Sequence[Size]) -> tuple[Sequence[Size], Sequence[Size], Size]:
    """Its window, the weights for one number of the result, and the output channels."""
    if "3D" in ctx.node.kind:
        return shape[:3], shape[:-1], shape[-1]
    return (shape[1:3], shape[1:3], shape[-1]) if "Depthwise" in ctx.node.kind else (shape[1:3], shape[1:], shape[0])


def _convolution(ctx: Context) -> Sizes:
    layout = Layout.of(ctx)
    window, _, channels = _filter(ctx, ranked(ctx.shape(1), layout.rank))
    batch, sizes, _ = layout.split(ctx.shape(0))
    return layout.build(batch, window_places(ctx, layout, sizes, window, strides_of(ctx, layout)), channels)


def _convolution_products(ctx: Context, output: Sizes) -> Size:
    weights = ctx.shape(1)
    return None if weights is None else times(count(output), *_filter(ctx, weights)[1])


def _transposed_products(ctx: Context, output: Sizes) -> Size:
    """Each number of the input is spread over a window, for each output channel."""
    weights = ctx.shape(1)
    return None if weights is None else times(count(ctx.shape(2)), *weights[:-1])


def _fully_connected(ctx: Context) -> Sizes:
    units, inner = size_at(ctx.shape(1), 0), size_at(ctx.shape(1), -1)
    if ctx.flag("keep_num_dims"):
        return spliced(ctx.shape(0), -1, units)
    return divided(count(ctx.shape(0)), inner), units


def _dense_products(ctx: Context, output: Sizes) -> Size:
    return times(count(output), size_at(ctx.shape(1), -1))


def _with_bias(kinds: str, shape: Rule | str, multiply_adds: Formula, bias: int) -> Row:
    """`bias` is the input that may hold one. Where there is none, that has no shape."""

    def flops(ctx: Context, output: Sizes) -> Size:
        has_bias = bias < len(ctx.inputs) and ctx.shape(bias) is not None
        return plus(times(2, multiply_adds(ctx, output)), count(output) if has_bias else 0)

    return Row(kinds, shape, flops, multiply_adds=multiply_adds)


def _recurrent(kinds: str, weights: Sequence[int], steps: int, units: Sequence[int]) -> Row:
    """Each step of each example is multiplied by the inputs `weights`. The inputs `units` have a row for each unit."""

    def shape(ctx: Context) -> list[Sizes]:
        return [spliced(ctx.shape(0), -1, size_at(own.shape.dims, -1)) for own in ctx.node.result_types or ()]

    def vectors(ctx: Context) -> Size:
        return count(spliced(ctx.shape(0), -1))

    def products(ctx: Context, output: Sizes) -> Size:
        matrices = (ctx.shape(slot) for slot in ((2,) if _is_basic(ctx) else weights) if slot < len(ctx.inputs))
        return times(vectors(ctx), plus(*map(count, filter(None, matrices))))

    def flops(ctx: Context, output: Sizes) -> Size:
        width = size_at(output, -1) if _is_basic(ctx) else plus(*(size_at(ctx.shape(slot), 0) for slot in units))
        return plus(times(2, products(ctx, output)), times(steps, vectors(ctx), width))

    return Row(kinds, shape, flops, multiply_adds=products)


def _is_basic(ctx: Context) -> bool:
    """Such an LSTM has one matrix for all its gates."""
    return ctx.attr("kernel_type", bytes, b"FULL") == b"BASIC"


def _dilate(ctx: Context) -> Sizes:
    shape, steps = ctx.shape(0), ctx.numbers(1)
    if shape is None or steps is None:
        return None
    return tuple(size and plus(times(minus(size, 1), step), 1) for size, step in zip(shape, steps, strict=True))


def _reduce_window(ctx: Context) -> Sizes:
    window, strides, dilations = (ctx.sizes(slot) or () for slot in (2, 3, 4))
    rank = len(window)
    return window_positions(ranked(ctx.shape(0), rank), window, [strides, [1] * rank, dilations], [0] * 2 * rank)


def _sparse_lookup(ctx: Context) -> Sizes:
    """The rows that it looks up are combined along the last axis of the dense shape."""
    return concat(spliced(ctx.as_shape(2), -1), spliced(ctx.shape(4), 0))


def _gather(ctx: Context) -> Fact:
    shape = gathered(ctx.shape(0), ctx.shape(1), ctx.attr("axis", int), ctx.attr("batch_dims", int, 0))
    values, indices = ctx.inputs[0].values or (), ctx.numbers(1) or ()
    is_from_vector = len(ctx.shape(0) or ()) == 1 and all(0 <= index < len(values) for index in indices)
    return with_values(shape, [values[index] for index in indices] if is_from_vector else None)


def _segment_products(ctx: Context) -> Fact:
    """The converter multiplies sizes with this, to flatten the operands of an Einsum."""
    segments, data, ids = ctx.number(2), all_exact(ctx.sizes(0)), ctx.numbers(1)
    shape = unsorted_segments(ctx)
    if segments is None or segments > MAX_VALUES or data is None or ids is None or len(data) != len(ids):
        return Fact(shape)
    pairs = list(zip(ids, data, strict=True))
    return with_values(shape, [math.prod(size for own, size in pairs if own == segment) for segment in range(segments)])


ROWS = [
    _with_bias("LiteConv2D LiteConv3D LiteDepthwiseConv2D", _convolution, _convolution_products, bias=2),
    _with_bias("LiteTransposeConv LiteConv3DTranspose", "-> $0", _transposed_products, bias=3),
    _with_bias("LiteFullyConnected", _fully_connected, _dense_products, bias=2),
    _recurrent("LiteLstm LiteUnidirectionalSequenceLstm", _LSTM_WEIGHTS, _LSTM_STEPS, units=[4]),
    _recurrent("LiteBidirectionalSequenceLstm", _TWO_WAY_LSTM_WEIGHTS, _LSTM_STEPS, units=[4, 21]),
    _recurrent("LiteRnn LiteUnidirectionalSequenceRnn", (1, 2), _RNN_STEPS, units=[1]),
    _recurrent("LiteBidirectionalSequenceRnn", (1, 2, 5, 6, 10, 11), _RNN_STEPS, units=[1, 5]),
    _recurrent("LiteSvdf", (1, 2), steps=1, units=[1]),  # each filter is added to its unit's bias
    Row("LiteReduceWindow", _reduce_window, lambda ctx, output: times(count(output), count(ctx.as_shape(2)))),
    Row(
        "LiteEmbeddingLookupSparse",
        _sparse_lookup,
        lambda ctx, output: times(2, count(ctx.shape(0)), count(spliced(ctx.shape(4), 0))),
    ),
    Row("LiteL2Normalization", "x -> x", per_output(3)),
    Row(
        "LiteLocalResponseNormalization",
        "x -> x",
        lambda ctx, output: times(4 * ctx.attr("radius", int) + 5, count(output)),
    ),
    Row("LiteUnsortedSegmentProd", _segment_products, lambda ctx, output: count(ctx.shape(0))),
    Row("LiteNonMaxSuppressionV4", "_ -> [$2] []"),
    Row("LiteNonMaxSuppressionV5", "_ -> [$2] [$2] []"),
    Row("LiteGather", _gather, free),
    Row("LiteEmbeddingLookup", "[n] [?,*x] -> [n,*x]", free),
    Row("LiteHashtableFind", "_ x -> x", free),
    Row("LiteDensify LiteFakeQuant", "x -> x", free),
    Row("LiteDilate", _dilate, free),
    Row("LiteHashtableLookup", "[n] _ [?,*x] -> [n,*x] [n]", free),
    Row("LiteConcatEmbeddings LiteSkipGram", None, free),
    Row("LiteAssignVariable LiteCallOnce LiteHashtable LiteHashtableImport LiteHashtableSize", None, free),
    Row("LiteVarHandle LiteReadVariable LiteState LiteNoValue", None, free, HELD_ELSEWHERE),
]
