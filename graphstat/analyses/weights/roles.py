"""What a graph says of its variables: which are trained, which are an optimizer's, and which node holds each."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphstat.graph.dataflow import Dataflow
from graphstat.ir.graph import Graph, TensorRef
from graphstat.ir.weight import Weight
from graphstat.ops.families import ENTERS, IDENTITIES, OPTIMIZERS, SLOT_NAMES, SWITCHES, VARIABLES
from graphstat.ops.variable_names import optimizer_names, without_partition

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
    used.update(own.node for own in flow.graph.live_variables if own.node and own.role == "optimizer")
    for number in flow.numbers_of(_UPDATES):
        for slot, output in enumerate(flow.data_inputs(number)):
            holder, _ = flow.behind(output, _LEADS_TO_A_VARIABLE)
            (used if slot else updated).add(flow.nodes[holder].name)
    # A sparse update may be made of plain ops.
    updated.update(found[1] for found in map(_SLOT.fullmatch, names) if found and found[1] in flow.index)
    listed = flow.graph.trainable_nodes
    trainable = (frozenset(updated) or None) if listed is None else listed
    return Roles(trainable, frozenset(used - (trainable or set())))


def as_in_graph(
    checkpoint: Sequence[Weight], main: Dataflow, wanted: Mapping[str | None, Weight]
) -> tuple[list[Weight], bool]:
    """With the names, roles and nodes that the graph gives them, and whether some role is still a guess."""
    saved = {variable.key: variable for variable in main.graph.saved_variables}
    nodes = _captured_nodes(main.graph) if saved else {}
    nodes |= {key: without_partition(own.node) for key, own in wanted.items() if own.node}
    roles = Roles(frozenset(), frozenset()) if saved else node_roles(main)
    trainable, state = ({without_partition(name) for name in names or ()} for names in roles)
    weights = []
    for weight in checkpoint:
        name, node = weight.name, nodes.get(weight.key, weight.node)
        if weight.key in saved:
            name, role = saved[weight.key].name or weight.path or name, saved[weight.key].role
        elif node in trainable:
            role = "trainable"
        elif node in state or weight.role == "optimizer":
            role = "optimizer"
        else:
            role = weight.role if roles.trainable is None else "other"
        weights.append(weight._replace(name=name, role=role, node=node))
    return weights, roles.trainable is None and any(weight.role != "optimizer" for weight in weights)


def _captured_nodes(graph: Graph) -> dict[str | None, str]:
    """By key. A call of a saved function ends with the variables that the function has captured."""
    captures = {function.name: function.captures for function in graph.saved_functions}
    nodes = {}
    for node, callee in [(own, name) for own in graph.nodes for name in graph.callees(own)]:
        inputs = [TensorRef.parse(written).node for written in node.data_inputs]
        for captured, name in zip(reversed(captures.get(callee, ())), reversed(inputs), strict=False):
            if isinstance(captured, Weight):
                nodes[captured.key] = name
    return nodes
