"""Reads an Einsum's equation, for its shape and for its cost."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from graphstat.shapes.context import Malformed
from graphstat.shapes.sizes import Size, Sizes, at_least, broadcast, concat, ranked, same


class Einsum(NamedTuple):
    sizes: dict[str, Size]
    """Of each label."""
    ellipsis: Sizes
    output: str
    """Its labels, with a dot for the ellipsis."""

    @property
    def shape(self) -> Sizes:
        return concat(*(self.ellipsis if label == "." else (self.sizes.get(label),) for label in self.output))


def read_einsum(equation: bytes, shapes: Sequence[Sizes]) -> Einsum:
    left, arrow, output = re.sub(r"\s", "", equation.decode(errors="replace")).replace("...", ".").partition("->")
    if not arrow or left.count(",") != len(shapes) - 1 or not set(output) <= {*left, "."}:
        raise Malformed("its equation doesn't fit its inputs")
    sizes: dict[str, Size] = {}
    ellipsis: Sizes = ()
    for labels, shape in zip(left.split(","), shapes, strict=True):
        first, dot, last = labels.partition(".")
        if dot and shape is not None:
            end = len(at_least(shape, len(labels) - 1) or ()) - len(last)
            ellipsis, shape = broadcast(ellipsis, shape[len(first) : end]), shape[: len(first)] + shape[end:]
        elif dot:
            ellipsis = None
        for label, size in zip(first + last, ranked(shape, len(first + last)), strict=True):
            sizes[label] = same(sizes.get(label), size)
    return Einsum(sizes, ellipsis, output)
