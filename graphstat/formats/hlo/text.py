"""Reads HLO's text, in its long and its short forms."""

import re
from functools import cache, partial
from typing import NoReturn, TypeAlias

from graphstat.errors import shorten
from graphstat.formats.hlo import asynchronous, build
from graphstat.formats.hlo.attrs import CALLEES
from graphstat.formats.hlo.comments import without_comments
from graphstat.formats.hlo.grammar import ARRAY_TYPE, ATTR, ATTRS, NAME, PARENTHESES, STRING, TYPE
from graphstat.formats.hlo.opcodes import ASYNC_SHORTHANDS
from graphstat.formats.hlo.syntax import MAX_NESTING, NO_METADATA, Computation, Form, Instruction, Metadata, Module
from graphstat.formats.hlo.text_metadata import Tables, read_metadata
from graphstat.formats.hlo.types import literal_bytes, read_type
from graphstat.formats.reading import Refused
from graphstat.ir.graph import Graph, TensorType

_compiled = partial(re.compile, flags=re.ASCII)
_HEADER = _compiled(rf"\s*+HloModule\s++%?({NAME})")
_TABLE = _compiled(r"\s*+(FileNames|FunctionNames|FileLocations|StackFrames)\s")
_TABLE_ROW = _compiled(rf"\s*+(\d++)\s*+({STRING}|\{{[^{{}}]*+\}})")
_OPENING = _compiled(rf"\s*+(ENTRY\s++)?%?({NAME})\s*+(?:{PARENTHESES}\s*+->\s*+{TYPE}\s*+)?\{{")
_INSTRUCTION = _compiled(rf"\s*+(ROOT\s++)?%?({NAME})\s*+=\s*+({TYPE})?\s*+([\w-]++)\s*+({PARENTHESES})({ATTRS})")
_CLOSING = _compiled(r"\s*+\}")
_SPACE = _compiled(r"\s*+")
_ARRAY_TYPE = _compiled(ARRAY_TYPE)
# A name, or an instruction without a name and attrs. Few texts need it, so it is compiled on first use.
_OPERAND = rf"\s*+({TYPE})?\s*+%?({NAME})\s*+({PARENTHESES})?\s*+,?"
_WITHOUT_OPERANDS = ("parameter", "constant")
_NESTING = f"brackets nest at most {MAX_NESTING} deep"

_Attrs: TypeAlias = tuple[tuple[str, str], ...]


def read(content: str) -> Graph:
    try:
        parser = _Parser(content)
        module = parser.module()
        return build.to_graph(asynchronous.unfolded(module) if parser.opcodes & ASYNC_SHORTHANDS else module)
    except Refused as error:  # which counts characters until here
        raise Refused(error.reason, len(content[: error.offset].encode())) from None


