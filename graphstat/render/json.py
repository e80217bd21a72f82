"""For programs: one strict object, with a line for each key and each row."""

import json
from typing import Any

from graphstat.render.cells import Limit
from graphstat.reports.report import Report, Table

SCHEMA = 1

_encode = json.JSONEncoder(allow_nan=False, check_circular=False, default=dict).encode


def rows_of(table: Table, limit: Limit) -> list[dict[str, Any]]:
    getters = {column.key: column.getter for column in table.columns if column.readers != "people"}
    return [{key: get(row) for key, get in getters.items()} for row in limit.split(table)[0]]


def render(report: Report, limit: Limit) -> str:
    facts = {"schema": SCHEMA, "command": report.command, **report.facts, "notes": report.notes}
    tables = [table for table in report.tables if not table.is_fact]
    if omitted := {table.key: len(rest) for table in tables if (rest := limit.split(table)[1])}:
        facts["omitted"] = omitted
    members = {key: _encode(value) for key, value in facts.items()}
    for table in tables:
        rows = ",\n    ".join(map(_encode, rows_of(table, limit)))
        members[table.key] = f"[\n    {rows}\n  ]" if rows else "[]"
    return "{\n" + ",\n".join(f'  "{key}": {text}' for key, text in members.items()) + "\n}\n"
