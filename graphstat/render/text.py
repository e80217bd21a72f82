"""For a terminal."""

from collections.abc import Sequence

from graphstat.render import cells
from graphstat.render.cells import Limit, printable
from graphstat.render.fitting import MARGIN, fit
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
    headings = list(map(cells.heading, columns))
    has_bars = columns[-1].style == "share"
    wraps: list[int | None] = [None] * len(columns)
    if limit.screen_width is not None:
        fitted = fit(columns, rows, limit.screen_width)
        has_bars &= fitted.width + MARGIN + cells.BAR_WIDTH <= limit.screen_width
        columns, headings, rows, wraps = fitted.columns, fitted.headings, fitted.rows, fitted.wraps
    align = ["right" if cells.is_numeric(column) else "left" for column in columns]
    widths = wraps if any(wraps) else None
    text = tabulate(rows, headings, "simple", colalign=align, disable_numparse=True, maxcolwidths=widths)
    lines = text.split("\n")
    if has_bars and columns[-1].style == "share":
        shares = [row[-1] or 0 for row in values]
        largest = max(shares, default=0)
        first_row = 2 + max(heading.count("\n") for heading in headings)
        for number, share in enumerate(shares, start=first_row):
            lines[number] += "  " + cells.bar(share, largest)
    return "\n".join(line.rstrip() for line in lines)
