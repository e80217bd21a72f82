"""What both formats of checkpoints hold: tensors, each whole or in slices."""

from collections.abc import Sequence

from graphstat.errors import shorten
from graphstat.formats.reading import Unreadable
from graphstat.formats.tensorflow import schema
from graphstat.ir.pieces import Piece


def key_text(key: bytes) -> str:
    return key.decode(errors="backslashreplace")


def sizes(shape: schema.Message) -> tuple[int, ...]:
    found = tuple(dim.size for dim in shape.dim)
    if min(found, default=0) < 0:
        raise Unreadable("is damaged: a shape has a negative size")
    return found


def place(part: schema.Message, whole: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """A slice's start and its shape."""
    if len(part.extents) != len(whole):
        raise Unreadable("is damaged: a slice has another rank than its tensor")
    lengths = (own.length if own.HasField("length") else size for own, size in zip(part.extents, whole, strict=True))
    return tuple(own.start for own in part.extents), tuple(lengths)


def slice_key(key: bytes, part: schema.Message) -> bytes:
    """Under which a table has a slice: a zero, the tensor's key, the rank, and each axis's start and length."""
    escapes = {0: b"\0\xff", 0xFF: b"\xff\0"}
    name = b"".join(escapes.get(byte) or bytes([byte]) for byte in key)
    rank = bytes([1, len(part.extents)]) if part.extents else b"\0"
    numbers = [number for own in part.extents for number in (own.start, own.length if own.HasField("length") else -1)]
    return b"\0" + name + b"\0\1" + rank + b"".join(map(_sortable, numbers))


def _sortable(number: int) -> bytes:
    """Big-endian, with one leading bit flipped for each byte, so that the bytes sort as the numbers do."""
    length = max(number, ~number).bit_length() // 7 + 1
    flips = (2**length - 1) << 7 * length
    return int(number % 256**length ^ flips).to_bytes(length, "big")


def arranged(key: str, whole: tuple[int, ...], pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """Sorted. Slices that leave their tensor or overlap are refused."""
    axes = range(len(whole))
    if any(not 0 <= piece.start[axis] <= piece.span(axis).stop <= whole[axis] for piece in pieces for axis in axes):
        raise Unreadable(f"is damaged: a slice of {shorten(key)} lies outside it")
    if len(pieces) > 1 and (not whole or _overlap([piece for piece in pieces if piece.size], axes)):
        raise Unreadable(f"is damaged: the slices of {shorten(key)} overlap")
    return tuple(sorted(pieces, key=lambda piece: piece.start))


def _overlap(pieces: Sequence[Piece], axes: range) -> bool:
    """Sweeps along the axis that is cut most often, so that few pieces are side by side."""
    along = max(axes, key=lambda axis: len({piece.start[axis] for piece in pieces}))
    beside: list[Piece] = []
    for piece in sorted(pieces, key=lambda piece: piece.start[along]):
        beside = [other for other in beside if piece.start[along] in other.span(along)]
        for other in beside:
            if all(piece.start[axis] in other.span(axis) or other.start[axis] in piece.span(axis) for axis in axes):
                return True
        beside.append(piece)
    return False
