"""From a node's kind to its row. Each file has the rows of one family.

A kind is the name of a TensorFlow op, where one takes the same inputs and does the same work. The others are our own:
those of XLA start with Hlo, and those of TFLite with Lite.
"""

import pkgutil
from functools import lru_cache, partial
from importlib import import_module

from graphstat.ops import table
from graphstat.ops.families import BINARY_MATH
from graphstat.ops.formula import fused
from graphstat.ops.row import Row
from graphstat.ops.rule import Context, Result, Rule, run_rule
from graphstat.ops.variants import variant_of

_FAMILIES = [import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__)]
ALL_ROWS: list[Row] = [row for family in _FAMILIES for row in family.ROWS]
ROWS = {kind: row for row in ALL_ROWS for kind in (row.kinds.split() if isinstance(row.kinds, str) else row.kinds)}
OWN_PREFIXES = ("Hlo", "Lite")
"""A kind that starts so is no custom op, even if it has no row."""


@lru_cache(4096)
def find_row(kind: str) -> Row:
    """Its own, else that of its plain op. Without a rule, it gets what holds for its outputs whatever its inputs."""
    row = ROWS.get(kind) or _as_plain_op(kind) or Row(kind, has_uncounted_products=True)
    if row.shape is None and table.facts("outputs", kind) is not None:
        return row._replace(shape=_fixed_shapes)
    return row


def _as_plain_op(kind: str) -> Row | None:
    variant = variant_of(kind)
    if variant is None or variant.plain not in ROWS:
        return None
    plain = ROWS[variant.plain]
    shape = partial(_with_first_output, plain.shape, variant.plain) if plain.shape and "Concat" not in kind else None
    flops = fused(formula, variant.steps) if (formula := plain.flops_formula) else plain.flops
    return Row(kind, shape, flops, multiply_adds=plain.multiply_adds)


def _fixed_shapes(ctx: Context) -> list[Result]:
    ranges, known = ctx.ports.outputs.ranges, table.facts("outputs", ctx.node.kind) or {}
    return [tuple(known[name]) if name in known else None for name in ranges for _ in ranges[name]]


def _with_first_output(rule: Rule | str, plain: str, ctx: Context) -> list[Result]:
    results = run_rule(rule, ctx._replace(inputs=ctx.inputs[:2]) if plain in BINARY_MATH else ctx)
    first = results[0] if isinstance(results, list) else results
    return [first, *_fixed_shapes(ctx)[1:]]  # type: ignore[list-item]
