"""How does one node reach another?"""

from dataclasses import dataclass
from itertools import pairwise

from graphstat.dataflow import Dataflows, shortest_path
from graphstat.entry import find_nodes, narrow
from graphstat.model.graph import Graph


@dataclass(frozen=True, slots=True)
class Hop:
    name: str
    op: str
    edge: str | None
    """How it is reached: `data` or `control`. None for the first."""


@dataclass(frozen=True, slots=True)
class NodePath:
    path: tuple[Hop, ...]
    """Empty if there is none."""
    function: str | None
    notes: tuple[str, ...]


def find_path(
    graph: Graph, start: str, end: str, *, function: str | None = None, signature: str | None = None
) -> NodePath:
    """A shortest path over data edges, else a shortest one over any."""
    flow, (first, last) = find_nodes(Dataflows(narrow(graph, signature)), [start, end], function)
    numbers = shortest_path([first], {last}, lambda number: (reader for reader, _ in flow.readers[number]))
    numbers = numbers or shortest_path([first], {last}, flow.successors.__getitem__)
    if numbers is None:
        is_backwards = shortest_path([last], {first}, flow.successors.__getitem__)
        return NodePath((), flow.name, ("There is a path the other way.",) if is_backwards else ())
    edges = ["data" if any(o and o[0] == a for o in flow.inputs[b]) else "control" for a, b in pairwise(numbers)]
    hops = (Hop(flow.nodes[n].name, flow.nodes[n].op, edge) for n, edge in zip(numbers, [None, *edges], strict=True))
    return NodePath(tuple(hops), flow.name, ())
