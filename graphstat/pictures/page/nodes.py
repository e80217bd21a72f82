"""A row for each node, as columns. What many nodes share is a position in `texts` or in `attrSets`."""

from collections.abc import Hashable, Iterator, Sequence, Sized
from functools import cache, partial
from typing import Any, TypeVar, cast

from graphstat.analyses.shapes.added_nodes import fact_of
from graphstat.commands.cost.tallies import Tallies
from graphstat.commands.groups import computing_dtype
from graphstat.commands.summary.variables import optimizer_state
from graphstat.formats.shardings.attrs import readable_attrs
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import COLOCATION, AttrValue, FunctionRef, colocation
from graphstat.ir.dtypes import DType
from graphstat.ir.sizes import Sizes, format_sizes
from graphstat.ir.tensor import Tensor
from graphstat.ops.families import VARIABLES
from graphstat.ops.rows import find_row
from graphstat.ops.settings import is_setting
from graphstat.program import Program
from graphstat.render.cells import printable
from graphstat.reports import words
from graphstat.reports.values import as_text

_LOCAL = "/job:localhost/replica:0/task:0/device:"
_COLUMNS = ("name", "op", "function", "device", "dtype", "attrs", "outputs")
_AMOUNTS = {"flops": "flops", "parameters": "parameters", "constants": "constant_elements", "memory": "output_bytes"}
_CONTROL = -1
T = TypeVar("T", bound=Hashable)


class Pool(dict[T, int]):
    """Numbers the things that many nodes share."""

    def __missing__(self, item: T) -> int:
        self[item] = len(self)
        return self[item]


