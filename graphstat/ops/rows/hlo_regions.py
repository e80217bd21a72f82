"""XLA's ops that run a region or a library's function."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from graphstat.ir.sizes import Contradiction, Size, Sizes, count, divided, minus, plus, ranked, times
from graphstat.ops import families
from graphstat.ops.facts import Fact
from graphstat.ops.formula import per_output
from graphstat.ops.row import Row
from graphstat.ops.rows.hlo import reduce_scatter
from graphstat.ops.rows.hlo_products import window_positions
from graphstat.ops.rule import Context


def _input_shapes(ctx: Context) -> list[Sizes]:
    return [fact.shape for fact in ctx.inputs]


def _reduce(ctx: Context) -> Sizes:
    shape, axes = ctx.shape(0), ctx.integers("dimensions")
    return shape and tuple(size for axis, size in enumerate(shape) if axis not in axes)


def _reduce_window(ctx: Context) -> Sizes:
    window = ctx.integers("window_dimensions")
    keys = "window_strides", "base_dilations", "window_dilations"
    steps = [ctx.integers(key, [1] * len(window)) for key in keys]
    padding = ctx.integers("padding", [0] * 2 * len(window))
    return window_positions(ranked(ctx.shape(0), len(window)), window, steps, padding)


def _dynamic_reduce_window(ctx: Context) -> Sizes:
    window, *steps, padding = (ctx.sizes(slot) or () for slot in range(-5, 0))
    return window_positions(ranked(ctx.shape(0), len(window)), window, steps, padding)


def _custom_call(ctx: Context) -> list[Sizes]:
    return list(map(ctx.as_shape, ctx.integers("indices_of_shape_operands", ())))


def _manual_computation(ctx: Context) -> list[Fact]:
    """Its region takes a shard of each input, and gives one of each output."""
    (region,) = ctx.callees
    tiles_in, tiles_out = ctx.attr_shapes("input_tiles"), ctx.attr_shapes("output_tiles")
    shards = [_scaled(fact, divided, tiles) for fact, tiles in zip(ctx.inputs, tiles_in, strict=False)]
    results = region([*shards, *ctx.inputs[len(shards) :]])
    return [_scaled(fact, times, tiles) for fact, tiles in zip(results, tiles_out, strict=False)]


def _scaled(fact: Fact, scale: Callable[[Size, Size], Size], tiles: Sizes) -> Fact:
    if tiles is not None and set(tiles) <= {1}:
        return fact
    shape: Sizes = None
    with suppress(Contradiction):  # as when a batch size that was only assumed can't be divided
        shape = None if tiles is None else tuple(map(scale, ranked(fact.shape, len(tiles)), tiles))
    return Fact(shape, input_change=fact.input_change)


def _windows(ctx: Context, pooled: Sizes) -> Size:
    return times(count(pooled), *ctx.integers("window_dimensions"))


def _input_elements(ctx: Context, output: Sizes) -> Size:
    return plus(*(count(fact.shape) for fact in ctx.inputs[: ctx.outputs]))


_applying = partial(Row, applies_regions=True)

ROWS = [
    _applying("HloReduce", _reduce, lambda ctx, output: minus(count(ctx.shape(0)), count(output))),
    _applying("HloReduceWindow", _reduce_window, _windows),
    _applying("HloSelectAndScatter", _input_shapes, lambda ctx, output: _windows(ctx, ctx.shape(1))),
    _applying("HloScatter", _input_shapes, lambda ctx, output: count(ctx.shape(ctx.outputs + 1))),
    _applying("HloMap", _input_shapes, per_output(1)),
    _applying("HloSort", _input_shapes),
    _applying("HloAllReduce", _input_shapes, _input_elements),
    _applying("HloReduceScatter", reduce_scatter, _input_elements),
    Row("HloDynamicReduceWindow", _dynamic_reduce_window),
    Row("HloCustomCall", _custom_call, has_uncounted_products=True),
    Row(families.MANUAL_COMPUTATION, _manual_computation),
]
