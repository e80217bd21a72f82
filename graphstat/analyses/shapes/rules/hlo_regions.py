"""StableHLO and Shardy: the ops that run a region or a library's function."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from graphstat.analyses.shapes.facts import Fact
from graphstat.analyses.shapes.hlo_attrs import integers
from graphstat.analyses.shapes.rule import Context, Result, Rule, table
from graphstat.analyses.shapes.rules.client_ops import window_positions
from graphstat.analyses.shapes.rules.hlo import reduce_scatter
from graphstat.analyses.shapes.sharding import manual_tiles
from graphstat.analyses.shapes.sizes import Contradiction, Size, Sizes, divided, ranked, spliced, times
from graphstat.graph.calls import Call, calls
from graphstat.ir.attrs import NO_ATTRS
from graphstat.ops.dialects import IDENTITY_TARGETS, MANUAL_COMPUTATION, in_hlo


def _applying(rule: Rule) -> Rule:
    """The op applies its regions to scalars. Cost needs to know what runs in them."""

    def with_regions(ctx: Context) -> Result | Sequence[Result]:
        for position, region in enumerate(ctx.node.regions):
            ctx.call(Call(region, NO_ATTRS, 0, position), ())
        return rule(ctx)

    return with_regions


def _input_shapes(ctx: Context) -> list[Sizes]:
    return [fact.shape for fact in ctx.inputs]


def _reduce(ctx: Context) -> Sizes:
    shape, axes = ctx.shape(0), integers(ctx.node.attrs, "dimensions")
    return shape and tuple(size for axis, size in enumerate(shape) if axis not in axes)


def _reduce_window(ctx: Context) -> Sizes:
    attrs, window = ctx.node.attrs, integers(ctx.node.attrs, "window_dimensions")
    keys = "window_strides", "base_dilations", "window_dilations"
    steps = [integers(attrs, key, otherwise=[1] * len(window)) for key in keys]
    padding = integers(attrs, "padding", otherwise=[0] * 2 * len(window))
    return window_positions(ranked(ctx.shape(0), len(window)), window, steps, padding)


def _custom_call(ctx: Context) -> list[Result]:
    target, last = ctx.attr("call_target_name", bytes), len(ctx.inputs) - 1
    if "indices_of_shape_operands" in ctx.node.attrs:
        return list(map(ctx.as_shape, integers(ctx.node.attrs, "indices_of_shape_operands")))
    if target == b"stablehlo.dynamic_reduce_window":
        window, *steps, padding = (ctx.sizes(slot) or () for slot in range(last - 4, last + 1))
        return [window_positions(ranked(ctx.shape(0), len(window)), window, steps, padding)] * ctx.outputs
    if target == b"stablehlo.dynamic_rng_bit_generator":
        return [ctx.shape(0), ctx.as_shape(last)]
    if target == b"stablehlo.dynamic_top_k":
        return [spliced(ctx.shape(0), -1, ctx.as_size(last))] * ctx.outputs
    return [ctx.inputs[0]] if target in IDENTITY_TARGETS else []


def _manual_computation(ctx: Context) -> list[Fact]:
    """Its region takes a shard of each input, and gives one of each output."""
    (region,) = calls(ctx.graph, ctx.node)
    tiles_in, tiles_out = (manual_tiles(ctx.node, key) for key in ("in_shardings", "out_shardings"))
    shards = [_scaled(fact, divided, tiles) for fact, tiles in zip(ctx.inputs, tiles_in, strict=False)]
    results = ctx.call(region, [*shards, *ctx.inputs[len(shards) :]])
    return [_scaled(fact, times, tiles) for fact, tiles in zip(results, tiles_out, strict=False)]


def _scaled(fact: Fact, scale: Callable[[Size, Size], Size], tiles: tuple[int, ...] | None) -> Fact:
    if tiles is not None and set(tiles) <= {1}:
        return fact
    shape: Sizes = None
    with suppress(Contradiction):  # as when a batch size that was only assumed can't be divided
        shape = None if tiles is None else tuple(map(scale, ranked(fact.shape, len(tiles)), tiles))
    return Fact(shape, input_change=fact.input_change)


RULES = table(
    (in_hlo("reduce"), _applying(_reduce)),
    (in_hlo("reduce_window"), _applying(_reduce_window)),
    (in_hlo("reduce_scatter"), _applying(reduce_scatter)),
    (in_hlo("scatter select_and_scatter sort map all_reduce"), _applying(_input_shapes)),
    (in_hlo("custom_call"), _custom_call),
    (MANUAL_COMPUTATION, _manual_computation),
)
