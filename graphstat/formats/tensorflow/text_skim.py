"""Streams a text file and leaves long runs of tensor values behind, whatever the layout around them.

Each run becomes a span field that says where it lies. The rest is kept as it is.
"""

import re
from bisect import bisect_right
from typing import IO, NamedTuple, TypeAlias

from graphstat.formats.reading import Progress, Unreadable
from graphstat.formats.tensorflow import schema

Text: TypeAlias = bytes | bytearray

_CHUNK = 2**18
_MARGIN = 4096  # the most that a pattern needs to see ahead

_SPAN = f"{schema.SPAN_FIELD}: %d {schema.SPAN_FIELD}: %d ".encode()

_TYPED_LIST = rb"(?:half|float|double|int|string|scomplex|int64|bool|dcomplex|uint32|uint64|float8)_val"
_FIELD = rb"(?:tensor_content|" + _TYPED_LIST + rb")"
# These start in the middle of the name, since a pattern that starts with a literal is found many times faster.
_ANY_RUN = re.compile(rb"_(?:val|content)\s{0,99}:")
_LONG_STRING = rb"""\s{0,99}(?:"(?:[^"\\]|\\.){200}|'(?:[^'\\]|\\.){200})"""
_LONG_RUN = re.compile(rb"%b(?=%b|[^{}<>]{512})" % (_ANY_RUN.pattern, _LONG_STRING))
_NAME_BEFORE = re.compile(rb"(?<!\w)" + _FIELD + rb"\s*:\Z")
_NEW_TENSOR = re.compile(rb"\btensor\s*:?\s*[{<\[]")

GAP = rb"\s*+(?:#[^\n]*+\n\s*+)*+"
_NUMBER = rb"(?:[-+.\d][-+.\w]*+|(?i:inf(?:inity)?f?|nanf?|true|false|t|f))(?=[\s,;\]}>#])"
_SHORT_STRING = rb'"(?:[^"\\\n]++|\\.){0,99}+"'
_VALUES = re.compile(rb"(?:%s(?:%s\s*+:|%s|[,;\[\]]|%s))*+" % (GAP, _FIELD, _NUMBER, _SHORT_STRING))
_OPENING_QUOTE = re.compile(GAP + rb"""(["'])""")
# A quote after exactly one backslash is escaped. Any other needs its backslashes counted.
_MAYBE_CLOSING = {quote: re.compile(quote + rb"(?<![^\\]\\" + quote + rb")") for quote in (b'"', b"'")}

STRING = rb"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
_OUTSIDE_STRINGS = re.compile(rb"""(?:[^"'#]++|%s)*+""" % STRING)
# A byte order mark, and the line that C++ puts before a DebugString so that parsers refuse it.
PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*(?:goo\.gle|go)/(?:debug|nodeserialize)\w*)?")


class Skimmed(NamedTuple):
    text: bytearray
    resumptions: list[tuple[int, int]]
    """For each place where the text goes on after a cut: its offset in the text and in the file."""

    def file_offset(self, offset: int) -> int:
        in_text, in_file = self.resumptions[bisect_right(self.resumptions, (offset, float("inf"))) - 1]
        return in_file + offset - in_text


class _Window:
    """A stretch of the file, and a position in it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.data = b""
        self.base = self.position = 0
        self.is_last = False
        self.advance()

    @property
    def offset(self) -> int:
        return self.base + self.position

    def advance(self) -> None:
        """Drop what is behind the position, and read on."""
        more = self.file.read(_CHUNK)
        self.is_last = not more
        self.data, self.base, self.position = self.data[self.position :] + more, self.offset, 0

    def skip_values(self) -> None:
        while True:
            self.position = end_of(_VALUES, self.data, self.position)
            if quote := _OPENING_QUOTE.match(self.data, self.position):
                self.position = quote.end()
                self._skip_string(quote[1])
            elif self.is_last or len(self.data) - self.position > _MARGIN:
                return
            else:
                self.advance()

    def _skip_string(self, quote: bytes) -> None:
        opened = self.offset - 1
        while True:
            line_end = self.data.find(b"\n", self.position)
            stop = len(self.data) if line_end < 0 else line_end
            for found in _MAYBE_CLOSING[quote].finditer(self.data, self.position, stop):
                if self._backslashes_before(found.start()) % 2 == 0:
                    self.position = found.end()
                    return
            if line_end >= 0:
                raise Unreadable("this string has no closing quote", opened)
            if self.is_last:
                raise Unreadable("the file is cut off inside this string", opened)
            self.position = stop - self._backslashes_before(stop) % 2
            self.advance()

    def _backslashes_before(self, index: int) -> int:
        start = index
        while start > self.position and self.data[start - 1] == ord("\\"):
            start -= 1
        return index - start


def end_of(pattern: re.Pattern[bytes], data: Text, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start


def skim(file: IO[bytes], size: int, progress: Progress) -> Skimmed:
    window = _Window(file)
    window.position = end_of(PREAMBLE, window.data, 0)
    kept = bytearray()
    resumptions = [(0, window.offset)]
    lexed = 0  # a place in `kept` that is outside any string or comment
    # A tensor's kept values are read before its spans, so after a cut its short runs must go too.
    after_cut = False
    while True:
        progress("reading", window.offset / size)
        found = (_ANY_RUN if after_cut else _LONG_RUN).search(window.data, window.position)
        limit = len(window.data) - (0 if window.is_last else _MARGIN)
        stop = found.end() if found and found.start() < limit else max(limit, window.position)
        kept += window.data[window.position : stop]
        window.position = stop
        if not found or found.start() >= limit:
            if window.is_last:
                return Skimmed(kept, resumptions)
            window.advance()
            continue
        name = _NAME_BEFORE.search(kept, max(len(kept) - 200, 0))
        if not name:
            continue
        if after_cut and _NEW_TENSOR.search(kept, resumptions[-1][0]):
            after_cut = False
            if not _LONG_RUN.match(window.data, found.start()):
                continue
        lexed = end_of(_OUTSIDE_STRINGS, kept, max(lexed, kept.rfind(b"\n", lexed) + 1))
        if lexed < len(kept):
            continue
        start = window.offset - len(name[0])
        window.skip_values()
        kept[name.start() :] = _SPAN % (start, window.offset - start)
        resumptions.append((len(kept), window.offset))
        lexed, after_cut = len(kept), True
