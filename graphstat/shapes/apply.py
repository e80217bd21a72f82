"""Applies one rule to one node, and makes sure that what comes of it is a fact for each output."""

import math

from graphstat.model.shape import MAX_ELEMENTS
from graphstat.shapes.facts import MAX_VALUES, UNKNOWN, Fact
from graphstat.shapes.folding import FOLDED_DTYPES, FOLDS, MEASURES, Fold, stored_as
from graphstat.shapes.site import Malformed, Result, Rule, Site
from graphstat.shapes.sizes import MAX_RANK, Contradiction, known


def apply_rule(rule: Rule, site: Site) -> list[Fact]:
    """Raises Contradiction or Malformed."""
    if not site.inputs and "N" in site.node.attrs:
        raise Malformed("it has no inputs")
    try:
        result = rule(site)
        if isinstance(result, list):
            facts = [*map(_checked, result[: site.outputs]), *[UNKNOWN] * (site.outputs - len(result))]
        else:
            facts = [_checked(result)] * site.outputs  # type: ignore[arg-type]
        op = site.node.op
        if op in MEASURES or (op in FOLDS and any(fact.values is not None for fact in site.inputs)):
            return [_folded(MEASURES.get(op) or FOLDS[op], site, port, fact) for port, fact in enumerate(facts)]
    except NotImplementedError:
        return [UNKNOWN] * site.outputs
    except (IndexError, ValueError, ArithmeticError):  # such as a list attr of the wrong length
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


def _folded(fold: Fold, site: Site, port: int, fact: Fact) -> Fact:
    shape, dtypes = known(fact.shape), site.ports.outputs.dtypes
    if shape is None or not dtypes or dtypes[port].name not in FOLDED_DTYPES:
        return fact
    size = math.prod(shape)
    if size > MAX_VALUES or max(shape, default=0) > MAX_VALUES:
        return fact
    values = fold(site, port, shape) if size else ()
    stored = None if values is None else stored_as(dtypes[port].name or "", values)
    return fact._replace(values=stored) if stored is not None and len(stored) == size else fact
