"""Says where in a text file a byte is, without holding its line in memory."""

from graphstat.formats.source import Source

_CHUNK = 2**20
_BEFORE, _AFTER = 40, 60
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def line_and_column(source: Source, offset: int) -> tuple[int, int]:
    line, column = 1, 1
    with source.open() as file:
        for start in range(0, offset, _CHUNK):
            chunk = file.read(min(_CHUNK, offset - start))
            if start == 0:
                chunk = chunk.removeprefix(b"\xef\xbb\xbf")
            lines = chunk.count(b"\n")
            line += lines
            column = (1 if lines else column) + len(chunk.rpartition(b"\n")[2].translate(None, _CONTINUATION_BYTES))
    return line, column


def excerpt(source: Source, offset: int) -> str:
    """A short stretch of the line, over a caret."""
    start = max(offset - _BEFORE, 0)
    data = source.read(start, offset - start + _AFTER)
    before = _printable(data[: offset - start].rpartition(b"\n")[2]).lstrip()
    after = _printable(data[offset - start :].partition(b"\n")[0]).rstrip()
    return f"    {before}{after}\n    {' ' * len(before)}^"


def _printable(data: bytes) -> str:
    return "".join(char if char.isprintable() else " " for char in data.decode(errors="replace"))
