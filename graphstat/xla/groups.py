"""Groups of nodes on their way to becoming clusters, and what keeps two of them apart."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from graphstat.model.attrs import FunctionRef, text
from graphstat.model.graph import Graph
from graphstat.registry.families import CONSTANTS, IDENTITIES, IFS, WHILES
from graphstat.registry.kernels import xla_facts
from graphstat.xla.candidates import is_requested
from graphstat.xla.conditions import Condition
from graphstat.xla.devices import Placement
from graphstat.xla.reasons import Reason
from graphstat.xla.work import WorkGraph, WorkNode


@dataclass(slots=True, eq=False)
class Group:
    members: list[WorkNode]
    size: int
    """Without constants and Identity nodes, which are no work."""
    is_worthwhile: bool
    """Compiled however small it is."""
    condition: Condition
    scope: str | None
    placement: Placement
    suppliers: set[Placement] = field(default_factory=set)
    """Where the groups that feed this one run."""
    writes: int = 0
    """A bit for each member that writes a resource."""
    reads_after: int = 0
    """The bits of all the writes that come before a member's read."""

    def obstacle(self, later: "Group") -> Reason | None:
        """What forbids joining the two along an edge, short of a cycle."""
        if self.condition is not later.condition:
            return Reason.DEADNESS
        if self.placement.join(later.placement) is None:
            return Reason.DEVICES
        if self.scope and later.scope and self.scope != later.scope:
            return Reason.SCOPES
        for supplier in later.suppliers:
            if supplier.join(self.placement) is None or supplier.join(later.placement) is None:
                return Reason.CROSS_DEVICE
        # A cluster does all its reads first and all its writes last.
        return Reason.RESOURCE_ORDER if self.writes & later.reads_after else None

    def absorb(self, other: "Group") -> None:
        self.members += other.members
        self.size += other.size
        self.is_worthwhile |= other.is_worthwhile
        self.scope = self.scope or other.scope
        self.placement = self.placement.join(other.placement) or self.placement
        self.suppliers |= other.suppliers
        self.writes |= other.writes
        self.reads_after |= other.reads_after
        for member in other.members:
            member.group = self


def start_groups(work: WorkGraph, candidates: list[WorkNode], conditions: Mapping[WorkNode, Condition]) -> None:
    """Puts each candidate in a group of its own."""
    graph = work.flow.graph
    for node in candidates:
        node.group = Group(
            members=[node],
            size=0 if node.op in CONSTANTS or node.op in IDENTITIES else 1,
            is_worthwhile=node.op in IFS or node.op in WHILES or is_requested(graph, node),
            condition=conditions[node],
            scope=text(node.node.attrs.get("_XlaInternalScope")),
            placement=Placement.of(node.device, node.device.kind == "CPU" and node.handles("resource")),
        )
        node.group.suppliers = {source.group.placement for source in node.sources if source.group}
    for group, writes, reads_after in _resource_order(work):
        group.writes, group.reads_after = writes, reads_after


def resource_access(graph: Graph, node: WorkNode) -> str | None:
    """`read`, `write` or `update`. A function may do anything."""
    if access := xla_facts(node.op).access:
        return access
    is_call = node.op in graph.function_by_name or any(isinstance(v, FunctionRef) for v in node.node.attrs.values())
    return "update" if is_call else None


def _resource_order(work: WorkGraph) -> Iterator[tuple[Group, int, int]]:
    users = work.users()
    unvisited = {node: len(followers) for node, followers in users.items()}
    earlier_writes: dict[WorkNode, int] = {}
    count = 0
    for node in work.nodes:
        before = 0
        for source in node.forward_sources:
            unvisited[source] -= 1  # the sets can be long, so each is dropped after its last use
            before |= earlier_writes.get(source, 0) if unvisited[source] else earlier_writes.pop(source, 0)
        own = 0
        if node.group and (access := resource_access(work.flow.graph, node)):
            if access != "read":
                own, count = 1 << count, count + 1
            yield node.group, own, 0 if access == "write" else before
        if (before or own) and users[node]:
            earlier_writes[node] = before | own
