"""Paths through the clustered graph, in which a cluster or a group is one stop."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import NamedTuple

from graphstat.dataflow import shortest_path
from graphstat.registry.families import ENTERS, EXITS
from graphstat.xla.frames import find_frames
from graphstat.xla.reasons import Reason
from graphstat.xla.work import WorkGraph, WorkNode


def stop_of(node: WorkNode) -> Hashable:
    is_grouped = node.verdict is not None and node.verdict.reason is Reason.TOO_SMALL
    return node.cluster or (node.group if is_grouped else node)


class Routes:
    def __init__(self, work: WorkGraph) -> None:
        self._edges: dict[Hashable, dict[Hashable, tuple[WorkNode, WorkNode]]] = defaultdict(dict)
        for node in work.nodes:
            for source in node.forward_sources:
                if stop_of(source) != stop_of(node):
                    self._edges[stop_of(source)].setdefault(stop_of(node), (source, node))
        # No result leaves a loop before all its inputs have entered.
        for node, frame in find_frames(work.nodes).items():
            if node.op in ENTERS:
                self._edges[node][frame] = node, node
            elif node.op in EXITS:
                self._edges[frame][node] = node, node

    def edge(self, start: WorkNode, end: WorkNode) -> list[WorkNode]:
        return list(self._edges[stop_of(start)].get(stop_of(end), ()))

    def detour(self, start: WorkNode, end: WorkNode) -> list[WorkNode]:
        """The nodes at which a path through some other stop arrives and leaves. It passes a node that can't be
        clustered if any does."""
        first, last = stop_of(start), stop_of(end)

        def onward(step: _Step) -> Iterator[_Step]:
            for stop in self._edges[step.stop]:
                if (step.stop, stop) != (first, last):
                    yield _Step(stop, step.is_blocked or isinstance(stop, WorkNode))

        for is_blocked in (True, False):
            if steps := shortest_path([_Step(first, False)], {_Step(last, is_blocked)}, onward):
                return list(dict.fromkeys(node for a, b in pairwise(steps) for node in self._edges[a.stop][b.stop]))
        return []


class _Step(NamedTuple):
    stop: Hashable
    is_blocked: bool
