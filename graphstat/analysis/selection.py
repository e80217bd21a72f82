"""The one way in which commands narrow a graph down to some of its nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, TypeAlias

from graphstat.calls import reachable_functions
from graphstat.dataflow import Dataflows, find_function, reach
from graphstat.entry import find_nodes, find_signature, narrow, needed_by
from graphstat.errors import GraphstatError
from graphstat.model.graph import Function, Node

NodeTest: TypeAlias = Callable[[str | None, Node], bool]
"""It gets the name of the node's function too."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """With nothing set: the main graph and every function body, each once.

    Different fields intersect, and the items of one field unite.
    """

    function: str | None = None
    """Look inside this function in place of the main graph."""
    reachable: bool = False
    """Only the functions that the main graph, or `function`, calls."""
    signature: str | None = None
    upstream_of: Sequence[str] = ()
    downstream_of: Sequence[str] = ()
    hops: int | None = None
    names: Sequence[str] = ()
    """Glob patterns, as are `ops` and `devices`."""
    ops: Sequence[str] = ()
    devices: Sequence[str] = ()
    clusters: Sequence[str] = ()
    attrs: Sequence[str] = ()
    """`KEY` or `KEY=VALUE`."""

    def __post_init__(self) -> None:
        for field in fields(self):  # one string is one item, not a list of letters
            if field.default == () and isinstance(value := getattr(self, field.name), str):
                object.__setattr__(self, field.name, (value,))
        if self.hops is not None and (self.hops < 0 or not (self.upstream_of or self.downstream_of)):
            raise GraphstatError("Hops are 0 or more, and limit a walk: give --upstream-of or --downstream-of too.")

    @property
    def is_walk(self) -> bool:
        return bool(self.upstream_of or self.downstream_of) or (self.signature is not None and self.function is None)

    @property
    def has_tests(self) -> bool:
        return bool(self.names or self.ops or self.devices or self.clusters or self.attrs)


EVERYTHING = Selection()


class Part(NamedTuple):
    """The selected nodes of one body, by their numbers in its dataflow."""

    function: Function | None
    body: Sequence[Node]
    numbers: Sequence[int]

    @classmethod
    def whole(cls, flows: Dataflows, function: Function | None) -> "Part":
        body = function.nodes + function.arguments if function else flows.graph.nodes
        return cls(function, body, range(len(body)))

    @property
    def name(self) -> str | None:
        return self.function.name if self.function else None

    @property
    def nodes(self) -> list[Node]:
        """Without a function's arguments, which the file doesn't count as nodes."""
        count = len(self.function.nodes) if self.function else len(self.body)
        return [self.body[number] for number in self.numbers if number < count]


def select(flows: Dataflows, selection: Selection) -> tuple[list[Part], list[str]]:
    """The parts, and notes."""
    graph, notes = flows.graph, list[str]()
    root = root_part(flows, selection)
    functions = () if root.function else graph.functions
    if selection.reachable or selection.is_walk:
        called = reachable_functions(graph, root.nodes)
        functions = tuple(f for f in graph.functions if f.name in called and f is not root.function)
    parts = [root, *(Part.whole(flows, function) for function in functions)]
    if selection.has_tests:
        test = node_test(flows, selection, notes)
        parts = [part._replace(numbers=[n for n in part.numbers if test(part.name, part.body[n])]) for part in parts]
    if selection != EVERYTHING and not any(part.numbers for part in parts):
        notes.append("No node matches.")
    return [part for part in parts if part.numbers], notes


def root_part(flows: Dataflows, selection: Selection) -> Part:
    """The body that the selection starts in, narrowed by its signature and its walks."""
    graph = flows.graph
    signature = None if selection.signature is None else find_signature(graph, selection.signature)
    home, ups, downs = selection.function, [], []
    if starts := [*selection.upstream_of, *selection.downstream_of]:
        flow, numbers = find_nodes(flows, starts, selection.function)
        home, ups, downs = flow.name, numbers[: len(selection.upstream_of)], numbers[len(selection.upstream_of) :]
    root = Part.whole(flows, None if home is None else find_function(graph, home))
    limits = [needed_by(flows[None], signature)] if signature and home is None else []
    limits += [reach(ups, flows[home].predecessors, selection.hops)] if ups else []
    limits += [reach(downs, flows[home].successors, selection.hops)] if downs else []
    if signature and home is not None and home not in narrow(graph, signature.key).function_by_name:
        limits.append(set())
    return root._replace(numbers=sorted(set.intersection(*limits))) if limits else root


def node_test(flows: Dataflows, selection: Selection, notes: list[str]) -> NodeTest:
    from graphstat.analysis.matching import node_tests  # slow to import

    tests = node_tests(flows, selection, notes)
    return lambda function, node: all(test(function, node) for test in tests)
