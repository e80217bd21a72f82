"""XLA's own ops, and the quantized ones that are modelled on them. An attr says which axis is which."""

from collections.abc import Sequence

from graphstat.formats.xla_attrs import parsed
from graphstat.shapes.rule import Context, table
from graphstat.shapes.sizes import Size, Sizes, divided, ranked, same


class ConvolutionAxes:
    """For the input, the kernel and the output: two named axes, then the spatial ones."""

    def __init__(self, ctx: Context, rank: int) -> None:
        kind = "Quantized" if "Quantized" in ctx.node.op else ""
        written = ctx.attr("dimension_numbers", bytes)
        own = parsed(f"{kind}ConvolutionDimensionNumbers", written)
        self.input = [own.input_batch_dimension, own.input_feature_dimension, *own.input_spatial_dimensions]
        self.kernel = [own.kernel_output_feature_dimension, own.kernel_input_feature_dimension]
        self.kernel += own.kernel_spatial_dimensions
        self.output = [own.output_batch_dimension, own.output_feature_dimension, *own.output_spatial_dimensions]
        if not written:
            self.input = self.kernel = self.output = list(range(rank))
        if any(sorted(axes) != list(range(rank)) for axes in (self.input, self.kernel, self.output)):
            raise ValueError


def _window_setting(ctx: Context, name: str, count: int, otherwise: int) -> Sequence[Size]:
    """An input of XlaConv, and an attr of the quantized op."""
    if slots := ctx.named(name):
        return ranked(ctx.sizes(slots[0]), count)
    return ranked(ctx.attr_list(name.replace("padding", "explicit_padding"), int) or (otherwise,) * count, count)


def _convolution(ctx: Context) -> Sizes:
    shape = ctx.shape(0) or ctx.shape(1)
    if shape is None:
        return None
    rank, axes = len(shape), ConvolutionAxes(ctx, len(shape))
    batch, _, *sizes = (ranked(ctx.shape(0), rank)[axis] for axis in axes.input)
    channels, _, *window = (ranked(ctx.shape(1), rank)[axis] for axis in axes.kernel)
    settings = (_window_setting(ctx, name, rank - 2, 1) for name in ("window_strides", "lhs_dilation", "rhs_dilation"))
    padding = _window_setting(ctx, "padding", 2 * (rank - 2), 0)
    is_same = ctx.attr("padding", bytes, b"") == b"SAME"
    places = [_places(is_same, *own) for own in zip(sizes, window, *settings, padding[::2], padding[1::2], strict=True)]
    result = [divided(batch, ctx.attr("batch_group_count", int, 1)), channels, *places]
    return tuple(result[axes.output.index(axis)] for axis in range(rank))


def _places(is_same: bool, *settings: Size) -> Size:
    numbers = [setting for setting in settings if isinstance(setting, int)]
    if len(numbers) < len(settings):
        return None
    size, width, stride, input_dilation, window_dilation, before, after = numbers
    padded = size and (size - 1) * input_dilation + 1
    reach = 1 if is_same else (width - 1) * window_dilation + 1
    return max((padded + before + after - reach) // stride + 1, 0)


def contracted_sizes(ctx: Context) -> Sizes:
    """Those that a dot sums over."""
    left, axes = ctx.shape(0), parsed("DotDimensionNumbers", ctx.attr("dimension_numbers", bytes))
    return None if left is None else tuple(left[axis] for axis in axes.lhs_contracting_dimensions)


def _dot(ctx: Context) -> Sizes:
    """The batch axes, then the other axes of the left side, then those of the right."""
    left, right = ctx.shape(0), ctx.shape(1)
    if left is None or right is None:
        return None
    axes = parsed("DotDimensionNumbers", ctx.attr("dimension_numbers", bytes))
    on_left = [*axes.lhs_batch_dimensions, *axes.lhs_contracting_dimensions]
    on_right = [*axes.rhs_batch_dimensions, *axes.rhs_contracting_dimensions]
    shared = [same(left[one], right[other]) for one, other in zip(on_left, on_right, strict=True)]
    return (
        *shared[: len(axes.lhs_batch_dimensions)],
        *(size for axis, size in enumerate(left) if axis not in on_left),
        *(size for axis, size in enumerate(right) if axis not in on_right),
    )


RULES = table(
    ("XlaConv XlaConvV2 UniformQuantizedConvolution UniformQuantizedConvolutionHybrid", _convolution),
    ("XlaDot XlaDotV2", _dot),
    ("UniformQuantizedDot UniformQuantizedDotHybrid", "[m,k] [k,n] -> [m,n]"),
    ("XlaCallModule", lambda ctx: ctx.attr_shapes("Sout")),
)
