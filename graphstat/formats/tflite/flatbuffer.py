"""The tables of a flatbuffer, by the names of their fields. Every offset is checked, and the work is bounded."""

import json
import mmap
import struct
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from flatbuffers import number_types
from flatbuffers.table import Table

from graphstat.formats.reading import Refused

_WORK_PER_BYTE, _SPARE_WORK = 4, 2**16
_WORK_PER_TABLE = 16  # the bytes of a small one, with its offset
_LONGEST_VECTOR = 2**22  # bytes. Weights would pay for any amount of work, and the values of tensors aren't read here.
_REGION, _MOST_REGIONS = 2**21, 8  # a system may map this many bytes around each one that is read


@cache
def _schema() -> Any:
    return json.loads(Path(__file__).with_name("schema.json").read_text(encoding="ascii"))


def enum(name: str) -> list[str]:
    return list(_schema()["enums"][name])


def label(name: str, number: int) -> str | None:
    """None for a number that is newer than the schema."""
    labels = _schema()["enums"][name]
    return labels[number] if 0 <= number < len(labels) else None


def damaged(reason: str) -> Refused:
    return Refused(f"is a TFLite model that is cut off or damaged: {reason}. Copy or convert it again")


class Span(NamedTuple):
    """Of a vector in the file."""

    start: int
    length: int
    """In elements."""
    is_appended: bool = False


class Buffer:
    """Many offsets may lead to one table, so a small file could claim any amount of content."""

    def __init__(self, content: Any) -> None:
        self.content, self._work_left = content, _WORK_PER_BYTE * len(content) + _SPARE_WORK
        self._regions: set[int] = set()

    def root(self, kind: str) -> "Record":
        return Record(self, kind, struct.unpack_from("<I", self.content)[0])

    def spend(self, nbytes: int) -> None:
        if nbytes > _LONGEST_VECTOR:
            raise damaged(f"it claims a list or a name of {nbytes:,} bytes")
        self._work_left -= nbytes
        if self._work_left < 0:
            raise damaged("its offsets lead to more than it can hold")

    def require(self, start: int, nbytes: int) -> None:
        if not 0 <= start <= start + nbytes <= len(self.content):
            raise damaged(f"it refers to byte {start + nbytes:,}, and has {len(self.content):,}")
        self._regions.add(start // _REGION)
        if len(self._regions) > _MOST_REGIONS:
            self._release()

    def _release(self) -> None:
        """Small tables lie between the weights, so most of a mapped file would else count as this process's memory."""
        self._regions.clear()
        if isinstance(self.content, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self.content.madvise(mmap.MADV_DONTNEED)


class Record:
    """One table. `record["name"]` is a number, bytes, a Record, a tuple of those, or None."""

    def __init__(self, buffer: Buffer, kind: str, position: int) -> None:
        buffer.spend(_WORK_PER_TABLE)
        buffer.require(position, 4)
        self._buffer, self._table = buffer, Table(buffer.content, position)
        self.fields: dict[str, Any] = _schema()["tables"][kind]
        vtable = position - self._table.Get(number_types.SOffsetTFlags, position)
        buffer.require(vtable, 4)
        buffer.require(vtable, self._table.Get(number_types.VOffsetTFlags, vtable) + 1 & ~1)

    def __getitem__(self, field: str) -> Any:
        _, kind, default = self.fields[field]
        if kind == "[Uint8]":
            return self._bytes(self.span(field))
        if kind.startswith("["):
            return self._items(kind[1:-1], self.span(field))
        position = self._position(field)
        return default if position is None else self._item(kind, position)

    def union(self, field: str, types: str) -> "Record | None":
        """`types` is the enum that names its tables."""
        kind, position = label(types, self[f"{field}_type"]), self._position(field)
        return None if position is None or kind in (None, "NONE") else self._item(kind or "", position)

    def span(self, field: str) -> Span:
        """Without reading it."""
        position = self._position(field)
        return Span(0, 0) if position is None else self._span_at(position, _width(self.fields[field][1][1:-1]))

    def _position(self, field: str) -> int | None:
        offset = self._table.Offset(self.fields[field][0])
        return int(self._table.Pos + offset) if offset else None

    def _target(self, position: int) -> int:
        self._buffer.require(position, 4)
        return int(self._table.Indirect(position))

    def _span_at(self, position: int, width: int) -> Span:
        start = self._target(position)
        self._buffer.require(start, 4)
        span = Span(start + 4, self._table.Get(number_types.UOffsetTFlags, start))
        self._buffer.require(span.start, span.length * width)
        return span

    def _item(self, kind: str, position: int) -> Any:
        if flags := _flags(kind):
            self._buffer.require(position, flags.bytewidth)
            return flags.py_type(flags.packer_type.unpack_from(self._buffer.content, position)[0])
        if kind != "string":
            return Record(self._buffer, kind, self._target(position))
        return self._bytes(self._span_at(position, 1))

    def _bytes(self, span: Span) -> bytes:
        self._buffer.spend(span.length)
        return bytes(self._buffer.content[span.start : span.start + span.length])

    def _items(self, kind: str, span: Span) -> tuple[Any, ...]:
        self._buffer.spend(span.length * _width(kind))
        if flags := _flags(kind):
            return struct.unpack_from(f"<{span.length}{flags.packer_type.format[-1]}", self._buffer.content, span.start)
        return tuple(self._item(kind, span.start + 4 * index) for index in range(span.length))


def _flags(kind: str) -> Any:
    """None for what is no number."""
    return getattr(number_types, f"{kind}Flags", None)


def _width(kind: str) -> int:
    return int(flags.bytewidth) if (flags := _flags(kind)) else 4
