"""What is in the library, and who calls what?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from graphstat.calls import reachable_functions
from graphstat.dataflow import find_function
from graphstat.entry import narrow
from graphstat.model.graph import Function, Graph
from graphstat.model.op import ArgSpec


@dataclass(frozen=True, slots=True)
class FunctionRow:
    name: str
    nodes: int
    inputs: tuple[str, ...]
    """Each as `name: dtype`."""
    outputs: tuple[str, ...]
    callers: tuple[str | None, ...]
    """None is the main graph."""
    callees: tuple[str, ...]
    reachable: bool


@dataclass(frozen=True, slots=True)
class CallTreeRow:
    function: FunctionRow
    depth: int
    calls: int
    """How many nodes of its caller run it."""
    is_repeat: bool
    """Its callees are shown where it first appears."""


@dataclass(frozen=True, slots=True)
class Functions:
    functions: tuple[FunctionRow, ...]
    tree: tuple[CallTreeRow, ...]


def list_functions(graph: Graph, *, function: str | None = None, signature: str | None = None) -> Functions:
    """With `function` or `signature`, the tree starts there, and `reachable` means from there."""
    root = narrow(graph, signature).nodes if function is None else find_function(graph, function).nodes
    callees: dict[str | None, Counter[str]] = {}
    callers = defaultdict(list)
    for name, nodes in graph.bodies():
        if name not in callees:
            callees[name] = Counter(callee for node in nodes for callee in graph.callees(node))
            for callee in callees[name]:
                callers[callee].append(name)
    reachable = reachable_functions(graph, root) | {function}

    def row(own: Function) -> FunctionRow:
        inputs, outputs = (tuple(map(_spelled, args)) for args in (own.spec.inputs, own.spec.outputs))
        links = tuple(callers[own.name]), tuple(callees[own.name])
        return FunctionRow(own.name, len(own.nodes), inputs, outputs, *links, own.name in reachable)

    rows = [row(own) for own in graph.functions]
    tops = Counter(name for node in root for name in graph.callees(node)) if function is None else {function: 1}
    tree = _tree({row.name: row for row in reversed(rows)}, callees, tops)
    return Functions(tuple(sorted(rows, key=lambda row: (not row.reachable, -row.nodes, row.name))), tuple(tree))


def _spelled(arg: ArgSpec) -> str:
    return f"{arg.name}: {(arg.dtype.name if arg.dtype else arg.type_attr or arg.type_list_attr) or '?'}"


def _tree(
    rows: Mapping[str, FunctionRow], callees: Mapping[str | None, Counter[str]], tops: Mapping[str, int]
) -> Iterator[CallTreeRow]:
    seen = set()
    pending = [(name, 0, calls) for name, calls in reversed(list(tops.items()))]
    while pending:
        name, depth, calls = pending.pop()
        yield CallTreeRow(rows[name], depth, calls, name in seen)
        if name not in seen:
            seen.add(name)
            pending += [(callee, depth + 1, count) for callee, count in reversed(callees[name].items())]
