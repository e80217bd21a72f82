"""A checkpoint: an index that says where each tensor is, and shards that hold the values."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import google_crc32c
from google.protobuf.message import DecodeError

from graphstat.errors import GraphstatError, shorten
from graphstat.formats import schema, wire
from graphstat.formats.checkpoint.table import read_table
from graphstat.formats.checksum import masked
from graphstat.formats.objects import optimizer_objects
from graphstat.formats.reading import Unreadable
from graphstat.formats.tfjs_weights import LFS_POINTER
from graphstat.model.dtypes import LAYOUTS, element_size

_OBJECTS = "_CHECKPOINTABLE_OBJECT_GRAPH"
_DTYPES = {layout.number: name for name, layout in LAYOUTS.items()}
_CHUNK = 2**18  # bytes, which still fit a processor's cache as float64


class Piece(NamedTuple):
    """A whole tensor, or one partition of it."""

    shape: tuple[int, ...]
    shard: Path
    offset: int
    size: int
    checksum: int


class Entry(NamedTuple):
    key: str
    dtype: str | None
    shape: tuple[int, ...]
    pieces: list[Piece]

    def chunks(self) -> Iterator[bytes]:
        """Of a tensor of numbers. Each piece's checksum is tested once it has been read."""
        for piece in self.pieces:
            crc = 0
            for chunk in _read(piece):
                crc = google_crc32c.extend(crc, chunk)
                yield chunk
            if masked(crc) != piece.checksum:
                raise _damaged(piece, self.key)


class SavedObject(NamedTuple):
    number: int
    """The same as in a SavedModel's objects."""
    name: str
    is_of_optimizer: bool


class Checkpoint(NamedTuple):
    entries: list[Entry]
    objects: dict[str, SavedObject]
    """By key. A TF1 checkpoint has none."""


def read_checkpoint(prefix: Path) -> Checkpoint:
    index = Path(f"{prefix}.index")
    _require_file(index)
    try:
        entries = list(_entries(prefix, read_table(index.read_bytes())))
        _require_whole_shards(entries)
        objects = next((_objects(entry) for entry in entries if entry.key == _OBJECTS), {})
    except Unreadable as error:
        raise GraphstatError(f"{index}: {error.reason}") from None
    except (DecodeError, IndexError):
        raise GraphstatError(f"{index}: is damaged") from None
    return Checkpoint([entry for entry in entries if entry.key != _OBJECTS], objects)


def _require_file(path: Path) -> None:
    if not path.is_file():
        raise GraphstatError(f"{path}: is missing, and the values of the variables can't be read without it")
    try:
        with path.open("rb") as file:
            start = file.read(len(LFS_POINTER))
    except OSError as error:
        raise GraphstatError(f"{path}: {error.strerror}") from None
    if start == LFS_POINTER:
        raise GraphstatError(f"{path}: is a Git LFS pointer. Run `git lfs pull` to get the real file.")


def _entries(prefix: Path, table: dict[bytes, bytes]) -> Iterator[Entry]:
    header = schema.message_class("BundleHeader").FromString(table.pop(b"", b""))
    if header.is_big_endian or header.num_shards < 1:
        raise Unreadable("is from a big-endian machine" if header.is_big_endian else "lacks its header")
    messages = {key: schema.message_class("BundleEntry").FromString(value) for key, value in table.items()}
    pieces = defaultdict(list)
    for key, own in messages.items():
        if not own.slices:
            shard = Path(f"{prefix}.data-{own.shard_id:05}-of-{header.num_shards:05}")
            pieces[_owner(key)].append(Piece(_shape(own), shard, own.offset, own.size, own.crc32c))
    for key, own in messages.items():
        if key == _owner(key):
            entry = Entry(key.decode(errors="backslashreplace"), _DTYPES.get(own.dtype), _shape(own), pieces[key])
            _require_consistent(entry)
            yield entry


def _owner(key: bytes) -> bytes:
    """A partition's key is a zero byte, its tensor's key, an end mark and its place. So they sort by their places."""
    return key[1:].partition(b"\0\1")[0] if key.startswith(b"\0") else key


def _shape(entry: schema.Message) -> tuple[int, ...]:
    return tuple(dim.size for dim in entry.shape.dim)


def _require_consistent(entry: Entry) -> None:
    width, counts = element_size(entry.dtype), [math.prod(piece.shape) for piece in entry.pieces]
    if sum(counts) != math.prod(entry.shape):
        raise Unreadable(f"has {sum(counts):,} of the {math.prod(entry.shape):,} elements of {shorten(entry.key)}")
    for piece, count in zip(entry.pieces, counts, strict=True):
        if min(piece.offset, piece.size, *piece.shape) < 0 or (width and piece.size != count * width):
            raise Unreadable(f"is damaged: the size of {shorten(entry.key)} doesn't fit its shape")


def _require_whole_shards(entries: list[Entry]) -> None:
    needed = defaultdict[Path, int](int)
    for piece in (piece for entry in entries for piece in entry.pieces):
        needed[piece.shard] = max(needed[piece.shard], piece.offset + piece.size)
    for shard, size in sorted(needed.items()):
        _require_file(shard)
        if (found := shard.stat().st_size) < size:
            raise GraphstatError(f"{shard}: is cut off: it has {found:,} of {size:,} bytes. Copy it again.")


def _read(piece: Piece) -> Iterator[bytes]:
    with piece.shard.open("rb") as file:
        file.seek(piece.offset)
        for start in range(0, piece.size, _CHUNK):
            yield file.read(min(_CHUNK, piece.size - start))


def _damaged(piece: Piece, key: str) -> GraphstatError:
    return GraphstatError(f"{piece.shard}: is damaged: the values of {shorten(key)} fail their checksum")


def _objects(entry: Entry) -> dict[str, SavedObject]:
    """A string is stored after its length and that length's checksum. Its own checksum has the length as four bytes."""
    data = b"".join(_read(entry.pieces[0]))
    length, start = wire.read_varint(data, 0)
    if masked(google_crc32c.value((length % 2**32).to_bytes(4, "little") + data[start:])) != entry.pieces[0].checksum:
        raise _damaged(entry.pieces[0], entry.key)
    nodes = dict(enumerate(schema.message_class("TrackableObjectGraph").FromString(data[start + 4 :]).nodes))
    of_optimizer = optimizer_objects(nodes)
    return {
        tensor.checkpoint_key: SavedObject(number, tensor.full_name, number in of_optimizer)
        for number, node in nodes.items()
        for tensor in node.attributes
    }
