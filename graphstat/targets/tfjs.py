"""Has the TF.js converter every op?"""

from collections.abc import Iterator

from graphstat.errors import shorten
from graphstat.graph.calls import is_plain_call
from graphstat.registry.families import ARGUMENTS, RETURNS
from graphstat.registry.support import support
from graphstat.targets.dependence import Source
from graphstat.targets.model import Model
from graphstat.targets.remaining import Simplifications
from graphstat.targets.site import Obstacle

# Freezing replaces these, where the variable is only read.
_FROZEN = {"ResourceGather", "ResourceGatherNd"}


def obstacles(model: Model) -> Iterator[Obstacle]:
    """It freezes the variables, and then goes by op names alone, before it folds any constants."""
    needed = set(model.remaining(Simplifications(Source.VARIABLE)))
    for site in model.remaining(Simplifications(folds=False)):
        if support("tfjs", site.op).since is not None or site.op in ARGUMENTS | RETURNS | _FROZEN:
            continue
        if site.op in ("VarHandleOp", "VariableV2", "ReadVariableOp") or is_plain_call(site.flow.graph, site.node):
            continue
        remedy = None if site in needed else "Its result is a constant here, so --skip_op_check may be enough."
        yield site.obstacle("unsupported-op", f"TF.js has no {shorten(site.op)}.", remedy)
