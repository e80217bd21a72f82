"""What the formats share: cutting a table, and values as text that is safe to show."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from graphstat.diagnostics import WORDINGS, Diagnostic
from graphstat.errors import shorten
from graphstat.ir.shape import format_dims
from graphstat.reports import words
from graphstat.reports.report import Column, Table

_MAX_CELL = 500  # every row is padded to the widest
BAR_WIDTH = 20
_EIGHTHS = " ▏▎▍▌▋▊▉"
_NUMBERS: dict[str, Callable[[Any], str]] = {
    "count": words.count,
    "bytes": words.size,
    "share": lambda value: words.percent(value, 1),
    "number": lambda value: value if isinstance(value, str) else f"{value:.3g}",
    "change": lambda value: f"{value:+,}" if value else "",
}


class Limit(NamedTuple):
    top: int | None = None
    screen_width: int | None = None
    """Of a terminal, on which long tables and long names are cut."""

    def split(self, table: Table) -> tuple[Sequence[Any], Sequence[Any]]:
        """The rows that are kept, and the rest."""
        kept = len(table.rows) if table.is_never_cut else self.top
        if kept is None:
            # A line that stands for a single row would save nothing.
            is_long = self.screen_width is not None and len(table.rows) > table.screen_rows + 1
            kept = table.screen_rows if is_long else len(table.rows)
        return table.rows[:kept], table.rows[kept:]


def printable(text: str) -> str:
    """Text from a file must not move the cursor, change colours or reverse the line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def note_lines(diagnostics: Sequence[Diagnostic]) -> list[str]:
    """The routine ones share the first line, and the warnings come last, where they are seen."""
    routine, *others = ([own.in_words() for own in diagnostics if own.severity == each] for each in WORDINGS)
    return list(filter(None, [" ".join(routine), *chain(*others)]))


def without_advice(diagnostics: Iterable[Diagnostic]) -> list[str]:
    """For a reader who has no command line."""
    return list(dict.fromkeys(printable(own.in_words(with_advice=False)) for own in diagnostics))


def flat(value: Any, missing: str = "?") -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {flat(item)}" for key, item in value.items())
    if isinstance(value, tuple | list):
        return ", ".join(flat(item, missing) for item in value)
    return missing if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def cell(column: Column, value: Any) -> str:
    """For people."""
    if column.style == "shape":
        return shorten(format_dims(value), _MAX_CELL)
    if value is None:
        return column.missing
    if column.style == "text":
        return printable(shorten(flat(value, column.missing), _MAX_CELL))
    return _NUMBERS[column.style](value)


def bar(share: float, largest: float) -> str:
    eighths = max(round(8 * BAR_WIDTH * share / largest), 1) if share else 0
    return "█" * (eighths // 8) + _EIGHTHS[eighths % 8].strip()


class Grid(NamedTuple):
    """A table as people see it."""

    columns: list[Column]
    values: list[list[Any]]
    remainder: list[str] | None
    """A last row that counts the rows left out, and adds up those columns that add up."""


def grid(table: Table, limit: Limit) -> Grid:
    kept, rest = limit.split(table)
    columns = [
        column
        for column in table.columns
        if column.readers != "programs" and (not column.optional or any(map(column.getter, kept or rest)))
    ]
    getters = [column.getter for column in columns]
    remainder = None
    if rest:
        remainder = [cell(c, _sum(c, rest)) if c.key in table.totals else "" for c in columns]
        remainder[0] = f"({len(rest):,} more)"
    return Grid(columns, [[get(row) for get in getters] for row in kept], remainder)


def _sum(column: Column, rows: Sequence[Any]) -> Any:
    known = [value for value in map(column.getter, rows) if value is not None]
    return sum(known) if known else None


def heading(column: Column) -> str:
    return column.key.replace("_", " ")


def is_numeric(column: Column) -> bool:
    return column.style in _NUMBERS


def shown_tables(tables: Sequence[Table]) -> list[Table]:
    return [table for table in tables if table.title is not None and (table.rows or table.when_empty)]
