"""All the bodies of one graph, and which calls which."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from graphstat.errors import GraphstatError, shorten, suggestions
from graphstat.graph import walks
from graphstat.graph.calls import Call, instantiate
from graphstat.graph.dataflow import Dataflow
from graphstat.model.attrs import AttrValue
from graphstat.model.graph import Function, Graph, Node
from graphstat.registry.ports import OpCatalog

if TYPE_CHECKING:
    from graphstat.graph.walks import DiGraph


class Dataflows(dict[str | None, Dataflow]):
    """The dataflow of the main graph (None) and of each function, built when first asked for."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.catalog = OpCatalog(graph)
        self._instances: dict[str, list[tuple[list[AttrValue], Dataflow]]] = {}

    def __missing__(self, name: str | None) -> Dataflow:
        self[name] = Dataflow(self.graph, None if name is None else find_function(self.graph, name), self.catalog)
        return self[name]

    def of(self, function: Function | None) -> Dataflow:
        """As indexing by name, but also right for a function whose name an earlier one has taken."""
        if function is None or self.graph.function_by_name[function.name] is function:
            return self[function.name if function else None]
        return Dataflow(self.graph, function, self.catalog)

    def called(self, call: Call) -> Dataflow:
        """The function's body as this call sees it."""
        spec = call.function.spec
        if not spec.attrs:
            return self[spec.name]
        values = [call.attrs.get(attr.name) for attr in spec.attrs]
        instances = self._instances.setdefault(spec.name, [])
        for known_values, flow in instances:
            if known_values == values:
                return flow
        instances.append((values, Dataflow(self.graph, instantiate(call), self.catalog)))
        return instances[-1][1]

    def count_calls(self, nodes: Iterable[Node]) -> Counter[str]:
        """How many of these nodes run each function."""
        if not self.graph.all_functions:
            return Counter()
        return Counter(name for node in nodes for name in self.graph.callees(node))

    @cached_property
    def callees(self) -> dict[str, Counter[str]]:
        """For each function, how many of its nodes run each other one."""
        functions = self.graph.function_by_name
        names = dict.fromkeys(function.name for function in self.graph.all_functions)
        return {name: self.count_calls(functions[name].nodes) for name in names}

    @cached_property
    def _call_graph(self) -> "DiGraph[str]":
        edges = [(caller, callee) for caller, callees in self.callees.items() for callee in callees]
        return walks.digraph(self.callees, edges)

    def reachable_functions(self, nodes: Iterable[Node]) -> set[str]:
        """The functions that these nodes run, directly or not."""
        called = self.count_calls(nodes)
        return walks.descendants(self._call_graph, called) if called else set()


def find_function(graph: Graph, name: str) -> Function:
    if name not in graph.function_by_name:
        raise GraphstatError(f"No function is named {shorten(name)}.{suggestions(name, graph.function_by_name)}")
    return graph.function_by_name[name]