class Rows:
    """Those in the picture come first, then the model's others, then those that only the clustered graph has."""

    def __init__(self, program: Program, pictured: Sequence[tuple[Dataflow, int]]) -> None:
        self.program = program
        every = ((program.flows.of(part.function), number) for part in program.bodies for number in part.numbers)
        self.nodes = list(dict.fromkeys([*pictured, *every]))
        self.in_model = len(self.nodes)
        names = [(flow.name, flow.nodes[number].name) for flow, number in self.nodes]
        self.row_by_name = {name: row for row, name in reversed(list(enumerate(names)))}
        self._row_of = {node: row for row, node in enumerate(self.nodes)}
        self._texts, self._attr_sets = Pool({"": 0}), Pool[tuple[int, ...]]()
        self._known_attrs: dict[Hashable, int] = {}
        self._shapes = cache(lambda flow: program.shapes.shapes_of(flow.function))
        self._attr_lines = cache(lambda flow: flow.per_operation(_attr_lines))
        self._colocation_line = cache(partial(_attr_line, "", COLOCATION))
        self._words, self._output_types = cache(self._numbered_words), cache(self._numbered_types)

    def add(self, flow: Dataflow, number: int, row: int | None) -> int:
        """A node of the clustered graph, with the row of the model's node that it is, if there is one."""
        if row is None:
            row = len(self.nodes)
            self.nodes.append((flow, number))
        self._row_of.setdefault((flow, number), row)
        return row

    def data(self) -> dict[str, Any]:
        rows = [self._row(row, flow, number) for row, (flow, number) in enumerate(self.nodes)]
        columns = {key: [row[position] for row in rows] for position, key in enumerate(_COLUMNS)}
        graph, model = self.program.graph, self.nodes[: self.in_model]
        callees = ((row, graph.callees(flow.nodes[number])) for row, (flow, number) in enumerate(model))
        return {
            **columns,
            "inputs": [self._inputs(flow, number) for flow, number in self.nodes],
            "amounts": self._amounts(),
            "calls": {row: list(map(printable, names)) for row, names in callees if names},
            "inModel": self.in_model,
            "texts": list(self._texts),
            "attrSets": list(self._attr_sets),
        }

    def _row(self, row: int, flow: Dataflow, number: int) -> tuple[Any, ...]:
        node, dtypes = flow.nodes[number], flow.output_dtypes(number)
        key = flow.operations[number], colocation(node.attrs)
        if key not in self._known_attrs:
            lines = self._attr_lines(flow)[number] | ({COLOCATION: self._colocation_line(key[1])} if key[1] else {})
            self._known_attrs[key] = self._attr_sets[tuple([self._texts[lines[name]] for name in sorted(node.attrs)])]
        if row < self.in_model:
            shapes = self._shapes(flow)[number]
        else:
            shapes = tuple(fact_of(self.program.shapes.main, node, port).value_shape for port in range(len(dtypes)))
        texts = self._words(flow.operations[number], flow.name, node.device)
        return printable(node.name), *texts, self._known_attrs[key], self._output_types(dtypes, shapes)

    def _numbered_words(self, operation: Any, function: str | None, device: str) -> list[int]:
        dtype = computing_dtype(self.program, operation.node)
        texts = operation.node.op, function or "", device.removeprefix(_LOCAL), dtype or ""
        return [self._texts[printable(text)] for text in texts]

    def _numbered_types(self, dtypes: tuple[DType, ...], shapes: tuple[Sizes, ...]) -> list[int]:
        pairs = zip(dtypes, shapes, strict=True)
        return [self._texts[f"{dtype.name or '?'} {format_sizes(dims)}"] for dtype, dims in pairs]

    def _inputs(self, flow: Dataflow, number: int) -> list[int | str]:
        """Pairs of a row and a port, in one flat list. An input that has no row has its name in the row's place."""
        inputs: list[int | str] = []
        for slot, output in enumerate(flow.inputs[number]):
            if output and (row := self._row_of.get((flow, output[0]))) is not None:
                inputs += row, output[1] or 0
            else:
                inputs += printable(flow.input_names(number)[0][slot]), 0
        for source in flow.controls[number]:
            inputs += (self._row_of[flow, source], _CONTROL) if (flow, source) in self._row_of else ()
        return inputs

    def _amounts(self) -> dict[str, list[int | None]]:
        """The figures of `cost --by node`. A function's arguments count as no nodes."""
        amounts: dict[str, list[int | None]] = {key: [0] * self.in_model for key in (*_AMOUNTS, "optimizer")}
        for uncounted, key in self._beyond_the_signature():
            amounts[key][uncounted] = None
        state = optimizer_state(self.program)
        for (name, function), cost in Tallies(self.program, self.program.execution, "node").by_group().items():
            if (row := self.row_by_name.get((function, name or ""))) is not None:
                for key, field in _AMOUNTS.items():
                    amounts[key][row] = getattr(cost, field)
                amounts["optimizer"][row] = cost.parameters if name in state and not function else 0
        return amounts | {"nodes": [int(number not in flow.arguments) for flow, number in self.nodes[: self.in_model]]}

    def _beyond_the_signature(self) -> Iterator[tuple[int, str]]:
        """The file view draws every node, and its cost is still that of a signature. The rest isn't counted."""
        needed = None if self.program.view else self.program.cost_signature
        for row, (flow, number) in enumerate(self.nodes[: self.in_model] if needed else ()):
            kind = flow.nodes[number].kind
            if needed and (flow.name not in needed.functions if flow.function else number not in needed.nodes):
                if find_row(kind).flops_formula:
                    yield row, "flops"
                if kind in VARIABLES:
                    yield row, "parameters"


def _attr_lines(flow: Dataflow, number: int) -> dict[str, str]:
    node = flow.nodes[number]
    return {name: _attr_line(node.op, name, value) for name, value in readable_attrs(node).items()}


def _attr_line(op: str, name: str, value: AttrValue) -> str:
    return printable(f"{name} = {_without_weights(op, name, value)}")


def _without_weights(op: str, name: str, value: AttrValue) -> str:
    if isinstance(value, FunctionRef):
        return f"{value.name}({', '.join(_attr_line(value.name, *attr) for attr in sorted(value.attrs.items()))})"
    if isinstance(value, tuple) and any(isinstance(item, FunctionRef) for item in value):
        return f"[{', '.join(_without_weights(op, name, item) for item in value)}]"
    if is_setting(op, name, value):
        return as_text(value)
    if isinstance(value, Tensor):
        return as_text(value, 0)
    length = words.size(len(value)) if isinstance(value, bytes) else words.counted(len(cast(Sized, value)), "item")
    return f"({length}, not shown)"
