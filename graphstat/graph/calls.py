"""Which functions a node runs, how its inputs become their arguments, and the dataflows of all those bodies."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from graphstat.errors import GraphstatError, shorten, suggestions
from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.lists import with_single_arguments
from graphstat.ir.attrs import NO_ATTRS, AttrRef, Attrs, AttrValue, FunctionRef, many, one
from graphstat.ir.graph import BLOCK, Function, Graph, Node
from graphstat.ops.families import CASES, FUSION, IFS, MANUAL_COMPUTATION, PARTITIONED_CALLS, WHILES, XLA_LAUNCHES
from graphstat.ops.ports import OpCatalog

# The attrs that name the functions, and the first input that is passed on.
_CALLERS: dict[str, tuple[tuple[str, ...], int]] = {
    **dict.fromkeys(PARTITIONED_CALLS | {"TPUPartitionedCall", "BatchFunction"}, (("f",), 0)),
    "Call": (("callee",), 0),
    **dict.fromkeys(("ClusterCall", "DeviceCall"), (("func",), 0)),
    "HloComposite": (("decomposition",), 0),
    "HloCall": (("to_apply",), 0),
    MANUAL_COMPUTATION: ((), 0),
    **dict.fromkeys((FUSION, "HloAsync"), (("calls",), 0)),
    **dict.fromkeys(XLA_LAUNCHES, (("function",), 0)),
    **dict.fromkeys(IFS, (("then_branch", "else_branch"), 1)),
    **dict.fromkeys(CASES, (("branches",), 1)),
    **dict.fromkeys(WHILES, (("cond", "body"), 0)),
}
MUST_COMPILE = "_XlaMustCompile"
"""The attr that jit_compile=True sets."""
CALLING_OPS = frozenset(_CALLERS)
_CALLS_CONDITIONALS_AND_LOOPS = PARTITIONED_CALLS | IFS | CASES | WHILES


class Call(NamedTuple):
    function: Function
    attrs: Attrs
    first_input: int
    position: int = 0
    """Among the node's functions."""
    end_input: int | None = None


def is_plain_call(graph: Graph, node: Node) -> bool:
    """One in a body of several blocks is not: once inlined, its nodes would be in no block."""
    return (node.kind in PARTITIONED_CALLS and BLOCK not in node.attrs) or node.op in graph.function_by_name


def is_marked(graph: Graph, call: Node, key: str) -> bool:
    """Whether the call or its function has this flag."""
    holders = [call.attrs, *(own.function.attrs for own in calls(graph, call))]
    return any(one(attrs.get(key), bool) for attrs in holders)


def must_compile_callee(graph: Graph, node: Node) -> str | None:
    """The function that the node calls, if jit_compile=True has marked either."""
    called = calls(graph, node) if is_plain_call(graph, node) else []
    return called[0].function.name if called and is_marked(graph, node, MUST_COMPILE) else None


def runs_functions(graph: Graph, node: Node) -> bool:
    """Whether the node is a plain call, a conditional or a loop."""
    return node.kind in _CALLS_CONDITIONALS_AND_LOOPS or node.op in graph.function_by_name


def calls(graph: Graph, node: Node) -> list[Call]:
    """The functions that take the node's inputs as their arguments. Empty if one of them is missing."""
    library = graph.function_by_name
    if node.op in library:
        return [Call(library[node.op], node.attrs, 0)]
    if node.kind not in _CALLERS:
        return []
    keys, first_input = _CALLERS[node.kind]
    if node.regions:
        return [Call(region, NO_ATTRS, first_input, position) for position, region in enumerate(node.regions)]
    values = [node.attrs.get(key) for key in keys]
    named = [item for value in values for item in (value if isinstance(value, tuple) else [value])]
    refs = [ref for ref in named if isinstance(ref, FunctionRef) and ref.name in library]
    if len(refs) < len(named):
        return []
    found = [Call(library[ref.name], ref.attrs, first_input, position) for position, ref in enumerate(refs)]
    if bounds := node.common and many(node.common.attrs.get("branch_inputs"), int):  # each branch has its own
        spans = zip(found, pairwise(bounds), strict=False)
        return [call._replace(first_input=first, end_input=end) for call, (first, end) in spans]
    return found


def applied_functions(graph: Graph, node: Node) -> list[Function]:
    """Those that an op such as a reduction applies to scalars."""
    return list(node.regions) or [graph.function_by_name[name] for name in graph.callees(node)]


def instantiate(call: Call) -> Function:
    """A function that has attrs of its own, with the caller's values in place of them."""
    function = call.function
    given = {**function.spec.defaults, **call.attrs}

    def filled(value: AttrValue) -> AttrValue:
        if isinstance(value, FunctionRef):
            return FunctionRef(value.name, {key: filled(inner) for key, inner in value.attrs.items()})
        return given.get(value.name) if isinstance(value, AttrRef) else value

    nodes = (replace(node, attrs={key: filled(v) for key, v in node.attrs.items()}) for node in function.nodes)
    return with_single_arguments(replace(function, nodes=tuple(nodes)), given)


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
    def _call_graph(self) -> "walks.DiGraph[str]":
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
