"""An op in a custom form. Each op has its own, so this goes by what they share: values, brackets, regions and types.

result_types.py has the forms that leave a result's type unsaid.
"""

import re
from collections.abc import Sequence
from typing import Protocol

from graphstat.formats.mlir.attributes import SYMBOL, Attributes
from graphstat.formats.mlir.result_types import WrittenTypes, result_types
from graphstat.formats.mlir.scanner import GAP, NAME, STRING, VALUE, Scanner, as_name, unquoted
from graphstat.formats.mlir.syntax import Argument, Form, Op, Region, shared
from graphstat.formats.mlir.types import UNKNOWN, read_type, read_types
from graphstat.model.attrs import NO_ATTRS, AttrValue
from graphstat.registry.dialects import DEFINITIONS

RESULTS = r"%[\w$.-]++(?:\s*+:\s*+\d++)?(?:\s*+,\s*+%[\w$.-]++(?:\s*+:\s*+\d++)?)*+"
_BARE_OPS = r"(?:return|call|call_indirect|module|func|yield|condition)\b"
STARTS_OP = rf'(?:[A-Za-z_]\w*+\.[\w$.]++|{_BARE_OPS})(?!\s*+=)|{STRING}\s*+\(|{RESULTS}\s*+=\s*+["A-Za-z_]'
_ENDS_OP = re.compile(rf"{STARTS_OP}|\}}|\Z|\^[\w$.-]++\s*+(?::|\(\s*+{VALUE}\s*+:[^\n]*\):)|[#!][\w$.-]++\s*+=|\{{-#")
_DICTIONARY = re.compile(rf"\{{{GAP}(?:\}}|(?:{NAME}|{STRING})\s*+[=,]|{NAME}(?<!return)(?<!yield)(?<!fetch)\s*+\}})")
_VALUE, _WORD, _KEY = re.compile(VALUE), re.compile(NAME), re.compile(rf"({NAME})\s*+=")
_VALUE_LIST = re.compile(rf"{VALUE}(?:#0)?(?:\s*+,\s*+{VALUE}(?:#0)?)*+")
_VALUES = re.compile(rf"{STRING}|//.*|(as\s+)?({VALUE})(\s*=)?")
_TYPED_VALUES = re.compile(rf"\(\s*{VALUE}\s*:")
_ANOTHER_TYPE = re.compile(r",(?!\s*[%^])")
_PUNCTUATION = re.compile(r"[,=*+?|]|\^[\w$.-]++")
_TO = re.compile(r"(?:to|into)\b(?!\s*%)")
_CONSTANT = re.compile(r"(?:dense|dense_resource|sparse)<|true\b|false\b")
_MORE_OF_A_SETTING = re.compile(r"(?:x|->)\s*(?=\[)")
# A word that is followed by its value, and the attr that the generic form has for it.
_KEYWORDS = {"frame": "frame_name", "parallel_iterations": "parallel_iterations", "of": "num_outs"}
_KEYWORDS_IN_PARENTHESES = {"name": "_mlir_name", "device": "_mlir_device", "assigned_device": "_mlir_assigned_device"}
_SYMBOL_ATTRS = {"func.call": "callee", "func.constant": "value"}
_DIRECTIONS = ("EQ", "NE", "LT", "LE", "GT", "GE")


class Host(Protocol):
    """The parser, as far as a custom form needs it."""

    scanner: Scanner
    attributes: Attributes
    unread: set[str]

    def location(self) -> str: ...
    def region(self, dialect: str, arguments: Sequence[Argument] = ()) -> Region: ...
    def arguments(self) -> list[Argument]: ...
    def named_op(self, dialect: str, results: Sequence[str]) -> Op: ...


