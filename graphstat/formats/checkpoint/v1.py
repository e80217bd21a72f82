"""A V1 checkpoint: a table for each shard, with the values in it. TensorFlow wrote no other before 0.12."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from graphstat.errors import shorten
from graphstat.formats.checkpoint import entries
from graphstat.formats.checkpoint.entries import Checkpoint, Chunk, Entry, Piece
from graphstat.formats.checkpoint.table import Table, reading
from graphstat.formats.reading import Unreadable
from graphstat.formats.tensorflow import schema
from graphstat.formats.tensorflow.values import values_of
from graphstat.ir.dtypes import NAME_BY_NUMBER, element_size


def read_v1(files: Sequence[Path]) -> Checkpoint:
    kinds: dict[str, tuple[str | None, tuple[int, ...]]] = {}
    pieces = defaultdict(list)
    for file in files:
        with reading(file):
            table = Table(file)
            for tensor in _listing(table).tensors:
                kind = dtype, whole = NAME_BY_NUMBER.get(tensor.dtype), entries.sizes(tensor.shape)
                if kinds.setdefault(entries.key_text(tensor.name), kind) != kind:
                    raise Unreadable(f"disagrees with another shard on {shorten(entries.key_text(tensor.name))}")
                for part in tensor.slices:
                    start, shape = entries.place(part, whole)
                    chunks = partial(_chunks, table, tensor.name, part, dtype, math.prod(shape))
                    pieces[entries.key_text(tensor.name)].append(Piece(start, shape, chunks))
    with reading(files[0]):
        return Checkpoint([_entry(key, *kind, pieces[key]) for key, kind in sorted(kinds.items())], {})


def _listing(table: Table) -> schema.Message:
    first = table.get(b"") or b""
    record = schema.message_class("V1Record").FromString(first)
    if not record.HasField("listing"):
        raise Unreadable("lists no tensors. If it is a checkpoint's index, its name must end in .index")
    return record.listing


def _entry(key: str, dtype: str | None, whole: tuple[int, ...], pieces: Sequence[Piece]) -> Entry:
    width = element_size(dtype)
    nbytes = width and width * sum(piece.size for piece in pieces)
    return Entry(key, dtype, whole, nbytes, entries.arranged(key, whole, pieces))


def _chunks(table: Table, name: bytes, part: schema.Message, dtype: str | None, size: int) -> Iterator[Chunk]:
    with reading(table.path):
        record = table.get(entries.slice_key(name, part)) or b""
        tensor = schema.message_class("V1Record").FromString(record).slice.tensor
        if dtype == "float32":  # nearly all of a checkpoint, so it isn't made into Python's numbers and back
            values = schema.message_class("PackedFloats").FromString(tensor).values
        else:
            values = values_of(schema.message_class("TensorProto").FromString(tensor), dtype, size)
        if size and (not record or values is None or len(values) != size * (element_size(dtype) or 1)):
            raise Unreadable(f"is damaged: the values of {shorten(entries.key_text(name))} don't fit its shape")
    return entries.in_chunks(values if size else b"")
