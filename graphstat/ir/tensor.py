"""The values of a constant or a variable, which are read only when something asks for them."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from graphstat.ir.dtypes import Element, byte_size, element_size, unpack
from graphstat.ir.pieces import Chunk, Piece, in_chunks
from graphstat.ir.quantization import Quantization
from graphstat.ir.shape import Dims, element_count

if TYPE_CHECKING:
    from graphstat.ir.arrays import Array

Stored: TypeAlias = Chunk | None
"""At least one element; the last repeats. None if the file lacks the values."""


@dataclass(frozen=True, eq=False)
class Tensor:
    """Two tensors are equal when their dtypes, shapes and values are, however each was encoded."""

    dtype: str | None
    shape: Dims
    _source: Callable[[], Stored] | tuple[Piece, ...] = field(default=lambda: None, repr=False)
    """What reads all the values. Or pieces to stream them from: sorted, without overlap, and perhaps with gaps."""
    quantization: Quantization | None = field(default=None, repr=False)
    stored_dtype: str | None = field(default=None, repr=False)
    """What the bytes are read as, if that isn't `dtype`. Pieces are converted from it."""

    @property
    def size(self) -> int | None:
        """The number of elements. Of a tensor that lacks some slices, those that are there."""
        return element_count(self.shape) if callable(self._source) else sum(piece.size for piece in self._source)

    @property
    def is_partial(self) -> bool:
        return self.size != element_count(self.shape)

    @property
    def is_one_value(self) -> bool:
        """The file spells out one value, as it does for a scalar or a fill."""
        return self.size == 1 or self.stored_bytes == element_size(self.stored_dtype or self.dtype)

    @property
    def has_numbers(self) -> bool:
        return element_size(self.dtype) is not None and self.pieces is not None

    @property
    def stands_for_floats(self) -> bool:
        return "float" in (self.quantization.real_dtype if self.quantization else self.dtype or "")

    @cached_property
    def nbytes(self) -> int | None:
        """The size of the values in memory."""
        size = self.size
        if size is None or element_size(self.dtype):
            return byte_size(self.dtype, size)
        if not callable(self._source):
            return self.stored_bytes
        strings = self._source() if self.dtype == "string" else None
        if not isinstance(strings, tuple):
            return None
        return sum(map(len, strings[:size])) + len(strings[-1]) * max(size - len(strings), 0)

    @cached_property
    def stored_bytes(self) -> int | None:
        """The size of the values that the file spells out."""
        if not callable(self._source):
            sizes: list[Any] = [piece.stored_bytes for piece in self._source]
            return None if None in sizes else sum(sizes)
        stored = self._source()
        return None if stored is None else sum(map(len, stored)) if isinstance(stored, tuple) else len(stored)

    @property
    def pieces(self) -> tuple[Piece, ...] | None:
        """None if the values aren't there, or are of an unknown type."""
        if not callable(self._source):
            return self._source if self.dtype else None
        if self.dtype is None or self.size is None or self.stored_bytes is None:
            return None
        shape, length = cast(tuple[int, ...], self.shape), self.size * (element_size(self.dtype) or 1)
        return (Piece((0,) * len(shape), shape, lambda: in_chunks((stored_values(self) or b"")[:length])),)

    def arrays(self, *, in_order: bool = False) -> Iterator["Array"]:
        """What the values stand for, a chunk at a time. Piece by piece, or `in_order` as one whole tensor has them."""
        from graphstat.ir import arrays  # numpy is slow to import

        pieces, shape = self.pieces or (), cast(tuple[int, ...], self.shape)
        read = partial(arrays.read, dtype=self.stored_dtype or self.dtype or "", quantization=self.quantization)
        if in_order and any(piece.size and piece.shape[1:] != shape[1:] for piece in pieces):
            return arrays.row_by_row(shape, pieces, read)
        return chain.from_iterable(map(read, pieces))

    def values(self, limit: int) -> list[Element] | None:
        """The first `limit` values, flat and in `dtype`. None if the file doesn't hold them."""
        size, width = self.size, element_size(self.dtype)
        stored = None if size is None or self.dtype in ("resource", "variant") else stored_values(self, limit)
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

        stored = stored_values(self)
        if stored is None:
            return None
        if self.size == 0:
            stored = b""
        elif isinstance(stored, tuple):
            stored = repr(_without_repeats(stored[: self.size], 1)).encode()
        else:
            width = element_size(self.dtype) or 1
            stored = _without_repeats(stored[: None if self.size is None else self.size * width], width)
        digest = hashlib.sha256(stored)
        if self.quantization and self.stands_for_floats and "float" not in (self.dtype or ""):  # these are its integers
            digest.update(repr(self.quantization).encode())
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tensor):
            return NotImplemented
        return self is other or ((self.dtype, self.shape) == (other.dtype, other.shape) and self.digest == other.digest)

    def __hash__(self) -> int:
        return hash((self.dtype, self.shape))


def stored_values(tensor: Tensor, enough: int | None = None) -> Stored:
    """All at once, in its `dtype`. It may stop once it has `enough` of the first."""
    if callable(tensor._source):
        return tensor._source()
    if tensor.dtype is None or tensor.is_partial:
        return None
    if len(tensor._source) == 1 and not tensor.stored_dtype:
        chunks: list[Any] = _first_chunks(tensor._source[0], enough, element_size(tensor.dtype) or 1)
    else:
        from graphstat.ir.arrays import to_chunk  # numpy is slow to import

        chunks = [to_chunk(array, tensor.dtype) for array in tensor.arrays(in_order=True)]
    return b"".join(chunks) if element_size(tensor.dtype) else tuple(chain.from_iterable(chunks))


def _first_chunks(piece: Piece, enough: int | None, width: int) -> list[Chunk]:
    chunks, length = [], 0
    for chunk in piece.chunks():
        chunks.append(chunk)
        length += len(chunk)
        if enough is not None and length >= enough * width and enough < piece.size:
            break
    return chunks


_Run = TypeVar("_Run", bytes, tuple[bytes, ...])


def _without_repeats(items: _Run, width: int) -> _Run:
    """Keep one of the equal elements at the end."""
    if items[-width:] != items[-2 * width : -width]:
        return items
    starts = range(0, len(items), width)
    first = bisect_left(starts, True, key=lambda start: items[start:-width] == items[start + width :])
    return items[: starts[first] + width]
