"""Convolutions, pooling and other ops that slide a window over an image, in either layout."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from graphstat.ir.polynomial import Count
from graphstat.ir.sizes import Contradiction, Size, Sizes, count, divided, plus, ranked, same, times
from graphstat.ops.formula import free, fused, twice
from graphstat.ops.row import Row
from graphstat.ops.rows.arrays import total_padding
from graphstat.ops.rule import Context, Malformed

T = TypeVar("T")


class Layout(NamedTuple):
    rank: int
    channels_first: bool

    @classmethod
    def of(cls, ctx: Context, rank: int | None = None) -> "Layout":
        name = ctx.attr("data_format", bytes, b"NHWC")
        if name == b"NCHW_VECT_C":
            raise NotImplementedError
        return cls(rank or (5 if "3D" in ctx.node.kind else 4), name.startswith((b"NC", b"CHANNELS_FIRST")))

    def spatial(self, items: Sequence[T]) -> Sequence[T]:
        if len(items) != self.rank:
            raise Malformed(f"its strides, dilations and window sizes need {self.rank} entries each")
        return items[2:] if self.channels_first else items[1:-1]

    def split(self, shape: Sizes) -> tuple[Size, Sequence[Size], Size]:
        """The batch, the spatial sizes and the channels."""
        sizes = ranked(shape, self.rank)
        return sizes[0], self.spatial(sizes), sizes[1 if self.channels_first else -1]

    def build(self, batch: Size, spatial: Sequence[Size], channels: Size) -> tuple[Size, ...]:
        return (batch, channels, *spatial) if self.channels_first else (batch, *spatial, channels)


def window_places(
    ctx: Context, layout: Layout, sizes: Sequence[Size], window: Sequence[Size], strides: Sequence[Size]
) -> list[Size]:
    """How many places the window has along each axis."""
    if ctx.attr_list("padding_list", int, ()):
        raise NotImplementedError
    padding = ctx.attr("padding", bytes)
    rates = ctx.attr_list("dilations", int, ()) or ctx.attr_list("rates", int, (1,) * layout.rank)
    pads = ctx.attr_list("explicit_paddings", int, ()) if padding == b"EXPLICIT" else (0,) * 2 * layout.rank
    extra = layout.spatial([sum(pads[start : start + 2]) for start in range(0, len(pads), 2)])
    places: list[Size] = []
    for size, width, stride, rate, margin in zip(sizes, window, strides, layout.spatial(rates), extra, strict=True):
        if isinstance(stride, int) and min(stride, rate) < 1:
            raise Malformed("a stride or a dilation is below 1")
        reach = 1 if padding == b"SAME" else plus(times(plus(width, -1), rate), 1)
        if not (isinstance(size, Count) and isinstance(reach, Count) and isinstance(stride, Count)):
            places.append(size if (stride, reach) == (1, margin + 1) else None)
        elif isinstance(room := size + margin - reach + stride, int) and room < 0:
            raise Contradiction(f"a window of {reach} doesn't fit in {size + margin}")
        else:
            places.append(room // stride)
    return places


def strides_of(ctx: Context, layout: Layout) -> Sequence[Size]:
    return layout.spatial(ctx.attr_list("strides", int))


def _convolve(ctx: Context, shape: Sizes, layout: Layout) -> Sizes:
    batch, sizes, channels = layout.split(shape)
    *window, inward, outward = ranked(ctx.shape(next(iter(ctx.named("filter")), 1)), layout.rank)
    if "Depthwise" in ctx.node.kind:
        outward = times(same(channels, inward), outward)
    elif channels and inward:
        divided(outward, divided(channels, inward))  # the channels fall into equal groups
    return layout.build(batch, window_places(ctx, layout, sizes, window, strides_of(ctx, layout)), outward)


def _convolution(ctx: Context) -> Sizes:
    return _convolve(ctx, ctx.shape(0), Layout.of(ctx))


def _any_convolution(ctx: Context) -> Sizes:
    """It has any number of batch axes."""
    shape, extra = ctx.shape(0), ctx.attr("batch_dims", int) - 1
    if shape is None or extra < 0:
        return None
    return (*shape[:extra], *(_convolve(ctx, shape[extra:], Layout.of(ctx, len(shape) - extra)) or ()))


def _input_gradient(ctx: Context) -> Sizes:
    layout, sizes = Layout.of(ctx), ctx.as_shape(0)
    batch = layout.split(ctx.shape(2))[0]
    if sizes is not None and len(sizes) == 2:  # just the height and the width
        return layout.build(batch, sizes, ranked(ctx.shape(1), 4)[2])
    stated, spatial, channels = layout.split(sizes)
    return layout.build(same(batch, stated), spatial, channels)


def _pool(ctx: Context) -> Sizes:
    layout = Layout.of(ctx)
    batch, sizes, channels = layout.split(ctx.shape(0))
    window, strides = (
        ranked(ctx.sizes(slot), layout.rank) if ctx.named(key) else ctx.attr_list(key, int)
        for key, slot in (("ksize", -2), ("strides", -1))
    )
    places = window_places(ctx, layout, sizes, layout.spatial(window), layout.spatial(strides))
    depth = layout.split(strides)[2]
    return layout.build(batch, places, channels if depth in (1, None) else divided(channels, depth))


def _dilation(ctx: Context) -> Sizes:
    layout = Layout.of(ctx)
    batch, sizes, channels = layout.split(ctx.shape(0))
    *window, depth = ranked(ctx.shape(1), 3)
    return layout.build(
        batch, window_places(ctx, layout, sizes, window, strides_of(ctx, layout)), same(channels, depth)
    )


def _patches(ctx: Context) -> Sizes:
    layout = Layout.of(ctx, 5 if "Volume" in ctx.node.kind else 4)
    batch, sizes, channels = layout.split(ctx.shape(0))
    window = layout.spatial(ctx.attr_list("ksizes", int))
    places = window_places(ctx, layout, sizes, window, strides_of(ctx, layout))
    return layout.build(batch, places, times(channels, *window))


def move_depth(ctx: Context) -> Sizes:
    layout, block = Layout.of(ctx), ctx.attr("block_size", int)
    batch, sizes, channels = layout.split(ctx.shape(0))
    on_space, on_depth = (times, divided) if ctx.node.kind.endswith("DepthToSpace") else (divided, times)
    return layout.build(batch, [on_space(size, block) for size in sizes], on_depth(channels, block * block))


def _padded_convolution(ctx: Context) -> Sizes:
    layout = Layout.of(ctx)
    batch, sizes, channels = layout.split(ctx.shape(0))
    resized = layout.build(batch, ctx.as_shape(1, 2) or () if ctx.named("size") else sizes, channels)
    return _convolve(ctx, tuple(map(plus, resized, total_padding(ctx, -2, 4))), layout)


def _products(ctx: Context, output: Sizes) -> Size:
    """Each number of the forward result takes a multiply-add for each weight of its own channel."""
    kind = ctx.node.kind
    result = ctx.shape(2) if "Backprop" in kind else output
    weights = output if "BackpropFilter" in kind else ctx.shape(1)
    return None if weights is None else times(count(result), *weights[: -2 if "Depthwise" in kind else -1])


def _padded_products(ctx: Context, output: Sizes) -> Size:
    return times(count(output), *ranked(ctx.shape(-1), 4)[:-1])


def _padded_flops(ctx: Context, output: Sizes) -> Size:
    batch, _, _, channels = ranked(ctx.shape(0), 4)
    resized = times(batch, count(ctx.as_shape(1, 2)), channels) if ctx.named("size") else 0
    return plus(times(2, _padded_products(ctx, output)), times(9, resized))


def _pool_flops(ctx: Context, output: Sizes) -> Size:
    """A gradient takes as many steps as the pooling did."""
    window = ctx.sizes(ctx.named("ksize")[0]) if ctx.named("ksize") else ctx.attr_list("ksize", int)
    pooled = ctx.shape(ctx.named("grad")[0]) if "Grad" in ctx.node.kind else output
    return times(count(window), count(pooled))


_fused_flops = fused(twice(_products))

ROWS = [
    Row("Conv2D Conv3D DepthwiseConv2dNative", _convolution, multiply_adds=_products),
    Row("_FusedConv2D _FusedConv3D", _convolution, _fused_flops, multiply_adds=_products),
    Row("_FusedDepthwiseConv2dNative FusedDepthwiseConv2dNative", _convolution, _fused_flops, multiply_adds=_products),
    Row("QuantizedConv2D", lambda ctx: [_convolution(ctx), (), ()], multiply_adds=_products),
    Row("Conv", _any_convolution, multiply_adds=_products),
    Row("FusedPadConv2D FusedResizeAndPadConv2D", _padded_convolution, _padded_flops, multiply_adds=_padded_products),
    Row("Conv2DBackpropInput Conv3DBackpropInputV2", _input_gradient, multiply_adds=_products),
    Row("DepthwiseConv2dNativeBackpropInput", _input_gradient, multiply_adds=_products),
    Row("Conv2DBackpropInputV2", "[a,b,c,d] -> [a,b,c,d]", multiply_adds=_products),
    Row("Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter", "_ [4] -> $1", multiply_adds=_products),
    Row("Conv3DBackpropFilterV2", "_ [5] -> $1", multiply_adds=_products),
    Row("Conv2DBackpropFilterV2", "_ [a,b,c,d] -> [a,b,c,d]", multiply_adds=_products),
    Row("MaxPool MaxPoolV2 MaxPool3D MaxPoolWithArgmax AvgPool AvgPool3D", _pool, _pool_flops),
    Row("MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad MaxPoolGradGradWithArgmax", _pool),
    Row("QuantizedMaxPool QuantizedAvgPool", lambda ctx: [_pool(ctx), (), ()], _pool_flops),
    Row("MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax", "[a,b,c,d] -> [a,b,c,d]", _pool_flops),
    Row("MaxPool3DGrad", "[a,b,c,d,e] -> [a,b,c,d,e]", _pool_flops),
    Row("AvgPoolGrad", "[4] -> $0", _pool_flops),
    Row("AvgPool3DGrad", "[5] -> $0", _pool_flops),
    Row("FractionalMaxPoolGrad Dilation2DBackpropInput", "[a,b,c,d] -> [a,b,c,d]"),
    Row("FractionalAvgPoolGrad", "[4] -> $0"),
    Row("Dilation2D", _dilation, lambda ctx, output: times(2, count(output), *ranked(ctx.shape(1), 3)[:2])),
    Row("Dilation2DBackpropFilter", "_ [a,b,c] -> [a,b,c]"),
    Row("ExtractImagePatches ExtractVolumePatches", _patches, free),
    Row("DepthToSpace SpaceToDepth", move_depth, free),
]
