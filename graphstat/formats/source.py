"""A path, standard input or bytes, gzipped or not, as one seekable file that can be read again later."""

import gzip
import io
import os
import sys
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from graphstat.formats.folders import graph_file
from graphstat.formats.reading import Refused, Unreadable

_CHUNK = 2**20
_BEST_GZIP_RATIO = 1032


class Source:
    """Holds no descriptor for a plain file, so a program can keep thousands of graphs."""

    def __init__(self, content: Path | IO[bytes]) -> None:
        self._content = content.absolute() if isinstance(content, Path) else content
        if isinstance(content, Path):
            self._stamp = _stamp(content)
        else:
            weakref.finalize(self, content.close)
        with self.open() as file:
            self.size = file.seek(0, os.SEEK_END)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if isinstance(self._content, Path):
            with self._content.open("rb") as file:
                yield file
        else:
            self._content.seek(0)
            yield self._content

    def read(self, offset: int, size: int) -> bytes:
        with self.open() as file:
            file.seek(min(offset, self.size))
            return file.read(min(size, self.size))

    def text(self) -> str:
        try:
            return self.read(0, self.size).decode()
        except UnicodeDecodeError as error:
            raise Refused("the text is not UTF-8; save it as UTF-8", error.start) from None

    def require_unchanged(self) -> None:
        if isinstance(self._content, Path) and _stamp(self._content) != self._stamp:
            raise Unreadable("the file has changed since it was loaded; load it again")


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def open_source(given: str | bytes, max_bytes: int) -> Source:
    if isinstance(given, bytes):
        source = Source(io.BytesIO(given))
    elif given == "-":
        source = _spool(sys.stdin.buffer, max_bytes)
    elif (path := graph_file(Path(given))).is_file():
        source = Source(path)
    else:
        with path.open("rb") as pipe:
            source = _spool(pipe, max_bytes)
    if source.read(0, 2) == b"\x1f\x8b":
        return _unpack(source, max_bytes)
    if source.size > max_bytes:
        raise _too_large(max_bytes)
    return source


def _unpack(packed: Source, max_bytes: int) -> Source:
    try:
        if packed.size * _BEST_GZIP_RATIO > max_bytes:
            # Measure first, so that a file over the limit doesn't fill the disk on its way to being refused.
            with packed.open() as file, gzip.open(file) as stream:
                for _ in _chunks(stream, max_bytes):
                    pass
        with packed.open() as file, gzip.open(file) as stream:
            return _spool(stream, max_bytes)
    except EOFError:
        raise Unreadable("the gzip data is cut off; copy or download the file again") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise Unreadable(f"the gzip data is damaged ({error})") from None


def _spool(stream: IO[bytes] | gzip.GzipFile, max_bytes: int) -> Source:
    import tempfile  # slow to import, and plain files don't need it

    copy = tempfile.SpooledTemporaryFile(8 * _CHUNK)  # noqa: SIM115 (the Source closes it)
    source = Source(copy)
    for chunk in _chunks(stream, max_bytes):
        source.size += copy.write(chunk)
    return source


def _chunks(stream: IO[bytes] | gzip.GzipFile, max_bytes: int) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        if size > max_bytes:
            raise _too_large(max_bytes)
        yield chunk


def _too_large(max_bytes: int) -> Refused:
    return Refused(f"holds more than the limit of {max_bytes:,} bytes once unpacked; raise it with --max-size")
