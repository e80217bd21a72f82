"""The patterns of HLO's text. None backtracks, so the time stays in step with the text."""

import re
from collections.abc import Iterable
from functools import reduce

from graphstat.formats.hlo.syntax import MAX_NESTING

STRING = r'"(?:[^"\\]++|\\.)*+"'
NAME = r"[\w.\-]++"


def _nested(opener: str, closer: str) -> str:
    plain = rf'[^\{opener}\{closer}"]++|{STRING}'
    return reduce(lambda inner, _: rf"\{opener}(?:{plain}|{inner})*+\{closer}", range(MAX_NESTING), "(?!)")


BRACES, PARENTHESES = _nested("{", "}"), _nested("(", ")")
LAYOUT = r"\s*+\{[\d,\s]*+(?::(?:[^{}]++|\{[^{}]*+\})*+)?\}"
ARRAY_TYPE = rf"\w++\[[^\[\]]*+\](?:{LAYOUT})?"
TYPE = rf"(?:{ARRAY_TYPE}|b?{PARENTHESES})"
_SCALAR_TYPE = r"(?<=literal=)\w++\[\] ++"  # the one value with a space outside of brackets
_VALUE = rf'(?:{_SCALAR_TYPE})?(?:[^\s,{{}}"\[\]()]++|\s*+{BRACES}|{STRING}|\[[^\[\]]*+\]|{PARENTHESES})++'
ATTRS = rf"(?:\s*+,\s*+[\w-]++\s*+=\s*+{_VALUE})*+"
ATTR = re.compile(rf"\s*+,\s*+([\w-]++)\s*+=\s*+({_VALUE})", re.ASCII)
NUMBER = re.compile(r"-?\d{1,19}")
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_CONTROL_CHARACTERS = {b"n": b"\n", b"t": b"\t", b"r": b"\r"}


def numbers_in(written: str) -> tuple[int, ...]:
    return tuple(map(int, NUMBER.findall(written)))


def joined(items: Iterable[object], separator: str = ",") -> str:
    return separator.join(map(str, items))


def listed(items: Iterable[object], separator: str = ",") -> str:
    return "{" + joined(items, separator) + "}"


def quoted(data: bytes) -> str:
    escaped = re.sub(rb"[^\n -~]", lambda byte: b"\\%03o" % ord(byte[0]), re.sub(rb'["\\]', rb"\\\g<0>", data))
    return f'"{escaped.decode()}"'


def unquoted(written: str) -> bytes:
    """A string's escapes are C's. Any other value stays as it is."""
    if not written.startswith('"'):
        return written.encode()
    return _ESCAPE.sub(_unescaped, written[1:-1].encode())


def _unescaped(escape: re.Match[bytes]) -> bytes:
    octal, hexadecimal, character = escape.groups()
    if character:
        return _CONTROL_CHARACTERS.get(character, character)
    return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])
