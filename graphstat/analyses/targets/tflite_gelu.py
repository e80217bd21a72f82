"""TFLite has no Erf or Erfc. It has GELU as one op, and finds it in two spellings:

    (x * 0.5) * (1 + erf(x * √½))        (x * 0.5) * erfc(-x * √½)

The half comes first, each constant is exact in float32, and nothing else reads a step on the way.
"""

import math

from graphstat.analyses.targets.expressions import DIVISIONS, are_equal, as_float32, constant, operand_of, readers
from graphstat.analyses.targets.site import Site
from graphstat.graph.dataflow import Output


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
    return halved if factor == 0.5 and are_equal(error_function, operand, x) else None


def _input_of(error_function: Site) -> Output | None:
    scaled = error_function.origin(0)
    operand, factor = _as_scaling(scaled) if scaled else (None, None)
    if operand is None or factor != as_float32(math.sqrt(0.5)):
        return None
    if error_function.op == "Erf":
        return operand
    negation = Site(error_function.trace, operand[0])
    source = negation.origin(0)
    is_negation = negation.op == "Neg" and source and source.op != "Neg"  # two cancel, before GELU is looked for
    return operand_of(negation, 0) if is_negation else None


def _term_of(error_function: Site) -> Site | None:
    """The second factor."""
    if error_function.op == "Erfc":
        return error_function
    total = _only_reader(error_function)
    adds_one = total and total.op in ("Add", "AddV2") and 1 in (constant(total, 0), constant(total, 1))
    return total if adds_one else None


def _only_serves_gelu(step: Site) -> bool:
    """The converter first merges equal nodes, so their readers are this one's too."""
    scaling = _as_scaling(step)
    sources = [Site(step.trace, scaling[0][0])] if scaling[0] else []
    twins = [reader for source in sources for reader in readers(source) if _as_scaling(reader) == scaling]
    return all(_is_step_of_gelu(reader, twin) for twin in twins for reader in readers(twin))


def _is_step_of_gelu(reader: Site, step: Site) -> bool:
    term = reader.origin(1) if reader.op == "Mul" else reader
    candidates = (term, term.origin(0), term.origin(1)) if term else ()
    error_functions = [own for own in candidates if own and own.op in ("Erf", "Erfc")]
    return any(_halved_input(own) and step in (_halved_input(own), own.origin(0)) for own in error_functions)


def _as_scaling(site: Site) -> tuple[Output | None, float | None]:
    """The tensor that the node multiplies by a constant, and that constant."""
    if site.op in DIVISIONS and (divisor := constant(site, 1)):
        return operand_of(site, 0), as_float32(1 / divisor)
    for slot in (1, 0) if site.op == "Mul" else ():
        if (factor := constant(site, slot)) is not None:
            return operand_of(site, 1 - slot), factor
    return None, None


def _only_reader(site: Site) -> Site | None:
    found = readers(site)
    return found[0] if len(found) == 1 else None
