from collections.abc import Sequence

from graphstat.analysis.constants import NOTABLE_BYTES, Constant, Duplicate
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
    sizes = [DTYPE, SHAPE, Column("bytes", "bytes"), Column("stored_bytes", "bytes")]
    constants = [*sizes, FUNCTION, Column("name")]
    duplicates = [
        *sizes,
        Column("copies", "count", lambda row: len(row.names)),
        Column("names", readers="programs"),
        Column("such_as", value=lambda row: row.names[:2], readers="people"),
    ]
    tables = [
        Table("costs", "", columns, answer.costs, 20, totals=(*sums, "share")),
        Table("uncounted", "FLOPs not counted", uncounted, answer.uncounted, 8, totals=["nodes"]),
        _by_size("constants", "Largest constants", constants, answer.constants),
        _by_size(
            "duplicates", "Identical constants, and the room that their copies take", duplicates, answer.duplicates
        ),
    ]
    headline = [
        ("FLOPs", ("at least " if answer.uncounted and flops else "") + words.count(flops)),
        ("Variables", words.counted(answer.variable_parameters, "parameter")),
        ("Constants", f"{words.counted(answer.constant_elements, 'element')}, {words.size(answer.constant_bytes)}"),
    ]
    facts = facts_of(answer, "flops variable_parameters constant_elements constant_bytes")
    return Report("cost", facts, headline, tables, answer.notes)


def _by_size(key: str, title: str, columns: list[Column], rows: Sequence[Constant | Duplicate]) -> Table:
    """People see it only where it can explain a file's size."""
    is_notable = bool(rows) and rows[0].bytes >= NOTABLE_BYTES
    return Table(key, title if is_notable else None, columns, rows, 5, totals=["bytes", "stored_bytes"])
