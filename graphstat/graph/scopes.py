"""The scope that each node belongs to, so that the nodes of one layer are together."""

import re

from graphstat.graph.calls import is_plain_call, runs_functions
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.roles import auxiliary_roles
from graphstat.ir.graph import IN_CALLER, Node
from graphstat.ops.families import IDENTITIES, VARIABLES

_READS = IDENTITIES | {"ReadVariableOp"}
_UPDATES = ("Assign", "Scatter", "ResourceScatter")
_COUNTER = re.compile(r"_?[0-9]+")


def without_counters(name: str) -> str:
    """`dense_3/MatMul` and `dense_7/MatMul` are both `dense/MatMul`."""
    return _COUNTER.sub("", name)


def node_scopes(flow: Dataflow) -> list[str]:
    """The one that the file states. Else a name without its last part, with two exceptions.

    A helper that is named after a node, as `dense/MatMul/ReadVariableOp` is, is in that node's scope. And a variable is
    in the scope of the layer that uses it, since Keras names the two apart.
    """
    scopes = [node.name.rpartition("/")[0] for node in flow.nodes]
    roles = auxiliary_roles(flow) if flow.kinds & VARIABLES else {}
    for variable in flow.numbers_of(VARIABLES):
        user = _first_user(flow, variable, roles)
        if user is not None and scopes[user] and not f"{scopes[user]}/".startswith(f"{scopes[variable]}/".lstrip("/")):
            scopes[variable] = scopes[user]
    owners = {scope: _owner(flow, scope) for scope in set(scopes)}
    scopes = [scope if (owner := owners[scope]) is None else scopes[owner] for scope in scopes]
    stated = (node.common and (node.common.scope or "").removeprefix(IN_CALLER) for node in flow.nodes)
    return [own or scope for own, scope in zip(stated, scopes, strict=True)]


def _owner(flow: Dataflow, scope: str) -> int | None:
    """The outermost node, inside some scope, that this scope is named after."""
    parts = scope.split("/")
    for length in range(2, min(len(parts), 20) + 1):
        number = flow.index.get("/".join(parts[:length]))
        if number is not None and not runs_functions(flow.graph, flow.nodes[number]):
            return number
    return None


def _first_user(flow: Dataflow, variable: int, roles: dict[int, str]) -> int | None:
    consumers = [consumer for consumer, _ in flow.consumers[variable]]
    consumers += [user for read in consumers if flow.nodes[read].kind in _READS for user, _ in flow.consumers[read]]
    computing = (number for number in consumers if number not in roles and flow.nodes[number].kind not in _READS)
    users = [number for number in computing if not is_plain_call(flow.graph, flow.nodes[number])]
    users = [number for number in users if not is_regularizer(flow.nodes[number])]
    updates = [number for number in users if flow.nodes[number].kind.startswith(_UPDATES)]
    # An optimizer also reads what it updates, to decay it.
    updating = {flow.nodes[number].name.rpartition("/")[0] for number in updates}
    return min(users, key=lambda number: flow.nodes[number].name.rpartition("/")[0] in updating, default=None)


def is_regularizer(node: Node) -> bool:
    """It reads a layer's weights, and is no part of that layer."""
    return node.kind == "L2Loss" or "egularizer" in node.name


def outer_scope(scope: str, depth: int) -> str | None:
    """Its first parts. None for the top level."""
    return "/".join(scope.split("/")[:depth]) or None
