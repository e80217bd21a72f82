"""The one way in which commands narrow a graph down to some of its nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphstat.calls import reachable_functions
from graphstat.dataflow import Dataflows, find_function
from graphstat.model.graph import Function, Node


@dataclass(frozen=True, kw_only=True)
class Selection:
    """With nothing set: the main graph and every function body, each once."""

    function: str | None = None
    """Look inside this function in place of the main graph."""
    reachable: bool = False
    """Only the functions that the main graph, or `function`, calls."""


EVERYTHING = Selection()


class Part(NamedTuple):
    """The selected nodes of one body, by their numbers in its dataflow."""

    function: Function | None
    body: Sequence[Node]
    numbers: Sequence[int]

    @property
    def name(self) -> str | None:
        return self.function.name if self.function else None

    @property
    def nodes(self) -> list[Node]:
        """Without a function's arguments, which the file doesn't count as nodes."""
        count = len(self.function.nodes) if self.function else len(self.body)
        return [self.body[number] for number in self.numbers if number < count]


def select(flows: Dataflows, selection: Selection) -> list[Part]:
    graph = flows.graph
    root = None if selection.function is None else find_function(graph, selection.function)
    functions = () if root else graph.functions
    if selection.reachable:
        called = reachable_functions(graph, root.nodes if root else graph.nodes)
        functions = tuple(f for f in graph.functions if f.name in called and f is not root)
    bodies = [(f, f.nodes + f.arguments if f else graph.nodes) for f in (root, *functions)]
    return [Part(function, body, range(len(body))) for function, body in bodies]
