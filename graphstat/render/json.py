"""For programs: one strict object, with a line for each key and each row."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import repeat
from json.encoder import encode_basestring_ascii
from types import NoneType

from graphstat.render.cells import Limit
from graphstat.reports.report import Column, Report, Table

SCHEMA = 1

_encode = json.JSONEncoder(allow_nan=False, check_circular=False, default=dict).encode


def _lines(table: Table, limit: Limit) -> Iterator[str]:
    """Column by column, as most values repeat within a column and need be encoded only once."""
    rows = limit.split(table)[0]
    columns = [column for column in table.columns if column.readers != "people"]
    texts: list[Iterable[str]] = []
    for place, column in enumerate(columns):
        texts += repeat(f'{", " if place else "{"}"{column.key}": '), _encoded(column, list(map(column.getter, rows)))
    return map("".join, zip(*texts, repeat("}"), strict=False))


def _encoded(column: Column, values: list[object]) -> Iterator[str]:
    types = set(map(type, values))
    if types == {str}:
        return map(encode_basestring_ascii, values)  # type: ignore[arg-type]
    is_uniform = column.style != "text" or types <= {str, NoneType}  # else 1 might pass for true
    return map(cache(_encode) if is_uniform else _encode, values)


def render(report: Report, limit: Limit) -> str:
    facts = {"schema": SCHEMA, "command": report.command, **report.facts}
    facts["notes"] = [own.in_words() for own in report.diagnostics]
    facts["diagnostics"] = [{"code": own.code, "severity": own.severity} for own in report.diagnostics]
    tables = [table for table in report.tables if not table.is_fact]
    if omitted := {table.key: len(rest) for table in tables if (rest := limit.split(table)[1])}:
        facts["omitted"] = omitted
    parts = ["{\n", ",\n".join(f'  "{key}": {_encode(value)}' for key, value in facts.items())]
    for table in tables:
        rows = ",\n    ".join(_lines(table, limit))
        parts += [f',\n  "{table.key}": [', *(["\n    ", rows, "\n  "] if rows else []), "]"]
    return "".join([*parts, "\n}\n"])
