"""TFLite has no Erf or Erfc. It has GELU as one op, and finds it in two spellings:

    (x * 0.5) * (1 + erf(x * √½))        (x * 0.5) * erfc(-x * √½)

The half comes first, each constant is exact in float32, and nothing else reads a step on the way.
"""

import math
import operator
import struct
from collections.abc import Callable

from graphstat.analyses.targets.site import Site
from graphstat.graph import walks
from graphstat.graph.dataflow import Output

_DIVISIONS = ("RealDiv", "Div")
_DEPTH = 4  # of the expressions that are compared or computed
_ARITHMETIC: dict[str, Callable[..., float]] = {
    **dict.fromkeys(("Identity", "Cast"), float),
    **dict.fromkeys(_DIVISIONS, operator.truediv),
    "Mul": operator.mul,
    "Pow": math.pow,
    "Sqrt": math.sqrt,
    "Rsqrt": lambda value: 1 / math.sqrt(value),
    "Reciprocal": lambda value: 1 / value,
}


def is_in_gelu(error_function: Site) -> bool:
    halved = _halved_input(error_function)
    scaled = error_function.origin(0)
    return bool(halved and scaled) and all(_only_serves_gelu(step) for step in (halved, scaled) if step)


def _halved_input(error_function: Site) -> Site | None:
    """The first factor of the GELU that this node is in, if it is in one."""
    x, term = _input_of(error_function), _term_of(error_function)
    product = _only_reader(term) if term else None
    if x is None or error_function.dtype != "float32" or not product or product.op != "Mul":
        return None
    halved = product.origin(0)
    operand, factor = _as_scaling(halved) if halved else (None, None)
    return halved if factor == 0.5 and _are_equal(error_function, operand, x) else None


def _input_of(error_function: Site) -> Output | None:
    scaled = error_function.origin(0)
    operand, factor = _as_scaling(scaled) if scaled else (None, None)
    if operand is None or factor != _as_float32(math.sqrt(0.5)):
        return None
    if error_function.op == "Erf":
        return operand
    negation = Site(error_function.trace, operand[0])
    source = negation.origin(0)
    is_negation = negation.op == "Neg" and source and source.op != "Neg"  # two cancel, before GELU is looked for
    return _operand(negation, 0) if is_negation else None


def _term_of(error_function: Site) -> Site | None:
    """The second factor."""
    if error_function.op == "Erfc":
        return error_function
    total = _only_reader(error_function)
    adds_one = total and total.op in ("Add", "AddV2") and 1 in (_constant(total, 0), _constant(total, 1))
    return total if adds_one else None


def _only_serves_gelu(step: Site) -> bool:
    """The converter first merges equal nodes, so their readers are this one's too."""
    scaling = _as_scaling(step)
    sources = [Site(step.trace, scaling[0][0])] if scaling[0] else []
    twins = [reader for source in sources for reader in _readers(source) if _as_scaling(reader) == scaling]
    return all(_is_step_of_gelu(reader, twin) for twin in twins for reader in _readers(twin))


def _is_step_of_gelu(reader: Site, step: Site) -> bool:
    term = reader.origin(1) if reader.op == "Mul" else reader
    candidates = (term, term.origin(0), term.origin(1)) if term else ()
    error_functions = [own for own in candidates if own and own.op in ("Erf", "Erfc")]
    return any(_halved_input(own) and step in (_halved_input(own), own.origin(0)) for own in error_functions)


def _as_scaling(site: Site) -> tuple[Output | None, float | None]:
    """The tensor that the node multiplies by a constant, and that constant."""
    if site.op in _DIVISIONS and (divisor := _constant(site, 1)):
        return _operand(site, 0), _as_float32(1 / divisor)
    for slot in (1, 0) if site.op == "Mul" else ():
        if (factor := _constant(site, slot)) is not None:
            return _operand(site, 1 - slot), factor
    return None, None


def _constant(site: Site, slot: int, depth: int = _DEPTH) -> float | None:
    """The one value of all the operand's elements. Shape inference computes no roots."""
    producer = site.producer(slot)
    if producer is None or not depth:
        return None
    if values := set(site.inputs[slot].values or ()):
        (value, *others) = values
        return float(value) if isinstance(value, int | float) and not others else None
    if producer.op not in _ARITHMETIC:
        return None
    operands = [_constant(producer, own, depth - 1) for own in range(len(producer.inputs))]
    try:
        return None if None in operands else _as_float32(_ARITHMETIC[producer.op](*operands))
    except (ArithmeticError, ValueError, TypeError):  # such as the root of a negative number, or an input too few
        return None


def _as_float32(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0]) if abs(value) < 1e38 else math.inf


def _operand(site: Site, slot: int) -> Output | None:
    """Past the nodes that only hand it on."""
    output = next(iter(site.flow.inputs[site.number][slot:]), None)
    return output and site.flow.behind(output, {"Identity"})


def _are_equal(site: Site, one: Output | None, other: Output | None, depth: int = _DEPTH) -> bool:
    """The same tensor of the site's body, or computed in the same way."""
    if one is None or other is None or one == other or not depth:
        return one is not None and one == other
    first, second = Site(site.trace, one[0]), Site(site.trace, other[0])
    spec = site.flow.operations[first.number].spec
    is_computed = spec and not spec.is_stateful and (first.op == "Const" or first.inputs)
    if not is_computed or (first.op, first.node.attrs, one[1]) != (second.op, second.node.attrs, other[1]):
        return False
    slots = range(len(first.inputs))
    return all(_are_equal(site, _operand(first, slot), _operand(second, slot), depth - 1) for slot in slots)


def _readers(site: Site) -> list[Site]:
    """Past the nodes that only hand the value on. One that hands it to no node stands for an output."""
    holders = walks.breadth_first([site], lambda holder: filter(_hands_on, holder.consumers()))
    return [reader for holder in holders for reader in holder.consumers() if not _hands_on(reader)]


def _hands_on(site: Site) -> bool:
    return site.op == "Identity" and bool(site.consumers())


def _only_reader(site: Site) -> Site | None:
    readers = _readers(site)
    return readers[0] if len(readers) == 1 else None
