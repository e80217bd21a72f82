"""What the page says of each row, as columns. What many nodes share is a position in `texts` or in `attrSets`."""

from collections.abc import Hashable, Sized
from functools import cache, partial
from typing import Any, cast

from graphstat.analyses.shapes.added_nodes import fact_of
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.commands.groups import computing_dtype
from graphstat.formats.shardings.attrs import readable_attrs
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.lookup import REWRITES
from graphstat.ir.attrs import COLOCATION, AttrValue, FunctionRef, colocation
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Rewrite
from graphstat.ir.shape import format_dims
from graphstat.ir.sizes import Sizes, format_sizes
from graphstat.ir.tensor import Tensor
from graphstat.ops.settings import is_setting
from graphstat.pictures.page.pool import Pool
from graphstat.pictures.page.rows import Rows
from graphstat.render.cells import printable
from graphstat.reports import words
from graphstat.reports.values import as_text

_LOCAL = "/job:localhost/replica:0/task:0/device:"
_COLUMNS = ("name", "op", "function", "device", "dtype", "origin", "attrs", "outputs")
_CONTROL = -1


class NodeColumns:
    """A node that only the file has comes without its edges and its shapes."""

    def __init__(self, rows: Rows, clustered_shapes: BodyShapes | None) -> None:
        self._rows, self._clustered_shapes = rows, clustered_shapes
        self._texts, self._attr_sets = Pool({"": 0}), Pool[tuple[int, ...]]()
        self._known_attrs: dict[Hashable, int] = {}
        self._shapes = cache(lambda flow: rows.program.shapes.shapes_of(flow.function))
        self._attr_lines = cache(lambda flow: flow.per_operation(_attr_lines))
        self._colocation_line = cache(partial(_attr_line, "", COLOCATION))
        self._words, self._output_types = cache(self._numbered_words), cache(self._numbered_types)

    def data(self) -> dict[str, Any]:
        rows = self._rows
        lines = [self._line(row, flow, number) for row, (flow, number) in enumerate(rows.nodes)]
        return {
            **{key: [line[position] for line in lines] for position, key in enumerate(_COLUMNS)},
            "inputs": [[] if row in rows.gone else self._inputs(*place) for row, place in enumerate(rows.nodes)],
            "made": rows.made,
            "gone": {row: self._fate(rewrite) for row, rewrite in rows.gone.items()},
            "texts": list(self._texts),
            "attrSets": list(self._attr_sets),
        }

    def _line(self, row: int, flow: Dataflow, number: int) -> tuple[Any, ...]:
        node = flow.nodes[number]
        key = flow.operations[number], colocation(node.attrs)
        if key not in self._known_attrs:
            lines = self._attr_lines(flow)[number] | ({COLOCATION: self._colocation_line(key[1])} if key[1] else {})
            self._known_attrs[key] = self._attr_sets[tuple([self._texts[lines[name]] for name in sorted(node.attrs)])]
        origin = node.origin.function if node.origin else flow.name
        texts = self._words(flow.operations[number], flow.name, node.device, origin)
        return printable(node.name), *texts, self._known_attrs[key], self._outputs(row, flow, number)

    def _outputs(self, row: int, flow: Dataflow, number: int) -> list[int]:
        if row in self._rows.gone:
            return []
        dtypes, body = flow.output_dtypes(number), self._clustered_shapes
        if row < self._rows.in_model:
            return self._held_by(flow, number) or self._output_types(dtypes, self._shapes(flow)[number])
        if body is None or body.flow.name != flow.name:
            return self._output_types(dtypes, (None,) * len(dtypes))
        facts = (fact_of(body, flow.nodes[number], port) for port in range(len(dtypes)))
        return self._output_types(dtypes, tuple(fact.value_shape for fact in facts))

    def _held_by(self, flow: Dataflow, number: int) -> list[int] | None:
        """For a variable's handle, whose own shape says nothing."""
        variable = flow.nodes[number].kind == "VarHandleOp" and self._rows.program.variables(flow).get(number)
        if not variable:
            return None
        return [self._texts[f"resource of {variable.dtype or '?'} {format_dims(variable.shape)}"]]

    def _numbered_words(self, operation: Any, function: str | None, device: str, origin: str | None) -> list[int]:
        dtype = computing_dtype(self._rows.program, operation.node)
        texts = operation.node.op, function, device.removeprefix(_LOCAL), dtype, origin
        return [self._texts[printable(text or "")] for text in texts]

    def _numbered_types(self, dtypes: tuple[DType, ...], shapes: tuple[Sizes, ...]) -> list[int]:
        pairs = zip(dtypes, shapes, strict=True)
        return [self._texts[f"{dtype.name or '?'} {format_sizes(dims)}"] for dtype, dims in pairs]

    def _inputs(self, flow: Dataflow, number: int) -> list[int | str]:
        """Pairs of a row and a port, in one flat list. An input that has no row has its name in the row's place."""
        inputs: list[int | str] = []
        row_of = self._rows.row_of
        for slot, output in enumerate(flow.inputs[number]):
            if output and (row := row_of.get((flow, output[0]))) is not None:
                inputs += row, output[1] or 0
            else:
                inputs += printable(flow.input_names(number)[0][slot]), 0
        for source in flow.controls[number]:
            inputs += (row_of[flow, source], _CONTROL) if (flow, source) in row_of else ()
        return inputs

    def _fate(self, rewrite: Rewrite) -> tuple[int, int | None]:
        successor = self._rows.named(None, rewrite.successor) if rewrite.successor else None
        return self._texts[REWRITES[rewrite.reason]], successor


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
