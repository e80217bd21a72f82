"""From an op to the rule for its output shapes. Each file has a table for one family."""

import pkgutil
from functools import lru_cache
from importlib import import_module

from graphstat.analyses.shapes.rule import Context, Result, Rule
from graphstat.ops import table
from graphstat.ops.families import BINARY_MATH
from graphstat.ops.variants import variant_of

_FAMILIES = [import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__)]
RULES: dict[str, Rule] = {op: rule for family in _FAMILIES for op, rule in family.RULES.items()}


@lru_cache(4096)
def find_rule(op: str) -> Rule | None:
    """The op's own rule. Else what holds for its outputs whatever its inputs, with its plain op's first output."""
    fixed, variant = table.facts("outputs", op), variant_of(op)
    plain = RULES.get(variant.plain) if variant and "Concat" not in op else None
    if op in RULES or not (plain or fixed is not None):
        return RULES.get(op)

    def rule(ctx: Context) -> list[Result]:
        ranges, known = ctx.ports.outputs.ranges, fixed or {}
        shapes: list[Result] = [tuple(known[name]) if name in known else None for name in ranges for _ in ranges[name]]
        if plain:
            is_elementwise = variant and variant.plain in BINARY_MATH
            results = plain(ctx._replace(inputs=ctx.inputs[:2]) if is_elementwise else ctx)
            shapes[:1] = results[:1] if isinstance(results, list) else [results]  # type: ignore[list-item]
        return shapes

    return rule
