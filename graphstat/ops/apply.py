"""Applies a rule or a formula to one node, and makes sure that what comes of it can be true."""

import math

from graphstat.ir.polynomial import Count, TooComplex
from graphstat.ir.shape import MAX_ELEMENTS, MAX_RANK, element_count
from graphstat.ir.sizes import Contradiction, Size, Sizes, count, exact, known, plus
from graphstat.ops.constant_values import FOLDED_DTYPES, FOLDS, SHAPE_FOLDS, Fold, stored_as
from graphstat.ops.facts import MAX_VALUES, UNKNOWN, Fact
from graphstat.ops.formula import Formula
from graphstat.ops.row import Row
from graphstat.ops.rule import Context, Malformed, Result, Rule, run_rule


def apply_rule(rule: Rule | str, ctx: Context) -> list[Fact]:
    """A fact for each output. Raises Contradiction, Malformed or TooComplex."""
    if not ctx.inputs and ("N" in ctx.node.attrs or (ctx.ports.inputs.dtypes is None and ctx.ports.inputs.ranges)):
        raise Malformed("it has no inputs")
    try:
        result = run_rule(rule, ctx)
        if isinstance(result, list):
            facts = [*map(_checked, result[: ctx.outputs]), *[UNKNOWN] * (ctx.outputs - len(result))]
        else:
            facts = [_checked(result)] * ctx.outputs  # type: ignore[arg-type]
        op = ctx.node.kind
        has_values = op in FOLDS and any(fact.values is not None for fact in ctx.inputs)
        if op in SHAPE_FOLDS or has_values:
            return [_folded(SHAPE_FOLDS.get(op) or FOLDS[op], ctx, port, fact) for port, fact in enumerate(facts)]
    except NotImplementedError:
        return [UNKNOWN] * ctx.outputs
    except TooComplex:
        raise
    # Such as a list attr of the wrong length, or an op with too few operands.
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


def count_flops(row: Row, ctx: Context, output: Sizes) -> Count | None:
    """With those of an activation that is fused into the op."""
    flops = _evaluated(row.flops_formula, ctx, output)
    has_activation = ctx.node.attrs.get("fused_activation_function", b"NONE") != b"NONE"
    return _as_count(plus(flops, count(output))) if has_activation else flops


def count_multiply_adds(row: Row, ctx: Context, output: Sizes) -> Count | None:
    return _evaluated(row.multiply_adds, ctx, output) if row.multiply_adds else 0


def _evaluated(formula: Formula | None, ctx: Context, output: Sizes) -> Count | None:
    """None if a shape that matters is unknown or can't exist, or the node is faulty."""
    if formula is None or any(map(_is_too_large, [output, *(fact.shape for fact in ctx.inputs)])):
        return None
    try:
        return _as_count(formula(ctx, output))
    except (Contradiction, Malformed, IndexError, ValueError, ZeroDivisionError):
        return None


def _as_count(size: Size) -> Count | None:
    return None if isinstance(size, int) and size < 0 else exact(size)


def _is_too_large(shape: Sizes) -> bool:
    return element_count(tuple(size for size in shape or () if isinstance(size, int))) is None
