"""An acyclic graph that keeps a topological rank for each vertex as edges are added and contracted.

The method is Pearce and Kelly's. TensorFlow visits vertices by rank and their successors in stored order, and a
different order gives different clusters, so both are kept exactly as it keeps them.
"""


class Neighbours(dict[int, int]):
    """From a vertex to its position in `order`. Removing one moves the last into its place."""

    __slots__ = ("order",)

    def __init__(self) -> None:
        self.order: list[int] = []

    def add(self, vertex: int) -> None:
        self[vertex] = len(self.order)
        self.order.append(vertex)

    def remove(self, vertex: int) -> None:
        position, last = self.pop(vertex), self.order.pop()
        if last != vertex:
            self.order[position], self[last] = last, position


class RankedGraph:
    def __init__(self) -> None:
        self.rank: list[int] = []
        self.successors: list[Neighbours] = []
        self.predecessors: list[Neighbours] = []

    def add_vertex(self) -> int:
        self.rank.append(len(self.rank))
        self.successors.append(Neighbours())
        self.predecessors.append(Neighbours())
        return len(self.rank) - 1

    def add_edge(self, source: int, target: int) -> bool:
        """False, and no edge, if it would close a cycle."""
        if target in self.successors[source]:
            return True
        low, high = self.rank[target], self.rank[source]
        if low <= high:
            later = self._within(target, self.successors, low, high)
            if source in later:
                return False
            self._move(self._within(source, self.predecessors, low, high), before=later)
        self.successors[source].add(target)
        self.predecessors[target].add(source)
        return True

    def contract(self, source: int, target: int) -> int | None:
        """The vertex that stands for both ends from now on, or None if another path joins them."""
        successors, predecessors = self.successors, self.predecessors
        successors[source].remove(target)
        predecessors[target].remove(source)
        if self._reaches(source, target):
            self.add_edge(source, target)
            return None
        kept, gone = source, target
        if len(successors[gone]) + len(predecessors[gone]) > len(successors[kept]) + len(predecessors[kept]):
            kept, gone = gone, kept
        after, before = successors[gone].order, predecessors[gone].order
        successors[gone], predecessors[gone] = Neighbours(), Neighbours()
        for vertex in after:
            predecessors[vertex].remove(gone)
        for vertex in before:
            successors[vertex].remove(gone)
        for vertex in after:
            self.add_edge(kept, vertex)
        for vertex in before:
            self.add_edge(vertex, kept)
        return kept

    def in_order(self) -> list[int]:
        return sorted(range(len(self.rank)), key=self.rank.__getitem__)

    def _within(self, start: int, edges: list[Neighbours], low: int, high: int) -> set[int]:
        """All that can be reached from the start without leaving these ranks."""
        rank = self.rank
        found, pending = {start}, [start]
        while pending:
            fresh = [other for other in edges[pending.pop()] if low <= rank[other] <= high and other not in found]
            found.update(fresh)
            pending += fresh
        return found

    def _move(self, earlier: set[int], *, before: set[int]) -> None:
        """The vertices share out the ranks that they hold, each set keeping its own order."""
        by_rank = self.rank.__getitem__
        vertices = sorted(earlier, key=by_rank) + sorted(before, key=by_rank)
        for vertex, rank in zip(vertices, sorted(map(by_rank, vertices)), strict=True):
            self.rank[vertex] = rank

    def _reaches(self, source: int, target: int) -> bool:
        """Searches from both ends, always on the side that has cost less, as one end is often a huge cluster."""
        rank = self.rank
        low, high = rank[source], rank[target]
        edges = self.successors, self.predecessors
        found, pending, costs = ({source}, {target}), ([source], [target]), [0, 0]
        while pending[0] and pending[1]:
            side = costs[1] + len(edges[1][pending[1][-1]]) < costs[0] + len(edges[0][pending[0][-1]])
            neighbours = edges[side][pending[side].pop()]
            costs[side] += len(neighbours) + 1
            fresh = [other for other in neighbours if low <= rank[other] <= high and other not in found[side]]
            if not found[not side].isdisjoint(fresh):
                return True
            found[side].update(fresh)
            pending[side].extend(fresh)
        return False
