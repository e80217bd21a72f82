"""What is wrong with this graph? Each check is a function that yields findings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from graphstat.analyses.targets.signatures import DEFAULT_KEY
from graphstat.commands.check import faults, targets
from graphstat.commands.check.causes import causes, cure_in_words
from graphstat.commands.check.places import placed_by_name
from graphstat.commands.findings import Finding, Findings
from graphstat.commands.sizes import require_names
from graphstat.commands.views import as_chosen, small_model_hint
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.formats.containers import container_of
from graphstat.ops.remedies import remedies
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import Column, Report, Table, facts_of

_SEVERITIES = ("error", "warning", "info")


def examine(program: Program, target: str | None = None, opset: int | None = None) -> tuple[Findings, list[Diagnostic]]:
    """The findings, and notes on what they cover. It chooses the view, since a target may need one for each signature.

    With a target, only what bears on it: its own findings, and the errors that would stop any tool.
    """
    opset = targets.chosen_opset(target, opset)
    findings, diagnostics = targets.examine(program, target, opset) if target else _without_target(as_chosen(program))
    return Findings(sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity))), diagnostics


def _without_target(program: Program) -> tuple[list[Finding], list[Diagnostic]]:
    if given := program.shape_options.values:
        require_names(given, [program.before_optimizing.sizes])
    findings = list(placed_by_name(program, faults.of_file(program)))
    diagnostics = [*program.diagnostics, *small_model_hint(program)]
    if not (container := container_of(program.graph)).holds_graph_def:
        return findings, [*diagnostics, diagnostic("partly-checked", container.title)]
    return [*findings, *targets.must_compile_findings(program)], diagnostics


class _Row(NamedTuple):
    file: str
    finding: Finding


def _column(key: str, **looks: Any) -> Column:
    return Column(key, value=attrgetter(f"finding.{key}"), **looks)


def report(
    files: Sequence[tuple[str, Sequence[Finding]]],
    diagnostics: Sequence[Diagnostic],
    *,
    strict: bool,
    target: str | None = None,
) -> Report:
    rows = [_Row(file, finding) for file, findings in files for finding in findings]
    tables = [*_tables(files, rows, target), _remedies([row.finding for row in rows], with_ops=bool(target))]
    tables += (_resolver(row, with_file=len(files) > 1) for row in rows if row.finding.code == "resolver")
    counts = Counter(row.finding.severity for row in rows)
    line = f"{words.counted(counts['error'], 'error')}, {words.counted(counts['warning'], 'warning')}"
    line += f" in {len(files):,} files" if len(files) > 1 else ""
    facts = {"errors": counts["error"], "warnings": counts["warning"]}
    says_no = bool(counts["error"] or (strict and counts["warning"]))
    is_incomplete = any(row.finding.code == "unreadable" for row in rows)
    headline = [("", line), *_cures(files)]
    return Report("check", facts, headline, tables, diagnostics, says_no=says_no, is_incomplete=is_incomplete)


def _tables(files: Sequence[tuple[str, Sequence[Finding]]], rows: Sequence[_Row], target: str | None) -> list[Table]:
    """With a target, programs get each finding and people each cause."""
    file = Column("file", readers="all" if len(files) > 1 else "programs")
    kind = [_column("severity"), _column("code")]
    source = _column("source", missing="", optional=True)
    added = [_column(key, missing="", readers="programs") for key in ("remedy", "layer", "pattern")]
    added += [source, Column("origin", value=_origin, missing="", readers="programs")]
    if not target:
        plain = [_column("node", missing=""), _column("function", missing="", optional=True), _column("message")]
        return [Table("findings", "", [file, *kind, *plain, *added], rows)]
    counted = [_column("op", missing=""), _column("nodes", style="count", missing="")]
    about = [_column(key, missing="") for key in ("message", "signatures", "scope", "target", "node", "function")]
    columns = [file, *kind, *counted, *about, *added, _column("layers"), _column("cured_by", missing="")]
    spares_default = any(row.finding.signatures and DEFAULT_KEY not in row.finding.signatures for row in rows)
    for_people = [file, Column("layer", value=attrgetter("place"), missing=""), *kind]
    for_people += [Column("ops"), Column("nodes", "count", missing="")]
    for_people += [Column("message"), source, *([_column("signatures", missing="")] if spares_default else [])]
    each_cause = [own for file, findings in files for own in causes(file, findings)]
    return [Table("findings", None, columns, rows), Table("causes", "", for_people, each_cause, is_fact=True)]


def _origin(row: _Row) -> dict[str, Any] | None:
    return facts_of(row.finding.origin, "name function") if row.finding.origin else None


def _cures(files: Sequence[tuple[str, Sequence[Finding]]]) -> list[tuple[str, str]]:
    sentences = ((file, cure_in_words(findings)) for file, findings in files)
    return [("", f"{file}: {text}" if len(files) > 1 else text) for file, text in sentences if text]


def _resolver(row: _Row, *, with_file: bool) -> Table:
    title = f"Ops to register for {row.file}" if with_file else "Ops to register"
    statements = row.finding.remedy.splitlines()
    return Table("resolver", title, [Column("statement", value=str)], statements, is_fact=True, is_never_cut=True)


def _remedies(findings: Sequence[Finding], *, with_ops: bool) -> Table:
    ops: dict[tuple[str, str], dict[str | None, None]] = defaultdict(dict)
    for finding in findings:
        if finding.code not in ("lowest-opset", "resolver"):
            ops[finding.code, finding.remedy][finding.op] = None
        if (finding.target, finding.code) == ("tflite", "select-tf-op"):  # which is always one way out
            ops[finding.code, remedies()["select-tf-ops"].text][finding.op] = None
    listed = Column("ops", value=lambda row: list(filter(None, ops[row])))
    code, remedy = Column("code", value=itemgetter(0)), Column("remedy", value=itemgetter(1))
    columns = [code, listed, remedy] if with_ops else [code, remedy]
    return Table("remedies", "Remedies", columns, list(ops), is_fact=True)