class CustomForm:
    def __init__(self, parser: Host, name: str, results: Sequence[str], dialect: str) -> None:
        self._parser, self._scanner, self._attributes = parser, parser.scanner, parser.attributes
        self._name, self._results, self._dialect = name, results, dialect
        self._attrs: dict[str, AttrValue] = {}
        self._operands: list[str] = []
        self._arguments: list[Argument] = []
        """Of its regions, where the op itself names them."""
        self._regions: list[Region] = []
        self._types = WrittenTypes([], None)
        self._wrapped: Op | None = None
        self._location = ""

    def read(self) -> Op:
        scanner, end = self._scanner, self._scanner.position
        while not (self._wrapped or self._location or scanner.ahead(_ENDS_OP)):
            self._item()
            end = scanner.position
        scanner.position = end
        types = result_types(self._name, len(self._results), self._types, self._wrapped, self._attributes.types)
        if types and UNKNOWN in types:
            self._parser.unread.add(self._name)
        if inner := self._wrapped:
            form = Form(self._name, shared(self._attrs), types, inner.form, len(self._operands))
            return Op(form, self._results, [*self._operands, *inner.operands], inner.location, inner.regions)
        regions = self._regions or ([Region(self._arguments, ())] if self._name in DEFINITIONS else [])
        return Op(Form(self._name, shared(self._attrs), types), self._results, self._operands, self._location, regions)

    def _item(self) -> None:
        scanner = self._scanner
        first = scanner.peek()
        if values := scanner.match(_VALUE_LIST):
            self._operands += _VALUE.findall(values[0])
        elif first == "{":
            self._braces()
        elif first in "([<":
            self._brackets(first)
        elif scanner.take(":"):
            self._type_list()
        elif scanner.take("->"):
            self._arrow()
        elif symbol := scanner.match(SYMBOL):
            self._symbol(as_name(symbol[1]))
        elif setting := scanner.match(_KEY):
            self._attrs[setting[1]] = self._setting()
        elif location := self._parser.location():
            self._location = location
        elif not scanner.ahead(_CONSTANT) and (word := scanner.match(_WORD)):
            self._word(word[0])
        elif not scanner.match(_PUNCTUATION):
            self._literal()

    def _braces(self) -> None:
        if self._scanner.ahead(_DICTIONARY) and self._name not in DEFINITIONS:
            self._attrs |= self._attributes.dictionary()
            return
        dialect = "tfg" if self._name.startswith("tfg.") else "builtin" if self._name == "builtin.module" else "func"
        self._regions.append(self._parser.region(dialect, self._arguments))

    def _brackets(self, opening: str) -> None:
        scanner = self._scanner
        if opening == "<" and scanner.take("<{"):
            scanner.position -= 1
            self._attrs |= self._attributes.dictionary()
            scanner.expect(">")
        elif opening == "(" and (
            self._name in DEFINITIONS or (scanner.ahead(_TYPED_VALUES) and self._name[:3] != "cf.")
        ):
            self._arguments += self._parser.arguments()
        else:
            self._values_in(scanner.group())

    def _values_in(self, group: str) -> None:
        """`%a = %b` and `%b as %a: type` both give the name %a, inside the op's regions, to the operand %b."""
        for found in _VALUES.finditer(group):
            follows_as, value, precedes_equals = found.groups()
            if follows_as:
                typed = Scanner(group, found.end(), len(group))
                kind = self._attributes.types[read_type(typed)] if typed.take(":") else UNKNOWN
                self._arguments.append(Argument(value, kind, NO_ATTRS, f"as {len(self._operands) - 1}"))
            elif precedes_equals:
                self._arguments.append(Argument(value, UNKNOWN, NO_ATTRS))
            elif value:
                self._operands.append(value)

    def _type_list(self) -> None:
        scanner = self._scanner
        if scanner.peek().isdigit():  # tfg.get_result's index
            self._attrs["number"] = self._attributes.value(is_typed=False)
            return
        if scanner.ahead(_ENDS_OP):
            return
        listed = read_types(scanner)
        while scanner.match(_ANOTHER_TYPE):
            listed += read_types(scanner)
        self._types = WrittenTypes(listed, None)
        end = scanner.position
        if scanner.match(_TO):
            self._types = WrittenTypes(listed, read_types(scanner))
        else:
            scanner.position = end
        if self._name.endswith(".while") and len(listed) == len(self._arguments):
            kinds = map(self._attributes.types.__getitem__, listed)
            self._arguments = [own._replace(type=kind) for own, kind in zip(self._arguments, kinds, strict=True)]

    def _arrow(self) -> None:
        scanner = self._scanner
        if scanner.peek() == "[":
            scanner.group()
        elif self._name in DEFINITIONS:  # whose results may have attrs, and are in its body anyway
            scanner.group() if scanner.peek() == "(" else read_type(scanner)
        else:
            results = read_types(scanner)
            while scanner.match(_ANOTHER_TYPE):
                results += read_types(scanner)
            self._types = self._types._replace(results=results)

    def _symbol(self, name: str) -> None:
        if self._name in _SYMBOL_ATTRS:
            self._attrs[_SYMBOL_ATTRS[self._name]] = self._attributes.reference(name)
        else:
            self._attrs["call_target_name" if self._name.endswith(".custom_call") else "sym_name"] = name.encode()

    def _setting(self) -> AttrValue:
        """What follows `name =`. One that is no attribute, such as `[1] x [0]`, is kept as its text."""
        scanner = self._scanner
        if scanner.peek() == "%":
            return True
        if scanner.peek() not in ("[", "("):
            return self._attributes.value(is_typed=False)
        start, _, end = scanner.position, scanner.group(), scanner.position
        while scanner.match(_MORE_OF_A_SETTING):
            _, end = scanner.group(), scanner.position
        scanner.position, text = end, scanner.text[start:end]
        is_numbers = re.fullmatch(r"\[(?:\s*-?\d{1,19}\s*,?)*+\]", text)
        return tuple(map(int, re.findall(r"-?\d+", text))) if is_numbers else text.encode()

    def _word(self, word: str) -> None:
        scanner = self._scanner
        if scanner.attached_group():
            return
        if word in ("wraps", "controls"):
            scanner.enter()
            self._wrapped = self._parser.named_op(self._dialect, ())
            scanner.leave()
        elif word == "attributes":
            self._attrs |= self._attributes.dictionary()
        elif word == "applies":
            self._attrs[word] = (scanner.match(_WORD) or scanner.expected("an op"))[0].encode()
        elif word in _KEYWORDS and self._name.startswith("tf_executor."):
            self._attrs[_KEYWORDS[word]] = self._attributes.value(is_typed=False)
        elif word in _KEYWORDS_IN_PARENTHESES and scanner.peek() == "(":
            self._attrs[_KEYWORDS_IN_PARENTHESES[word]] = unquoted(scanner.group()[1:-1].strip())
        elif word == "to" and not self._operands and self._name.endswith("_cast"):
            self._types = WrittenTypes([], read_types(scanner))
        elif word == "constant":
            self._attrs["is_constant"] = True
        elif word in ("public", "private"):
            self._attrs["sym_visibility"] = word.encode()
        elif word in _DIRECTIONS:
            self._attrs["comparison_direction"] = word.encode()

    def _literal(self) -> None:
        """Such as a constant's value, whose type is then the result's."""
        scanner = self._scanner
        start, is_constant = scanner.position, self._name.endswith((".constant", ".const_shape"))
        value = self._attributes.value(is_typed=is_constant)
        self._attrs.setdefault("value", value)
        tail = scanner.text[max(start, scanner.position - 10_000) : scanner.position]
        if is_constant and (typed := re.search(r'(?:[>\w.])\s*:\s*([!\w][^"]*)\Z', tail[max(tail.rfind("> :"), 0) :])):
            self._types = WrittenTypes([typed[1]], None)
        elif isinstance(value, bool):
            self._types = WrittenTypes(["i1"], None)
