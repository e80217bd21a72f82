"""A table in LevelDB's format: sorted keys in blocks, each block with a checksum."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import google_crc32c
from google.protobuf.message import DecodeError

from graphstat.errors import GraphstatError
from graphstat.formats.checksum import masked
from graphstat.formats.data_files import is_lfs_pointer, read_bytes
from graphstat.formats.reading import Unreadable
from graphstat.formats.tensorflow.values import read_varints
from graphstat.formats.tensorflow.wire import read_varint

MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER = 48
_MOST_SNAPPY_GAINS = 32  # its best is 64 bytes from 3


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the file in whatever goes wrong."""
    try:
        yield
    except Unreadable as error:
        raise GraphstatError(f"{path}: {error.reason}") from None
    except (DecodeError, IndexError):
        raise GraphstatError(f"{path}: is damaged") from None
    except OSError as error:
        raise GraphstatError(f"{path}: {error.strerror}") from None


def require_file(path: Path) -> None:
    if not path.is_file():
        raise GraphstatError(f"{path}: is missing, and the values of the variables can't be read without it")
    with reading(path):
        if is_lfs_pointer(path):
            raise Unreadable("is a Git LFS pointer. Run `git lfs pull` to get the real file.")


class Table:
    """A block is read when it is needed, as a V1 checkpoint has all its values in its table."""

    def __init__(self, path: Path) -> None:
        require_file(path)
        self.path, self._size = path, path.stat().st_size
        footer = read_bytes(path, max(self._size - _FOOTER, 0), _FOOTER)
        if len(footer) < _FOOTER or not footer.endswith(MAGIC):
            raise Unreadable("is cut off, or is not a checkpoint's index")
        _, _, start, size = read_varints(footer, 0, 4)[0]
        # For each block: a key that none of its own is past, and its start and size.
        self._index = [(bound, read_varints(place, 0, 2)[0]) for bound, place in _entries(self._block(start, size))]

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        for _, place in self._index:
            yield from _entries(self._block(*place))

    def get(self, key: bytes) -> bytes | None:
        position = bisect_left(self._index, key, key=lambda row: row[0])
        if position == len(self._index):
            return None
        return next((value for own, value in _entries(self._block(*self._index[position][1])) if own == key), None)

    def _block(self, start: int, size: int) -> bytes:
        """A byte that names the compression follows it, and then the checksum of both."""
        if start + size + 5 > self._size:
            raise Unreadable("is damaged")
        data, trailer = read_bytes(self.path, start, size), read_bytes(self.path, start + size, 5)
        crc = google_crc32c.extend(google_crc32c.value(data), trailer[:1])
        if masked(crc).to_bytes(4, "little") != trailer[1:]:
            raise Unreadable(f"is damaged: the block at byte {start:,} fails its checksum")
        return _from_snappy(data) if trailer[0] else data


def _from_snappy(data: bytes) -> bytes:
    import cramjam  # few checkpoints need it

    if read_varint(data, 0)[0] > _MOST_SNAPPY_GAINS * len(data):
        raise Unreadable("is damaged: a block claims more bytes than Snappy can pack in it")
    try:
        return bytes(cramjam.snappy.decompress_raw(data))
    except cramjam.DecompressionError:
        raise Unreadable("is damaged: a compressed block isn't Snappy") from None


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """A key leaves out the start that it shares with the one before. The block ends with a list of offsets."""
    end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
    position, key = 0, b""
    while position < end:
        (shared, rest, size), position = read_varints(block, position, 3)
        key = key[:shared] + block[position : position + rest]
        position += rest + size
        yield key, block[position - size : position]
