"""A group of nodes on its way to becoming a cluster, and what keeps two groups apart."""

from dataclasses import dataclass

from graphstat.xla.conditions import Condition
from graphstat.xla.devices import Placement
from graphstat.xla.reasons import Reason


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
