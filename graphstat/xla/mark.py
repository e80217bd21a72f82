"""Pass 2. Grows groups along edges for as long as that is safe, and makes clusters of those that are large enough."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from graphstat.dataflow import Dataflows
from graphstat.model.attrs import dtype_name
from graphstat.registry.families import CONSTANTS, ENTERS, EXITS, NEXT_ITERATIONS, SHAPE_READERS
from graphstat.registry.ops import constant_of
from graphstat.xla.candidates import find_candidates
from graphstat.xla.deadness import find_conditions
from graphstat.xla.frames import Frame, find_frames
from graphstat.xla.groups import Group, start_groups
from graphstat.xla.ranked import RankedGraph
from graphstat.xla.reasons import Reason, Verdict
from graphstat.xla.work import WorkGraph, WorkNode

_LARGE_CONSTANT = 16384  # elements


def mark_for_compilation(flows: Dataflows, work: WorkGraph, min_size: int) -> None:
    candidates = find_candidates(flows, work)
    if not candidates:
        return
    users = work.users()
    frames = find_frames(work.nodes)
    skeleton = _Skeleton(work.nodes, users, frames)
    if skeleton.tangled_at:
        for node in candidates:
            node.verdict = Verdict(Reason.TANGLED_LOOPS, evidence=(skeleton.tangled_at.name,))
        return
    start_groups(work, candidates, find_conditions(skeleton.steps(), frames))

    def spares_bookkeeping(first: Group, second: Group) -> bool:
        # A step counter or a last NoOp is tied to everything, and joining it early would block better joins.
        last = _only(second)
        return not _is_counter(_only(first)) and not (last and last.op == "NoOp" and not users[last])

    skeleton.grow(lambda first, second: (only := _only(second)) is not None and only.op in SHAPE_READERS)
    skeleton.grow(spares_bookkeeping)
    skeleton.grow(lambda first, second: True)

    names: dict[Group, str] = {}
    for node in candidates:
        node.verdict = _left_out(node, users[node], min_size)
        if node.group and node.verdict is None:
            node.cluster = names.setdefault(node.group, f"cluster_{len(names)}")


class _Skeleton:
    """The graph with no cycles: from outside, a loop is one vertex, and its inside stands apart."""

    def __init__(
        self, nodes: list[WorkNode], users: Mapping[WorkNode, list[WorkNode]], frames: Mapping[WorkNode, Frame]
    ) -> None:
        self._graph = graph = RankedGraph()
        self._frames = frames
        self.tangled_at: WorkNode | None = None
        start, end = graph.add_vertex(), graph.add_vertex()
        vertex = {node: graph.add_vertex() for node in nodes}
        self._node_at = {number: node for node, number in vertex.items()}
        self._loops: dict[str, int] = defaultdict(graph.add_vertex)

        def arrival(node: WorkNode) -> int:
            return self._loops[frames[node].name] if node.op in ENTERS else vertex[node]

        def departure(node: WorkNode) -> int:
            return self._loops[frames[node].name] if node.op in EXITS and node in frames else vertex[node]

        graph.add_edge(start, end)
        for node in nodes:
            for source in node.sources:
                if source.op not in NEXT_ITERATIONS:
                    target = arrival(node)
                    if not graph.add_edge(departure(source), target):
                        self.tangled_at = node
                        return
        for node in nodes:
            if not (node.inputs or node.controls):
                graph.add_edge(start, arrival(node))
            if not users[node]:
                graph.add_edge(departure(node), end)

    def steps(self) -> Iterator[WorkNode | list[WorkNode]]:
        """In dependency order, each node that is outside the loops, and the nodes of each outermost loop together."""
        inside = defaultdict(list)
        for node, frame in self._frames.items():
            inside[self._loops[frame.outermost.name]].append(node)
        for vertex in self._graph.in_order():
            if vertex in inside:
                yield inside[vertex]
            elif vertex in self._node_at and self._node_at[vertex] not in self._frames:
                yield self._node_at[vertex]

    def grow(self, wants: Callable[[Group, Group], bool]) -> None:
        """Tries each wanted edge once, from the end of the graph to its start."""
        for vertex in reversed(self._graph.in_order()):
            if not self._group_at(vertex):
                continue
            for target in self._graph.successors[vertex].order.copy():
                first, second = self._group_at(vertex), self._group_at(target)
                if first and second and wants(first, second) and not first.obstacle(second):
                    vertex = self._join(vertex, first, target, second)

    def _group_at(self, vertex: int) -> Group | None:
        node = self._node_at.get(vertex)
        return node.group if node else None

    def _join(self, source: int, first: Group, target: int, second: Group) -> int:
        """The vertex that the first group is at afterwards."""
        placement = first.placement.join(second.placement)
        moved = (end for end, group in ((source, first), (target, second)) if group.placement != placement)
        customers = [self._group_at(other) for end in moved for other in self._graph.successors[end]]
        kept = self._graph.contract(source, target)
        if kept is None:
            return source
        for customer in filter(None, customers):
            customer.suppliers.add(placement or first.placement)
        larger, smaller = (first, second) if len(first.members) >= len(second.members) else (second, first)
        larger.absorb(smaller)
        return kept


def _only(group: Group) -> WorkNode | None:
    return group.members[0] if len(group.members) == 1 else None


def _is_counter(node: WorkNode | None) -> bool:
    if node is None or node.op not in ("AssignAddVariableOp", "AssignSubVariableOp"):
        return False
    step = next((constant_of(source.node) for source, _ in node.inputs if source.op in CONSTANTS), None)
    is_integer = (dtype_name(node.node.attrs.get("dtype")) or "").startswith(("int", "uint"))
    return is_integer and step is not None and step.shape == ()


def _left_out(node: WorkNode, users: list[WorkNode], min_size: int) -> Verdict | None:
    group = node.group
    if group and group.size < min_size and not group.is_worthwhile:
        return Verdict(Reason.TOO_SMALL, f"{group.size} of the {min_size} ops that a cluster needs")
    if node.op not in ("Const", "Fill"):
        return None
    outside = tuple(user.name for user in users if user.group is not group)
    if node.op == "Fill":
        return Verdict(Reason.FILL, evidence=outside) if len(outside) == len(users) else None
    value = constant_of(node.node)
    is_large = value is not None and (value.size or 0) > _LARGE_CONSTANT
    return Verdict(Reason.LARGE_CONSTANT, evidence=outside) if is_large and (outside or not users) else None