class _Parser:
    def __init__(self, content: str) -> None:
        self._text = without_comments(content)
        self._position = 0
        self.opcodes: set[str] = set()
        self._tables: Tables = {}
        self._computations: dict[str, Computation] = {}
        self._type, self._form, self._attrs = cache(read_type), cache(self._read_form), cache(self._read_attrs)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._position):
            self._position = found.end()
        return found

    def _take_pairs(self, pattern: re.Pattern[str]) -> dict[str, str]:
        pairs = {}
        while found := self._take(pattern):
            pairs[found[1]] = found[2]
        return pairs

    def _refuse(self, reason: str) -> NoReturn:
        self._take(_SPACE)
        rest = self._text[self._position :].rstrip()
        is_cut_off = "\n" not in rest and rest.count("}") <= rest.count("{")
        raise Refused("the text ends too early; is the file cut off?" if is_cut_off else reason, self._position)

    def module(self) -> Module:
        header = self._take(_HEADER)
        attrs = self._take_pairs(ATTR)
        while table := self._take(_TABLE):
            self._tables[table[1]] = self._take_pairs(_TABLE_ROW)
        entry, last = None, None
        while last is None or (self._take(_SPACE) and self._position < len(self._text)):
            opening = self._take(_OPENING) or self._refuse(self._why_no_computation())
            if opening[1] and entry:
                raise Refused("a module has only one ENTRY", opening.start(1))
            entry, last = opening[2] if opening[1] else entry, opening[2]
            self._add_computation(last, opening.start(2))
            self._take_pairs(ATTR)
        # Before XLA partitions a module, it has the same number of partitions in its header.
        is_for_several = attrs.get("num_partitions", "1") != "1" and attrs.get("is_scheduled") == "true"
        name, computations = header[1] if header else "", list(self._computations.values())
        return Module(name, computations, entry or last, is_for_several, attrs.get("frontend_attributes", ""))

    def _why_no_computation(self) -> str:
        if _HEADER.match(self._text, self._position):
            return "a second module starts here; put each in a file of its own"
        return f"expected a computation, such as `ENTRY main {{` ({_NESTING})"

    def _add_computation(self, name: str, offset: int) -> None:
        instructions: list[Instruction] = []
        root = None
        while found := _INSTRUCTION.match(self._text, self._position):
            try:
                self._add_instruction(instructions, found)
            except ValueError:
                raise Refused("a shape, an operand or a parameter's number is malformed", found.start(2)) from None
            root, self._position = found[2] if found[1] else root, found.end()
        if not (instructions and self._take(_CLOSING)):
            self._refuse(f"expected an instruction, such as `x = f32[2] add(a, b)` ({_NESTING})")
        if name in self._computations:
            raise Refused(f"there is already a computation named {shorten(name)}", offset)
        self._computations[name] = Computation(name, instructions, root or instructions[-1].name)

    def _add_instruction(self, instructions: list[Instruction], found: re.Match[str]) -> None:
        _, name, kind, opcode, listed, written_attrs = found.groups()
        attrs, metadata, has_inline_callee = self._attrs(written_attrs)
        if has_inline_callee:
            attrs = self._with_callees_named(attrs, found)
        inside, offset = listed[1:-1], found.start(2)
        if opcode in _WITHOUT_OPERANDS:
            instructions.append(Instruction(name, self._form(kind, opcode, attrs, inside), [], metadata, offset))
            return
        names = _ARRAY_TYPE.sub("", inside) if "[" in inside else inside
        if "(" in names:
            operands = self._operands(instructions, name, inside, offset)
        else:
            operands = names.replace("%", " ").replace(",", " ").split()
        instructions.append(Instruction(name, self._form(kind, opcode, attrs), operands, metadata, offset))

    def _operands(self, instructions: list[Instruction], reader: str, listed: str, offset: int) -> list[str]:
        """Adds those that are instructions themselves, each named after its reader and its place."""
        names, position, pattern = list[str](), 0, _compiled(_OPERAND)
        while found := pattern.match(listed, position):
            (kind, name, nested), position = found.groups(), found.end()
            if nested:
                opcode, name, inside = name, f"{reader}@{len(names)}", nested[1:-1]
                has_operands = opcode not in _WITHOUT_OPERANDS
                operands = self._operands(instructions, name, inside, offset) if has_operands else []
                form = self._form(kind, opcode, (), "" if has_operands else inside)
                instructions.append(Instruction(name, form, operands, NO_METADATA, offset))
            names.append(name)
        if listed[position:].strip():
            raise ValueError
        return names

    def _with_callees_named(self, attrs: _Attrs, instruction: re.Match[str]) -> _Attrs:
        """Adds each computation that is written in place of its name."""
        names = {}
        for found in ATTR.finditer(self._text, *instruction.span(6)):
            if _is_inline_callee(found[1], found[2]):
                names[found[1]] = f"{instruction[2]}.{found[1]}.{len(self._computations)}"
                self._position = found.start(2) + 1
                self._add_computation(names[found[1]], found.start(2))
        return tuple((key, names.get(key, value)) for key, value in attrs)

    def _read_attrs(self, written: str) -> tuple[_Attrs, Metadata, bool]:
        attrs: dict[str, str] = dict(ATTR.findall(written))
        metadata = read_metadata(attrs.pop("metadata"), self._tables) if "metadata" in attrs else NO_METADATA
        return tuple(attrs.items()), metadata, any(map(_is_inline_callee, attrs, attrs.values()))

    def _read_form(self, written_type: str | None, opcode: str, attrs: _Attrs, inside: str = "") -> Form:
        self.opcodes.add(opcode)
        kind = self._type(written_type) if written_type else None
        if opcode == "constant" and isinstance(kind, TensorType):
            return Form(kind, opcode, dict(attrs), literal=cache(partial(literal_bytes, kind, inside)))
        return Form(kind, opcode, dict(attrs), int(inside) if opcode == "parameter" else None)


def _is_inline_callee(key: str, written: str) -> bool:
    return key in CALLEES and written.startswith("{")
