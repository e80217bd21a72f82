"""For a terminal."""

from collections.abc import Sequence

from graphstat.render import cells
from graphstat.render.cells import Limit, printable
from graphstat.reports.report import Column, Report, Table

GAP = "…"
_MARGIN = 2
_NARROWEST = 12
_SENTENCES = ("message", "remedy", "meaning", "reason", "note", "error")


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
        headings, widths = _fitted(columns, rows, limit.screen_width)
        has_bars &= sum(widths) + _MARGIN * len(widths) + cells.BAR_WIDTH <= limit.screen_width
        wraps = [width if column.key in _SENTENCES else None for column, width in zip(columns, widths, strict=True)]
        rows = [list(map(_shortened, columns, row, widths)) for row in rows]
    align = ["right" if cells.is_numeric(column) else "left" for column in columns]
    text = tabulate(
        rows, headings, "simple", colalign=align, disable_numparse=True, maxcolwidths=wraps if any(wraps) else None
    )
    lines = text.split("\n")
    if has_bars:
        shares = [row[-1] or 0 for row in values]
        largest = max(shares, default=0)
        first_row = 2 + max(heading.count("\n") for heading in headings)
        for number, share in enumerate(shares, start=first_row):
            lines[number] += "  " + cells.bar(share, largest)
    return "\n".join(line.rstrip() for line in lines)


def _fitted(columns: Sequence[Column], rows: Sequence[Sequence[str]], room: int) -> tuple[list[str], list[int]]:
    """The headings and the widths. Where room is short, headings take two lines and the widest text gives way."""
    headings = list(map(cells.heading, columns))
    contents = [max(map(len, texts)) for texts in zip(*rows, strict=True)]
    room -= _MARGIN * (len(columns) - 1)

    def heading_widths() -> list[int]:
        return [_MARGIN + max(map(len, heading.split("\n"))) for heading in headings]  # tabulate pads each

    if sum(map(max, contents, heading_widths())) > room:
        headings = [heading.replace(" ", "\n", 1) for heading in headings]
    floors = [
        max(heading, min(content, _NARROWEST) if column.style == "text" else content)
        for column, heading, content in zip(columns, heading_widths(), contents, strict=True)
    ]
    for cap in range(max(contents), -1, -1):
        widths = [max(floor, min(content, cap)) for floor, content in zip(floors, contents, strict=True)]
        if sum(widths) <= room:
            break
    return headings, widths


def _shortened(column: Column, text: str, width: int) -> str:
    """In the middle, as the two ends of a name say most. A sentence is wrapped instead."""
    if len(text) <= width or column.key in _SENTENCES:
        return text
    start = (width - 1) // 3
    return text[:start] + GAP + text[start + 1 - width :]
