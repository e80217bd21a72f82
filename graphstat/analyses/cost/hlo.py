"""The FLOPs of XLA's ops. For one that applies a region to scalars, the formula is how often it does so."""

import math
from collections.abc import Sequence

from graphstat.analyses.shapes.hlo_attrs import (
    ConvolutionAxes,
    convolution_axes,
    dilations,
    dot_axes,
    fft_type,
    integers,
)
from graphstat.analyses.shapes.rule import Context
from graphstat.analyses.shapes.sizes import Size, Sizes, count, known, minus, plus, ranked, same, size_at, times
from graphstat.ops.dialects import in_hlo


def convolution_flops(
    ctx: Context, output: Sizes, axes: ConvolutionAxes, input_dilation: Sequence[Size], kernel_dilation: Sequence[Size]
) -> Size:
    shapes = ctx.shape(0), ctx.shape(1), output
    (_, _, *sizes), (_, channels, *window), (batch, features, *positions) = (
        [ranked(shape, len(own))[axis] for axis in own] for shape, own in zip(shapes, axes, strict=True)
    )
    along_axes = zip(sizes, window, positions, input_dilation, kernel_dilation, strict=True)
    return times(2, batch, features, channels, *map(_products_along_axis, along_axes))


def _products_along_axis(settings: Sequence[Size]) -> int | None:
    """Padding counts, but a transposed convolution takes no more than the one that it is the gradient of."""
    if (numbers := known(settings)) is None:
        return None
    size, width, positions, input_dilation, kernel_dilation = numbers
    if input_dilation <= 1:
        return min(size, positions) * width
    # The other weights meet the zeros between the input's elements.
    weights_used = math.ceil(width / (input_dilation // math.gcd(input_dilation, kernel_dilation)))
    return min(size * width, size * positions, positions * weights_used)


def _convolution(ctx: Context, output: Sizes) -> Size:
    axes = convolution_axes(ctx.node.attrs)
    on_input, on_kernel = (dilations(ctx.node.attrs, side, len(axes.input) - 2) for side in ("lhs", "rhs"))
    return convolution_flops(ctx, output, axes, on_input, on_kernel)


def _dot_general(ctx: Context, output: Sizes) -> Size:
    axes = dot_axes(ctx.node.attrs)
    pairs = zip(axes.left_contracted, axes.right_contracted, strict=True)
    inner = [same(size_at(ctx.shape(0), left), size_at(ctx.shape(1), right)) for left, right in pairs]
    return times(2 if inner else 1, count(output), *inner)


def fft_flops(output: Sizes, lengths: Sequence[Size], *, is_real: bool) -> Size:
    """5 n log2 n for n complex numbers, and half of that for real ones."""
    length = times(*lengths)
    if output is None or not isinstance(length, int):
        return None
    return times(round((2.5 if is_real else 5) * length * math.log2(length or 1)), *output[: -len(lengths)])


def _fft(ctx: Context, output: Sizes) -> Size:
    attrs = ctx.node.attrs
    return fft_flops(output, integers(attrs, "fft_length", "length"), is_real="RFFT" in fft_type(attrs))


def _windows(ctx: Context, pooled: Sizes) -> Size:
    return times(count(pooled), *integers(ctx.node.attrs, "window_dimensions"))


_FORMULAS = {
    "convolution dynamic_conv": _convolution,
    "dot": lambda ctx, output: times(2, count(output), size_at(ctx.shape(0), -1)),
    "dot_general": _dot_general,
    "fft": _fft,
    "triangular_solve": lambda ctx, output: times(count(output), size_at(ctx.shape(0), -1)),
    "batch_norm_inference": lambda ctx, output: times(2, count(output)),
    "batch_norm_training": lambda ctx, output: times(6, count(output)),
    "batch_norm_grad": lambda ctx, output: times(9, count(output)),
    "reduce": lambda ctx, output: minus(count(ctx.shape(0)), count(output)),
    "reduce_window": _windows,
    "select_and_scatter": lambda ctx, output: _windows(ctx, ctx.shape(1)),
    "scatter": lambda ctx, output: count(ctx.shape(ctx.outputs + 1)),
    "map": lambda ctx, output: count(output),
    "all_reduce reduce_scatter": lambda ctx, output: plus(*(count(fact.shape) for fact in ctx.inputs[: ctx.outputs])),
}
HLO_FORMULAS = {op: formula for names, formula in _FORMULAS.items() for op in in_hlo(names).split()}
HLO_FORMULAS |= dict.fromkeys(("sdy.all_reduce", "sdy.reduce_scatter"), _FORMULAS["map"])
