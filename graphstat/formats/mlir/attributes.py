"""MLIR's attributes, as attr values. One that has no such form, such as a dictionary, is kept as its text."""

import re
import struct
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from graphstat.formats.mlir.constants import dense_values, resource_values, sparse_values
from graphstat.formats.mlir.scanner import GAP, NAME, STRING, Scanner, as_name, respaced, unquoted
from graphstat.formats.mlir.types import Types, read_type
from graphstat.ir.attrs import NO_ATTRS, Attrs, AttrValue, FunctionRef
from graphstat.ir.shape import Shape
from graphstat.ir.tensor import Stored, Tensor

SYMBOL = re.compile(rf"@([\w$.-]++|{STRING})(?:{GAP}:{GAP}:{GAP}@(?:[\w$.-]++|{STRING}))*+")
_KEY = re.compile(rf"{NAME}|{STRING}")
_SHORT_DICTIONARY = re.compile(r"\{[^{}\n]{0,300}+\}")
_PLAIN_STRING = r'"([^"\\\n]*+)"'
_PLAIN_ENTRY = re.compile(rf"({NAME}) = (?:{_PLAIN_STRING}|\[{_PLAIN_STRING}\])(?:, |(?=\}}))")
_STRING = re.compile(STRING)
_NUMBER = re.compile(rf"(-?){GAP}(0x[0-9A-Fa-f]{{1,32}}|\d{{1,400}}(?:\.\d*)?(?:[eE][-+]?\d+)?)")
_WORD = re.compile(rf"[#!]?{NAME}")
_ELEMENTS = ("dense", "dense_resource", "sparse", "opaque", "#tf_type")
_FUNCTION = re.compile(rf"<{SYMBOL.pattern}")


class Typed(NamedTuple):
    value: AttrValue
    type: str = ""
    """As written after its colon."""


_WORDS = {"true": Typed(True, "i1"), "false": Typed(False, "i1"), "unit": Typed(True)}


