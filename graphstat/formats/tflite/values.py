"""The values of a TFLite tensor. They stay in the file until something asks for them."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from graphstat.errors import GraphstatError
from graphstat.formats.reading import Unreadable
from graphstat.formats.source import Source
from graphstat.formats.tflite.flatbuffer import Record, Span
from graphstat.ir.dtypes import byte_size, element_size, numpy_dtype
from graphstat.ir.pieces import CHUNK, Chunk, in_chunks

_FEW = 16


class Numbers(NamedTuple):
    """Where they are in the file."""

    span: Span
    dtype: str

    @classmethod
    def of(cls, record: Record, field: str) -> "Numbers":
        return cls(record.span(field), record.fields[field][1].strip("[]").lower())

    @classmethod
    def filling(cls, data: Span, dtype: str) -> "Numbers":
        """As many as these bytes hold."""
        return cls(Span(data.start, data.length * 8 // (byte_size(dtype, 8) or 8)), dtype)

    @property
    def nbytes(self) -> int:
        return byte_size(self.dtype, self.span.length) or 0


class File(NamedTuple):
    source: Source
    name: str

    def read(self, start: int, nbytes: int) -> bytes:
        try:
            self.source.require_unchanged()
            return self.source.read(start, nbytes)
        except (OSError, Unreadable) as error:
            raise GraphstatError(f"{self.name}: {error}") from None

    def array(self, numbers: Numbers) -> np.ndarray[Any, Any]:
        (start, count, _), dtype = numbers
        is_packed = byte_size(dtype, 8) != 8 * (element_size(dtype) or 0)
        content = b"".join(self.numbers(start, dtype, count)) if is_packed else self.read(start, numbers.nbytes)
        return np.frombuffer(content, numpy_dtype(dtype))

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

    def strings(self, data: Span, size: int) -> Iterator[Chunk]:
        """Their number comes first, and then where each starts and the last ends."""
        content = self.read(data.start, data.length)
        count = int.from_bytes(content[:4], "little")
        if count != size or 4 * (count + 2) > len(content):
            raise GraphstatError(f"{self.name}: a tensor of strings is damaged")
        offsets = np.frombuffer(content, "<u4", count + 1, 4)
        if np.any(offsets[1:] < offsets[:-1]) or offsets[-1] > len(content):
            raise GraphstatError(f"{self.name}: a tensor of strings is damaged")
        return in_chunks(tuple(content[start:end] for start, end in pairwise(offsets)))


class LazyNumbers(Sequence[float]):
    """Scales or zero points. A large model has millions, so they are read each time, and not kept."""

    def __init__(self, length: int, read: Callable[[], Any]) -> None:
        """`read` gives them all, or one that stands for them all."""
        self._length, self._read = length, read

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray[Any, Any]:
        array = np.broadcast_to(np.asarray(self._read(), dtype), self._length)
        return array.copy() if copy else array

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index].tolist()

    def __iter__(self) -> Iterator[float]:
        return iter(list(self[:]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and np.array_equal(self, other, equal_nan=True)

    def __hash__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        """It tells any two apart, as a tensor's digest needs."""
        if self._length <= _FEW:
            return repr(tuple(self))
        return f"<{self._length:,} numbers, sha256 {hashlib.sha256(np.asarray(self._read()).tobytes()).hexdigest()}>"
