"""XLA's own ops, and the quantized ones that are modelled on them. An attr says which axis is which."""

from collections.abc import Sequence

from graphstat.analyses.shapes import hlo_attrs
from graphstat.analyses.shapes.hlo_attrs import ConvolutionAxes, DotAxes
from graphstat.analyses.shapes.rule import Context, table
from graphstat.analyses.shapes.sizes import Size, Sizes, divided, known, ranked, same
from graphstat.formats.shardings import parsed
from graphstat.ops.dialects import in_hlo


def convolution_axes(ctx: Context, rank: int) -> ConvolutionAxes:
    kind = "Quantized" if "Quantized" in ctx.node.op else ""
    written = ctx.attr("dimension_numbers", bytes)
    own = parsed(f"{kind}ConvolutionDimensionNumbers", written)
    if not written:
        return ConvolutionAxes(range(rank), range(rank), range(rank))
    axes = ConvolutionAxes(
        [own.input_batch_dimension, own.input_feature_dimension, *own.input_spatial_dimensions],
        [own.kernel_output_feature_dimension, own.kernel_input_feature_dimension, *own.kernel_spatial_dimensions],
        [own.output_batch_dimension, own.output_feature_dimension, *own.output_spatial_dimensions],
    )
    if any(sorted(own) != list(range(rank)) for own in axes):
        raise ValueError
    return axes


def window_setting(ctx: Context, name: str, count: int, otherwise: int) -> Sequence[Size]:
    """An input of XlaConv, and an attr of the quantized op."""
    if slots := ctx.named(name):
        return ranked(ctx.sizes(slots[0]), count)
    return ranked(ctx.attr_list(name.replace("padding", "explicit_padding"), int) or (otherwise,) * count, count)


def _convolution(ctx: Context) -> Sizes:
    shape = ctx.shape(0) or ctx.shape(1)
    if shape is None:
        return None
    spatial = len(shape) - 2
    steps = [window_setting(ctx, name, spatial, 1) for name in ("window_strides", "lhs_dilation", "rhs_dilation")]
    return _convolved(ctx, convolution_axes(ctx, len(shape)), steps, window_setting(ctx, "padding", 2 * spatial, 0))


def _hlo_convolution(ctx: Context) -> Sizes:
    attrs, axes = ctx.node.attrs, hlo_attrs.convolution_axes(ctx.node.attrs)
    spatial = len(axes.input) - 2
    strides = hlo_attrs.integers(attrs, "window_strides", "stride", otherwise=()) or [1] * spatial
    steps = [strides, hlo_attrs.dilations(attrs, "lhs", spatial), hlo_attrs.dilations(attrs, "rhs", spatial)]
    if len(ctx.inputs) > 2:
        return _convolved(ctx, axes, steps, ranked(ctx.sizes(2), 2 * spatial))
    return _convolved(ctx, axes, steps, hlo_attrs.integers(attrs, "padding", "pad", otherwise=()) or [0] * 2 * spatial)


def _convolved(ctx: Context, axes: ConvolutionAxes, steps: Sequence[Sequence[Size]], padding: Sequence[Size]) -> Sizes:
    rank = len(axes.input)
    batch, _, *sizes = (ranked(ctx.shape(0), rank)[axis] for axis in axes.input)
    channels, _, *window = (ranked(ctx.shape(1), rank)[axis] for axis in axes.kernel)
    if ctx.node.attrs.get("padding") == b"SAME":  # then the window's size doesn't matter
        window = [1] * len(window)
    positions = window_positions(sizes, window, steps, padding)
    result = [divided(batch, ctx.attr("batch_group_count", int, 1)), channels, *positions]
    return tuple(result[axes.output.index(axis)] for axis in range(rank))


def window_positions(
    sizes: Sequence[Size], window: Sequence[Size], steps: Sequence[Sequence[Size]], padding: Sequence[Size]
) -> tuple[Size, ...]:
    """`steps` are the strides, the input's dilations and the window's. `padding` has two numbers for each axis."""
    return tuple(map(_positions, zip(sizes, window, *steps, padding[::2], padding[1::2], strict=True)))


def _positions(settings: Sequence[Size]) -> Size:
    if (numbers := known(settings)) is None:
        return None
    size, width, stride, input_dilation, window_dilation, before, after = numbers
    padded = size and (size - 1) * input_dilation + 1
    reach = (width - 1) * window_dilation + 1
    return max((padded + before + after - reach) // stride + 1, 0)


def contracted_sizes(ctx: Context) -> Sizes:
    """Those that a dot sums over."""
    left, axes = ctx.shape(0), parsed("DotDimensionNumbers", ctx.attr("dimension_numbers", bytes))
    return None if left is None else tuple(left[axis] for axis in axes.lhs_contracting_dimensions)


def _xla_dot(ctx: Context) -> Sizes:
    own = parsed("DotDimensionNumbers", ctx.attr("dimension_numbers", bytes))
    batch = own.lhs_batch_dimensions, own.rhs_batch_dimensions
    return _dot(ctx, DotAxes(*batch, own.lhs_contracting_dimensions, own.rhs_contracting_dimensions))


def _dot(ctx: Context, axes: DotAxes) -> Sizes:
    """The batch axes, then the other axes of the left side, then those of the right."""
    left, right = ctx.shape(0), ctx.shape(1)
    if left is None or right is None:
        return None
    on_left = [*axes.left_batch, *axes.left_contracted]
    on_right = [*axes.right_batch, *axes.right_contracted]
    shared = [same(left[one], right[other]) for one, other in zip(on_left, on_right, strict=True)]
    return (
        *shared[: len(axes.left_batch)],
        *(size for axis, size in enumerate(left) if axis not in on_left),
        *(size for axis, size in enumerate(right) if axis not in on_right),
    )


RULES = table(
    ("XlaConv XlaConvV2 UniformQuantizedConvolution UniformQuantizedConvolutionHybrid", _convolution),
    ("XlaDot XlaDotV2", _xla_dot),
    (in_hlo("convolution dynamic_conv"), _hlo_convolution),
    (in_hlo("dot_general"), lambda ctx: _dot(ctx, hlo_attrs.dot_axes(ctx.node.attrs))),
    (in_hlo("dot"), "[*m,k] [k,*n] -> [*m,*n]"),
    ("UniformQuantizedDot UniformQuantizedDotHybrid", "[m,k] [k,n] -> [m,n]"),
    ("XlaCallModule", lambda ctx: ctx.attr_shapes("Sout")),
)
