"""A constant, whose values are read only when something asks for them."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias, TypeVar

from graphstat.ir.dtypes import Element, element_size, unpack
from graphstat.ir.shape import Dims, element_count

Stored: TypeAlias = bytes | tuple[bytes, ...] | None
"""At least one element, as packed bytes or as one string each; the last repeats. None if the file lacks the values."""


@dataclass(frozen=True, eq=False)
class Tensor:
    """Two tensors are equal when their dtypes, shapes and values are, however each was encoded."""

    dtype: str | None
    shape: Dims
    _read: Callable[[], Stored] = field(repr=False)
    _quantized_bytes: int | None = field(default=None, repr=False)
    """Where the file holds the values in a narrower type."""
    _as_run: "Tensor | None" = field(default=None, repr=False)
    """Where the model runs with the values in another type than its graph states."""

    @property
    def size(self) -> int | None:
        """The number of elements."""
        return element_count(self.shape)

    @cached_property
    def nbytes(self) -> int | None:
        """The size of the values in memory."""
        size, width = self.size, element_size(self.dtype)
        if size is None:
            return None
        if width is not None:
            return size * width
        strings = self._read() if self.dtype == "string" else None
        if not isinstance(strings, tuple):
            return None
        return sum(map(len, strings[:size])) + len(strings[-1]) * max(size - len(strings), 0)

    @cached_property
    def stored_bytes(self) -> int | None:
        """The size of the values that the file spells out."""
        if self._quantized_bytes is not None:
            return self._quantized_bytes
        stored = self._read()
        return None if stored is None else sum(map(len, stored)) if isinstance(stored, tuple) else len(stored)

    def values(self, limit: int) -> list[Element] | None:
        """The first `limit` values, flat. None if the file doesn't hold them."""
        size, width = self.size, element_size(self.dtype)
        stored = None if size is None or self.dtype in ("resource", "variant") else self._read()
        if stored is None or size is None or self.dtype is None:
            return None
        count = min(size, limit)
        nbytes = count * (width or 1)
        first: list[Element] = [*stored[:count]] if isinstance(stored, tuple) else unpack(self.dtype, stored[:nbytes])
        return first + first[-1:] * (count - len(first))

    @cached_property
    def digest(self) -> str | None:
        """A hash of the values that ignores their encoding and never expands them. None if the file lacks them."""
        import hashlib  # slow to import, and few commands need it

        stored = self._read()
        if stored is None:
            return None
        if self.size == 0:
            stored = b""
        elif isinstance(stored, tuple):
            stored = repr(_without_repeats(stored[: self.size], 1)).encode()
        else:
            width = element_size(self.dtype) or 1
            stored = _without_repeats(stored[: None if self.size is None else self.size * width], width)
        return hashlib.sha256(stored).hexdigest()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tensor):
            return NotImplemented
        return self is other or ((self.dtype, self.shape) == (other.dtype, other.shape) and self.digest == other.digest)

    def __hash__(self) -> int:
        return hash((self.dtype, self.shape))


def stored_values(tensor: Tensor) -> Stored:
    return tensor._read()


def as_run(tensor: Tensor) -> Tensor:
    return tensor._as_run or tensor


_Run = TypeVar("_Run", bytes, tuple[bytes, ...])


def _without_repeats(items: _Run, width: int) -> _Run:
    """Keep one of the equal elements at the end."""
    if items[-width:] != items[-2 * width : -width]:
        return items
    starts = range(0, len(items), width)
    first = bisect_left(starts, True, key=lambda start: items[start:-width] == items[start + width :])
    return items[: starts[first] + width]
