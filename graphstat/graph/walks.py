"""Order, reachability, paths and cycles, for any directed graph. The only user of networkx."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar, cast

if TYPE_CHECKING:
    from networkx import DiGraph as DiGraph
    from networkx import MultiDiGraph as MultiDiGraph

V = TypeVar("V", bound=Hashable)


def _networkx() -> ModuleType:
    import networkx  # slow to import, and a command that walks nothing shouldn't wait for it

    return networkx


def digraph(vertices: Iterable[V], edges: Iterable[tuple[V, V]]) -> "DiGraph[V]":
    """Of two equal walks, the one along the earlier edge is found first."""
    graph: DiGraph[V] = _networkx().DiGraph()
    graph.add_nodes_from(vertices)
    graph.add_edges_from(edges)
    return graph


def multi_digraph() -> "MultiDiGraph[str]":
    return cast("MultiDiGraph[str]", _networkx().MultiDiGraph())


def without(graph: "DiGraph[V]", vertices: Iterable[V] = (), edges: Iterable[tuple[V, V]] = ()) -> "DiGraph[V]":
    hidden = list(vertices), list(edges)
    return _networkx().restricted_view(graph, *hidden) if any(hidden) else graph


def descendants(graph: "DiGraph[V]", starts: Iterable[V], hops: int | None = None) -> set[V]:
    """The starts, and all that they lead to within so many hops."""
    layers = _networkx().bfs_layers(graph, list(starts))
    if hops is not None:
        layers = islice(layers, min(hops, len(graph)) + 1)
    return set().union(*layers)


def ancestors(graph: "DiGraph[V]", starts: Iterable[V], hops: int | None = None) -> set[V]:
    """The starts, and all that lead to them within so many hops."""
    return descendants(graph.reverse(copy=False), starts, hops)


def breadth_first(starts: Iterable[V], following: Callable[[V], Iterable[V]]) -> Iterator[V]:
    """The starts and all that they lead to, each once. For edges that are in no graph, such as those into a call.

    It also spares a large body the building of its graph.
    """
    pending = list(dict.fromkeys(starts))
    seen = set(pending)
    for vertex in pending:  # which grow
        yield vertex
        for other in following(vertex):
            if other not in seen:
                seen.add(other)
                pending.append(other)


def shortest_path(graph: "DiGraph[V]", start: V, ends: Container[V]) -> list[V]:
    """To the nearest of the ends. Empty if there is none."""
    if start in ends:
        return [start]
    previous = {}
    for source, target in _networkx().bfs_edges(graph, start):
        previous[target] = source
        if target in ends:
            path = [target]
            while path[-1] in previous:
                path.append(previous[path[-1]])
            return path[::-1]
    return []


def generations(graph: "DiGraph[int]") -> list[list[int]]:
    """Of a graph with no cycle: the vertices that nothing leads to, then those that only they lead to, and so on."""
    return list(map(sorted, _networkx().topological_generations(graph)))


def components(graph: "DiGraph[V]") -> list[set[V]]:
    """The connected parts, whichever way their edges point, in the order of their first vertices."""
    return list(_networkx().weakly_connected_components(graph))


def spanning_edges(edges: Sequence[tuple[V, V]]) -> list[tuple[V, V]]:
    """Each edge that connects what the edges before it don't."""
    parts = _networkx().utils.UnionFind()
    needed = []
    for source, target in edges:
        if parts[source] != parts[target]:
            parts.union(source, target)
            needed.append((source, target))
    return needed


def cycles(graph: "DiGraph[int]") -> list[list[int]]:
    """From each strongly connected component that has any, the shortest cycle through its first vertex."""
    found = []
    for component in _networkx().strongly_connected_components(graph):
        first = min(component)
        if ends := component.intersection(graph.predecessors(first)):
            edges = [(source, target) for source in component for target in graph[source] if target in component]
            found.append(shortest_path(digraph(component, edges), first, ends))
    return sorted(found)


def topological_order(predecessors: Sequence[Sequence[int]]) -> list[int]:
    """The vertices by number, except that each waits for its predecessors. What is on or after a cycle is left out.

    It equals networkx's lexicographical_topological_sort, with which `shapes` takes over a fifth longer. The group
    `networkx` of `make bench` measures that.
    """
    order: list[int] = []
    is_placed = [False] * len(predecessors)
    waiting_for: dict[int, list[int]] = defaultdict(list)
    unplaced = [0] * len(predecessors)
    for vertex, sources in enumerate(predecessors):
        for source in sources:
            if not is_placed[source]:
                waiting_for[source].append(vertex)
                unplaced[vertex] += 1
        ready = [] if unplaced[vertex] else [vertex]
        while ready:
            placed = heapq.heappop(ready)
            order.append(placed)
            is_placed[placed] = True
            for waiting in waiting_for.pop(placed, ()):
                unplaced[waiting] -= 1
                if not unplaced[waiting]:
                    heapq.heappush(ready, waiting)
    return order
