"""Pass 1. Each user of a small constant gets its own, so that sharing one doesn't tie their clusters together."""

from collections import Counter

from graphstat.registry.families import CONSTANTS
from graphstat.registry.ops import constant_of
from graphstat.xla.work import WorkGraph, WorkNode

_SMALL = 16  # elements
# These write into their input, so a copy of it would not do.
_IN_PLACE = frozenset({"InplaceUpdate", "InplaceAdd", "InplaceSub"})


def clone_constants(work: WorkGraph) -> None:
    if any(node.op in _IN_PLACE for node in work.nodes):
        return
    small = {node for node in work.nodes if node.op in CONSTANTS and _is_small(node)}
    uses = Counter(source for node in work.nodes for source in node.sources if source in small)
    clones: list[WorkNode] = []

    def clone(constant: WorkNode) -> WorkNode:
        name = work.claim_name(f"{constant.name}/clone_{len(clones)}")
        clones.append(constant.copy(name, "clone-constants"))
        uses.update(source for source in constant.controls if source in small)
        return clones[-1]

    for node in work.nodes:
        for slot, (source, port) in enumerate(node.inputs):
            if uses.get(source, 0) > 1:
                node.inputs[slot] = clone(source), port
                uses[source] -= 1
        # A control edge keeps its old source too.
        node.controls += [clone(source) for source in node.controls if uses.get(source, 0) > 1]
    if clones:
        work.nodes += clones
        work.sort()


def _is_small(constant: WorkNode) -> bool:
    value = constant_of(constant.node)
    return value is not None and value.size is not None and value.size < _SMALL
