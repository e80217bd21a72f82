"""A V2 checkpoint: an index that says where each tensor is, and shards that hold the values."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from google_crc32c import Checksum

from graphstat.errors import GraphstatError, shorten
from graphstat.formats.checkpoint import slices
from graphstat.formats.checkpoint.table import Table, reading, require_file
from graphstat.formats.checksum import masked
from graphstat.formats.data_files import read_bytes
from graphstat.formats.reading import Unreadable
from graphstat.formats.tensorflow import schema, wire
from graphstat.formats.tensorflow.values import read_varints
from graphstat.ir.dtypes import NAME_BY_NUMBER, element_size
from graphstat.ir.pieces import CHUNK, Chunk, Piece
from graphstat.ir.tensor import Tensor

_LONGEST_VARINT = 10


class _Run(NamedTuple):
    """The bytes of one piece in its shard."""

    key: str
    dtype: str | None
    elements: int
    shard: Path
    offset: int
    size: int
    checksum: int

    def read(self, start: int, size: int) -> bytes:
        return read_bytes(self.shard, self.offset + start, max(min(size, self.size - start), 0))


def read_bundle(prefix: str) -> dict[str, Tensor]:
    index = Path(f"{prefix}.index")
    with reading(index):
        return dict(_tensors(prefix, dict(Table(index).items())))


def _tensors(prefix: str, table: dict[bytes, bytes]) -> Iterator[tuple[str, Tensor]]:
    header = schema.message_class("BundleHeader").FromString(table.pop(b"", b""))
    if header.is_big_endian or header.num_shards < 1:
        raise Unreadable("is from a big-endian machine" if header.is_big_endian else "lacks its header")
    messages = {key: schema.message_class("BundleEntry").FromString(value) for key, value in table.items()}
    ends = defaultdict[Path, int](int)
    for key, message in messages.items():
        if key.startswith(b"\0"):  # a slice, which its tensor lists
            continue
        name, dtype, whole = slices.key_text(key), NAME_BY_NUMBER.get(message.dtype), slices.sizes(message.shape)
        places = [(*slices.place(part, whole), messages.get(slices.slice_key(key, part))) for part in message.slices]
        pieces, width = [], element_size(dtype)
        for start, shape, own in places or [((0,) * len(whole), whole, message)]:
            if own is None:
                raise Unreadable(f"is damaged: it lacks a slice that it lists for {shorten(name)}")
            shard = Path(f"{prefix}.data-{own.shard_id:05}-of-{header.num_shards:05}")
            run = _Run(name, dtype, math.prod(shape), shard, own.offset, own.size, own.crc32c)
            if min(run.offset, run.size) < 0 or (width and run.size != run.elements * width):
                raise Unreadable(f"is damaged: the size of {shorten(name)} doesn't fit its shape")
            ends[shard] = max(ends[shard], run.offset + run.size)
            pieces.append(Piece(start, shape, partial(_chunks, run), run.size))
        yield name, Tensor(dtype, whole, slices.arranged(name, whole, pieces))
    _require_whole_shards(ends)


def _require_whole_shards(ends: dict[Path, int]) -> None:
    for shard, size in sorted(ends.items()):
        require_file(shard)
        if (found := shard.stat().st_size) < size:
            raise GraphstatError(f"{shard}: is cut off: it has {found:,} of {size:,} bytes. Copy it again.")


def _chunks(run: _Run) -> Iterator[Chunk]:
    """Each is held back until the next is read, so that whoever has the last knows that the checksum holds."""
    crc = Checksum()
    chunks = _numbers if element_size(run.dtype) else _strings if run.dtype == "string" else _variants
    held: list[Chunk] = []
    with reading(run.shard):
        with suppress(IndexError):  # a length that doesn't end
            for chunk in chunks(run, crc):
                yield from held
                held = [chunk]
        if masked(int.from_bytes(crc.digest())) != run.checksum:
            raise Unreadable(f"is damaged: the values of {shorten(run.key)} fail their checksum")
    yield from held


def _numbers(run: _Run, crc: Checksum) -> Iterator[Chunk]:
    for start in range(0, run.size, CHUNK):
        chunk = run.read(start, CHUNK)
        crc.update(chunk)
        yield chunk


def _strings(run: _Run, crc: Checksum) -> Iterator[Chunk]:
    """All the lengths, four bytes that check them, and all the strings. The checksum has each length as four bytes."""
    lengths, position = read_varints(run.read(0, run.elements * _LONGEST_VARINT), 0, run.elements)
    crc.update(b"".join((length % 2**64).to_bytes(4 if length < 2**32 else 8, "little") for length in lengths))
    crc.update(run.read(position, 4))
    position += 4
    for first in range(0, len(lengths), 4096):
        batch, end = lengths[first : first + 4096], 0
        data = run.read(position, sum(batch))
        crc.update(data)
        position += len(data)
        yield tuple(data[end : (end := end + length)] for length in batch)


def _variants(run: _Run, crc: Checksum) -> Iterator[Chunk]:
    """Each has its length before it, and four bytes that check it after it. The checksum has the length as eight."""
    position = 0
    for _ in range(run.elements):
        length, used = wire.read_varint(run.read(position, _LONGEST_VARINT), 0)
        data = run.read(position + used, length + 4)
        crc.update((length % 2**64).to_bytes(8, "little"))
        crc.update(data)
        position += used + len(data)
        yield (data[:-4],)
