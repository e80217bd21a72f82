"""An acyclic graph that stays in topological order as edges are added and contracted.

The method is from Pearce and Kelly, "A dynamic topological sort algorithm for directed acyclic graphs" (2006). A new
edge can only disturb the vertices that lie between its ends, so only those are searched and moved.
"""

from collections.abc import Collection, Sequence
from typing import TypeAlias

_Neighbours: TypeAlias = Sequence[Collection[int]]


class OrderedGraph:
    def __init__(self, order: Sequence[int]) -> None:
        """The vertices are the numbers from 0, in this order to start with."""
        self.successors: list[list[int]] = [[] for _ in order]
        """In the order in which merging tries them, which decides ties: merging.py has the rule."""
        self._slots: list[dict[int, int]] = [{} for _ in order]
        """Where each is in that list."""
        self._predecessors: list[set[int]] = [set() for _ in order]
        self._position = sorted(range(len(order)), key=order.__getitem__)

    def order(self) -> list[int]:
        return sorted(range(len(self._position)), key=self._position.__getitem__)

    def add_edge(self, source: int, target: int) -> bool:
        """False, and no edge, if it would close a cycle."""
        if self._position[source] >= self._position[target]:
            if source == target or source in self._slots[target]:
                return False
            after_target = self._between(target, source, self._slots)
            if after_target is None:
                return False
            before_source = self._between(source, target, self._predecessors) or []
            self._reorder([*before_source, source], [target, *after_target])
        self._link(source, target)
        return True

    def _link(self, source: int, target: int) -> None:
        if target not in self._slots[source]:
            self._slots[source][target] = len(self.successors[source])
            self.successors[source].append(target)
            self._predecessors[target].add(source)

    def _unlink(self, source: int, target: int) -> None:
        slot, last = self._slots[source].pop(target), self.successors[source].pop()
        if last != target:
            self.successors[source][slot], self._slots[source][last] = last, slot
        self._predecessors[target].remove(source)

    def contract(self, source: int, target: int) -> int | None:
        """Makes one vertex of an edge's ends, and says which is left. None if a longer path joins them too.

        The end with more edges stays where it is, so the work is in proportion to the other end.
        """
        self._unlink(source, target)
        successors, predecessors = self._slots, self._predecessors
        target_edges = len(successors[target]) + len(predecessors[target])
        keeps_target = target_edges > len(successors[source]) + len(predecessors[source])
        kept, merged = (target, source) if keeps_target else (source, target)
        towards_kept, away = (successors, predecessors) if keeps_target else (predecessors, successors)
        # These must end up on the far side of the kept vertex, since it takes over their edges.
        in_the_way = self._between(merged, kept, towards_kept) if towards_kept[merged] else []
        if in_the_way is None:
            self._link(source, target)
            return None
        if in_the_way:
            farthest = (min if keeps_target else max)(in_the_way, key=self._position.__getitem__)
            with_kept = [kept, *(self._between(kept, farthest, away) or ())]
            self._reorder(*((with_kept, in_the_way) if keeps_target else (in_the_way, with_kept)))
        for successor in self.successors[merged]:
            predecessors[successor].remove(merged)
            self._link(kept, successor)
        for predecessor in list(predecessors[merged]):
            self._unlink(predecessor, merged)
            self._link(predecessor, kept)
        return kept

    def _between(self, start: int, end: int, edges: _Neighbours) -> list[int] | None:
        """The vertices that lie between the two and that the edges lead to from `start`. None if one leads to `end`.

        networkx is as fast here, but would need a second copy of the edges, as it can't keep them in our order.
        """
        position = self._position
        low, high = sorted((position[start], position[end]))
        found, seen = [start], {start}
        for vertex in found:
            for neighbour in edges[vertex]:
                if low < position[neighbour] < high and neighbour not in seen:
                    if end in edges[neighbour]:
                        return None
                    seen.add(neighbour)
                    found.append(neighbour)
        return found[1:]

    def _reorder(self, earlier: list[int], later: list[int]) -> None:
        """The vertices share out the positions that they hold. Each list keeps its own order."""
        position_of = self._position.__getitem__
        vertices = sorted(earlier, key=position_of) + sorted(later, key=position_of)
        for vertex, position in zip(vertices, sorted(map(position_of, vertices)), strict=True):
            self._position[vertex] = position
