from itertools import groupby

from graphstat.analysis.functions import CallTreeRow, FunctionRow, Functions
from graphstat.reports import words
from graphstat.reports.report import Column, Report, Table

_MAX_INDENT = 20


def functions_report(answer: Functions) -> Report:
    columns = [Column("name"), Column("nodes", "count")]
    links = [Column("callers", missing="(main graph)"), *map(Column, ("callees", "reachable", "inputs", "outputs"))]
    tree = [
        Column("function", value=_branch),
        Column("calls", "count"),
        Column("nodes", "count", lambda row: row.function.nodes),
        Column("signature", value=lambda row: _signature(row.function)),
    ]
    unused = [row for row in answer.functions if not row.reachable]
    unused_columns = [
        *columns,
        Column("callers", "count", lambda row: len(row.callers)),
        Column("signature", value=_signature),
    ]
    tables = [
        Table("functions", None, [*columns, *links], answer.functions),
        Table("tree", "Call tree", tree, answer.tree, is_fact=True),
        Table("unreachable", "Never run", unused_columns, unused, 15, totals=["nodes"], is_fact=True),
    ]
    nodes, idle = (sum(row.nodes for row in rows) for rows in (answer.functions, unused))
    line = f"{words.counted(len(answer.functions), 'function')} with {words.counted(nodes, 'node')}"
    line += f"; {len(unused):,} with {words.counted(idle, 'node')} never run" if unused else ""
    return Report("functions", {}, [("", line)], tables)


def _branch(row: CallTreeRow) -> str:
    return (
        "· " * min(row.depth, _MAX_INDENT)
        + row.function.name
        + " (as above)" * (row.is_repeat and bool(row.function.callees))
    )


def _signature(row: FunctionRow) -> str:
    def dtypes(args: tuple[str, ...]) -> str:
        runs = [(dtype, len(list(run))) for dtype, run in groupby(arg.rpartition(" ")[2] for arg in args)]
        spelled = [dtype if count == 1 else f"{count} {dtype}" for dtype, count in runs]
        return ", ".join(spelled if len(spelled) <= 4 else [*spelled[:3], f"{sum(n for _, n in runs[3:])} more"])

    return f"({dtypes(row.inputs)}) -> ({dtypes(row.outputs)})"
