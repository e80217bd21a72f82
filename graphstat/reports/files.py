"""The reports of `check` and `scan`, which look at many files."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from graphstat.reports import words
from graphstat.reports.report import FUNCTION, Column, Report, Table

if TYPE_CHECKING:
    from graphstat.analysis.scan import Scan
    from graphstat.checks.findings import Finding


class _Row(NamedTuple):
    file: str
    severity: str
    code: str
    node: str | None
    function: str | None
    message: str
    remedy: str


def check_report(files: Sequence[tuple[str, Sequence["Finding"]]], notes: Sequence[str], *, strict: bool) -> Report:
    rows = [
        _Row(file, f.severity, f.code, f.node, f.function, f.message, f.remedy)
        for file, findings in files
        for f in findings
    ]
    columns = [
        Column("file", readers="all" if len(files) > 1 else "programs"),
        *(Column("severity"), Column("code"), Column("node", missing=""), FUNCTION, Column("message")),
        Column("remedy", readers="programs"),
    ]
    remedies = list({row.code: row for row in rows}.values())
    tables = [
        Table("findings", "", columns, rows),
        Table("remedies", "Remedies", [Column("code"), Column("remedy")], remedies, is_fact=True),
    ]
    counts = Counter(row.severity for row in rows)
    line = f"{words.counted(counts['error'], 'error')}, {words.counted(counts['warning'], 'warning')}"
    line += f" in {len(files):,} files" if len(files) > 1 else ""
    facts = {"errors": counts["error"], "warnings": counts["warning"]}
    says_no = bool(counts["error"] or (strict and counts["warning"]))
    is_incomplete = any(row.code == "unreadable" for row in rows)
    return Report("check", facts, [("", line)], tables, notes, says_no=says_no, is_incomplete=is_incomplete)


def scan_report(answer: "Scan") -> Report:
    sizes = ("nodes", "functions", "function_nodes", "clusters", "clustered_nodes")
    columns = [Column("file"), Column("container", missing=""), *(Column(key, "count", missing="") for key in sizes)]
    columns.append(Column("error", missing="", optional=True))
    failed = sum(row.error is not None for row in answer.files)
    line = words.counted(len(answer.files) - failed, "graph") + (
        f", {words.counted(failed, 'unreadable file')}" * bool(failed)
    )
    return Report("scan", {}, [("", line)], [Table("files", "", columns, answer.files)], answer.notes)
