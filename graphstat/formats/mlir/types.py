"""MLIR's types, as a dtype and a shape."""

import re
from collections.abc import Mapping

from graphstat.formats.mlir.scanner import NAME, Scanner
from graphstat.model.dtypes import LAYOUTS, DType
from graphstat.model.graph import TensorType
from graphstat.model.shape import MAX_RANK, Shape

_HEAD = re.compile(rf"!?{NAME}")
# The usual types are quicker to match than to scan.
_PLAIN_TYPE = re.compile(r"tensor<[\w?*!.]*+>")
_PLAIN_TYPES = re.compile(rf"\((?:{_PLAIN_TYPE.pattern}(?:, )?)*+\)")
_SHAPED = re.compile(r"(?:tensor|memref|vector)<\s*(\*\s*x|(?:(?:\d{1,19}|\?)\s*x\s*)*+)\s*(.*)>", re.DOTALL)
_ELEMENT = re.compile(r"(complex<\w+>|!?[\w.]+)(?:<(.*)>)?", re.DOTALL)
_DTYPES = {layout.mlir: name for name, layout in LAYOUTS.items()} | {"index": "int64"}
_DTYPES |= {f"si{bits}": f"int{bits}" for bits in (8, 16, 32, 64)}
_QUANTIZED = {"i8": "qint8", "u8": "quint8", "i16": "qint16", "u16": "quint16", "i32": "qint32"}
_QUANTIZED |= {"i4": "int4", "u4": "uint4", "i2": "int2", "u2": "uint2", "i64": "int64"}

UNKNOWN = TensorType(DType(None), Shape(None))


def read_type(scanner: Scanner) -> str:
    """As written."""
    if plain := scanner.match(_PLAIN_TYPE):
        return plain[0]
    if scanner.peek() != "(":
        head = scanner.match(_HEAD) or scanner.expected("a type")
        return head[0] + scanner.attached_group()
    start = scanner.position
    scanner.group()
    scanner.expect("->")
    scanner.group() if scanner.peek() == "(" else read_type(scanner)
    return scanner.text[start : scanner.position]


def read_types(scanner: Scanner) -> list[str]:
    """One type, or any number in parentheses."""
    if plain := scanner.match(_PLAIN_TYPES):
        return _PLAIN_TYPE.findall(plain[0])
    if not scanner.take("("):
        return [read_type(scanner)]
    types = []
    while not scanner.take(")"):
        types.append(read_type(scanner))
        scanner.take(",")
    return types


class Types(dict[str, TensorType]):
    """By how each is written."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases

    def __missing__(self, written: str) -> TensorType:
        meant = self._aliases.get(written, written)
        shaped = _SHAPED.fullmatch(meant)
        dtype, contents = self._element(shaped[2] if shaped else meant)
        sizes = re.findall(r"[\d?*]+", shaped[1]) if shaped else []
        is_ranked = "*" not in sizes and len(sizes) <= MAX_RANK and (shaped or dtype.name)
        dims = tuple(None if size == "?" else int(size) for size in sizes) if is_ranked else None
        printed = re.sub(r"(?<=[<\d?*x]) +(?=[\w?*!])", "", written) if shaped and "," not in written else written
        self[written] = TensorType(dtype, Shape(dims), printed, contents)
        return self[written]

    def _element(self, written: str) -> tuple[DType, TensorType | None]:
        """With a resource comes the type of what it holds, if that is stated."""
        found = _ELEMENT.match(written)
        found = found and _ELEMENT.match(self._aliases.get(found[1], written))
        if found is None:
            return DType(None), None
        name, inside = found[1].replace("!tf.", "!tf_type."), found[2] or ""
        if name.startswith("!quant."):
            storage = re.match(r"\w*", inside.lstrip()) or [""]
            return DType(_QUANTIZED.get(storage[0].replace("ui", "u")) or _DTYPES.get(storage[0])), None
        if name.endswith("ref"):
            plain = name.removesuffix("ref").removeprefix("!tf_type.")
            return DType(_DTYPES.get(plain) or (plain if plain in LAYOUTS else None), is_ref=True), None
        is_variable = name == "!tf_type.resource" and inside.count("tensor<") == 1
        return DType(_DTYPES.get(name)), self[inside.strip()] if is_variable else None
