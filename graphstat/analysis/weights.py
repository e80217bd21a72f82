"""Totals of variables and constants."""

from collections.abc import Iterable
from typing import NamedTuple

from graphstat.model.graph import Node
from graphstat.registry.families import CONSTANTS
from graphstat.registry.ops import constant_of


class Total(NamedTuple):
    known: int | None
    """The sum of what is known. None if there are parts and none of them is known."""
    unknown: int
    """How many parts it leaves out."""

    def notes(self, what: str) -> list[str]:
        return [f"{what} are left out of the total: {self.unknown:,}."] if self.unknown else []


def total(parts: Iterable[int | None]) -> Total:
    sizes = list(parts)
    known = [size for size in sizes if size is not None]
    return Total(sum(known) if known or not sizes else None, len(sizes) - len(known))


def constant_totals(nodes: Iterable[Node]) -> tuple[Total, Total]:
    """Elements and bytes."""
    tensors = [constant_of(node) for node in nodes if node.op in CONSTANTS]
    return total(t.size if t else None for t in tensors), total(t.nbytes if t else None for t in tensors)
