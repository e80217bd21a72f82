"""A group of nodes on its way to becoming a cluster, and what keeps two groups apart."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from graphstat.analyses.clusters.conditions import Condition
from graphstat.analyses.clusters.devices import Placement
from graphstat.analyses.clusters.reasons import Reason
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import FunctionRef
from graphstat.ir.graph import Graph, Node
from graphstat.ops.kernels import xla_facts
from graphstat.ops.ports import Operation

READS, WRITES = ("read", "update"), ("write", "update")


@dataclass(slots=True, eq=False)
class Group:
    members: list[int]
    """By their numbers at the time of marking."""
    condition: Condition
    size: int
    """Without constants and Identity nodes, which are no work."""
    is_always_compiled: bool
    """However small it is."""
    scope: str | None
    placement: Placement
    input_placements: frozenset[Placement] = frozenset()
    """Where the groups that feed this one run, if that is elsewhere."""
    writes: int = 0
    """A bit for each member that writes a resource."""
    reads_after: int = 0
    """The bits of all the writes that come before a member's read."""

    def obstacle(self, later: "Group") -> Reason | None:
        """What forbids joining the two along an edge, short of a cycle."""
        if self.condition is not later.condition:
            return Reason.DEADNESS
        if self.placement != later.placement and self.placement.join(later.placement) is None:
            return Reason.DEVICES
        if self.scope and later.scope and self.scope != later.scope:
            return Reason.SCOPES
        for placement in later.input_placements:
            if placement.join(self.placement) is None or placement.join(later.placement) is None:
                return Reason.CROSS_DEVICE
        # A cluster does all its reads first and all its writes last.
        return Reason.RESOURCE_ORDER if self.writes & later.reads_after else None

    def absorb(self, other: "Group") -> None:
        self.members += other.members
        self.size += other.size
        self.is_always_compiled |= other.is_always_compiled
        self.scope = self.scope or other.scope
        if self.placement != other.placement:
            self.placement = self.placement.join(other.placement) or self.placement
        if other.input_placements:
            self.input_placements |= other.input_placements
        if other.writes or other.reads_after:
            self.writes |= other.writes
            self.reads_after |= other.reads_after


def resource_access(graph: Graph, node: Node) -> str | None:
    """`read`, `write` or `update`. A function may do anything."""
    if access := xla_facts(node.op).access:
        return access
    names_function = any(isinstance(value, FunctionRef) for value in node.attrs.values())
    return "update" if names_function or node.op in graph.function_by_name else None


def takes_or_gives_resource(operation: Operation) -> bool:
    return any(dtype.name == "resource" for dtype in operation.ports.dtypes)


def write_order(flow: Dataflow, accesses: Mapping[int, str]) -> Iterator[tuple[int, int, int]]:
    """For each node that has an access: the bit of its own write, and the bits of the writes before its read."""
    consumers_left = list(map(len, flow.successors))
    writes_up_to: dict[int, int] = {}
    writers = 0
    for number, sources in enumerate(flow.forward_predecessors):
        earlier = own = 0
        for source in sources:
            if source in writes_up_to:
                consumers_left[source] -= 1  # the bit sets can be long, so each is dropped after its last use
                earlier |= writes_up_to[source] if consumers_left[source] else writes_up_to.pop(source)
        if access := accesses.get(number):
            if access in WRITES:
                own = 1 << writers
                writers += 1
            yield number, own, earlier if access in READS else 0
        if (earlier or own) and consumers_left[number]:
            writes_up_to[number] = earlier | own
