"""MLIR text to ops: regions, blocks, aliases and the generic form. custom.py reads the other forms."""

import re
from collections.abc import Sequence

from graphstat.formats.mlir.attributes import Attributes
from graphstat.formats.mlir.custom import LABEL, RESULTS, STARTS_OP, CustomForm, successors_in
from graphstat.formats.mlir.dialects import DEFINITIONS
from graphstat.formats.mlir.scanner import GAP, NAME, STRING, VALUE, Scanner, as_name
from graphstat.formats.mlir.syntax import Argument, Block, Form, Op, Region, new_form
from graphstat.formats.mlir.types import read_type, read_types
from graphstat.ir.attrs import Attrs, AttrValue, many
from graphstat.ir.graph import SUCCESSORS

_RESULTS = re.compile(rf"({RESULTS}){GAP}=")
_OP_NAME = re.compile(rf"{NAME}|{STRING}")
_VALUE = re.compile(VALUE)
_NAMED = re.compile(rf"({VALUE}){GAP}:")
_BLOCK = re.compile(LABEL)
_ALIAS = re.compile(rf"([#!][\w$.-]++){GAP}=")
_LOCATION = re.compile(rf"loc(?={GAP}\()")
_REST_OF_LOCATION = re.compile(rf'(?:[^"%{{}}>/]++|{STRING})*+')
_RESOURCES = re.compile(r"\{-#.*?#-\}", re.DOTALL)
_MAX_REMEMBERED = 2000
# An op on a line of its own, as the printer writes it.
_LINE = re.compile(rf"\s*+(?:(%[^=/\n]*+)= )?([^\n]{{0,{_MAX_REMEMBERED}}}+)(?=\n{GAP}(?:[}}^]|{STARTS_OP}))")
_COLOCATION = re.compile(r'\{_class = \["([^"\\]*+)"\]')
_split_values = re.compile(f"({VALUE})").split


