"""Which nodes the page has. Each has a row, which a node of any view finds by its origin. Links go to rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeAlias

from graphstat.graph.calls import is_plain_call
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.edit import origin_of
from graphstat.graph.lookup import rewrite_of
from graphstat.ir.attrs import text
from graphstat.ir.graph import Node, Origin, Rewrite, TensorRef
from graphstat.ops.families import ENTERS
from graphstat.program import Program

Place: TypeAlias = tuple[Dataflow, int]


class Made(NamedTuple):
    """About a node that only the clustered graph has."""

    source: int | None
    """The row of its origin."""
    added_by: str | None
    """A clustering pass, or None for the optimizer."""


class Rows:
    """Those in the picture come first, then the model's others, then those of the clustered graph and of the file."""

    def __init__(self, program: Program, pictured: Sequence[Place]) -> None:
        self.program = program
        every = ((program.flows.of(part.function), number) for part in program.bodies for number in part.numbers)
        self.nodes = list(dict.fromkeys([*pictured, *every]))
        self.in_model = len(self.nodes)
        self.row_of = {place: row for row, place in enumerate(self.nodes)}
        self.made: dict[int, Made] = {}
        self.gone: dict[int, Rewrite] = {}
        """For a node that only the file has, what became of it."""
        self._file = program.view.file if program.view else program.flows
        self._by_name: dict[tuple[str | None, str], int] = {}
        self._by_origin = defaultdict[Origin, list[int]](list)
        self._taken: set[int] = set()
        for row, (flow, number) in enumerate(self.nodes):
            self._by_name.setdefault((flow.name, flow.nodes[number].name), row)
            self._by_origin[origin_of(flow, number)].append(row)
        for weight in program.weights:  # which has the constants that fill tables, although no view does
            key = weight.function, weight.node.name
            if key not in self._by_name and (own := self._of_origin(_origin(weight.node, weight.function))) is not None:
                self._by_name[key] = own

    def node(self, row: int) -> Node:
        flow, number = self.nodes[row]
        return flow.nodes[number]

    def named(self, function: str | None, name: str) -> int | None:
        """A node of the model, by the name that it has there."""
        return self._by_name.get((function, name))

    def holding(self, function: str | None, written: str) -> int | None:
        """The node that a report of the model means by a tensor's name or a loop's."""
        name = TensorRef.parse(written).node
        rows = self.named(function, written), self._by_other_name.get((function, written)), self.named(function, name)
        unneeded = (row for row in self.gone if (self.nodes[row][0].name, self.node(row).name) == (function, name))
        return next((row for row in chain(rows, unneeded) if row is not None), None)

    @cached_property
    def _by_other_name(self) -> dict[tuple[str | None, str | None], int]:
        rows: dict[tuple[str | None, str | None], int] = {}
        for row, (flow, number) in enumerate(self.nodes[: self.in_model]):
            node = flow.nodes[number]
            frames = [text(node.attrs.get("frame_name"))] if node.kind in ENTERS else []
            for name in filter(None, [*frames, *(own.name for own in node.result_types or ())]):
                rows.setdefault((flow.name, name), row)
        return rows

    def of_node(self, flow: Dataflow, number: int) -> int | None:
        """Of any view. If the model lacks it, or has only a stand-in for it, this is the file's node."""
        if (flow, number) in self.row_of:
            return self.row_of[flow, number]
        origin = origin_of(flow, number)
        alike = (row for row in self._by_origin.get(origin, ()) if self.node(row).op == flow.nodes[number].op)
        row = next(alike, None)
        return self._of_file(origin) if row is None else row

    def _of_origin(self, origin: Origin) -> int | None:
        rows = self._by_origin.get(origin)
        return rows[0] if rows else self._of_file(origin)

    # The clustered graph.

    def add_clustered(self, flow: Dataflow, numbers: Iterable[int]) -> None:
        """Each gets a row to itself, as the copies of one node may be in different clusters."""
        new = [number for number in numbers if (flow, number) not in self.row_of]
        for needs_name in (True, False):  # a function that is inlined twice has two nodes of each origin
            new = [number for number in new if not self._take_model_row(flow, number, needs_name=needs_name)]
        for number in new:
            origin = origin_of(flow, number)
            if flow.graph is self._file.graph:  # as XLA's fusions are, so nothing has made it
                self.gone[self._add(flow, number)] = self._rewrite_of(flow, flow.nodes[number])
                continue
            source = self._of_origin(origin._replace(added=None))
            self.made[self._add(flow, number)] = Made(source, origin.added[1] if origin.added else None)

    def _take_model_row(self, flow: Dataflow, number: int, *, needs_name: bool) -> bool:
        node = flow.nodes[number]
        for row in self._by_origin.get(origin_of(flow, number), ()):
            own = self.node(row)
            if row not in self._taken and own.op == node.op and (own.name == node.name or not needs_name):
                self._taken.add(row)
                self.row_of[flow, number] = row
                return True
        return False

    # The file.

    def add_gone(self) -> None:
        """One for each name that the file has and the model doesn't, so that a search can say what became of it."""
        names = {name for name, own in self.program.graph.rewrites.items() if own.reason != "renamed"}
        names -= {self.node(row).name for row in self.gone}
        bodies = sorted(self._file.graph.bodies(), key=lambda body: body[0] not in self._run_functions)
        for function, nodes in bodies if names else ():
            for node in (node for node in nodes if node.name in names):
                names.remove(node.name)
                self._of_origin(Origin(node.name, function))

    def _of_file(self, origin: Origin) -> int | None:
        if origin.function is not None and origin.function not in self._file.graph.function_by_name:
            return None
        flow = self._file[origin.function]
        if (number := flow.index.get(origin.name)) is None:  # a view made it, as it does a call of a saved function
            return None
        if (flow, number) not in self.row_of:
            self.gone[self._add(flow, number)] = self._rewrite_of(flow, flow.nodes[number])
        return self.row_of[flow, number]

    def _rewrite_of(self, flow: Dataflow, node: Node) -> Rewrite:
        """The graph's rewrites go by name alone, which several functions may have."""
        view = self.program.view
        if not (view and flow.name in self._run_functions and (flow.name or node.name in view.start.flow.index)):
            return Rewrite("pruned")
        if flow.index[node.name] in flow.arguments:  # of a function that is inlined
            return Rewrite("bypassed")
        found = rewrite_of(self.program.graph, node.name)
        rewrite = found[1] if found else Rewrite("pruned")
        return rewrite._replace(reason="inlined") if is_plain_call(flow.graph, node) else rewrite

    @cached_property
    def _run_functions(self) -> set[str | None]:
        view = self.program.view
        return {None, *self._file.reachable_functions(view.start.flow.nodes if view else ())}

    def _add(self, flow: Dataflow, number: int) -> int:
        self.row_of[flow, number] = len(self.nodes)
        self.nodes.append((flow, number))
        return len(self.nodes) - 1


def _origin(node: Node, function: str | None) -> Origin:
    return node.origin or Origin(node.name, function)
