"""A checkpoint's index is a table in LevelDB's format: sorted keys in blocks, each block with a checksum."""

from collections.abc import Iterator

import google_crc32c

from graphstat.formats.checksum import masked
from graphstat.formats.reading import Unreadable
from graphstat.formats.wire import read_varint

MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER = 48


def read_table(data: bytes) -> dict[bytes, bytes]:
    if len(data) < _FOOTER or not data.endswith(MAGIC):
        raise Unreadable("is cut off, or is not a checkpoint's index")
    try:
        _, _, start, size = _varints(data[-_FOOTER:], 0, 4)[0]
        places = [_varints(place, 0, 2)[0] for _, place in _entries(_block(data, start, size))]
        return {key: value for place in places for key, value in _entries(_block(data, *place))}
    except IndexError:
        raise Unreadable("is damaged") from None


def _varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    numbers = []
    for _ in range(count):
        number, position = read_varint(data, position)
        numbers.append(number)
    return numbers, position


def _block(data: bytes, start: int, size: int) -> bytes:
    """A byte that names the compression follows it, and then the checksum of both."""
    end = start + size + 1
    if masked(google_crc32c.value(data[start:end])).to_bytes(4, "little") != data[end : end + 4]:
        raise Unreadable(f"is damaged: the block at byte {start:,} fails its checksum")
    if data[end - 1]:
        raise Unreadable("is compressed, which TensorFlow's saver doesn't do. Load it there and save it again")
    return data[start : end - 1]


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """A key leaves out the start that it shares with the one before. The block ends with a list of offsets."""
    end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
    position, key = 0, b""
    while position < end:
        (shared, rest, size), position = _varints(block, position, 3)
        key = key[:shared] + block[position : position + rest]
        position += rest + size
        yield key, block[position - size : position]
