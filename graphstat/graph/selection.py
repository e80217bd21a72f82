"""Which nodes a selection covers: the bodies, what its signature and its walks reach, and its tests of each node."""

import fnmatch
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from graphstat.graph import walks
from graphstat.graph.calls import Dataflows, find_function
from graphstat.graph.lookup import find_nodes
from graphstat.graph.signatures import Needed
from graphstat.ir.attrs import AttrValue, FunctionRef, text
from graphstat.ir.dtypes import DType, proto_name
from graphstat.ir.graph import Function, Graph, Node, TensorRef
from graphstat.ir.shape import Shape, format_dims
from graphstat.ops.ops import attr
from graphstat.options import Selection

NodeTest: TypeAlias = Callable[[str | None, Node], bool]
"""It gets the name of the node's function too."""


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

    @property
    def listed_numbers(self) -> Sequence[int]:
        """With the arguments that the file counts as nodes, as HLO does."""
        if self.function is None or self.function.size == len(self.function.nodes):
            return self.body_numbers
        return [number for number in self.numbers if self.all_nodes[number].op != "_Arg"]

    @property
    def operators(self) -> list[Node]:
        """What the file counts as ops."""
        nodes = map(self.all_nodes.__getitem__, self.listed_numbers)
        return [node for node in nodes if node.common is None or node.common.is_operator]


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


def node_tests(selection: Selection) -> list[NodeTest]:
    """All but that of its cluster, which the node alone doesn't tell."""
    tests: list[NodeTest] = []
    if selection.ops:
        op_matches = _globs(selection.ops)
        tests.append(lambda _, node: op_matches(node.op))
    if selection.names:
        name_matches = _globs([*selection.names, *(TensorRef.parse(name).node for name in selection.names)])
        tests.append(lambda _, node: name_matches(node.name))
    if selection.devices:
        # The end of a device's name is enough, in either spelling.
        endings = [f"*[/:]{device.lstrip('/')}" for device in selection.devices]
        device_matches = _globs([*selection.devices, *endings], re.IGNORECASE)
        tests.append(lambda _, node: device_matches(node.device))
    if selection.attrs:
        attr_tests = [_attr_test(*written.partition("=")) for written in selection.attrs]
        tests.append(lambda _, node: any(test(node) for test in attr_tests))
    return tests


def _globs(patterns: Sequence[str], flags: int = 0) -> Callable[[str], bool]:
    """A pattern also matches itself, as a name may have brackets in it."""
    expression = re.compile("|".join(map(fnmatch.translate, patterns)), flags)
    return lambda name: name in patterns or expression.match(name) is not None


def _attr_test(key: str, equals: str, wanted: str) -> Callable[[Node], bool]:
    if not equals:
        return lambda node: key in node.attrs
    matches = _globs([wanted, re.sub(r"[\s\[\]\"']", "", wanted)])
    try:
        number: float | None = float(wanted)
    except ValueError:
        number = None

    def test(node: Node) -> bool:
        value = attr(node, key)
        if isinstance(value, float) and number is not None:  # the file holds a float32
            return abs(value - number) <= 1e-6 * abs(number)
        return any(map(matches, _spellings(value)))

    return test


def _spellings(value: AttrValue) -> Iterator[str]:
    if isinstance(value, tuple):  # the whole list, or any one item
        yield ",".join(next(_spellings(item), "") for item in value)
        yield from (spelling for item in value for spelling in _spellings(item))
    elif isinstance(value, DType) and value.name:
        short = proto_name(value.name)
        yield from (value.name, short, f"DT_{short.upper()}")
    elif isinstance(value, Shape):
        yield from (format_dims(value.dims).strip("[]").replace("?", unknown) for unknown in ("?", "-1"))
    elif isinstance(value, FunctionRef):
        yield value.name
    elif isinstance(value, bytes):
        yield text(value) or ""
    elif isinstance(value, int | float):
        yield from (str(value).lower(), str(value))
