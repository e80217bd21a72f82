"""Reads the expression around a node as a converter does when it looks for a pattern."""

import math
import operator
import struct
from collections.abc import Callable

from graphstat.analyses.targets.site import Site
from graphstat.graph import walks
from graphstat.graph.dataflow import Output

DIVISIONS = ("RealDiv", "Div")
_DEPTH = 4  # of the expressions that are compared or computed
_ARITHMETIC: dict[str, Callable[..., float]] = {
    **dict.fromkeys(("Identity", "Cast"), float),
    **dict.fromkeys(DIVISIONS, operator.truediv),
    "Mul": operator.mul,
    "Pow": math.pow,
    "Sqrt": math.sqrt,
    "Rsqrt": lambda value: 1 / math.sqrt(value),
    "Reciprocal": lambda value: 1 / value,
}


def constant(site: Site, slot: int, depth: int = _DEPTH) -> float | None:
    """The one value of all the operand's elements. Shape inference computes no roots."""
    producer = site.producer(slot)
    if producer is None or not depth:
        return None
    if values := set(site.inputs[slot].values or ()):
        (value, *others) = values
        return float(value) if isinstance(value, int | float) and not others else None
    if producer.op not in _ARITHMETIC:
        return None
    operands = [constant(producer, own, depth - 1) for own in range(len(producer.inputs))]
    try:
        return None if None in operands else as_float32(_ARITHMETIC[producer.op](*operands))
    except (ArithmeticError, ValueError, TypeError):  # such as the root of a negative number, or an input too few
        return None


def as_float32(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0]) if abs(value) < 1e38 else math.inf


def operand_of(site: Site, slot: int) -> Output | None:
    """Past the nodes that only hand it on."""
    output = next(iter(site.flow.inputs[site.number][slot:]), None)
    return output and site.flow.behind(output, {"Identity"})


def are_equal(site: Site, one: Output | None, other: Output | None, depth: int = _DEPTH) -> bool:
    """The same tensor of the site's body, or computed in the same way."""
    if one is None or other is None or one == other or not depth:
        return one is not None and one == other
    first, second = Site(site.trace, one[0]), Site(site.trace, other[0])
    spec = site.flow.operations[first.number].spec
    is_computed = spec and not spec.is_stateful and (first.op == "Const" or first.inputs)
    if not is_computed or (first.op, first.node.attrs, one[1]) != (second.op, second.node.attrs, other[1]):
        return False
    slots = range(len(first.inputs))
    return all(are_equal(site, operand_of(first, slot), operand_of(second, slot), depth - 1) for slot in slots)


def readers(site: Site) -> list[Site]:
    """Past the nodes that only hand the value on. One that hands it to no node stands for an output."""
    holders = walks.breadth_first([site], lambda holder: filter(_hands_on, holder.consumers()))
    return [reader for holder in holders for reader in holder.consumers() if not _hands_on(reader)]


def _hands_on(site: Site) -> bool:
    return site.op == "Identity" and bool(site.consumers())
