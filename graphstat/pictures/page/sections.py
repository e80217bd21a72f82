"""The parts of the page that are a command's answer: its figures, its tables and its notes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from graphstat.analyses.clusters.clustering import Clustering
from graphstat.commands import summary
from graphstat.commands.cost.answer import Cost
from graphstat.commands.cost.report import report as cost_report
from graphstat.commands.findings import Finding
from graphstat.commands.summary import Summary
from graphstat.diagnostics import Diagnostic
from graphstat.pictures.page.clusters import Clusters
from graphstat.pictures.page.nodes import Rows
from graphstat.render import cells
from graphstat.render.cells import Limit, printable, without_advice
from graphstat.reports import words
from graphstat.reports.report import Column, Report

_MAX_ROWS = 500
_LINKS = {"name": "node", "op": "op"}


def overview_section(
    answer: Summary, costs: Cost, rows: Rows, clusters: Clusters, diagnostics: list[Diagnostic]
) -> dict[str, Any]:
    """Each count of nodes says which graph it is of."""
    program = rows.program
    if answer.model and answer.model.signature:  # the other signatures aren't in the picture
        inputs = tuple(own for own in answer.inputs if own.signature == answer.model.signature)
        outputs = tuple(own for own in answer.outputs if own.signature == answer.model.signature)
        answer = replace(answer, inputs=inputs, outputs=outputs)
    report = summary.report(answer)
    counts = _node_counts(rows, answer, clusters.clustering)
    about_file = [(label, text) for label, text in report.footer if label in ("File", "Signatures")]
    tables = [_table(report, key, "key name dtype shape") for key in ("inputs", "outputs")]
    tables.append(_table(report, "features", "name dtype shape", has_links=False))
    notes = without_advice([*program.graph.diagnostics, *program.diagnostics, *answer.diagnostics, *diagnostics])
    return _section([*cost_report(costs).headline, *counts, *about_file], tables, notes)


def _node_counts(rows: Rows, answer: Summary, clustering: Clustering | None) -> list[tuple[str, str]]:
    """They differ, so each says what it counts."""
    in_model = sum(number not in flow.arguments for flow, number in rows.nodes[: rows.in_model])
    counts = [("Nodes in the model", f"{in_model:,}. The picture and the tables show these.")]
    if clustering and (clustering.clusters or clustering.source == "predicted"):
        counts.append(("Nodes that XLA sees", _seen_by_xla(clustering, in_model)))
    in_file = answer.nodes if rows.program.selection.function is not None else answer.nodes + answer.function_nodes
    reason = ", with what the model doesn't need" if in_file > in_model else ", where a function counts only once"
    counts.append(("Nodes in the file", f"{in_file:,}." if in_file == in_model else f"{in_file:,}{reason}."))
    return counts


def _seen_by_xla(clustering: Clustering, in_model: int) -> str:
    total = clustering.clustered_nodes + clustering.unclustered_nodes
    how = "pruned and rewritten it" if clustering.source == "predicted" else "made functions of some"
    reason = "" if total == in_model else f", once TensorFlow has {how}"
    in_clusters = f"{clustering.clustered_nodes:,} in {words.counted(len(clustering.clusters), 'cluster')}"
    return f"{total:,}{reason}: {in_clusters} and {clustering.unclustered_nodes:,} in none."


def cost_section(costs: Cost) -> dict[str, Any]:
    report = cost_report(costs)
    keys = {
        "uncounted": "op nodes reason",
        "loops": "name turns flops_per_turn",
        "peak": "name bytes",
        "constants": "name shape bytes",
    }
    sentences = without_advice(costs.diagnostics)
    if any(row.reason == "unknown-shape" for row in costs.uncounted):
        sentences.append("To count what is left out, the page has to be made again with the sizes of the inputs.")
    return _section(cost_report(costs).headline, [_table(report, *table) for table in keys.items()], sentences)


def findings_section(findings: Sequence[Finding], view: str) -> dict[str, Any]:
    keys = "severity", "code", "node", "function", "message", "remedy"
    listed = [{key: printable(getattr(own, key) or "") for key in keys} for own in findings[:_MAX_ROWS]]
    note = "The whole file was checked." if view == "file" else "The model was checked, and not the rest of the file."
    return {"list": listed, "total": len(findings), "note": note}


def _section(
    facts: Sequence[tuple[str, str]], tables: Sequence[dict[str, Any] | None], sentences: list[str]
) -> dict[str, Any]:
    return {
        "facts": [[label, printable(text)] for label, text in facts],
        "tables": list(filter(None, tables)),
        "notes": sentences,
    }


def _table(report: Report, key: str, columns: str, *, has_links: bool = True) -> dict[str, Any] | None:
    """One of the terminal's tables, with these columns. None if the terminal doesn't show it."""
    table = next((table for table in cells.shown_tables(report.tables) if table.key == key and table.rows), None)
    if table is None:
        return None
    by_key = {column.key: column for column in table.columns}
    table = table._replace(columns=[by_key[own] for own in columns.split()])
    shown, values, remainder = cells.grid(table, Limit(_MAX_ROWS))
    rows = []
    for row, own in zip(table.rows, values, strict=False):
        function = printable(getattr(row, "function", None) or "") if has_links else None
        rows.append([_cell(column, value, function) for column, value in zip(shown, own, strict=True)])
    return {
        "title": table.title,
        "columns": [{"title": cells.heading(own), "isNumeric": cells.is_numeric(own)} for own in shown],
        "rows": rows,
        "remainder": remainder[0] if remainder else "",
    }


def _cell(column: Column, value: Any, function: str | None) -> dict[str, Any]:
    """A number comes with its raw value, to sort by."""
    cell: dict[str, Any] = {"text": cells.cell(column, value)}
    if cells.is_numeric(column):
        cell["value"] = value
    elif column.key in _LINKS and function is not None:
        name = printable(value.removesuffix(" (scratch)"))
        scope = name.removesuffix("/while_context")  # a frame's name, which no node has
        cell["link"] = {"kind": _LINKS[column.key] if scope == name else "scope", "name": scope, "within": function}
    return cell
