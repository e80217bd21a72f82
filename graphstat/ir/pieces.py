"""Values that stay in their file, and are read a chunk at a time."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

CHUNK = 2**18  # bytes, which still fit a processor's cache as float64

Chunk: TypeAlias = bytes | tuple[bytes, ...]
"""Whole elements: numbers of `element_size` bytes each, or strings, or serialized variants."""


class Piece(NamedTuple):
    """A whole tensor, or one slice of it."""

    start: tuple[int, ...]
    shape: tuple[int, ...]
    chunks: Callable[[], Iterator[Chunk]]
    """Row by row. The last element repeats until the shape is full."""
    stored_bytes: int | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def span(self, axis: int) -> range:
        return range(self.start[axis], self.start[axis] + self.shape[axis])


def in_chunks(data: Chunk) -> Iterator[Chunk]:
    return (data[start : start + CHUNK] for start in range(0, len(data), CHUNK))
