from graphstat.analysis.constants import NOTABLE_BYTES
from graphstat.analysis.cost import Cost
from graphstat.reports import words
from graphstat.reports.ops import group_column
from graphstat.reports.report import DTYPE, FUNCTION, SHAPE, Column, Report, Table, facts_of


def cost_report(answer: Cost) -> Report:
    sums = ("nodes", "flops", "parameters", "constant_elements", "output_bytes")
    columns = [
        group_column(answer.by),
        *([FUNCTION] if answer.by == "node" else []),
        *(Column(key, "bytes" if "bytes" in key else "count") for key in sums),
    ]
    if flops := answer.flops:
        columns.append(Column("share", "share", lambda row: None if row.flops is None else row.flops / flops, "people"))
    uncounted = [Column("op"), Column("nodes", "count"), Column("reason")]
    constants = [Column("name"), FUNCTION, DTYPE, SHAPE, Column("bytes", "bytes")]
    duplicates = [
        *(Column("copies", "count", lambda row: len(row.names)), DTYPE, SHAPE, Column("wasted_bytes", "bytes")),
        Column("names", readers="programs"),
        Column("such_as", value=lambda row: row.names[:2], readers="people"),
    ]
    # People see these two only where they explain a file's size.
    has_large = any(row.bytes >= NOTABLE_BYTES for row in answer.constants[:1])
    has_waste = any(row.wasted_bytes >= NOTABLE_BYTES for row in answer.duplicates[:1])
    tables = [
        Table("costs", "", columns, answer.costs, 20, totals=(*sums, "share")),
        Table("uncounted", "FLOPs not counted", uncounted, answer.uncounted, 8, totals=["nodes"]),
        Table(
            "constants", "Largest constants" if has_large else None, constants, answer.constants, 5, totals=["bytes"]
        ),
        Table(
            "duplicates",
            "Identical constants" if has_waste else None,
            duplicates,
            answer.duplicates,
            5,
            totals=["wasted_bytes"],
        ),
    ]
    headline = [
        ("FLOPs", ("at least " if answer.uncounted and flops else "") + words.count(flops)),
        ("Variables", words.counted(answer.variable_parameters, "parameter")),
        ("Constants", f"{words.counted(answer.constant_elements, 'element')}, {words.size(answer.constant_bytes)}"),
    ]
    facts = facts_of(answer, "flops variable_parameters constant_elements constant_bytes")
    return Report("cost", facts, headline, tables, answer.notes)
