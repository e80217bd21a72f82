"""Grows groups along edges. One merge can rule out another by making a cycle, so the order must be TensorFlow's.

A round visits the groups from the last in dependency order to the first, and tries each of a group's consumers once.
Consumers are listed in the order in which their edges were made. When one is merged away, the last moves into its
position, and one that would make a cycle swaps positions with the last. A merged group takes the place, in dependency
order, of the part that had more edges.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from graphstat.analyses.clusters.contraction import OrderedGraph
from graphstat.analyses.clusters.groups import Group
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.frames import Frame
from graphstat.ops.families import ENTERS, EXITS, NEXT_ITERATIONS


class Merger:
    """Works on the graph without its cycles: from outside a loop is one vertex, and its inside stands apart.

    A node's vertex has its number. After those come the graph's source and sink, and then the loops.
    """

    def __init__(self, flow: Dataflow, frames: Mapping[int, Frame]) -> None:
        self._frames = frames
        self._node_count = count = len(flow.nodes)
        source, sink = count, count + 1
        names = dict.fromkeys(frame.name for frame in frames.values())
        self._loops = {name: vertex for vertex, name in enumerate(names, start=count + 2)}
        self._graph = graph = OrderedGraph([source, sink, *range(count), *self._loops.values()])
        self.groups: dict[int, Group] = {}
        """By vertex."""
        self.loop_conflict: int | None = None
        """A node whose input makes two loops wait for each other."""

        arrival, departure = list(range(count)), list(range(count))
        for number, frame in frames.items():
            if flow.nodes[number].op in ENTERS:
                arrival[number] = self._loops[frame.name]
            elif flow.nodes[number].op in EXITS:
                departure[number] = self._loops[frame.name]
        next_iterations = set(flow.numbers_of(NEXT_ITERATIONS))
        for number, producers in enumerate(flow.predecessors):
            for producer in producers:
                if producer not in next_iterations and not graph.add_edge(departure[producer], arrival[number]):
                    self.loop_conflict = number
                    return
        for number in range(count):
            if not flow.predecessors[number]:
                graph.add_edge(source, arrival[number])
            if not flow.successors[number]:
                graph.add_edge(departure[number], sink)

    def steps(self) -> Iterator[Sequence[int]]:
        """In dependency order: each node that is outside the loops, and the nodes of each outermost loop together."""
        inside = defaultdict(list)
        for number, frame in self._frames.items():
            inside[self._loops[frame.outermost.name]].append(number)
        for vertex in self._graph.order():
            if vertex in inside:
                yield inside[vertex]
            elif vertex < self._node_count and vertex not in self._frames:
                yield [vertex]

    def sweep(self, is_wanted: Callable[[Group, Group], bool]) -> None:
        """Tries each wanted edge once, from the end of the graph to its start."""
        groups, successors = self.groups, self._graph.successors
        for vertex in reversed(self._graph.order()):
            if vertex not in groups:
                continue
            for target in list(successors[vertex]):
                second = groups.get(target)
                if second and is_wanted(groups[vertex], second) and not groups[vertex].obstacle(second):
                    vertex = self._merge(vertex, target)

    def _merge(self, source: int, target: int) -> int:
        """The vertex that the source's group is at afterwards."""
        groups = self.groups
        first, second = groups[source], groups[target]
        consumers = self._consumers_of_moved(source, target) if first.placement != second.placement else ()
        kept = self._graph.contract(source, target)
        if kept is None:
            return source
        larger, smaller = (first, second) if len(first.members) >= len(second.members) else (second, first)
        larger.absorb(smaller)
        for consumer in consumers:
            consumer.input_placements |= {larger.placement}
        del groups[target if kept == source else source]
        groups[kept] = larger
        return kept

    def _consumers_of_moved(self, *ends: int) -> list[Group]:
        """The groups whose input would come from another placement once the two are one."""
        first, second = (self.groups[end].placement for end in ends)
        moved = [end for end in ends if self.groups[end].placement != first.join(second)]
        return [self.groups[vertex] for end in moved for vertex in self._graph.successors[end] if vertex in self.groups]
