"""An op in a custom form. Each op has its own, so this goes by what they share: values, brackets, regions and types.

result_types.py has the forms that leave a result's type unsaid.
"""

import re
from collections.abc import Sequence
from typing import Protocol

from graphstat.formats.mlir.attributes import SYMBOL, Attributes
from graphstat.formats.mlir.dialects import DEFINITIONS
from graphstat.formats.mlir.result_types import WrittenTypes, result_types
from graphstat.formats.mlir.scanner import GAP, NAME, STRING, VALUE, Scanner, as_name, respaced, unquoted
from graphstat.formats.mlir.syntax import Argument, Op, Region, new_form
from graphstat.formats.mlir.types import UNKNOWN, read_type, read_types
from graphstat.ir.attrs import NO_ATTRS, Attrs, AttrValue, many
from graphstat.ir.graph import SUCCESSORS

LABEL = r"\^[\w$.-]++"
_RESULT = rf"%[\w$.-]++(?:{GAP}:{GAP}\d++)?"
RESULTS = rf"{_RESULT}(?:{GAP},{GAP}{_RESULT})*+"
_BARE_OPS = r"(?:return|call|call_indirect|module|func|yield|condition)\b"
STARTS_OP = rf'{RESULTS}{GAP}={GAP}["A-Za-z_]|(?:[A-Za-z_]\w*+\.[\w$.]++|{_BARE_OPS})(?!{GAP}=)|{STRING}{GAP}\('
_ENDS_OP = re.compile(rf"{STARTS_OP}|\}}|\Z|[#!][\w$.-]++{GAP}=|\{{-#")
_DICTIONARY = re.compile(rf"\{{{GAP}(?:\}}|(?:{NAME}|{STRING}){GAP}[=,]|{NAME}(?<!return)(?<!yield)(?<!fetch){GAP}\}})")
_VALUE, _WORD, _KEY, _LABEL = re.compile(VALUE), re.compile(NAME), re.compile(rf"({NAME}){GAP}="), re.compile(LABEL)
_VALUE_LIST = re.compile(rf"{VALUE}(?:#0)?(?:\s*+,\s*+{VALUE}(?:#0)?)*+")
_VALUES = re.compile(rf"{STRING}|//.*|(\bas{GAP})?({VALUE})({GAP}=)?")
_TYPED_VALUES = re.compile(rf"\({GAP}{VALUE}{GAP}:")
_ANOTHER_TYPE = re.compile(rf",(?!{GAP}[%^\[])")
_PUNCTUATION = re.compile(r"[,=*+?|]")
_TO = re.compile(rf"(?:to|into)\b(?!{GAP}%)")
_CONSTANT = re.compile(rf"(?:dense|dense_resource|sparse){GAP}<|true\b|false\b")
_MORE_OF_A_SETTING = re.compile(rf"(x|->)(?={GAP}\[)")
_PROPERTIES = re.compile(rf"<(?={GAP}\{{)")
_RANGE = re.compile(r"(\d{1,19}) : (\d{1,19})(?: : (\d{1,19}))?")
# A word that is followed by its value, and the attr that the generic form has for it.
_KEYWORDS = {"frame": "frame_name", "parallel_iterations": "parallel_iterations", "of": "num_outs"}
_KEYWORDS_IN_PARENTHESES = {"name": "_mlir_name", "device": "_mlir_device", "assigned_device": "_mlir_assigned_device"}
_SYMBOL_ATTRS = {"func.call": "callee", "func.constant": "value"}
# The attr that an op of Shardy writes in angle brackets, where that is not its sharding.
_IN_ANGLE_BRACKETS = {"sdy.mesh": "mesh", "sdy.named_computation": "name"}
_WRITE_AXES_FIRST = {f"sdy.all_{name}" for name in ("gather", "reduce", "slice", "to_all")}
_WRITE_AXES_FIRST |= {"sdy.reduce_scatter", "sdy.replicated_to_unreduced", "sdy.sharded_to_unreduced"}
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
        self._result_attrs: list[Attrs] = []
        self._types = WrittenTypes([], None)
        self._wrapped: Op | None = None
        self._location = ""

    def read(self) -> Op:
        scanner, end = self._scanner, self._scanner.position
        while not (self._wrapped or self._location or self._is_at_end()):
            self._item()
            end = scanner.position
        scanner.position = end
        types = result_types(self._name, len(self._results), self._types, self._wrapped, self._attributes.types)
        if types and UNKNOWN in types:
            self._parser.unread.add(self._name)
        form = new_form(self._name, self._attrs, types)
        if inner := self._wrapped:
            form = form._replace(wrapped=inner.form, own_operands=len(self._operands))
            return Op(form, self._results, [*self._operands, *inner.operands], inner.location, inner.regions)
        regions = self._regions
        if self._name in DEFINITIONS:
            regions = [(regions or [Region(self._arguments, ())])[0]._replace(result_attrs=self._result_attrs)]
        return Op(form, self._results, self._operands, self._location, regions)

    def _is_at_end(self) -> bool:
        """A label is the next block's if a colon follows it, and else one that the op branches to."""
        scanner, start = self._scanner, self._scanner.position
        if scanner.peek() != "^" or not scanner.match(_LABEL):
            return bool(scanner.lookahead(_ENDS_OP))
        if scanner.peek() == "(":
            scanner.group()
        starts_block = scanner.take(":")
        scanner.position = start
        return starts_block

    def _item(self) -> None:
        scanner = self._scanner
        first = scanner.peek()
        if values := scanner.match(_VALUE_LIST):
            self._operands += _VALUE.findall(values[0])
        elif first in "{[" and self._name in _WRITE_AXES_FIRST and not self._operands:
            self._attrs["axes"] = respaced(scanner.group()).encode()
        elif first == "^":
            self._add_successors((scanner.match(_LABEL) or scanner.expected("a block's label"))[0])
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
            self._attrs[setting[1]] = self._setting(setting[1])
        elif location := self._parser.location():
            self._location = location
        elif not scanner.lookahead(_CONSTANT) and (word := scanner.match(_WORD)):
            self._word(word[0])
        elif not scanner.match(_PUNCTUATION):
            self._literal()

    def _add_successors(self, written: str) -> None:
        if labels := successors_in(written):
            self._attrs[SUCCESSORS] = (*(many(self._attrs.get(SUCCESSORS), bytes) or ()), *labels)

    def _braces(self) -> None:
        if self._scanner.lookahead(_DICTIONARY) and self._name not in DEFINITIONS:
            self._attrs |= self._attributes.dictionary()
            return
        dialect = "tfg" if self._name.startswith("tfg.") else "builtin" if self._name == "builtin.module" else "func"
        self._regions.append(self._parser.region(dialect, self._arguments))

    def _brackets(self, opening: str) -> None:
        scanner = self._scanner
        if scanner.match(_PROPERTIES):
            self._attrs |= self._attributes.dictionary()
            scanner.expect(">")
        elif opening == "(" and (
            self._name in DEFINITIONS or (scanner.lookahead(_TYPED_VALUES) and SUCCESSORS not in self._attrs)
        ):
            self._arguments += self._parser.arguments()
        elif opening == "<" and self._name.startswith("sdy."):
            self._attrs[_IN_ANGLE_BRACKETS.get(self._name, "sharding")] = respaced(scanner.group()).encode()
        elif opening == "[" and self._name == "stablehlo.slice":
            written = _RANGE.findall(respaced(scanner.group()))
            ranges = [(int(start), int(limit), int(step or 1)) for start, limit, step in written]
            self._attrs |= zip(("start_indices", "limit_indices", "strides"), zip(*ranges, strict=True), strict=False)
        elif opening == "[" and self._name.endswith(".get_tuple_element"):
            self._attrs["index"] = self._setting("index")
        else:
            group = scanner.group()
            self._add_successors(group)
            self._values_in(group)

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
        if self._is_at_end():
            return
        listed = self._listed_types()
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
        elif self._name in DEFINITIONS:  # whose results' types are in its body anyway
            if scanner.peek() == "(":
                self._result_attrs = [result.attrs for result in self._parser.arguments()]
            else:
                read_type(scanner)
        else:
            self._types = self._types._replace(results=self._listed_types())

    def _listed_types(self) -> list[str]:
        listed = read_types(self._scanner)
        while self._scanner.match(_ANOTHER_TYPE):
            listed += read_types(self._scanner)
        return listed

    def _symbol(self, name: str) -> None:
        if self._name in _SYMBOL_ATTRS:
            self._attrs[_SYMBOL_ATTRS[self._name]] = self._attributes.reference(name)
        else:
            self._attrs["call_target_name" if self._name.endswith(".custom_call") else "sym_name"] = name.encode()

    def _setting(self, key: str) -> AttrValue:
        """What follows `name =`. One that is no attribute, such as `[1] x [0]`, is kept as its text."""
        scanner = self._scanner
        if scanner.peek() == "%":
            return True
        if scanner.peek() not in ("[", "("):
            return self._attributes.value(is_typed=False)
        text, end = respaced(scanner.group()), scanner.position
        while joint := scanner.match(_MORE_OF_A_SETTING):
            space = " " if key.endswith("_dims") else ""
            text, end = f"{text}{space}{joint[1]}{space}{respaced(scanner.group())}", scanner.position
        scanner.position = end
        is_numbers = re.fullmatch(r"\[(?:-?\d{1,19}(?:, )?)*+\]", text)
        return tuple(map(int, re.findall(r"-?\d+", text))) if is_numbers else text.encode()

    def _word(self, word: str) -> None:
        scanner = self._scanner
        if scanner.attached_group(word):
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
            self._attrs[_KEYWORDS_IN_PARENTHESES[word]] = unquoted(respaced(scanner.group())[1:-1])
        elif word == "to" and not self._operands and self._name.endswith("_cast"):
            self._types = WrittenTypes([], read_types(scanner))
        elif word == "constant":
            self._attrs["is_constant"] = True
        elif word in ("public", "private"):
            self._attrs["sym_visibility"] = word.encode()
        elif word in _DIRECTIONS:
            self._attrs["comparison_direction"] = word.encode()
        elif self._name in ("arith.cmpi", "arith.cmpf") and not self._operands:
            self._attrs["predicate"] = word.encode()

    def _literal(self) -> None:
        """Such as a constant's value, whose type is then the result's."""
        value, kind = self._attributes.typed_value(is_typed=self._name.endswith((".constant", ".const_shape")))
        self._attrs.setdefault("value", value)
        if kind:
            self._types = WrittenTypes([kind], None)


def successors_in(written: str) -> tuple[bytes, ...]:
    return tuple(label.encode() for label in re.findall(rf"{STRING}|//.*|({LABEL})", written) if label)
