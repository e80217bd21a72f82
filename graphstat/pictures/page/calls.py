"""How values go into functions and come out, so that the script can follow them across a call or around a loop."""

from typing import Any

from graphstat.graph.calls import calls
from graphstat.graph.dataflow import Dataflow
from graphstat.ops.families import WHILES
from graphstat.pictures.page.rows import Rows
from graphstat.render.cells import printable

_CONDITION = 0  # among a loop's functions


def calls_data(rows: Rows) -> dict[str, Any]:
    bodies = (rows.program.flows.of(part.function) for part in rows.program.bodies)
    callers = (row for row in range(len(rows.nodes)) if row not in rows.made)
    return {
        "calls": {row: own for row in callers if (own := _calls_of(rows, row))},
        "bodies": [_body(rows, flow) for flow in bodies if flow.function],
    }


def _calls_of(rows: Rows, row: int) -> list[tuple[str, str, int]]:
    """Each function, its role, and the input that is its first argument."""
    node, graph = rows.node(row), rows.nodes[row][0].graph
    if not (names := graph.callees(node)):
        return []
    if row in rows.gone or not (passing := calls(graph, node)):  # such as a reduction, which applies it to scalars
        return [(printable(name), "applied", 0) for name in names]

    def role(position: int) -> str:
        return "call" if node.kind not in WHILES else "condition" if position == _CONDITION else "body"

    return [(printable(call.function.name), role(call.position), call.first_input) for call in passing]


def _body(rows: Rows, flow: Dataflow) -> tuple[str, list[int | None], list[int | None]]:
    """Its name, its arguments' rows, and the row behind each result."""
    arguments = [rows.row_of.get((flow, number)) for number in flow.arguments]
    results = [rows.row_of.get((flow, output[0])) if output else None for output in flow.returns]
    return printable(flow.name or ""), arguments, results
