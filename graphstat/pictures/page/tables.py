"""A report's table, in the form that the script draws."""

from typing import Any

from graphstat.pictures.page.rows import Rows
from graphstat.render import cells
from graphstat.render.cells import Limit
from graphstat.reports.report import Column, Report, Table

MAX_ROWS = 500
# The panels are narrow. Where a table has both columns, the second goes under the first.
_STACKED = (
    *(("key", "name"), ("name", "scope"), ("name", "type"), ("shape", "dtype")),
    *(("turns", "turns_formula"), ("flops", "flops_per_byte")),
)
_UNITS = {"flops_per_byte": " per byte"}


def shown_table(report: Report, key: str) -> Table | None:
    """None if the terminal doesn't show it."""
    return next((table for table in cells.shown_tables(report.tables) if table.key == key and table.rows), None)


def table_data(report: Report, key: str, columns: str, linked: Rows | None = None) -> dict[str, Any] | None:
    """With these columns. If it is `linked`, its names are those of the model's nodes or tensors."""
    if (table := shown_table(report, key)) is None:
        return None
    by_key = {column.key: column for column in table.columns}
    table = table._replace(columns=[by_key[own] for own in columns.split()])
    shown, values, remainder = cells.grid(table, Limit(MAX_ROWS))
    keys = [column.key for column in shown]
    below = {upper: lower for upper, lower in _STACKED if upper in keys and lower in keys}
    headed = [column for column in shown if column.key not in below.values()]
    rows = []
    for row, own in zip(table.rows, values, strict=False):
        made = {column.key: _cell(column, value) for column, value in zip(shown, own, strict=True)}
        if linked and "name" in made:
            name = row.name.removesuffix(" (scratch)").removeprefix("scratch of ")
            made["name"]["row"] = linked.holding(getattr(row, "function", None), name)
        for upper, lower in below.items():
            made[upper]["below"] = made[lower]
        rows.append([made[column.key] for column in headed])
    return {
        "title": table.title,
        "columns": [{"title": cells.heading(own), "isNumeric": cells.is_numeric(own)} for own in headed],
        "rows": rows,
        "remainder": remainder[0] if remainder else "",
    }


def _cell(column: Column, value: Any) -> dict[str, Any]:
    """A number comes with its raw value, to sort by."""
    cell: dict[str, Any] = {"text": cells.cell(column, value) + _UNITS.get(column.key, "")}
    if cells.is_numeric(column):
        cell["value"] = value
    elif column.key == "op":
        cell["isOp"] = True
    return cell
