"""Reads HLO's text, in its long and its short forms."""

import re
from functools import cache, partial
from typing import NoReturn

from graphstat.formats.hlo import grammar
from graphstat.formats.hlo.grammar import ATTRS, BRACES, NAME, PARENTHESES, STRING, TYPE
from graphstat.formats.hlo.syntax import MAX_NESTING, Computation, Form, Instruction, Metadata, Module
from graphstat.formats.hlo.types import literal_bytes, read_type
from graphstat.formats.reading import Refused
from graphstat.ir.graph import TensorType

_UP_TO_COMMENT = re.compile(rf'((?:[^"/]++|{STRING}|/(?![/*]))*+)(//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|"(?s:.*+)|\Z)')
_HEADER = re.compile(rf"\s*+HloModule\s++%?({NAME})({ATTRS})")
_TABLE = re.compile(
    rf"\s*+(FileNames|FunctionNames|FileLocations|StackFrames)((?:\s++\d++\s*+(?:{STRING}|\{{[^{{}}]*+\}}))*+)"
)
_TABLE_ROW = re.compile(rf"(\d++)\s*+({STRING}|\{{[^{{}}]*+\}})")
_OPENING = re.compile(rf"\s*+(ENTRY\s++)?%?({NAME})\s*+(?:{PARENTHESES}\s*+->\s*+{TYPE}\s*+)?\{{")
_INSTRUCTION = re.compile(rf"\s*+(ROOT\s++)?%?({NAME})\s*+=\s*+({TYPE})?\s*+([\w-]++)\s*+({PARENTHESES})({ATTRS})")
_CLOSING = re.compile(rf"\s*+\}}{ATTRS}")
_SPACE = re.compile(r"\s*+")
_METADATA = re.compile(rf",\s*+metadata=(\{{(?:[^{{}}\"]++|{STRING}|{BRACES})*+\}})")
_FIELD = re.compile(rf"(\w++)=({STRING}|\d{{1,19}})")
_OPERAND_TYPE = re.compile(TYPE)
_OPERAND = re.compile(NAME)
_NO_METADATA = Metadata()


def parse(content: str) -> Module:
    return _Parser(content).module()


def _blanked(found: re.Match[str]) -> str:
    """A comment becomes spaces, so that every offset stays as it is in the file."""
    return found[0] if found[2].startswith('"') else found[1] + " " * len(found[2])


class _Parser:
    def __init__(self, content: str) -> None:
        self._original = content
        self._text = _UP_TO_COMMENT.sub(_blanked, content.replace("\ufeff", " ", 1))
        self._position = 0
        self._tables: dict[str, dict[str, str]] = {}
        self._type, self._form, self._metadata = cache(read_type), cache(self._read_form), cache(self._read_metadata)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._position):
            self._position = found.end()
        return found

    def _refuse(self, reason: str) -> NoReturn:
        self._take(_SPACE)
        problem = "the text ends too early; is the file cut off?" if self._position == len(self._text) else reason
        raise Refused(problem, len(self._original[: self._position].encode()))

    def module(self) -> Module:
        header = self._take(_HEADER)
        while table := self._take(_TABLE):
            self._tables[table[1]] = dict(_TABLE_ROW.findall(table[2]))
        computations: list[Computation] = []
        entry = None
        while not computations or (self._take(_SPACE) and self._position < len(self._text)):
            opening = self._take(_OPENING) or self._refuse("expected a computation, such as `ENTRY main {`")
            computations.append(self._computation(opening[2]))
            entry = opening[2] if opening[1] else entry
        name, attrs = (header[1], dict(grammar.ATTR.findall(header[2]))) if header else ("", {})
        # Before XLA partitions a module, it has the same number of partitions in its header.
        is_for_several = attrs.get("num_partitions", "1") != "1" and attrs.get("is_scheduled") == "true"
        return Module(name, computations, entry or computations[-1].name, is_for_several)

    def _computation(self, name: str) -> Computation:
        instructions, root = [], None
        while found := _INSTRUCTION.match(self._text, self._position):
            try:
                instructions.append(self._instruction(found))
            except ValueError:
                self._refuse("this instruction's shape or its parameter number is malformed")
            root, self._position = found[2] if found[1] else root, found.end()
        if not (instructions and self._take(_CLOSING)):
            example = "`x = f32[2] add(a, b)`"
            self._refuse(
                f"expected an instruction such as {example}, with brackets that nest at most {MAX_NESTING} deep"
            )
        return Computation(name, instructions, root or instructions[-1].name)

    def _instruction(self, found: re.Match[str]) -> Instruction:
        _, name, kind, opcode, listed, attrs = found.groups()
        metadata = _NO_METADATA
        if "metadata=" in attrs and (stated := _METADATA.search(attrs)):
            metadata, attrs = self._metadata(stated[1]), attrs[: stated.start()] + attrs[stated.end() :]
        if opcode in ("parameter", "constant"):
            return Instruction(name, self._form(kind, opcode, attrs, listed[1:-1]), [], metadata, found.start(2))
        untyped = _OPERAND_TYPE.sub("", listed[1:-1]) if "[" in listed else listed
        return Instruction(name, self._form(kind, opcode, attrs), _OPERAND.findall(untyped), metadata, found.start(2))

    def _read_form(self, written_type: str | None, opcode: str, written_attrs: str, inside: str = "") -> Form:
        kind, attrs = self._type(written_type) if written_type else None, dict(grammar.ATTR.findall(written_attrs))
        if opcode == "constant" and isinstance(kind, TensorType):
            return Form(kind, opcode, attrs, literal=cache(partial(literal_bytes, kind, inside)))
        return Form(kind, opcode, attrs, int(inside) if opcode == "parameter" else None)

    def _read_metadata(self, written: str) -> Metadata:
        fields = dict(_FIELD.findall(written))
        file, line = fields.get("source_file"), fields.get("source_line")
        if place := self._row(
            "FileLocations", self._row("StackFrames", fields.get("stack_frame_id")).get("file_location_id")
        ):
            file, line = self._tables.get("FileNames", {}).get(place.get("file_name_id", "")), place.get("line")
        return Metadata(_text(fields.get("op_name", "")), f"{_text(file)}:{line or 0}" if file else None)

    def _row(self, table: str, number: str | None) -> dict[str, str]:
        return dict(_FIELD.findall(self._tables.get(table, {}).get(number or "", "")))


def _text(written: str) -> str:
    return grammar.unquoted(written).decode(errors="backslashreplace")
