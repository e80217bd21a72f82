"""Runs graphstat with networkx in the place of one hand-written walk, so that bench.py can show what that costs.

Usage: with_networkx.py order|search COMMAND...
"""

import sys

import networkx

from graphstat.__main__ import main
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


if __name__ == "__main__":
    if sys.argv.pop(1) == "order":
        walks.topological_order = topological_order
    else:
        walks.breadth_first = breadth_first
    main()
