"""What the HTML page's script gets: the terminal's reports, and a compact table of nodes."""

from collections.abc import Hashable, Mapping
from functools import cache, partial
from itertools import count
from typing import Any

from graphstat.commands.cost import Tallies
from graphstat.graph.dataflow import Dataflow
from graphstat.model.attrs import COLOCATION, AttrValue, colocation
from graphstat.model.dtypes import DType
from graphstat.model.shape import Dims, format_dims
from graphstat.model.tensor import Tensor
from graphstat.program import Program
from graphstat.render import cells
from graphstat.render.cells import Limit, printable
from graphstat.reports.report import Column, Report, Table
from graphstat.reports.values import as_text
from graphstat.shapes.sharding import readable_attrs
from graphstat.xla.clustering import Clustering
from graphstat.xla.reasons import Reason

_MAX_ROWS = 2000
_MAX_VALUES = 8
_LOCAL = "/job:localhost/replica:0/task:0/device:"
_NAMES_A_NODE = ("name", "node", "example", "tensor")
_NODE_COLUMNS = ("name", "op", "function", "device", "cluster", "attrs", "inputs", "outputs")
_WEIGHTS = {"FLOPs": "flops", "parameters": "parameters", "constant elements": "constant_elements"}


def section(report: Report, *keys: str) -> dict[str, Any]:
    """With the tables of these keys, or all that people see."""
    tables = [table for table in cells.shown_tables(report.tables) if not keys or table.key in keys]
    return {
        "headline": [[label, printable(text)] for label, text in (*report.headline, *report.footer)],
        "tables": [_table(table) for table in tables],
        "notes": list(map(printable, report.notes)),
    }


def _table(table: Table) -> dict[str, Any]:
    columns, values, remainder = cells.grid(table, Limit(_MAX_ROWS))
    return {
        "title": table.title,
        "page": min(max(table.screen_rows, 5), 12),
        "empty": table.when_empty,
        "columns": list(map(_column, columns)),
        "rows": [list(map(_cell, columns, row)) for row in values],
        "remainder": remainder,
    }


def _column(column: Column) -> dict[str, Any]:
    return {
        "title": cells.heading(column),
        "numeric": cells.is_numeric(column),
        "bar": column.style == "share",
        "link": column.key in _NAMES_A_NODE,
        "function": column.key == "function",
    }


def _cell(column: Column, value: Any) -> Any:
    """A number comes with its raw value, to sort by."""
    return [cells.cell(column, value), value] if cells.is_numeric(column) else cells.cell(column, value)


class _Pool(dict[Hashable, int]):
    """Numbers the things that many nodes share."""

    def __missing__(self, item: Hashable) -> int:
        self[item] = len(self)
        return self[item]


def node_table(program: Program, clustering: Clustering | None) -> dict[str, Any]:
    """Columns with an entry for each node. What many nodes share is a position in `texts` or in `attrSets`."""
    texts, attr_sets = _Pool(), _Pool()
    known_attrs: dict[Hashable, int] = {}

    colocation_line = cache(partial(_attr_line, COLOCATION))

    @cache
    def numbered(*words: str) -> list[int]:
        return [texts[printable(word)] for word in words]

    @cache
    def output_types(dtypes: tuple[DType, ...], shapes: tuple[Dims, ...]) -> list[int]:
        return [texts[f"{dtype.name or '?'} {format_dims(dims)}"] for dtype, dims in zip(dtypes, shapes, strict=True)]

    rows: list[tuple[Any, ...]] = []
    row_by_name: dict[tuple[str | None, str | None], int] = {}
    for part in program.bodies:
        flow, shapes = program.flows.of(part.function), program.shapes.shapes_of(part.function)
        clusters = _cluster_texts(clustering) if clustering and clustering.function == flow.name else {}
        shared_lines = flow.per_operation(_attr_lines)
        row_of = dict(zip(part.numbers, count(len(rows))))
        for number, row in row_of.items():
            node = flow.nodes[number]
            row_by_name.setdefault((flow.name, node.name), row)
            key = flow.operations[number], colocation(node.attrs)
            if key not in known_attrs:
                lines = shared_lines[number] | ({COLOCATION: colocation_line(key[1])} if key[1] else {})
                known_attrs[key] = attr_sets[tuple([texts[lines[name]] for name in sorted(node.attrs)])]
            outputs = output_types(flow.output_dtypes(number), shapes[number])
            words = numbered(node.op, flow.name or "", node.device.removeprefix(_LOCAL), clusters.get(node.name, ""))
            rows.append((printable(node.name), *words, known_attrs[key], _inputs(flow, number, row_of), outputs))
    # A table's vocabulary has a cost, and is no node of the model.
    rows_of_nodes = [row for row in Tallies(program, "node").rows() if (row.function, row.group) in row_by_name]
    costs = [(row_by_name[row.function, row.group], row) for row in rows_of_nodes]
    weights = {
        label: [[row, amount] for row, cost in costs if (amount := getattr(cost, key))]
        for label, key in _WEIGHTS.items()
    }
    columns = {key: [row[position] for row in rows] for position, key in enumerate(_NODE_COLUMNS)}
    return {**columns, "texts": list(texts), "attrSets": list(attr_sets), "weights": weights}


def _cluster_texts(clustering: Clustering) -> dict[str, str]:
    reasons = {row.name: f"none: {Reason(row.reason).label}" for row in clustering.unclustered if row.reason}
    return {**reasons, **clustering.cluster_of}


def _inputs(flow: Dataflow, number: int, row_of: Mapping[int, int]) -> list[tuple[int, int] | str]:
    """Each is a row with a port, or with -1 for control. One that has no row is a name."""
    inputs: list[tuple[int, int] | str] = []
    for slot, output in enumerate(flow.inputs[number]):
        if output and output[0] in row_of:
            inputs.append((row_of[output[0]], output[1] or 0))
        else:
            inputs.append(printable(flow.input_names(number)[0][slot]))
    return inputs + [(row_of[source], -1) for source in flow.controls[number] if source in row_of]


def _attr_lines(flow: Dataflow, number: int) -> dict[str, str]:
    return {name: _attr_line(name, value) for name, value in readable_attrs(flow.nodes[number]).items()}


def _attr_line(name: str, value: AttrValue) -> str:
    """No weights: of a tensor's values, only a few integers, such as a shape or an axis."""
    is_shown = isinstance(value, Tensor) and value.dtype in ("int32", "int64") and (value.size or 0) <= _MAX_VALUES
    return printable(f"{name} = {as_text(value, _MAX_VALUES if is_shown else 0)}")
