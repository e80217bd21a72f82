"""The ops of TFLite and HLO state their results' types. These rules only carry an input's batch size through them."""

import re

from graphstat.model.attrs import many, one, text
from graphstat.model.shape import MAX_RANK
from graphstat.model.tensor import Tensor
from graphstat.shapes.facts import MAX_VALUES, Fact
from graphstat.shapes.rule import Context, table
from graphstat.shapes.sizes import Sizes, count, divided, plus, size_at, spliced, unknown


def _same_batch(ctx: Context) -> Sizes:
    shape = ctx.shape(0)
    return shape and (shape[0], *(unknown(len(shape) - 1) or ()))


def _fully_connected(ctx: Context) -> Sizes:
    units, inner = size_at(ctx.shape(1), 0), size_at(ctx.shape(1), -1)
    return (
        spliced(ctx.shape(0), -1, units) if ctx.flag("keep_num_dims") else (divided(count(ctx.shape(0)), inner), units)
    )


def _concatenation(ctx: Context) -> Fact:
    """Vectors are often parts of a shape, so their values are followed."""
    axis, parts = ctx.attr("axis", int), [ctx.values(slot) for slot in range(len(ctx.inputs))]
    shape = spliced(ctx.shape(0), axis, plus(*(size_at(fact.shape, axis) for fact in ctx.inputs)))
    values = tuple(value for part in parts for value in part or ())
    return Fact(shape, values if shape == (len(values),) and len(values) <= MAX_VALUES else None)


def _gather(ctx: Context) -> Sizes:
    indices = ctx.shape(1)
    if indices is None or ctx.attr("batch_dims", int, 0):
        return None
    return spliced(ctx.shape(0), ctx.attr("axis", int), *indices)


def written(ctx: Context, *keys: str) -> str:
    """An attr that is kept as text. The custom form and the generic one may have different keys for it."""
    return next(filter(None, (text(ctx.node.attrs.get(key)) for key in keys)), "")


def integers(ctx: Context, key: str) -> tuple[int, ...]:
    """An array in StableHLO, and a tensor in MHLO."""
    tensor = one(ctx.node.attrs.get(key), Tensor)
    values = many(tuple(tensor.values(MAX_RANK) or [b""]), int) if tensor else None  # type: ignore[arg-type]
    return ctx.attr_list(key, int) if values is None else values


def _hlo_convolution(ctx: Context) -> Sizes:
    is_batch_first = re.search(r"\[b,.*x.*->\s*\[b,", written(ctx, "dim_numbers", "dimension_numbers"))
    return _same_batch(ctx) if is_batch_first and ctx.attr("batch_group_count", int, 1) == 1 else None


def _hlo_reduce(ctx: Context) -> Sizes:
    shape, axes = ctx.shape(0), integers(ctx, "dimensions")
    return shape and tuple(size for axis, size in enumerate(shape) if axis not in axes)


def _hlo_window(ctx: Context) -> Sizes:
    return (
        _same_batch(ctx) if integers(ctx, "window_dimensions")[0] == integers(ctx, "window_strides")[0] == 1 else None
    )


RULES = table(
    ("mhlo.convolution stablehlo.convolution", _hlo_convolution),
    ("mhlo.dot stablehlo.dot", "[*m,k] [k,*n] -> [*m,*n]"),
    ("mhlo.reduce stablehlo.reduce", _hlo_reduce),
    ("mhlo.reduce_window stablehlo.reduce_window", _hlo_window),
    ("tfl.conv_2d tfl.conv_3d tfl.depthwise_conv_2d tfl.max_pool_2d tfl.average_pool_2d", _same_batch),
    ("tfl.space_to_depth tfl.depth_to_space tfl.l2_normalization tfl.local_response_normalization", _same_batch),
    ("tfl.transpose_conv", "[4] -> $0"),
    ("tfl.fully_connected", _fully_connected),
    ("tfl.concatenation", _concatenation),
    ("tfl.gather", _gather),
    ("tfl.embedding_lookup", "[n] [?,*x] -> [n,*x]"),
)
