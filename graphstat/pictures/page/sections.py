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
from graphstat.graph.lookup import holder_of
from graphstat.ir.polynomial import BATCH
from graphstat.pictures.page.clusters import Clusters
from graphstat.pictures.page.nodes import Rows
from graphstat.render import cells
from graphstat.render.cells import Limit, printable, without_advice
from graphstat.reports import words
from graphstat.reports.report import Column, Report

_MAX_ROWS = 500
_LINKS = {"name": "node", "op": "op"}
_SIZE_COLUMNS = "name value source dimensions"
# The panels are narrow. Where a table has both columns, the second goes under the first.
_STACKED = {"key": "name", "shape": "dtype", "name": "dimensions", "value": "source", "turns": "turns_formula"}


def overview_section(
    answer: Summary, costs: Cost, rows: Rows, clusters: Clusters, diagnostics: list[Diagnostic]
) -> dict[str, Any]:
    """Each count of nodes says which graph it is of."""
    program = rows.program
    if answer.model and answer.model.signature:  # the other signatures aren't in the picture
        inputs = tuple(own for own in answer.inputs if own.signature == answer.model.signature)
        outputs = tuple(own for own in answer.outputs if own.signature == answer.model.signature)
        answer = replace(answer, inputs=inputs, outputs=outputs)
    inputs, outputs = (  # a name here is a link to a node
        tuple(replace(own, name=holder_of(program.flows, own.name)) for own in side)
        for side in (answer.inputs, answer.outputs)
    )
    report = summary.report(replace(answer, inputs=inputs, outputs=outputs))
    counts = _node_counts(rows, answer, clusters.clustering)
    about_file = [(label, text) for label, text in report.footer if label in ("File", "Signatures")]
    tables = [_table(report, key, "key name dtype shape") for key in ("inputs", "outputs")]
    tables.append(_table(report, "features", "name dtype shape", has_links=False))
    of_cost = cost_report(costs)
    tables.append(_table(of_cost, "sizes", _SIZE_COLUMNS, has_links=False))
    notes = without_advice([*program.graph.diagnostics, *program.diagnostics, *answer.diagnostics, *diagnostics])
    return _section([*of_cost.headline, *counts, *about_file], tables, [*notes, *_size_advice(costs)])


def _size_advice(costs: Cost) -> list[str]:
    """The reader of a page may have neither the model nor graphstat."""
    if not any(size.source == "assumed" and size.name != BATCH for size in costs.sizes):
        return []
    formula = "For the FLOPs at other sizes, use the formula under Cost. " if costs.flops_formula else ""
    return [f"{formula}The page's figures change only if it is made again with other sizes."]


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
    if any(cluster.kind == "fusion" for cluster in clustering.clusters):
        reason = ", with the parameters and without the fusions themselves"
    in_clusters = f"{clustering.clustered_nodes:,} in {words.counted(len(clustering.clusters), 'cluster')}"
    return f"{total:,}{reason}: {in_clusters} and {clustering.unclustered_nodes:,} in none."


def cost_section(costs: Cost) -> dict[str, Any]:
    report = cost_report(costs)
    keys = {
        "uncounted": "op nodes reason",
        "loops": "name turns flops_per_turn turns_formula",
        "peak": "name bytes",
        "constants": "name shape bytes",
    }
    tables = [_table(report, "sizes", _SIZE_COLUMNS, has_links=False), _whole_formulas(costs)]
    tables += [_table(report, *table) for table in keys.items()]
    sentences = [*without_advice(costs.diagnostics), *_size_advice(costs)]
    if any(row.reason == "unknown-shape" for row in costs.uncounted):
        sentences.append("To count what is left out, the page has to be made again with the shapes of the inputs.")
    return _section(report.headline, tables, sentences)


def _whole_formulas(costs: Cost) -> dict[str, Any] | None:
    """Those that the headline cuts, as the reader has no JSON to turn to."""
    formulas = {"FLOPs": costs.flops_formula, "Multiply-adds": costs.multiply_adds_formula}
    cut = {label: text for label, text in formulas.items() if text and words.formula(text) != text}
    rows = [[{"text": text, "below": {"text": label}}] for label, text in cut.items()]
    columns = [{"title": "formula", "isNumeric": False}]
    return {"title": "Whole formulas", "columns": columns, "rows": rows, "remainder": ""} if rows else None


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
    keys = [column.key for column in shown]
    below = {upper: lower for upper, lower in _STACKED.items() if upper in keys and lower in keys}
    headed = [column for column in shown if column.key not in below.values()]
    rows = []
    for row, own in zip(table.rows, values, strict=False):
        function = printable(getattr(row, "function", None) or "") if has_links else None
        made = {column.key: _cell(column, value, function) for column, value in zip(shown, own, strict=True)}
        for upper, lower in below.items():
            made[upper]["below"] = made[lower]
        rows.append([made[column.key] for column in headed])
    return {
        "title": table.title,
        "columns": [{"title": cells.heading(own), "isNumeric": cells.is_numeric(own)} for own in headed],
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
