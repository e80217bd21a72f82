"""From an op to the rule for its output shapes. Each file has a table for one family."""

import pkgutil
from functools import lru_cache
from importlib import import_module

from graphstat.registry import table
from graphstat.shapes.rule import Context, Rule
from graphstat.shapes.sizes import Sizes

_FAMILIES = [import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__)]
RULES: dict[str, Rule] = {op: rule for family in _FAMILIES for op, rule in family.RULES.items()}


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
