"""The answers of `check`, for the file and for each target, with the row of each finding's node."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from graphstat.analyses.targets import TARGETS
from graphstat.analyses.targets.float_islands import float_islands, has_quantized_activations
from graphstat.commands import check
from graphstat.commands.check import converted, targets
from graphstat.commands.check.causes import causes
from graphstat.commands.views import as_chosen, in_view
from graphstat.errors import GraphstatError
from graphstat.formats.containers import container_of
from graphstat.pictures.page.rows import Rows
from graphstat.pictures.page.tables import MAX_ROWS
from graphstat.program import Program
from graphstat.render import cells
from graphstat.render.cells import printable, without_advice
from graphstat.reports.report import Report

MOST_CHECKED = 20_000  # nodes. Checking all of a larger file would take a fifth of the time.
MOST_FOR_TARGETS = 5_000  # nodes of the model, which each target goes through again
_TEXTS = ("severity", "code", "node", "function", "message")
_DETAILS = ("layer", "pattern", "source", "op", "nodes")
_UNTELLING = (None, "", 1)


class Checks:
    def __init__(self, file: Program, for_targets: Program, rows: Rows, *, is_large: bool) -> None:
        self._file, self._rows = file, rows
        checked = rows.program if is_large else as_chosen(file)
        covered = "The whole file was checked." if checked.view_name == "file" else "Only the model was checked."
        self.findings = self._verdict(checked, None)
        self.findings["notes"].insert(0, covered)
        names = _targets_of(file)
        is_skipped = bool(names) and rows.in_model > MOST_FOR_TARGETS
        self.targets = {
            "list": [] if is_skipped else [self._of_target(for_targets, name) for name in names],
            "notes": [f"Targets are left out for a model of over {MOST_FOR_TARGETS:,} nodes."] if is_skipped else [],
        }

    def _of_target(self, program: Program, target: str) -> dict[str, Any]:
        try:
            return self._verdict(program, target)
        except GraphstatError as error:
            nothing: dict[str, Any] = {"list": [], "total": 0, "remedies": []}
            return {"name": target, "passes": None, "counts": "", "notes": [printable(str(error))], **nothing}

    def _verdict(self, program: Program, target: str | None) -> dict[str, Any]:
        findings, diagnostics = check.examine(program, target)
        opset, is_converted = targets.chosen_opset(target, None), bool(program.graph.schedules)
        diagnostics = [*targets.checked_against(target, opset, is_converted=is_converted), *diagnostics]
        report = check.report([(program.graph.file, findings)], diagnostics, strict=False, target=target)
        cause_of = {own: number for number, cause in enumerate(causes("", findings)) for own in cause.findings}
        listed = [
            self._listed(program, record) | {"cause": cause_of[finding]}
            for record, finding in zip(_records(report, "findings"), findings, strict=False)
        ]
        remedies = (_lines(own["remedy"]) for own in _records(report, "remedies"))
        shown = {own["remedy"] for own in listed}
        return {
            "name": target or "",
            "passes": not report.says_no,
            "counts": printable(". ".join(text for _, text in report.headline)),
            "list": listed,
            "total": len(findings),
            "remedies": [text for text in dict.fromkeys(remedies) if text not in shown],
            "notes": without_advice(own for own in diagnostics if target or own.code == "partly-checked"),
        }

    def _listed(self, program: Program, record: dict[str, Any]) -> dict[str, Any]:
        details = {key: record[key] for key in _DETAILS if record.get(key) not in _UNTELLING}
        return {
            **{key: printable(record[key] or "") for key in _TEXTS},
            "remedy": "" if record["code"] == "lowest-opset" else _lines(record["remedy"]),
            "details": [f"{key}: {printable(cells.flat(value))}" for key, value in details.items()],
            "row": self._row_of(program, record),
        }

    def _row_of(self, program: Program, record: dict[str, Any]) -> int | None:
        function, name = record["function"], record["node"]
        for graph in self._examined(program, record) if name is not None else ():
            if function is None or function in graph.graph.function_by_name:
                flow = graph.flows[function]
                if name in flow.index:
                    return self._rows.of_node(flow, flow.index[name])
        return None

    def _examined(self, program: Program, record: dict[str, Any]) -> Iterator[Program]:
        """The graphs whose name for the node it may be, the likeliest first. A target examines the model view."""
        signatures, model = record.get("signatures"), in_view(program, "model")
        if record["code"] == "must-compile":
            yield program.as_file
        elif signatures and all(own.key not in signatures for own in model.graph.signatures if model.view):
            yield in_view(replace(program, selection=replace(program.selection, signature=signatures[0])), "model")
        elif signatures or record.get("target"):
            yield model
        yield from (program, self._file, model)


def _targets_of(file: Program) -> Sequence[str]:
    if file.graph.schedules:
        return list(converted.TARGETS)
    return list(TARGETS) if container_of(file.graph).holds_graph_def else []


def _records(report: Report, key: str) -> list[dict[str, Any]]:
    """As programs get them."""
    (table,) = (own for own in report.tables if own.key == key)
    columns = [column for column in table.columns if column.readers != "people"]
    return [{column.key: column.getter(row) for column in columns} for row in table.rows[:MAX_ROWS]]


def _lines(text: str) -> str:
    """A remedy may be code."""
    return "\n".join(map(printable, text.split("\n")))


def islands_data(file: Program, rows: Rows) -> list[dict[str, Any]]:
    """Of a quantized .tflite."""
    listed = []
    for island in float_islands(file.graph) if has_quantized_activations(file.graph) else ():
        flow = file.flows[island.function]
        members = (rows.of_node(flow, flow.index[node.name]) for node in island.nodes)
        ops = ", ".join(dict.fromkeys(node.op for node in island.nodes))
        name, facts = printable(island.nodes[0].name), [("In float", printable(ops))]
        listed.append({"name": name, "rows": [row for row in members if row is not None], "facts": facts})
    return listed
