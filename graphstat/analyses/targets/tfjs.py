"""Does the TF.js converter take it, and has it no op in a form that is known to fail in TF.js?"""

import re
from collections.abc import Container, Iterator

from graphstat.analyses.targets.converters import calls_left
from graphstat.analyses.targets.dependence import Source
from graphstat.analyses.targets.limits import limits_passed
from graphstat.analyses.targets.live_nodes import Simplifications
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.site import Obstacle, Site
from graphstat.analyses.targets.tfjs_limits import LIMITS
from graphstat.errors import shorten
from graphstat.graph.calls import is_plain_call
from graphstat.ops.families import ARGUMENTS, RETURNS
from graphstat.ops.support import support

# Freezing replaces these, where the variable is only read.
_FROZEN = {"ResourceGather", "ResourceGatherNd"}
# The converter refuses to write these. It writes uint8 and uint16, which TF.js then refuses to load.
_NO_WEIGHT_HAS = re.compile(r"bfloat16|u?int(8|16)|uint(32|64)|q\w+|float8\w+|u?int[24]")


def obstacles(model: Model) -> Iterator[Obstacle]:
    needed = dict.fromkeys(model.live_nodes(Simplifications(Source.VARIABLE)))
    yield from _ops(model, needed)
    yield from calls_left(model, "TF.js")
    for site in needed:
        yield from limits_passed(site, LIMITS)
        yield from _weights(site)


def _weights(site: Site) -> Iterator[Obstacle]:
    """Once constants are folded, each constant operand of a node that is left is written as a weight."""
    for output in filter(None, site.flow.inputs[site.number]):
        dtype = site.flow.output_dtype(output).name
        is_table = site.op in _FROZEN and dtype == "resource"
        stored = site.dtype if is_table else dtype
        if not site.trace.source(output) & ~Source.VARIABLE and _NO_WEIGHT_HAS.fullmatch(stored or ""):
            yield site.obstacle("unsupported-type", f"TF.js has no weights of {stored}, and this reads one.")


def _ops(model: Model, needed: Container[Site]) -> Iterator[Obstacle]:
    """It freezes the variables, and then goes by op names alone, before it folds any constants."""
    for site in model.live_nodes(Simplifications(folds=False)):
        if support("tfjs", site.op).since is not None or site.op in ARGUMENTS | RETURNS | _FROZEN:
            continue
        if site.op in ("VarHandleOp", "VariableV2", "ReadVariableOp") or is_plain_call(site.flow.graph, site.node):
            continue
        folded = " Its result is a constant here." if site not in needed and _reads_only_constants(site) else ""
        yield site.obstacle("unsupported-op", f"TF.js has no {shorten(site.op)}.{folded}")


def _reads_only_constants(site: Site) -> bool:
    """Shape inference may know a result from a part of an open shape, which the converter can't."""
    spec = site.flow.operations[site.number].spec
    if spec is None or spec.is_stateful or site.flow.graph.callees(site.node):
        return False
    sources = map(site.trace.source, site.flow.inputs[site.number])
    return not any(source & ~Source.VARIABLE for source in sources)
