"""Paths through the clustered graph, in which a cluster, a group that is too small, or any other node is one unit."""

from collections.abc import Hashable
from itertools import pairwise

from graphstat.graph import walks
from graphstat.registry.families import ENTERS, EXITS
from graphstat.xla.frames import find_frames
from graphstat.xla.prediction import Prediction
from graphstat.xla.reasons import Reason


def unit_of(prediction: Prediction, number: int) -> Hashable:
    """The name of the node's cluster, its group, or its own number."""
    name = prediction.flow.nodes[number].name
    if name in prediction.cluster_of:
        return prediction.cluster_of[name]
    return prediction.group_of[name] if prediction.exclusions[name].reason is Reason.TOO_SMALL else number


class Routes:
    def __init__(self, prediction: Prediction) -> None:
        flow = prediction.flow
        self.units = units = [unit_of(prediction, number) for number in range(len(flow.nodes))]
        self._edges: dict[tuple[Hashable, Hashable], tuple[int, int]] = {}
        """For two units, the first edge between their nodes."""
        for number, sources in enumerate(flow.forward_predecessors):
            for source in sources:
                if units[source] != units[number]:
                    self._edges.setdefault((units[source], units[number]), (source, number))
        # No result leaves a loop before all its inputs have entered.
        for number, frame in find_frames(flow).items():
            if flow.nodes[number].op in ENTERS:
                self._edges[number, frame] = number, number
            elif flow.nodes[number].op in EXITS:
                self._edges[frame, number] = number, number

    def edge(self, start: int, end: int) -> list[int]:
        return list(self._edges.get((self.units[start], self.units[end]), ()))

    def detour(self, start: int, end: int) -> list[int]:
        """The nodes at which a path through other units arrives and leaves. It passes a lone node if any does."""
        first, last = self.units[start], self.units[end]
        # A vertex is a unit, and whether the path to it has passed a lone node.
        edges = [
            ((source, has_passed), (target, has_passed or isinstance(target, int)))
            for source, target in self._edges
            if (source, target) != (first, last)
            for has_passed in (False, True)
        ]
        graph = walks.digraph([(first, False)], edges)
        for has_passed in (True, False):
            if path := walks.shortest_path(graph, (first, False), {(last, has_passed)}):
                hops = pairwise(unit for unit, _ in path)
                return list(dict.fromkeys(number for hop in hops for number in self._edges[hop]))
        return []