class Attributes:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self.aliases: dict[str, Typed] = {}
        self._dictionaries: dict[str, Attrs] = {}
        """By their text, as most are written many times."""
        self.types = Types()
        self.referenced: set[str] = set()
        """The symbols that some attribute names."""

    def reference(self, symbol: str) -> FunctionRef:
        self.referenced.add(symbol)
        return FunctionRef(symbol, NO_ATTRS)

    def dictionary(self) -> Attrs:
        short = self._scanner.lookahead(_SHORT_DICTIONARY)
        if short and short[0] in self._dictionaries:
            self._scanner.position = short.end()
            return self._dictionaries[short[0]]
        attrs = self._dictionary()
        if short and short.end() == self._scanner.position:
            self._dictionaries[short[0]] = attrs
        return attrs

    def dictionary_in(self, written: str) -> Attrs:
        """One that was kept as text."""
        outer, self._scanner = self._scanner, Scanner(written, 0, len(written))
        try:
            return self.dictionary()
        finally:
            self._scanner = outer

    def _dictionary(self) -> Attrs:
        scanner, attrs = self._scanner, dict[str, AttrValue]()
        scanner.expect("{")
        self._add_plain_entries(attrs)
        while not scanner.take("}"):
            key = scanner.match(_KEY) or scanner.expected("an attribute's name or '}'")
            attrs[as_name(key[0])] = self.value() if scanner.take("=") else True
            if scanner.peek() != "}":
                scanner.expect(",")
        return attrs

    def _add_plain_entries(self, attrs: dict[str, AttrValue]) -> None:
        """For speed: a training function has thousands of arguments, each with a name and a colocation."""
        scanner = self._scanner
        while entry := _PLAIN_ENTRY.match(scanner.text, scanner.position, scanner.end):
            key, string, listed = entry.groups()
            attrs[key] = (listed.encode(),) if string is None else string.encode()
            scanner.position = entry.end()

    def value(self, *, is_typed: bool = True) -> AttrValue:
        """Without `is_typed`, a colon that follows is not the value's own."""
        return self.typed_value(is_typed=is_typed).value

    def typed_value(self, *, is_typed: bool = True) -> Typed:
        scanner = self._scanner
        first = scanner.peek()
        if first == "[":
            return Typed(self._list())
        if first in ("{", "<", "("):
            return Typed(respaced(read_type(scanner) if first == "(" else scanner.group()).encode())
        if symbol := scanner.match(SYMBOL):
            return Typed(self.reference(as_name(symbol[1])))
        if literal := scanner.match(_STRING) or scanner.match(_NUMBER):
            kind = read_type(scanner) if is_typed and scanner.take(":") else ""
            return Typed(unquoted(literal[0]) if first == '"' else _number(literal[1] + literal[2], kind), kind)
        if first == '"':
            scanner.fail("this string has no closing quote")
        return self._word((scanner.match(_WORD) or scanner.expected("an attribute"))[0], is_typed)

    def _list(self) -> AttrValue:
        scanner, items = self._scanner, []
        start = scanner.position
        scanner.expect("[")
        scanner.enter()
        while not scanner.take("]"):
            items.append(self.value())
            if scanner.peek() != "]":
                scanner.expect(",")
        scanner.leave()
        flat = tuple(item for item in items if item is not None and not isinstance(item, tuple))
        return flat if len(flat) == len(items) else respaced(scanner.text[start : scanner.position]).encode()

    def _word(self, word: str, is_typed: bool) -> Typed:
        scanner = self._scanner
        inside = scanner.attached_group(word)
        if not inside and (named := _WORDS.get(word) or self.aliases.get(word)):
            return named
        if word in ("loc", "distinct") and scanner.peek() in ("(", "["):
            inside = scanner.group() + (scanner.group() if word == "distinct" else "")
        end = scanner.position
        if word in _ELEMENTS and inside and scanner.take(":"):
            kind = read_type(scanner)
            return Typed(self._elements(word, end - len(inside) + 1, end - 1, kind), kind)
        kind = read_type(scanner) if is_typed and word.startswith("#") and inside and scanner.take(":") else ""
        return Typed(self._named(word, respaced(inside)), kind)

    def _named(self, word: str, inside: str) -> AttrValue:
        if word in ("#tf_type.shape", "#tf.shape"):
            sizes = re.findall(r"-?\d{1,19}|[?*]", inside)
            return Shape(None if "*" in sizes else tuple(int(size) if size.isdigit() else None for size in sizes))
        if word in ("#tf_type.func", "#tf.func") and (function := _FUNCTION.match(inside)):
            return self.reference(as_name(function[1]))
        if word == "array":
            element, _, items = inside[1:-1].partition(" : ")
            numbers = _NUMBER.findall(items.replace("true", "1").replace("false", "0"))
            return tuple(_number(sign + digits, element) for sign, digits in numbers)
        if word.startswith("#"):
            return (word + inside).encode()
        kind = self.types[word + inside]
        if word.startswith(("tensor", "!quant")):
            return (kind.written or "").encode()
        return kind.dtype if kind.dtype.name else (word + inside).encode()

    def _elements(self, word: str, start: int, end: int, written_type: str) -> Tensor:
        text, kind = self._scanner.text, self.types[written_type]
        readers: dict[str, Callable[[], Stored]] = {
            "dense": lambda: dense_values(text[start:end], kind),
            "sparse": lambda: sparse_values(text[start:end], kind),
            "dense_resource": partial(resource_values, text, text[start : min(end, start + 1000)], kind),
        }
        return Tensor(kind.dtype.name, kind.shape.dims, readers.get(word, lambda: None))


def _number(written: str, kind: str) -> int | float | bool:
    is_float = kind.startswith(("f", "bf"))
    if "0x" in written:
        bits, code = int(written, 16), {"f16": "<e", "f32": "<f", "f64": "<d"}.get(kind)
        if code is None:
            return bits
        size = struct.calcsize(code)
        return float(struct.unpack(code, (bits % 256**size).to_bytes(size, "little"))[0])
    if is_float or not written.lstrip("-").isdigit():
        return float(written)
    return bool(int(written)) if kind == "i1" else int(written)
