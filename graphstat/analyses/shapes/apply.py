"""Applies one rule to one node, and makes sure that what comes of it is a fact for each output."""

import math

from graphstat.analyses.shapes.constant_values import FOLDED_DTYPES, FOLDS, SHAPE_FOLDS, Fold, stored_as
from graphstat.analyses.shapes.facts import MAX_VALUES, UNKNOWN, Fact
from graphstat.analyses.shapes.rule import Context, Malformed, Result, Rule
from graphstat.analyses.shapes.sizes import Contradiction, known
from graphstat.ir.shape import MAX_ELEMENTS, MAX_RANK


def apply_rule(rule: Rule, ctx: Context) -> list[Fact]:
    """Raises Contradiction or Malformed."""
    if not ctx.inputs and ("N" in ctx.node.attrs or (ctx.ports.inputs.dtypes is None and ctx.ports.inputs.ranges)):
        raise Malformed("it has no inputs")
    try:
        result = rule(ctx)
        if isinstance(result, list):
            facts = [*map(_checked, result[: ctx.outputs]), *[UNKNOWN] * (ctx.outputs - len(result))]
        else:
            facts = [_checked(result)] * ctx.outputs  # type: ignore[arg-type]
        op = ctx.node.op
        has_values = op in FOLDS and any(fact.values is not None for fact in ctx.inputs)
        if op in SHAPE_FOLDS or has_values:
            return [_folded(SHAPE_FOLDS.get(op) or FOLDS[op], ctx, port, fact) for port, fact in enumerate(facts)]
    except NotImplementedError:
        return [UNKNOWN] * ctx.outputs
    # Such as a list attr of the wrong length, or an op of MLIR with too few operands.
    except (IndexError, ValueError, ArithmeticError, TypeError):
        raise Malformed("its inputs and attrs don't fit together") from None
    return facts


def _checked(result: Result) -> Fact:
    fact = result if isinstance(result, Fact) else Fact(result)
    for size in fact.shape or ():
        if isinstance(size, int) and not 0 <= size <= MAX_ELEMENTS:
            raise Contradiction("a size would be negative" if size < 0 else "a size would overflow")
    if fact.shape and len(fact.shape) > MAX_RANK:
        raise Contradiction(f"the rank would be over {MAX_RANK}")
    return fact


def _folded(fold: Fold, ctx: Context, port: int, fact: Fact) -> Fact:
    shape, dtypes = known(fact.shape), ctx.ports.outputs.dtypes
    if shape is None or not dtypes or dtypes[port].name not in FOLDED_DTYPES:
        return fact
    size = math.prod(shape)
    if size > MAX_VALUES or max(shape, default=0) > MAX_VALUES:
        return fact
    values = fold(ctx, port, shape) if size else ()
    stored = None if values is None else stored_as(dtypes[port].name or "", values)
    return fact._replace(values=stored) if stored is not None and len(stored) == size else fact
