"""What the HTML page's script gets: the terminal's reports, and a compact table of nodes."""

from collections.abc import Hashable
from typing import Any

from graphstat.analysis.cost import Cost
from graphstat.analysis.shapes import Shapes
from graphstat.dataflow import Dataflows
from graphstat.model.attrs import AttrValue
from graphstat.model.graph import Graph
from graphstat.model.shape import format_dims
from graphstat.model.tensor import Tensor
from graphstat.render import cells
from graphstat.render.cells import Limit, printable
from graphstat.reports.report import Report, Table
from graphstat.reports.values import as_text
from graphstat.xla.clustering import Clustering
from graphstat.xla.reasons import Reason

_MAX_ROWS = 2000
_MAX_VALUES = 8
_LOCAL = "/job:localhost/replica:0/task:0/device:"
_NAMES_A_NODE = ("name", "node", "example", "tensor")


def section(report: Report, *keys: str) -> dict[str, Any]:
    """With the tables of these keys, or all that people see."""
    tables = [table for table in cells.shown_tables(report.tables) if not keys or table.key in keys]
    return {
        "headline": [[label, printable(text)] for label, text in report.headline],
        "tables": [_table(table) for table in tables],
        "notes": list(map(printable, report.notes)),
    }


def _table(table: Table) -> dict[str, Any]:
    columns, values, remainder = cells.grid(table, Limit(_MAX_ROWS))
    return {
        "title": table.title,
        "page": min(max(table.screen_rows, 5), 12),
        "empty": table.when_empty,
        "columns": [
            {
                "title": cells.heading(c),
                "numeric": cells.is_numeric(c),
                "bar": c.style == "share",
                "link": c.key in _NAMES_A_NODE,
                "function": c.key == "function",
            }
            for c in columns
        ],
        # A number comes with its raw value, to sort by.
        "rows": [
            [
                [cells.cell(c, v), v] if cells.is_numeric(c) else cells.cell(c, v)
                for c, v in zip(columns, row, strict=True)
            ]
            for row in values
        ],
        "remainder": remainder,
    }


class _Pool(dict[Hashable, int]):
    """Numbers the things that many nodes share."""

    def __missing__(self, item: Hashable) -> int:
        self[item] = len(self)
        return self[item]


def node_table(graph: Graph, shapes: Shapes, cost: Cost, clustering: Clustering | None) -> dict[str, Any]:
    """Columns with an entry for each node. An input is a node's number, with a port or -1 for control, or a name."""
    flows, texts, attr_sets = Dataflows(graph), _Pool(), _Pool()
    tensors = {(t.function, t.name): f"{t.dtype or '?'} {format_dims(t.shape)}" for t in shapes.tensors}
    reasons = {
        row.name: f"none: {Reason(row.reason).label}"
        for row in (clustering.unclustered if clustering else ())
        if row.reason
    }
    known_attrs: dict[int, int] = {}
    rows: list[tuple[Any, ...]] = []
    number_of: dict[tuple[str | None, str], int] = {}
    for flow in map(flows.of, (None, *graph.functions)):
        first = len(rows)
        is_clustered = clustering is not None and clustering.function == flow.name
        for number, node in enumerate(flow.nodes):
            number_of.setdefault((flow.name, node.name), len(rows))
            if id(node.attrs) not in known_attrs:
                lines = (texts[printable(f"{key} = {_attr_text(node.attrs[key])}")] for key in sorted(node.attrs))
                known_attrs[id(node.attrs)] = attr_sets[tuple(lines)]
            names = flow.input_names(number)[0] if None in flow.inputs[number] else []
            inputs = [
                printable(names[slot]) if output is None else [first + output[0], output[1] or 0]
                for slot, output in enumerate(flow.inputs[number])
            ]
            inputs += [[first + source, -1] for source in flow.controls[number]]
            ports = range(len(flow.output_dtypes(number)))
            outputs = [texts[tensors.get((flow.name, f"{node.name}:{port}"), "?")] for port in ports]
            cluster = (
                clustering.cluster_of.get(node.name) or reasons.get(node.name) if clustering and is_clustered else None
            )
            words = (node.op, flow.name or "", node.device.removeprefix(_LOCAL), cluster or "")
            rows.append(
                (
                    printable(node.name),
                    *(texts[printable(w)] for w in words),
                    known_attrs[id(node.attrs)],
                    inputs,
                    outputs,
                )
            )
    keys = ("name", "op", "function", "device", "cluster", "attrs", "inputs", "outputs")
    weighed = [(number_of[row.function, row.group or ""], row) for row in cost.costs]
    return {
        **{key: [row[position] for row in rows] for position, key in enumerate(keys)},
        "texts": list(texts),
        "attrSets": list(attr_sets),
        "weights": {
            label: [[number, amount] for number, row in weighed if (amount := getattr(row, key))]
            for label, key in (
                ("FLOPs", "flops"),
                ("parameters", "parameters"),
                ("constant elements", "constant_elements"),
            )
        },
    }


def _attr_text(value: AttrValue) -> str:
    """No weights: of a tensor's values, only a few integers, such as a shape or an axis."""
    is_shown = isinstance(value, Tensor) and value.dtype in ("int32", "int64") and (value.size or 0) <= _MAX_VALUES
    return as_text(value, _MAX_VALUES if is_shown else 0)
