"""XLA's convolution and dot, in which attrs say which axis is which. TensorFlow has ops that are modelled on them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from graphstat.ir.polynomial import smallest
from graphstat.ir.sizes import (
    Size,
    Sizes,
    all_exact,
    count,
    divided,
    known,
    plus,
    ranked,
    same,
    size_at,
    spliced,
    times,
)
from graphstat.ops.ops import attr
from graphstat.ops.row import Row
from graphstat.ops.rule import Context

_STEPS = ("window_strides", "lhs_dilation", "rhs_dilation")


class _ConvolutionAxes(NamedTuple):
    """Each has two named axes, then the spatial ones."""

    input: Sequence[int]
    """Batch and feature."""
    kernel: Sequence[int]
    """Output feature and input feature."""
    output: Sequence[int]


def _dimension_numbers(ctx: Context, message_name: str) -> Callable[[str], Sequence[int]]:
    """From a field's name to its axes. TensorFlow's ops have them in a message, and the others as attrs."""
    if ctx.node.kind.startswith("Hlo"):
        return lambda name: ctx.integers(name, ()) if name.endswith("s") else [ctx.attr(name, int, 0)]
    message = ctx.decode(message_name, ctx.attr("dimension_numbers", bytes))
    return lambda name: getattr(message, name) if name.endswith("s") else [getattr(message, name)]


def _convolution_axes(ctx: Context, rank: int) -> _ConvolutionAxes:
    if attr(ctx.node, "dimension_numbers") == b"":
        return _ConvolutionAxes(range(rank), range(rank), range(rank))
    field = _dimension_numbers(
        ctx, ("Quantized" if "Quantized" in ctx.node.kind else "") + "ConvolutionDimensionNumbers"
    )

    def axes_of(tensor: str, first: str, second: str) -> list[int]:
        names = f"{first}_dimension", f"{second}_dimension", "spatial_dimensions"
        axes = [axis for name in names for axis in field(f"{tensor}_{name}")]
        if sorted(axes) != list(range(rank)):
            raise ValueError
        return axes

    kernel = axes_of("kernel", "output_feature", "input_feature")
    return _ConvolutionAxes(axes_of("input", "batch", "feature"), kernel, axes_of("output", "batch", "feature"))


def _setting(ctx: Context, name: str, count: int, otherwise: int) -> Sequence[Size]:
    """An input of XlaConv, and an attr of the others."""
    if slots := ctx.named(name):
        return ranked(ctx.sizes(slots[0]), count)
    return ranked(tuple(ctx.integers(name, [otherwise] * count)), count)


def _padding(ctx: Context, count: int) -> Sequence[Size]:
    if ctx.node.kind == "HloDynamicConv":
        return ranked(ctx.sizes(2), count)
    return _setting(ctx, "explicit_padding" if "Quantized" in ctx.node.kind else "padding", count, 0)


def _convolution(ctx: Context) -> Sizes:
    shape = ctx.shape(0) or ctx.shape(1)
    if shape is None:
        return None
    rank = len(shape)
    axes, steps = _convolution_axes(ctx, rank), [_setting(ctx, name, rank - 2, 1) for name in _STEPS]
    batch, _, *sizes = (ranked(ctx.shape(0), rank)[axis] for axis in axes.input)
    channels, _, *window = (ranked(ctx.shape(1), rank)[axis] for axis in axes.kernel)
    if ctx.node.attrs.get("padding") == b"SAME":  # then the window's size doesn't matter
        window = [1] * len(window)
    positions = window_positions(sizes, window, steps, _padding(ctx, 2 * len(sizes)))
    result = [divided(batch, ctx.attr("batch_group_count", int, 1)), channels, *positions]
    return tuple(result[axes.output.index(axis)] for axis in range(rank))


def window_positions(
    sizes: Sequence[Size], window: Sequence[Size], steps: Sequence[Sequence[Size]], padding: Sequence[Size]
) -> tuple[Size, ...]:
    """`steps` are the strides, the input's dilations and the window's. `padding` has two numbers for each axis."""
    return tuple(map(_positions, zip(sizes, window, *steps, padding[::2], padding[1::2], strict=True)))


def _positions(settings: Sequence[Size]) -> Size:
    if (numbers := all_exact(settings)) is None:
        return None
    size, width, stride, input_dilation, window_dilation, before, after = numbers
    padded = size and (size - 1) * input_dilation + 1
    reach = (width - 1) * window_dilation + 1
    places = (padded + before + after - reach) // stride + 1
    return max(places, 0) if isinstance(places, int) else places


def _convolution_products(ctx: Context, output: Sizes) -> Size:
    weights = ctx.shape(1)
    if weights is None:
        return None
    rank, shapes = len(weights), (ctx.shape(0), weights, output)
    (_, _, *sizes), (_, channels, *window), (batch, features, *positions) = (
        [ranked(shape, rank)[axis] for axis in axes]
        for shape, axes in zip(shapes, _convolution_axes(ctx, rank), strict=True)
    )
    dilations = [_setting(ctx, name, rank - 2, 1) for name in ("lhs_dilation", "rhs_dilation")]
    along_axes = zip(sizes, window, positions, *dilations, strict=True)
    return times(batch, features, channels, *map(_products_along_axis, along_axes))


def _products_along_axis(settings: Sequence[Size]) -> Size:
    """Padding counts, but a transposed convolution takes no more than the one that it is the gradient of."""
    if (sizes := all_exact(settings[:3])) is None or (dilations := known(settings[3:])) is None:
        return None
    (size, width, positions), (input_dilation, kernel_dilation) = sizes, dilations
    if input_dilation <= 1:
        return smallest(size, positions) * width
    # The other weights meet the zeros between the input's elements.
    spacing = input_dilation // math.gcd(input_dilation, kernel_dilation)
    return smallest(size * width, size * positions, positions * ((width + spacing - 1) // spacing))


def _dot_axes(ctx: Context) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """The batch axes, and those that it sums over. Each is a pair: the left side's, and the right's."""
    field = _dimension_numbers(ctx, "DotDimensionNumbers")
    batch, summed = (
        list(zip(field(f"lhs_{role}_dimensions"), field(f"rhs_{role}_dimensions"), strict=True))
        for role in ("batch", "contracting")
    )
    return batch, summed


def _shared_sizes(ctx: Context, pairs: Sequence[tuple[int, int]]) -> list[Size]:
    return [same(size_at(ctx.shape(0), left), size_at(ctx.shape(1), right)) for left, right in pairs]


def _dot(ctx: Context) -> Sizes:
    """The batch axes, then the other axes of the left side, then those of the right."""
    left, right = ctx.shape(0), ctx.shape(1)
    if left is None or right is None:
        return None
    batch, summed = _dot_axes(ctx)
    on_left, on_right = ({pair[side] for pair in batch + summed} for side in (0, 1))
    return (
        *_shared_sizes(ctx, batch + summed)[: len(batch)],
        *(size for axis, size in enumerate(left) if axis not in on_left),
        *(size for axis, size in enumerate(right) if axis not in on_right),
    )


def _dot_products(ctx: Context, output: Sizes) -> Size:
    return times(count(output), *_shared_sizes(ctx, _dot_axes(ctx)[1]))


def _dot_flops(ctx: Context, output: Sizes) -> Size:
    """Without a sum, it only multiplies."""
    return times(2 if _dot_axes(ctx)[1] else 1, _dot_products(ctx, output))


def _plain_products(ctx: Context, output: Sizes) -> Size:
    return times(count(output), size_at(ctx.shape(0), -1))


def _gradient_products(ctx: Context, output: Sizes) -> Size:
    """Those of the forward convolution, whose axes it has. Each number of its result met one filter."""
    result, weights = (ctx.shape(0), ctx.shape(1)) if "Input" in ctx.node.kind else (ctx.shape(1), output)
    return times(count(result), count(spliced(weights, ctx.attr("kernel_output_feature_dimension", int))))


def _attention_products(ctx: Context, output: Sizes) -> Size:
    """The scores take a product with the keys, and one with the values. The gradient of each takes two."""
    is_gradient = b"Backward" in ctx.attr("custom_call_target", bytes)
    widths = plus(size_at(ctx.shape(0), -1), size_at(ctx.shape(2), -1))
    return times(2 if is_gradient else 1, *ctx.integers("scores_shape"), widths)


ROWS = [
    Row("HloConvolutionOfInputGradient HloConvolutionOfFilterGradient", multiply_adds=_gradient_products),
    Row("HloAttention", multiply_adds=_attention_products),
    Row("HloConvolution HloDynamicConv XlaConv XlaConvV2", _convolution, multiply_adds=_convolution_products),
    Row(
        "UniformQuantizedConvolution UniformQuantizedConvolutionHybrid",
        _convolution,
        multiply_adds=_convolution_products,
    ),
    Row("HloDotGeneral XlaDot XlaDotV2", _dot, _dot_flops, multiply_adds=_dot_products),
    Row("HloDot", "[*m,k] [k,*n] -> [*m,*n]", multiply_adds=_plain_products),
]
