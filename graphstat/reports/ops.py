from collections.abc import Sequence

from graphstat.analysis.ops import OpCount, OpHistogram
from graphstat.reports import words
from graphstat.reports.report import FUNCTION, Column, Report, Table

_NO_GROUP = {"scope": "(top level)", "cluster": "(unclustered)", "function": "(main graph)"}


def group_column(by: str) -> Column:
    return Column(by, value=lambda row: row.group, missing=_NO_GROUP.get(by, "(none)"))


def ops_table(rows: Sequence[OpCount], by: str | None = None) -> Table:
    nodes = sum(row.count for row in rows)
    is_split = any(row.in_functions for row in rows) and any(row.in_graph for row in rows)
    columns = [
        *([group_column(by)] if by else []),
        Column("op"),
        Column("count", "count"),
        *(Column(key, "count", readers="all" if is_split else "programs") for key in ("in_graph", "in_functions")),
        Column("share", "share", lambda row: row.count / nodes, "people"),
    ]
    return Table("ops", "", columns, rows, totals=("count", "in_graph", "in_functions", "share"))


def ops_report(answer: OpHistogram) -> Report:
    kinds = len({row.op for row in answer.ops})
    headline = [("", f"{words.counted(answer.nodes, 'node')}, {words.counted(kinds, 'kind')} of op")]
    tables = [ops_table(answer.ops, answer.by)]
    if answer.offenders is not None:
        columns = [Column("op"), Column("count", "count"), Column("example"), FUNCTION]
        tables.append(Table("offenders", "Offenders", columns, answer.offenders, when_empty="None.", totals=["count"]))
    return Report("ops", {"nodes": answer.nodes}, headline, tables, answer.notes, says_no=bool(answer.offenders))
