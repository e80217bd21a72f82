"""Shapes. Unknown rank, scalar, unknown dimension and size zero all differ: never test one for truth."""

from dataclasses import dataclass
from typing import TypeAlias

Dim: TypeAlias = int | None
Dims: TypeAlias = tuple[Dim, ...] | None
"""None is an unknown rank, () a scalar, and None inside the tuple an unknown dimension."""
Formulas: TypeAlias = tuple[int | str | None, ...] | None
"""The same, with a formula for each dimension that depends on named sizes."""

# TensorFlow counts elements in 64 bits, and refuses a shape with more elements or axes than these.
MAX_ELEMENTS = 2**63 - 1
MAX_RANK = 254


@dataclass(frozen=True, slots=True)
class Shape:
    """The value of a `shape` attr."""

    dims: Dims
    malformed: bool = False
    """Written in a way that TensorFlow refuses, such as a dimension below -1."""


def element_count(dims: Dims) -> int | None:
    """None if a dimension is unknown, or the count is more than any tensor can hold."""
    if dims is None:
        return None
    count = 1
    for dim in dims:
        if dim is None:
            return None
        count = min(count * dim, MAX_ELEMENTS + 1)
    return count if count <= MAX_ELEMENTS else None


def format_dims(dims: Formulas) -> str:
    if dims is None:
        return "unknown rank"
    return "[" + ",".join("?" if dim is None else str(dim) for dim in dims) + "]"
