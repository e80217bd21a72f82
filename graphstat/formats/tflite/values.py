"""The values of a TFLite tensor. They stay in the file until something asks for them."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from graphstat.errors import GraphstatError
from graphstat.formats.reading import Unreadable
from graphstat.formats.source import Source
from graphstat.formats.tflite.flatbuffer import Span
from graphstat.ir.dtypes import byte_size, element_size, numpy_dtype
from graphstat.ir.pieces import CHUNK, Chunk, in_chunks

_MAX_DENSE_ELEMENTS = 2**28


class File(NamedTuple):
    source: Source
    name: str

    def read(self, start: int, nbytes: int) -> bytes:
        try:
            self.source.require_unchanged()
            return self.source.read(start, nbytes)
        except (OSError, Unreadable) as error:
            raise GraphstatError(f"{self.name}: {error}") from None

    def array(self, span: Span, dtype: str) -> np.ndarray[Any, Any]:
        return np.frombuffer(b"".join(self.numbers(span.start, dtype, span.length)), numpy_dtype(dtype))

    def numbers(self, start: int, dtype: str, count: int) -> Iterator[bytes]:
        """The file packs narrow numbers, the first in the lowest bits. Here each gets a byte."""
        nbytes, width = byte_size(dtype, count) or 0, element_size(dtype) or 1
        bits = byte_size(dtype, 8) or 8
        for done in range(0, nbytes, CHUNK):
            chunk = self.read(start + done, min(CHUNK, nbytes - done))
            if bits < 8 * width:
                parts = np.frombuffer(chunk, np.uint8)[:, None] >> np.arange(0, 8, bits, dtype=np.uint8)
                chunk = (parts & (2**bits - 1)).tobytes()[: count - done * 8 // bits]
            yield chunk

    def strings(self, data: Span) -> Iterator[Chunk]:
        """Their number comes first, and then where each starts and the last ends."""
        content = self.read(data.start, data.length)
        count = int.from_bytes(content[:4], "little")
        if 4 * (count + 2) > len(content):
            raise GraphstatError(f"{self.name}: a tensor of strings is damaged")
        offsets = np.frombuffer(content, "<u4", count + 1, 4)
        if np.any(offsets[1:] < offsets[:-1]):
            raise GraphstatError(f"{self.name}: a tensor of strings is damaged")
        return in_chunks(tuple(content[start:end] for start, end in pairwise(offsets)))


class LazyNumbers(Sequence[float]):
    """Scales or zero points, of which a large model has millions."""

    def __init__(self, length: int, read: Callable[[], Any]) -> None:
        self._length, self._read = length, read

    @cached_property
    def _array(self) -> np.ndarray[Any, Any]:
        return np.broadcast_to(self._read(), self._length)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        return self._array[index].tolist()

    def __iter__(self) -> Iterator[float]:
        return iter(list(self._array.tolist()))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray[Any, Any]:
        return np.array(self._array, dtype or np.float64)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __hash__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return repr(tuple(self))


class Level(NamedTuple):
    """One axis of a sparse tensor, in the order of storage. It is dense if it has no indices."""

    axis: int
    """Past the tensor's own axes come those inside a block."""
    size: int
    segments: Sequence[int] = ()
    indices: Sequence[int] = ()
    is_dense: bool = True


def densified(
    file: File, data: Span, dtype: str, shape: tuple[int, ...], levels: Sequence[Level], blocked: Sequence[int]
) -> Iterator[Chunk]:
    """`blocked` are the axes that are cut into blocks."""
    if math.prod(shape) > _MAX_DENSE_ELEMENTS:
        raise GraphstatError(f"{file.name}: a sparse tensor stands for over {_MAX_DENSE_ELEMENTS:,} numbers")
    stored = file.array(Span(data.start, data.length * 8 // (byte_size(dtype, 8) or 8)), dtype)
    dense = np.zeros(shape, stored.dtype)
    try:
        places = _places(levels, len(stored))
        sizes = {level.axis: level.size for level in levels}
        for inner, axis in enumerate(blocked, len(shape)):
            places[axis] = places[axis] * sizes[inner] + places[inner]
        dense[tuple(places[axis] for axis in range(len(shape)))] = stored[: len(places[0])]
    except (LookupError, ValueError):
        raise GraphstatError(f"{file.name}: the indices of a sparse tensor are damaged") from None
    return in_chunks(dense.tobytes())


def _places(levels: Sequence[Level], stored: int) -> dict[int, Any]:
    """For each axis, the index on it of each stored number."""
    places: dict[int, Any] = {}
    count = 1
    for level in levels:
        if level.is_dense and count * level.size > max(stored, _MAX_DENSE_ELEMENTS // 16):
            raise ValueError
        children = np.full(count, level.size) if level.is_dense else np.diff(np.array(level.segments, int))
        if not level.is_dense and (children.sum() != len(level.indices) or np.any(children < 0)):
            raise ValueError
        places = {axis: np.repeat(own, children) for axis, own in places.items()}
        places[level.axis] = np.tile(np.arange(level.size), count) if level.is_dense else np.array(level.indices, int)
        count = len(places[level.axis])
    return places
