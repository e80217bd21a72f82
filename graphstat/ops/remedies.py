"""The changes that were shown to get a model past a target. The rows are in remedies.toml."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from graphstat.ops.ops import op_spec

UNTESTED = "None has been tested."
_NOT_TENSORFLOWS = "custom"


class Remedy(NamedTuple):
    text: str
    targets: list[str]
    ops: str = ".*"
    codes: str = "unsupported-op|unsupported-type|select-tf-op"
    cause: str = ""
    is_known: bool = True
    """If not, the text says so, and there is nothing to test."""


@cache
def remedies() -> dict[str, Remedy]:
    rows = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name: Remedy(**row) for name, row in rows.items()}


def remedy(target: str, code: str, op: str = "", message: str = "") -> str | None:
    """The text of the first row that fits."""
    if target != "micro" and op and op_spec(op) is None:
        op = _NOT_TENSORFLOWS
    for row in remedies().values():
        is_for_op = target in row.targets and re.fullmatch(row.ops, op)
        if is_for_op and re.fullmatch(row.codes, code) and re.search(row.cause, message):
            return row.text
    return None
