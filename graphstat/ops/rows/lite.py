"""TFLite's ops state their results' types. Their rules carry open and given sizes through them."""

from collections.abc import Sequence

from graphstat.ir.sizes import Size, Sizes, count, divided, plus, ranked, size_at, spliced, times
from graphstat.ops.facts import Fact
from graphstat.ops.formula import Formula, free
from graphstat.ops.row import Row
from graphstat.ops.rows.hlo_products import window_positions
from graphstat.ops.rows.indexing import gathered
from graphstat.ops.rows.windows import move_depth
from graphstat.ops.rule import Context, Rule


def _window_places(ctx: Context, window: Sequence[Size], channels: Size) -> Sizes:
    batch, *sizes, _ = ranked(ctx.shape(0), len(window) + 2)
    padding, axes = ctx.attr("padding", bytes, b""), "dhw"[-len(window) :]
    if not padding:
        return (batch, *[None] * len(window), channels)
    strides = [ctx.attr(f"stride_{axis}", int, 1) for axis in axes]
    dilations = [ctx.attr(f"dilation_{axis}_factor", int, 1) for axis in axes]
    ones = [1] * len(window)
    reach = ones if b"SAME" in padding else window  # then the window's size doesn't matter
    return (batch, *window_positions(sizes, reach, [strides, ones, dilations], [0, 0] * len(window)), channels)


def _convolution(ctx: Context) -> Sizes:
    if "3D" in ctx.node.kind:
        *window, _, channels = ranked(ctx.shape(1), 5)
        return _window_places(ctx, window, channels)
    outward, *window, inward = ranked(ctx.shape(1), 4)
    return _window_places(ctx, window, inward if "Depthwise" in ctx.node.kind else outward)


def _pool_window(ctx: Context) -> list[int]:
    return [ctx.attr(key, int) for key in ("filter_height", "filter_width")]


def _pool(ctx: Context) -> Sizes:
    return _window_places(ctx, _pool_window(ctx), size_at(ctx.shape(0), -1))


def _fully_connected(ctx: Context) -> Sizes:
    units, inner = size_at(ctx.shape(1), 0), size_at(ctx.shape(1), -1)
    return (
        spliced(ctx.shape(0), -1, units) if ctx.flag("keep_num_dims") else (divided(count(ctx.shape(0)), inner), units)
    )


def _gather(ctx: Context) -> Fact:
    """With the values that it takes from a vector, such as a shape."""
    shape = gathered(ctx.shape(0), ctx.shape(1), ctx.attr("axis", int), ctx.attr("batch_dims", int, 0))
    values, indices = ctx.inputs[0].values or (), ctx.numbers(1)
    is_known = indices and ctx.shape(0) == (len(values),) and all(0 <= index < len(values) for index in indices)
    return Fact(shape, tuple(values[index] for index in indices or ()) if is_known else None)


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
    return times(*_pool_window(ctx), count(output))


def _with_bias(kinds: str, shape: Rule | str, multiply_adds: Formula, bias: int) -> Row:
    """`bias` is the input that may hold one. Where there is none, that has no shape."""

    def flops(ctx: Context, output: Sizes) -> Size:
        has_bias = bias < len(ctx.inputs) and ctx.shape(bias) is not None
        return plus(times(2, multiply_adds(ctx, output)), count(output) if has_bias else 0)

    return Row(kinds, shape, flops, multiply_adds=multiply_adds)


ROWS = [
    _with_bias("LiteConv2D LiteConv3D LiteDepthwiseConv2D", _convolution, _convolution_products, bias=2),
    _with_bias("LiteTransposeConv", "[4] -> $0", _transposed_products, bias=3),
    _with_bias("LiteFullyConnected", _fully_connected, _dense_products, bias=2),
    Row("LiteMaxPool2D LiteAveragePool2D", _pool, _pool_flops),
    Row("LiteSpaceToDepth LiteDepthToSpace", move_depth, free),
    Row("LiteL2Normalization LiteLocalResponseNormalization", "x -> x"),
    Row("LiteGather", _gather, free),
    Row("LiteEmbeddingLookup", "[n] [?,*x] -> [n,*x]", free),
    Row("LiteFakeQuant LiteDynamicUpdateSlice LiteReverseSequence", "x -> x", free),
    Row("LiteBitcast LiteDensify", None, free),
    Row("LiteAssignVariable LiteVarHandle LiteNoValue", None, free),
]
