"""The equation of an Einsum."""

import re
from typing import NamedTuple

from graphstat.ir.attrs import text
from graphstat.ir.graph import Node

ELLIPSIS = "."


class Equation(NamedTuple):
    """Each tensor is a string with a label for each axis, and one for an ellipsis."""

    operands: list[str]
    output: str
    has_arrow: bool

    @classmethod
    def of(cls, node: Node) -> "Equation":
        written = re.sub(r"\s", "", text(node.attrs.get("equation")) or "").replace("...", ELLIPSIS)
        operands, arrow, output = written.partition("->")
        return cls(operands.split(","), output, bool(arrow))
