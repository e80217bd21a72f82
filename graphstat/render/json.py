"""For programs: one strict object, with a line for each key and each row."""

import json
from collections.abc import Iterator
from functools import cache
from types import NoneType

from graphstat.render.cells import Limit
from graphstat.reports.report import Report, Table

SCHEMA = 1

_encode = json.JSONEncoder(allow_nan=False, check_circular=False, default=dict).encode


def _lines(table: Table, limit: Limit) -> Iterator[str]:
    """Column by column, as most values repeat within a column and need be encoded only once."""
    rows = limit.split(table)[0]
    columns = [column for column in table.columns if column.readers != "people"]
    template = "{" + ", ".join(f'"{column.key}": %s' for column in columns) + "}"
    texts = []
    for column in columns:
        values = list(map(column.getter, rows))
        is_uniform = column.style != "text" or set(map(type, values)) <= {str, NoneType}  # else 1 might pass for true
        texts.append(map(cache(_encode) if is_uniform else _encode, values))
    return map(template.__mod__, zip(*texts, strict=True))


def render(report: Report, limit: Limit) -> str:
    facts = {"schema": SCHEMA, "command": report.command, **report.facts}
    facts["notes"] = [own.in_words() for own in report.diagnostics]
    facts["diagnostics"] = [{"code": own.code, "severity": own.severity} for own in report.diagnostics]
    tables = [table for table in report.tables if not table.is_fact]
    if omitted := {table.key: len(rest) for table in tables if (rest := limit.split(table)[1])}:
        facts["omitted"] = omitted
    members = {key: _encode(value) for key, value in facts.items()}
    for table in tables:
        rows = ",\n    ".join(_lines(table, limit))
        members[table.key] = f"[\n    {rows}\n  ]" if rows else "[]"
    return "{\n" + ",\n".join(f'  "{key}": {text}' for key, text in members.items()) + "\n}\n"