class Parser:
    def __init__(self, text: str, start: int, end: int) -> None:
        self.scanner = Scanner(text, start, end)
        self.attributes = Attributes(self.scanner)
        self.locations: dict[str, str] = {}
        """By alias."""
        self.unread: set[str] = set()
        """The ops in a custom form whose result types couldn't be read."""
        self._forms: dict[tuple[object, ...], Form] = {}
        self._results_left = end - start

    def top_level(self) -> list[Op]:
        scanner, ops = self.scanner, []
        while scanner.peek():
            if alias := scanner.match(_ALIAS):
                self._define(alias[1])
            elif not scanner.match(_RESOURCES):
                ops.append(self._op("builtin"))
        return ops

    def _define(self, alias: str) -> None:
        if alias.startswith("!"):
            self.attributes.types.define(alias, read_type(self.scanner))
        elif location := self.location():
            self.locations[alias] = location
        else:
            self.attributes.aliases[alias] = self.attributes.typed_value()

    def location(self) -> str:
        start = self.scanner.position
        if self.scanner.match(_LOCATION):
            return self.scanner.group()
        self.scanner.position = start
        return ""

    def region(self, dialect: str, arguments: Sequence[Argument] = ()) -> Region:
        """`dialect` is that of the ops that are written without one."""
        scanner, blocks = self.scanner, [Block("", arguments, [])]
        scanner.expect("{")
        scanner.enter()
        while True:
            self._add_familiar_ops(dialect, blocks[-1].ops)
            if scanner.take("}"):
                break
            if label := scanner.match(_BLOCK):
                blocks.append(Block(label[0], self.arguments() if scanner.peek() == "(" else (), []))
                scanner.expect(":")
            else:
                blocks[-1].ops.append(self._op(dialect))
        scanner.leave()
        first, *later = blocks[1:] if blocks[1:] and not blocks[0].ops else blocks
        return Region(first.arguments or arguments, first.ops, later)

    def arguments(self) -> list[Argument]:
        """Of a block or a function. Those of a declaration have no names."""
        scanner, arguments = self.scanner, list[Argument]()
        scanner.expect("(")
        while not scanner.take(")"):
            value = scanner.match(_NAMED)
            kind = self.attributes.types[read_type(scanner)]
            attrs = self.attributes.dictionary() if scanner.peek() == "{" else {}
            arguments.append(Argument(value[1] if value else f"%arg{len(arguments)}", kind, attrs, self.location()))
            if scanner.peek() != ")":
                scanner.expect(",")
        return arguments

    def _add_familiar_ops(self, dialect: str, ops: list[Op]) -> None:
        """The hot loop. Most lines differ from an earlier one only in their values, location and colocation."""
        scanner, forms = self.scanner, self._forms
        text, end = scanner.text, scanner.end
        while line := _LINE.match(text, scanner.position, end):
            results, rest = line.groups("")
            names = self._result_names(results) if ":" in results else results.replace(",", " ").split()
            parts, location, group = _split_line(rest)
            form = forms.get((dialect, len(names), *parts[::2]))
            if form is None:
                return
            ops.append(Op(form if group is None else form.colocated_with(group), names, parts[1::2], location))
            scanner.position = line.end()

    def _op(self, dialect: str) -> Op:
        scanner = self.scanner
        line = scanner.lookahead(_LINE)
        results = scanner.match(_RESULTS)
        op = self.named_op(dialect, self._result_names(results[1]) if results else [])
        if line and not op.regions and scanner.position == line.start() + len(line[0].rstrip()):
            parts, location, group = _split_line(line[2])
            has_the_group = group is None or (op.form.wrapped or op.form).attrs.get("_class") == (group,)
            if parts[1::2] == list(op.operands) and bool(location) == bool(op.location) and has_the_group:
                self._forms[dialect, len(op.results), *parts[::2]] = op.form
        return op

    def _result_names(self, written: str) -> list[str]:
        names = []
        for name, count in re.findall(r"(%[\w$.-]+)(?:\s*:\s*(\d{1,9}))?", _without_comments(written)):
            self._results_left -= int(count or 1) - 1
            if self._results_left < 0:
                self.scanner.fail("the ops claim more results than the file has bytes, which is the limit")
            names += [name, *(f"{name}#{index}" for index in range(1, int(count or 1)))]
        return names

    def named_op(self, dialect: str, results: Sequence[str]) -> Op:
        name = (self.scanner.match(_OP_NAME) or self.scanner.expected("an op or '}'"))[0]
        if name.startswith('"'):
            return self._generic(as_name(name), results)
        if "." not in name and name != "module" and dialect == "builtin" and name != "func":
            self.scanner.position -= len(name)
            self.scanner.expected("an op")
        full_name = {"module": "builtin.module", "func": "func.func"}.get(name) or f"{dialect}.{name}"
        return CustomForm(self, name if "." in name else full_name, results, dialect).read()

    def _generic(self, name: str, results: Sequence[str]) -> Op:
        scanner, attrs, regions = self.scanner, dict[str, AttrValue](), []
        if scanner.peek() != "(":
            scanner.expected("'('")
        operands = _VALUE.findall(_without_comments(scanner.group()))
        if scanner.peek() == "[":
            attrs[SUCCESSORS] = successors_in(scanner.group())
        if scanner.take("<"):
            attrs |= self.attributes.dictionary()
            scanner.expect(">")
        if scanner.take("("):
            while not scanner.take(")"):
                regions.append(self.region("tfg" if name.startswith("tfg.") else "func"))
                scanner.take(",")
        if scanner.peek() == "{":
            attrs |= self.attributes.dictionary()
        scanner.expect(":")
        read_types(scanner)
        scanner.expect("->")
        types = tuple(self.attributes.types[written] for written in read_types(scanner))
        if name in DEFINITIONS and regions:
            regions[0] = self._with_listed_attrs(regions[0], attrs)
        return Op(new_form(name, attrs, types), results, operands, self.location(), regions)

    def _with_listed_attrs(self, body: Region, attrs: Attrs) -> Region:
        """A function in generic form has the attrs of its arguments and results among its own."""

        def dictionaries(key: str) -> list[Attrs]:
            listed = [own for own in many(attrs.get(key), bytes) or () if re.fullmatch(rb"\{.*\}", own)]
            return [self.attributes.dictionary_in(own.decode(errors="replace")) for own in listed]

        arguments = list(body.arguments)
        for position, own in enumerate(dictionaries("arg_attrs")[: len(arguments)]):
            arguments[position] = arguments[position]._replace(attrs=own)
        return body._replace(arguments=arguments, result_attrs=dictionaries("res_attrs"))


def _without_comments(values: str) -> str:
    return re.sub("//.*", "", values)


def _split_line(line: str) -> tuple[list[str], str, bytes | None]:
    """Text and values by turns, the location, and the colocation group, which is cut out of the text."""
    before, _, location = line.partition(" loc(")
    line, location = (before, location) if location and _REST_OF_LOCATION.fullmatch(location) else (line, "")
    if "_class" in line and line.count("_class") == 1 and (group := _COLOCATION.search(line)):
        return _split_values(line[: group.start(1)] + line[group.end(1) :]), location, group[1].encode()
    return _split_values(line), location, None
