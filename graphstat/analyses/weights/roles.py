"""Which variables of a body are trained and which are an optimizer's, where no saved objects say."""

import re
from typing import NamedTuple

from graphstat.graph.dataflow import Dataflow
from graphstat.ops.families import ENTERS, IDENTITIES, OPTIMIZERS, SLOT_NAMES, SWITCHES, VARIABLES
from graphstat.ops.variable_names import optimizer_names

_UPDATES = {f"{kind}Apply{name}" for kind in ("", "Sparse", "Resource", "ResourceSparse") for name in OPTIMIZERS}
_LEADS_TO_A_VARIABLE = IDENTITIES | SWITCHES | ENTERS | {"ReadVariableOp"}
_SLOT = re.compile(rf"(.*)/(?:{SLOT_NAMES})(?:_\d+)?")


class Roles(NamedTuple):
    """The names of nodes."""

    trainable: frozenset[str] | None
    """None if nothing says."""
    optimizer: frozenset[str]


def node_roles(flow: Dataflow) -> Roles:
    """A file that doesn't list the trainable ones may still show them by what its optimizer does."""
    names = [flow.nodes[number].name for number in flow.numbers_of(VARIABLES)]
    updated, used = set[str](), optimizer_names(names)
    for number in flow.numbers_of(_UPDATES):
        for slot, (source, _) in enumerate(flow.data_inputs(number)):
            holder = flow.behind(source, lambda node: node.kind in _LEADS_TO_A_VARIABLE)
            (used if slot else updated).add(flow.nodes[holder].name)
    # A sparse update may be made of plain ops.
    updated.update(found[1] for found in map(_SLOT.fullmatch, names) if found and found[1] in flow.index)
    listed = flow.graph.trainable_nodes
    trainable = (frozenset(updated) or None) if listed is None else listed
    return Roles(trainable, frozenset(used - (trainable or set())))
