"""How the FLOPs or the multiply-adds of one node are written. docs/cost.md has the formulas."""

from collections.abc import Callable
from typing import TypeAlias

from graphstat.ir.sizes import Size, Sizes, count, plus, times
from graphstat.ops.rule import Context

Formula: TypeAlias = Callable[[Context, Sizes], Size]
"""From a node and the shape of its first output."""


def free(ctx: Context, output: Sizes) -> Size:
    """For an op that does no arithmetic: it holds, moves, chooses or converts numbers, or works on text."""
    return 0


def per_output(flops: int) -> Formula:
    return lambda ctx, output: times(flops, count(output))


def per_input(flops: int, slot: int = 0) -> Formula:
    return lambda ctx, output: times(flops, count(ctx.shape(slot)))


def twice(multiply_adds: Formula) -> Formula:
    return lambda ctx, output: times(2, multiply_adds(ctx, output))


def fused(flops: Formula, named_steps: int = 0) -> Formula:
    """With the elementwise steps that the op's name or its attr adds, such as a bias."""

    def formula(ctx: Context, output: Sizes) -> Size:
        steps = [step for step in ctx.attr_list("fused_ops", bytes, ()) if b"uantize" not in step]
        return plus(flops(ctx, output), times(named_steps + len(steps), count(output)))

    return formula
