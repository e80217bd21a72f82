"""For a spreadsheet: one table, with raw numbers."""

import csv
import io
from typing import Any

from graphstat.ir.shape import format_dims
from graphstat.render.cells import Limit, flat, printable
from graphstat.reports.report import Column, Table


def render(table: Table, limit: Limit) -> str:
    columns = [column for column in table.columns if column.readers != "people"]
    getters = [(column, column.getter) for column in columns]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(column.key for column in columns)
    writer.writerows([_cell(column, get(row)) for column, get in getters] for row in limit.split(table)[0])
    return text.getvalue()


def _cell(column: Column, value: Any) -> str:
    if value is None:
        return ""
    text = format_dims(value) if column.style == "shape" else printable(flat(value, column.missing))
    is_formula = not isinstance(value, int | float) and text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_formula else text
