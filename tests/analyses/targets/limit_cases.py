"""Reads limits.txt."""

from pathlib import Path
from typing import NamedTuple

EXPORTS = Path(__file__).with_name("limit_exports.json.xz")
"""From each expression to its SavedModel, as text."""


class Case(NamedTuple):
    target: str
    message: str
    """A part of it."""
    verdict: str
    expression: str


def _cases():
    _, *groups = Path(__file__).with_name("limits.txt").read_text().split("\n\n")
    for heading, *lines in map(str.splitlines, groups):
        yield from (Case(*heading.split(": "), *line.split(maxsplit=1)) for line in lines)


CASES = list(_cases())
