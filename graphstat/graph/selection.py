"""Which bodies a selection covers, and which of their nodes its signature and its walks reach."""

from collections.abc import Sequence
from typing import NamedTuple

from graphstat.graph import walks
from graphstat.graph.library import Dataflows, find_function
from graphstat.graph.lookup import find_nodes
from graphstat.graph.signatures import Needed
from graphstat.model.graph import Function, Graph, Node
from graphstat.options import Selection


class Part(NamedTuple):
    """Some nodes of one body, by their numbers in its dataflow."""

    function: Function | None
    all_nodes: Sequence[Node]
    numbers: Sequence[int]

    @classmethod
    def whole(cls, graph: Graph, function: Function | None) -> "Part":
        nodes = function.nodes + function.arguments if function else graph.nodes
        return cls(function, nodes, range(len(nodes)))

    @property
    def name(self) -> str | None:
        return self.function.name if self.function else None

    @property
    def body_numbers(self) -> Sequence[int]:
        """Without a function's arguments, which the file doesn't count as nodes."""
        function = self.function
        return [number for number in self.numbers if number < len(function.nodes)] if function else self.numbers

    @property
    def nodes(self) -> list[Node]:
        return list(map(self.all_nodes.__getitem__, self.body_numbers))


def needed_parts(graph: Graph, needed: Needed | None) -> list[Part]:
    main = Part(None, graph.nodes, sorted(needed.nodes)) if needed else Part.whole(graph, None)
    functions = [function for function in graph.all_functions if not needed or function.name in needed.functions]
    return [main, *(Part.whole(graph, function) for function in functions)]


def root_part(flows: Dataflows, selection: Selection, needed: Needed | None) -> Part:
    """The body that the selection starts in, narrowed to what is needed and to what the walks reach."""
    body, limits = selection.function, []
    if selection.upstream_of or selection.downstream_of:
        flow, numbers = find_nodes(flows, [*selection.upstream_of, *selection.downstream_of], selection.function)
        body = flow.name
        if ends := numbers[: len(selection.upstream_of)]:
            limits.append(walks.ancestors(flow.digraph, ends, selection.hops))
        if starts := numbers[len(selection.upstream_of) :]:
            limits.append(walks.descendants(flow.digraph, starts, selection.hops))
    root = Part.whole(flows.graph, None if body is None else find_function(flows.graph, body))
    if needed and body is None:
        limits.append(needed.nodes)
    elif needed and body not in needed.functions:
        limits.append(set())
    return root._replace(numbers=sorted(set.intersection(*limits))) if limits else root


def called_parts(flows: Dataflows, root: Part) -> list[Part]:
    """The functions that the root's nodes run, in the file's order."""
    called = flows.reachable_functions(root.nodes)
    functions = [function for function in flows.graph.all_functions if function.name in called]
    return [Part.whole(flows.graph, function) for function in functions if function is not root.function]
