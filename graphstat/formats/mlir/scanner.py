"""A position in MLIR text, and the tokens and brackets that all its syntax is made of."""

import re
from functools import lru_cache
from typing import NoReturn

from graphstat.formats.reading import MAX_DEPTH, Refused

GAP = r"(?:\s++|//[^\n]*+)*+"
STRING = r'"(?:[^"\\\n]++|\\.)*+"'
NAME = r"[A-Za-z_][\w$.]*+"
VALUE = r"%[\w$.-]++(?:#(?!0\b)\d++)?"
"""`%x#0` is the same as `%x`, so its suffix is left out."""

_GAP = re.compile(GAP)
_BRACKET = re.compile(rf'(?:[^"/<>()\[\]{{}}-]++|{STRING}|//[^\n]*+|->?|/|<{GAP}=)*+(.?)', re.DOTALL)
_EQUALS = re.compile(f"{GAP}=")
_TOKEN = re.compile(rf"//[^\n]*+|({STRING}|[#!@%]?[\w$.]++|->|\S)")
# In text with a space between all tokens: the x between sizes, what keeps its spaces, and any other space.
_SPACED = re.compile(
    rf'(?<=[\d?*]) ?(x) ?|({STRING}(?: : (?=[!\w]))?|, |(?<=[\w>)])(?: = | : | -> )|(?<=\w) (?=[\w"#!@%]))| '
)
# A dialect's own name must touch its bracket. These may stand apart from theirs.
_BUILTIN = {"tensor", "memref", "vector", "complex", "tuple", "array", "affine_map", "affine_set", "strided"}
_BUILTIN |= {"dense", "dense_resource", "sparse", "opaque"}
_CLOSERS = dict(zip("<([{", ">)]}", strict=True))
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_INVISIBLE = {
    "\xa0": "a no-break space. Replace those with plain spaces",
    "\x1b": "a terminal's colour code. Save the text without colours",
}
_LETTER_ESCAPES = {b"n": b"\n", b"t": b"\t"}


class Scanner:
    def __init__(self, text: str, start: int, end: int) -> None:
        self.text, self.position, self.end = text, start, end
        self._depth = 0

    def peek(self) -> str:
        """The first character of the next token. Empty at the end."""
        if self.position < self.end and (first := self.text[self.position]) not in " \t\r\n/":
            return first
        self.position = _GAP.match(self.text, self.position, self.end).end()  # type: ignore[union-attr]
        return self.text[self.position] if self.position < self.end else ""

    def lookahead(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self.peek()
        return pattern.match(self.text, self.position, self.end)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self.peek()
        found = pattern.match(self.text, self.position, self.end)
        self.position = found.end() if found else self.position
        return found

    def take(self, token: str) -> bool:
        start = self.position
        is_next = self.peek() == token[0] and self.text.startswith(token, self.position, self.end)
        self.position = self.position + len(token) if is_next else start
        return is_next

    def expect(self, token: str) -> None:
        if not self.take(token):
            self.expected(f"'{token}'")

    def group(self) -> str:
        """From the opening bracket that is next to the one that closes it."""
        self.peek()
        start, closers = self.position, []
        while found := _BRACKET.match(self.text, self.position, self.end):
            self.position = found.start(1)
            if found[1] in _CLOSERS:
                closers.append(_CLOSERS[found[1]])
                self.require_depth(len(closers))
            elif found[1] == '"':
                self.fail("this string has no closing quote")
            elif found[1] == ">" and closers[-1:] != [">"] and _EQUALS.match(self.text, found.end(), self.end):
                pass  # a comparison
            elif not closers or found[1] != closers[-1]:
                self.expected(f"'{closers[-1]}'" if closers else "an opening bracket")
            else:
                closers.pop()
            self.position += 1
            if not closers:
                break
        return self.text[start : self.position]

    def attached_group(self, name: str) -> str:
        """The `<...>` that belongs to the name just read, if there is one."""
        if name in _BUILTIN and self.take("<"):
            self.position -= 1
        return self.group() if self.text.startswith("<", self.position, self.end) else ""

    def enter(self) -> None:
        self._depth += 1
        self.require_depth(0)

    def leave(self) -> None:
        self._depth -= 1

    def require_depth(self, more: int) -> None:
        if self._depth + more > MAX_DEPTH:
            self.fail(f"regions and brackets are nested more than {MAX_DEPTH} deep, which is the limit")

    def expected(self, what: str) -> NoReturn:
        found = self.peek()
        if not found:
            self.fail(f"the MLIR is cut off where {what} should come")
        if not found.isprintable():
            self.fail(f"expected {what} in this MLIR, and found {_INVISIBLE.get(found, repr(found))}")
        self.fail(f"expected {what} in this MLIR")

    def fail(self, reason: str) -> NoReturn:
        raise Refused(reason, len(self.text[: self.position].encode()))


@lru_cache(1024)
def respaced(written: str) -> str:
    """Without comments, and spaced much as MLIR prints it, so that text that means the same is the same."""
    tokens = " ".join(filter(None, _TOKEN.findall(written)))
    return _SPACED.sub(r"\1\2", tokens)


def unquoted(string: str) -> bytes:
    def unescaped(found: re.Match[bytes]) -> bytes:
        return bytes.fromhex(found[1].decode()) if len(found[1]) == 2 else _LETTER_ESCAPES.get(found[1], found[1])

    return _ESCAPE.sub(unescaped, string[1:-1].encode())


def as_name(written: str) -> str:
    """A name may be in quotes."""
    return unquoted(written).decode(errors="replace") if written.startswith('"') else written
