"""Runs graphstat with networkx in the place of one hand-written walk, so that bench.py can show what that costs.

Usage: with_networkx.py order|search|contraction COMMAND...
"""

import sys

import networkx

from graphstat.__main__ import main
from graphstat.analyses.clusters import contraction, merging
from graphstat.graph import walks


def topological_order(predecessors):
    edges = [(source, target) for target, sources in enumerate(predecessors) for source in sources]
    return list(networkx.lexicographical_topological_sort(walks.digraph(range(len(predecessors)), edges)))


def breadth_first(starts, following, by_hand=walks.breadth_first):
    neighbours = getattr(following, "__self__", None)
    if not isinstance(neighbours, list):  # its edges are in no graph
        return by_hand(starts, following)
    edges = [(source, target) for source, targets in enumerate(neighbours) for target in targets]
    return walks.descendants(walks.digraph(range(len(neighbours)), edges), starts)


class OrderedGraph(contraction.OrderedGraph):
    def __init__(self, order):
        super().__init__(order)
        self.graph = walks.digraph(order, ())

    def _link(self, source, target):
        super()._link(source, target)
        self.graph.add_edge(source, target)

    def _unlink(self, source, target):
        super()._unlink(source, target)
        self.graph.remove_edge(source, target)

    def _between(self, start, end, edges):
        low, high = sorted((self._position[start], self._position[end]))
        step = self.graph.predecessors if edges is self._predecessors else self.graph.successors

        def neighbours(vertex):
            return (other for other in step(vertex) if low < self._position[other] < high and other in edges[vertex])

        found = []
        for _, vertex in networkx.generic_bfs_edges(self.graph, start, neighbours):
            if end in edges[vertex]:
                return None
            found.append(vertex)
        return found


if __name__ == "__main__":
    walk = sys.argv.pop(1)
    if walk == "order":
        walks.topological_order = topological_order
    elif walk == "search":
        walks.breadth_first = breadth_first
    else:
        merging.OrderedGraph = OrderedGraph
    main()
