"""The protobuf library's text parser, which is the authority on the grammar, made to skip what the schema lacks."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from graphstat.errors import shorten
from graphstat.formats.reading import MAX_DEPTH, TOO_DEEP, Refused, Unreadable
from graphstat.formats.tensorflow import schema
from graphstat.formats.tensorflow.text_skim import STRING, Text

if TYPE_CHECKING:
    from google.protobuf.text_format import ParseError

_MAX_UNKNOWN_ENUMS = 50
_QUOTED = STRING + rb"""|["'#][^\n]*+|"""
_BRACKETS = re.compile(_QUOTED + rb"([{<\[])|([}>\]])")
_TYPE_URL = rb"\[[\w.-]++/[\w./-]++\]"
_SKIPPED_QUIETLY = "_"

# protobuf's C++ parser takes these, and its Python one misreads or refuses them.
_MAY_BE_RARE = re.compile(rb"\\[?X]|-\s|\b0[xX0-1]")
_RARE_SPELLING = re.compile(rb"(%b)|[\"'#][^\n]*+|-(\s+)|(?<![\w.+-])0[xX]?0*([01])(?![\w.])" % STRING)
_ESCAPES = {rb"\?": b"?", rb"\X": rb"\x"}

_UNKNOWN_FIELD = re.compile(r'has no field named "(\w+)"')
_UNKNOWN_ENUM = re.compile(r"Enum type \S+ has no value named ([A-Za-z_]\w*)\.?$", re.ASCII)


def parse(text: bytes, message: schema.Message, depth: int, offset: int = 0) -> set[str]:
    """Merge the text into the message, and return the names skipped. Errors count bytes from `offset`."""
    from google.protobuf import text_format  # slow to import, and printed text never needs it

    is_unclosed = _open_brackets(text, depth, offset) > 0
    if b"/" in text:  # an Any, written out
        text = _replaced(text, _TYPE_URL, _SKIPPED_QUIETLY.encode())
    text = _RARE_SPELLING.sub(_respelled, text) if _MAY_BE_RARE.search(text) else text
    before = message.SerializeToString()
    skipped: set[str] = set()
    lenient = False
    while True:
        decoded = text.decode()
        try:
            text_format.Parse(decoded, message, allow_unknown_field=lenient)
            return {name for name in skipped if name != _SKIPPED_QUIETLY}
        except text_format.ParseError as error:
            failure = _located(error, decoded.split("\n"), offset, is_unclosed)
        except (ValueError, TypeError, OverflowError) as error:
            raise Unreadable(shorten(str(error)), offset) from None
        if not lenient and (unknown := _UNKNOWN_FIELD.search(failure.reason)):
            lenient = True
        elif len(skipped) < _MAX_UNKNOWN_ENUMS and (unknown := _UNKNOWN_ENUM.search(failure.reason)):
            text = _replaced(text, rb"\b%s\b" % unknown[1].encode(), b"-1")
        else:
            raise failure
        skipped.add(shorten(unknown[1], 60))
        message.ParseFromString(before)


def _respelled(found: re.Match[bytes]) -> bytes:
    string, space_after_minus, bit = found.groups()
    if string:
        return re.sub(rb"\\.", lambda escape: _ESCAPES.get(escape[0], escape[0]), string)
    if space_after_minus:
        return space_after_minus + b"-"
    return bit.ljust(len(found[0])) if bit else found[0]


def _levels(text: Text, start: int) -> Iterator[tuple[int, int]]:
    """The position of each bracket from the start on, and how many are open after it."""
    level = 0
    for token in _BRACKETS.finditer(text, start):
        if token.lastindex:
            level += 1 if token.lastindex == 1 else -1
            yield token.start(), level


def end_of_brackets(text: Text, opening: int) -> int:
    return next((position + 1 for position, level in _levels(text, opening) if level == 0), len(text))


def _open_brackets(text: bytes, depth: int, offset: int) -> int:
    """How many stay open at the end. The library would meet deep nesting with a RecursionError."""
    level = 0
    for position, level in _levels(text, 0):
        if depth + level > MAX_DEPTH:
            raise Refused(TOO_DEEP, offset + position)
    return level


def _replaced(text: bytes, pattern: bytes, replacement: bytes) -> bytes:
    """Replace outside strings and comments, with padding that keeps every column."""
    return re.sub(_QUOTED + b"(%s)" % pattern, lambda m: replacement.ljust(len(m[1])) if m[1] else m[0], text)


def _located(error: "ParseError", lines: list[str], offset: int, is_unclosed: bool) -> Unreadable:
    """The library's reason, without the whole line that it quotes."""
    row = min(max(error.GetLine() or 1, 1), len(lines)) - 1
    column = max(error.GetColumn() or 1, 1) - 1
    reason = str(error).split(" : ", 1)[-1].removeprefix(f"'{lines[row]}': ").replace("graphstat.", "")
    offset += len("\n".join([*lines[:row], lines[row][:column]]).encode())
    if is_unclosed and not any(line.strip() for line in lines[row + 1 :]):
        return Unreadable("the file ends inside a block: it is cut off, or a closing brace is missing", offset)
    return Unreadable(shorten(reason, 200), offset)
