"""The parts of the page that are the answers of `summary` and `cost`: their figures, their tables and their notes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from graphstat.commands import summary
from graphstat.commands.cost.answer import Cost
from graphstat.commands.cost.report import report as cost_report
from graphstat.commands.sizes import at_sizes
from graphstat.commands.summary import Summary
from graphstat.diagnostics import Diagnostic
from graphstat.pictures.page.amounts import Formulas
from graphstat.pictures.page.rows import Rows
from graphstat.pictures.page.tables import table_data
from graphstat.render.cells import printable, without_advice
from graphstat.reports import words

Fact: TypeAlias = tuple[str, str] | tuple[str, str, dict[str, Any]]

# By its label in cost's headline: a figure that depends on sizes, and how it is spelled.
_FIGURES: dict[str, tuple[str, Callable[[int | None], str]]] = {
    "FLOPs": ("flops", words.count),
    "Multiply-adds": ("multiply_adds", words.count),
    "Memory in all": ("total_bytes", words.size),
    "Peak memory": ("peak_bytes", words.size),
}
_AT_ANY_SIZE = "  at any size"
_OF_SUMMARY = ("Model", "Parameters", "Quantization")
_OF_COST = ("FLOPs", "Memory in all", "Micro's arena")
_OF_FILE = ("File", "Signatures")
_BESIDE_THE_FIELDS = ("assumed-batch", "assumed-sizes")
_COST_TABLES = {
    "uncounted": "op nodes reason",
    "loops": "name turns flops_per_turn turns_formula",
    "peak": "name bytes",
    "arena_peak": "name bytes",
    "collectives": "name scope bytes",
    "xla_buffers": "name type bytes",
    "constants": "name shape bytes",
}


def overview_section(
    answer: Summary, costs: Cost, rows: Rows, formulas: Formulas, diagnostics: list[Diagnostic]
) -> dict[str, Any]:
    program = rows.program
    if answer.model and answer.model.signature:  # the other signatures aren't in the picture
        inputs = tuple(own for own in answer.inputs if own.signature == answer.model.signature)
        outputs = tuple(own for own in answer.outputs if own.signature == answer.model.signature)
        answer = replace(answer, inputs=inputs, outputs=outputs)
    report = summary.report(answer)
    has_keys = any(own.key and not own.name.startswith(own.key) for own in (*answer.inputs, *answer.outputs))
    columns = "key name dtype shape" if has_keys else "name dtype shape"
    tables = [table_data(report, key, columns, rows) for key in ("inputs", "outputs")]
    tables.append(table_data(report, "features", "name dtype shape"))
    facts = [*_among(report.headline, _OF_SUMMARY), *_among(_cost_facts(costs, formulas), _OF_COST)]
    notes = _notes([*program.graph.diagnostics, *program.diagnostics, *answer.diagnostics, *diagnostics])
    if program.view is None and answer.model and answer.model.flops not in (None, costs.flops):
        notes.append("The figures are those of the file as written, so they include nodes that no output needs.")
    about_file = [*_among(report.footer, _OF_FILE), ("Nodes", _node_counts(rows, answer))]
    return section(facts, tables, notes) | {"file": _printable(about_file)}


def _among(facts: Iterable[Fact], labels: Sequence[str]) -> list[Fact]:
    return [fact for fact in facts if fact[0] in labels]


def _node_counts(rows: Rows, answer: Summary) -> str:
    in_file = answer.nodes if rows.program.selection.function is not None else answer.nodes + answer.function_nodes
    in_model = sum(len(part.listed_numbers) for part in rows.program.bodies)
    if in_file == in_model:
        return f"{in_file:,}"
    reason = "with what the model doesn't need" if in_file > in_model else "where a function counts only once"
    return f"{in_file:,}, {reason}. The page's model has {in_model:,}."


def cost_section(costs: Cost, rows: Rows, formulas: Formulas) -> dict[str, Any]:
    report = cost_report(costs)
    tables = [table_data(report, key, columns, rows) for key, columns in _COST_TABLES.items()]
    notes = _notes(costs.diagnostics)
    if any(row.reason == "unknown-shape" for row in costs.uncounted):
        notes.append("To count what is left out, the page has to be made again with the shapes of the inputs.")
    return section(list(_cost_facts(costs, formulas)), tables, notes)


def fusions_table(costs: Cost, rows: Rows) -> dict[str, Any] | None:
    return table_data(cost_report(costs), "fusions", "name scope bytes flops flops_per_byte", rows)


def _cost_facts(costs: Cost, formulas: Formulas) -> Iterator[Fact]:
    """Cost's headline, with what the script needs to put another figure in it."""
    formula = None
    for label, text in cost_report(costs).headline:
        if label not in _FIGURES:
            # The reader has no command line, and no JSON to turn to for a formula that is cut.
            yield label, formula if label == _AT_ANY_SIZE and formula else text.partition(": see check")[0]
            continue
        key, spell = _FIGURES[label]
        formula = getattr(costs, f"{key}_formula")
        before, figure, after = text.partition(spell(getattr(costs, key)) + at_sizes(costs.sizes, formula))
        if figure and key in formulas.totals:
            frame = {"before": before, "after": after, "isBytes": spell is words.size}
            yield label, text, {"formula": formulas.totals[key], **frame}
        else:
            yield label, text


def _notes(diagnostics: Iterable[Diagnostic]) -> list[str]:
    return without_advice(own for own in diagnostics if own.code not in _BESIDE_THE_FIELDS)


def section(facts: Sequence[Fact], tables: Sequence[dict[str, Any] | None], notes: list[str]) -> dict[str, Any]:
    return {"facts": _printable(facts), "tables": list(filter(None, tables)), "notes": notes}


def _printable(facts: Sequence[Fact]) -> list[list[Any]]:
    return [[fact[0], printable(fact[1]), *fact[2:]] for fact in facts]
