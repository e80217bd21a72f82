"""For a terminal."""

from collections.abc import Sequence

from graphstat.render import cells
from graphstat.render.cells import Limit, printable
from graphstat.reports.report import Report, Table


def render(report: Report, limit: Limit, *, bold: bool = False) -> str:
    blocks = ["\n".join(map(printable, report.verbatim))] if report.verbatim else []
    blocks += [_labelled(report.headline)] if report.headline else []
    for table in cells.shown_tables(report.tables):
        title = f"\x1b[1m{table.title}\x1b[0m" if bold and table.title else table.title
        blocks.append("\n".join(filter(None, [title, _table(table, limit) if table.rows else table.when_empty])))
    blocks += [_labelled(report.footer)] if report.footer else []
    return "\n\n".join(blocks) + "\n"


def _labelled(lines: Sequence[tuple[str, str]]) -> str:
    width = max(len(label) for label, _ in lines)
    return "\n".join(printable(f"{label:{width}}  {text}" if label else text) for label, text in lines)


def _table(table: Table, limit: Limit) -> str:
    from tabulate import tabulate  # slow to import

    columns, values, remainder = cells.grid(table, limit)
    rows = [list(map(cells.cell, columns, row)) for row in values] + ([remainder] if remainder else [])
    align = ["right" if cells.is_numeric(column) else "left" for column in columns]
    text = tabulate(rows, list(map(cells.heading, columns)), "simple", colalign=align, disable_numparse=True)
    lines = text.split("\n")
    if columns[-1].style == "share":
        shares = [row[-1] or 0 for row in values]
        largest = max(shares, default=0)
        for number, share in enumerate(shares, start=2):
            lines[number] += "  " + cells.bar(share, largest)
    return "\n".join(line.rstrip() for line in lines)
