"""The weights whose square root a graph takes, as a normalization does of its variance."""

from collections.abc import Iterator

from graphstat.analyses.shapes.variables import handle_uses
from graphstat.graph import walks
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.weight import Weight
from graphstat.ops.families import IDENTITIES
from graphstat.ops.ops import attr, constant_of

_HANDS_ON = IDENTITIES | {"Cast", "Reshape", "ExpandDims", "ReadVariableOp"}
_BATCH_NORMS = ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
_VARIANCE_SLOT = 4
_ROOTS = ("Sqrt", "Rsqrt")


def least_variance(flows: Dataflows, weight: Weight) -> float | None:
    """The value below which a root of it is NaN. None if the graph takes none."""
    flow = flows[weight.function]
    if weight.node not in flow.index:
        return None
    number = flow.index[weight.node]
    reads = [(body, user) for body, user in handle_uses(flows, flow, number) if body.nodes[user].op == "ReadVariableOp"]
    return max((-added for body, value in reads or [(flow, number)] for added in _roots(body, value)), default=None)


def _roots(flow: Dataflow, value: int) -> Iterator[float]:
    """For each root that is taken of the value, what is added to it first."""
    for user, slot in _users(flow, value):
        node = flow.nodes[user]
        if node.kind in _BATCH_NORMS and slot == _VARIANCE_SLOT and not attr(node, "is_training"):
            epsilon = attr(node, "epsilon")
            yield epsilon if isinstance(epsilon, float) else 0.0
        elif node.kind in _ROOTS:
            yield 0.0
        elif node.op in ("Add", "AddV2") and any(flow.nodes[after].kind in _ROOTS for after, _ in _users(flow, user)):
            others = [output for place, output in enumerate(flow.data_inputs(user)) if place != slot]
            added = constant_of(flow.nodes[flow.behind(others[0], _HANDS_ON)[0]]) if others else None
            values = added.values(1) if added and added.size == 1 else None
            yield from (number for number in values or () if isinstance(number, float))


def _users(flow: Dataflow, value: int) -> list[tuple[int, int]]:
    """Each with the slot that it reads the value in, past the nodes that only hand it on."""

    def handing_on(holder: int) -> list[int]:
        return [user for user, slot in flow.consumers[holder] if slot == 0 and flow.nodes[user].kind in _HANDS_ON]

    uses = (use for holder in walks.breadth_first([value], handing_on) for use in flow.consumers[holder])
    return [(user, slot) for user, slot in uses if flow.nodes[user].kind not in _HANDS_ON]
