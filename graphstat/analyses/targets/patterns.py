"""Finds the expressions that a converter replaces as a whole."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from graphstat.analyses.targets.dependence import Source
from graphstat.analyses.targets.expressions import are_equal, as_float32, constant, operand_of, readers
from graphstat.analyses.targets.site import Site
from graphstat.graph.dataflow import Output

_COMMUTATIVE = ("Add", "AddV2", "Mul", "Maximum")


class Pattern(NamedTuple):
    ops: Sequence[str]
    operands: "Sequence[Pattern | str | float | Callable[[Site, int], bool]]"
    """A name stands for any tensor, the same one each time. A number is a constant. A function gets the slot."""
    applies: Callable[[Site], bool] = lambda site: True


def replaced(sites: Iterable[Site], patterns: Sequence[Pattern]) -> set[Site]:
    """The last node of each match, and the others unless something outside reads them."""
    by_op = defaultdict(list)
    for pattern in patterns:
        for op in pattern.ops:
            by_op[op].append(pattern)
    matched_with: dict[Site, set[Site]] = defaultdict(set)
    roots = set()
    for site in sites:
        matches = (_match(pattern, site, {}) for pattern in by_op.get(site.op, ()))
        if nodes := next(filter(None, matches), None):
            roots.add(site)
            for node in nodes:
                matched_with[node].update(nodes)
    return roots | {node for node, others in matched_with.items() if others.issuperset(readers(node))}


def is_constant(site: Site, slot: int) -> bool:
    return not site.trace.source(site.flow.inputs[site.number][slot]) & ~Source.VARIABLE


def _match(pattern: Pattern, site: Site | None, named: dict[str, Output | None]) -> list[Site]:
    """Its nodes, or none."""
    if site is None or site.op not in pattern.ops or len(site.inputs) != len(pattern.operands):
        return []
    nodes = [site]
    for slot, wanted in zip(_slots(site), pattern.operands, strict=True):
        if isinstance(wanted, Pattern):
            inner = _match(wanted, site.origin(slot), named)
            nodes += inner
            fits = bool(inner)
        elif isinstance(wanted, str):
            tensor = operand_of(site, slot)
            fits = are_equal(site, named.setdefault(wanted, tensor), tensor)
        elif callable(wanted):
            fits = wanted(site, slot)
        else:
            fits = constant(site, slot) == as_float32(wanted)
        if not fits:
            return []
    return nodes if pattern.applies(site) else []


def _slots(site: Site) -> Sequence[int]:
    """The converter first moves a constant to the right. It changes no other order."""
    slots = range(len(site.inputs))
    return slots[::-1] if site.op in _COMMUTATIVE and is_constant(site, 0) else slots
