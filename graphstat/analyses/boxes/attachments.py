"""The nodes that get no box of their own, so that boxes are spent on layers."""

from collections.abc import Collection, Container, Mapping
from typing import NamedTuple

from graphstat.graph.dataflow import Dataflow
from graphstat.graph.roles import auxiliary_roles
from graphstat.graph.scopes import is_regularizer
from graphstat.ops.families import CONSTANTS, ENTERS, IDENTITIES, INPUTS

_READS = IDENTITIES | ENTERS | {"ReadVariableOp", "Cast", "Dequantize", "Reshape", "Squeeze", "ExpandDims", "Fill"}
IDENTITY_LIKE = IDENTITIES | {"IdentityN", "NoOp"}  # a run of these, as inlining leaves, shares the last one's box


class Attachments(NamedTuple):
    members: dict[int, list[int]]
    """For each node that has a box: itself, and then the nodes that are attached to it."""
    weights: set[int]
    """The attached constants and variables, with their reads and initializers. Their edges aren't drawn."""
    gradients: set[int]
    savers: int
    """How many nodes are left out."""


def attach(flow: Dataflow, numbers: Collection[int], variables: Container[int]) -> Attachments:
    roles = auxiliary_roles(flow)
    shown = {number for number in numbers if roles.get(number) != "saver"} or set(numbers)
    order = [number for number in flow.order if number in shown]
    weights = _weights(flow, order, variables, roles)
    ops = shown - weights
    host_of: dict[int, int] = {}
    for number in reversed(order):
        user = _end_of_run(flow, number, ops, host_of) if number in ops else _user(flow, number, ops, roles, host_of)
        if user is not None and (host := _last_host(user, host_of)) != number:
            host_of[number] = host
    for number in (number for number in order if number in weights and number not in host_of):
        owner = _owner(flow, number, weights, variables)
        if owner is not None and owner in shown and (host := _last_host(owner, host_of)) != number:
            host_of[number] = host
    members = {number: [number] for number in order if number not in host_of}
    for number in (number for number in order if number in host_of):
        members[_last_host(number, host_of)].append(number)
    gradients = {number for number in members if roles.get(number) == "gradient"}
    return Attachments(members, weights & host_of.keys(), gradients, len(numbers) - len(shown))


def _weights(flow: Dataflow, order: list[int], variables: Container[int], roles: Mapping[int, str]) -> set[int]:
    """What holds, reads or initializes a weight, and needs no input of the model."""
    weights = {number for number in flow.arguments if number in variables}  # which may have no box
    unfed = set(weights)
    for number in order:
        node, sources = flow.nodes[number], [output[0] for output in flow.inputs[number] if output]
        is_read = sources and node.kind in _READS and weights.issuperset(sources)
        is_stored = node.kind in CONSTANTS or not (node.is_operator or node.kind in INPUTS)
        if is_stored or number in variables or is_read:
            weights.add(number)
        elif not sources or not unfed.issuperset(sources):
            continue
        elif roles.get(number) == "initializer":
            weights.add(number)
        unfed.add(number)
    # An initializer's arithmetic need not be in a scope that says so.
    initializing = {number for number in weights if roles.get(number) == "initializer"}
    for number in (number for number in reversed(order) if number in unfed) if initializing else ():
        if flow.consumers[number] and all(consumer in initializing for consumer, _ in flow.consumers[number]):
            initializing.add(number)
    no_ops = (number for number in flow.numbers_of({"NoOp"}) if flow.controls[number])
    init_groups = {number for number in no_ops if initializing.issuperset(flow.controls[number])}
    return weights.intersection(order) | initializing | init_groups


def _user(flow: Dataflow, weight: int, ops: set[int], roles: Container[int], host_of: Mapping[int, int]) -> int | None:
    """The node that a weight is there for, in the forward pass where it can be."""
    users = [user for user, _ in flow.consumers[weight] if user in host_of or user in ops]
    forward = [user for user in users if host_of.get(user, user) not in roles]
    forward.sort(key=lambda user: is_regularizer(flow.nodes[host_of.get(user, user)]))
    is_variable = flow.output_dtype((weight, 0)).is_ref or flow.output_dtype((weight, 0)).name == "resource"
    is_slot = is_variable and not forward and _named_after(flow, weight) is not None
    return None if is_slot else next(iter(forward or users), None)


def _end_of_run(flow: Dataflow, number: int, ops: set[int], host_of: Mapping[int, int]) -> int | None:
    if flow.nodes[number].kind not in IDENTITY_LIKE:
        return None
    after = [other for other in flow.successors[number] if other in ops]
    hosts = {host_of.get(other, other) for other in after}
    return hosts.pop() if len(hosts) == 1 and all(flow.nodes[other].kind in IDENTITY_LIKE for other in after) else None


def _named_after(flow: Dataflow, number: int) -> int | None:
    return flow.index.get(flow.nodes[number].name.rpartition("/")[0])


def _owner(flow: Dataflow, number: int, weights: set[int], variables: Container[int]) -> int | None:
    """For what no layer reads: the variable that it initializes, or that it is an optimizer's slot for."""
    if number in variables:
        return _named_after(flow, number)
    assigned = [flow.inputs[user][0] for user, slot in flow.consumers[number] if slot and user in weights]
    variable = next((own[0] for own in [*flow.inputs[number], *assigned] if own and own[0] in variables), None)
    if variable is not None:
        return variable
    around = [*(user for user, _ in flow.consumers[number]), *flow.controls[number]]
    return next((other for other in around if other in weights), None)


def _last_host(number: int, host_of: dict[int, int]) -> int:
    chain = []
    while number in host_of:
        chain.append(number)
        number = host_of[number]
    host_of.update(dict.fromkeys(chain, number))
    return number
