"""A V1 checkpoint: a table for each shard, with the values in it. TensorFlow wrote no other before 0.12."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from graphstat.errors import shorten
from graphstat.formats.checkpoint import slices
from graphstat.formats.checkpoint.table import Table, reading
from graphstat.formats.reading import Unreadable
from graphstat.formats.tensorflow import schema
from graphstat.formats.tensorflow.values import values_of
from graphstat.ir.dtypes import NAME_BY_NUMBER, element_size
from graphstat.ir.pieces import Chunk, Piece, in_chunks
from graphstat.ir.tensor import Tensor


def read_v1(files: Sequence[Path]) -> dict[str, Tensor]:
    kinds: dict[str, tuple[str | None, tuple[int, ...]]] = {}
    pieces = defaultdict(list)
    for file in files:
        with reading(file):
            table = Table(file)
            first = schema.message_class("V1Record").FromString(table.get(b"") or b"")
            if not first.HasField("listing"):
                raise Unreadable("lists no tensors. If it is a checkpoint's index, its name must end in .index")
            for tensor in first.listing.tensors:
                key, dtype = slices.key_text(tensor.name), NAME_BY_NUMBER.get(tensor.dtype)
                whole, width = slices.sizes(tensor.shape), element_size(dtype)
                if kinds.setdefault(key, (dtype, whole)) != (dtype, whole):
                    raise Unreadable(f"disagrees with another shard on {shorten(key)}")
                for part in tensor.slices:
                    start, shape = slices.place(part, whole)
                    chunks = partial(_chunks, table, tensor.name, part, dtype, math.prod(shape))
                    pieces[key].append(Piece(start, shape, chunks, width and width * math.prod(shape)))
    with reading(files[0]):
        return {key: Tensor(*kind, slices.arranged(key, kind[1], pieces[key])) for key, kind in sorted(kinds.items())}


def _chunks(table: Table, name: bytes, part: schema.Message, dtype: str | None, size: int) -> Iterator[Chunk]:
    with reading(table.path):
        record = table.get(slices.slice_key(name, part)) or b""
        tensor = schema.message_class("V1Record").FromString(record).slice.tensor
        if dtype == "float32":  # nearly all of a checkpoint, so it isn't made into Python's numbers and back
            values = schema.message_class("PackedFloats").FromString(tensor).values
        else:
            values = values_of(schema.message_class("TensorProto").FromString(tensor), dtype, size)
        if size and (not record or values is None or len(values) != size * (element_size(dtype) or 1)):
            raise Unreadable(f"is damaged: the values of {shorten(slices.key_text(name))} don't fit its shape")
    return in_chunks(values if size else b"")
