"""From an op to the rule for its output shapes. Each file has a table for one family."""

from functools import lru_cache

from graphstat.registry import table
from graphstat.shapes.context import Context, Rule
from graphstat.shapes.rules import (
    arrays,
    containers,
    control,
    elementwise,
    images,
    indexing,
    linear_algebra,
    neural,
    reductions,
    signal,
    sources,
    sparse,
    strings,
    variables,
    windows,
)
from graphstat.shapes.sizes import Sizes

_FAMILIES = (
    *(arrays, containers, control, elementwise, images, indexing, linear_algebra, neural),
    *(reductions, signal, sources, sparse, strings, variables, windows),
)
RULES = {op: rule for family in _FAMILIES for op, rule in family.RULES.items()}


@lru_cache(4096)
def find_rule(op: str) -> Rule | None:
    """The op's own rule, else one that gives what holds for its outputs whatever its inputs and attrs are."""
    fixed = None if op in RULES else table.facts("outputs", op)
    if fixed is None:
        return RULES.get(op)

    def rule(ctx: Context) -> list[Sizes]:
        ranges = ctx.ports.outputs.ranges
        return [tuple(fixed[name]) if name in fixed else None for name in ranges for _ in ranges[name]]

    return rule
