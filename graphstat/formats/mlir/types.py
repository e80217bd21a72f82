"""MLIR's types, as a dtype and a shape."""

import re

from graphstat.formats.mlir.scanner import NAME, Scanner, respaced
from graphstat.ir.dtypes import LAYOUTS, DType
from graphstat.ir.graph import TensorType
from graphstat.ir.shape import MAX_RANK, Shape

_HEAD = re.compile(rf"!?{NAME}")
# The usual types are quicker to match than to scan.
_PLAIN_TYPE = re.compile(r"tensor<[\w?*!.]*+>")
_PLAIN_TYPES = re.compile(rf"\((?:{_PLAIN_TYPE.pattern}(?:, )?)*+\)")
_SHAPED = re.compile(r"(?:tensor|memref|vector)<(\*x|(?:(?:\d{1,19}|\?)x)*+)(.*)>", re.DOTALL)
_ELEMENT = re.compile(r"(complex<\w+>|!?[\w.]+)(?:<(.*)>)?", re.DOTALL)
_DTYPES = {layout.mlir: name for name, layout in LAYOUTS.items()} | {"index": "int64"}
_DTYPES |= {f"si{bits}": f"int{bits}" for bits in (8, 16, 32, 64)}
_QUANTIZED = {"i8": "qint8", "u8": "quint8", "i16": "qint16", "u16": "quint16", "i32": "qint32"}
_QUANTIZED |= {"i4": "int4", "u4": "uint4", "i2": "int2", "u2": "uint2", "i64": "int64"}
_CONTROL = ("!tf_executor.control", "!tf_type.control", "!tfl.control")
_HOLD_NOTHING = (*_CONTROL, "!tf_executor.token", "none")

UNKNOWN = TensorType(DType(None), Shape(None))


def read_type(scanner: Scanner) -> str:
    """As written."""
    if plain := scanner.match(_PLAIN_TYPE):
        return plain[0]
    if scanner.peek() != "(":
        head = scanner.match(_HEAD) or scanner.expected("a type")
        return head[0] + scanner.attached_group(head[0])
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


def _as_printed(written: str) -> str:
    """The parts and the scales of a quantized type have no spaces between them."""
    text = respaced(written).replace(" : ", ":")
    return re.sub(r"\{[-+\d.eE:, ]++\}", lambda scales: scales[0].replace(" ", ""), text)


class Types(dict[str, TensorType]):
    """By how each is written."""

    def __init__(self) -> None:
        self._aliases: dict[str, str] = {}

    def define(self, alias: str, written: str) -> None:
        self._aliases[alias] = self._aliases.get(written) or _as_printed(written)

    def __missing__(self, written: str) -> TensorType:
        printed = written if _PLAIN_TYPE.fullmatch(written) else _as_printed(written)
        meant = self._aliases.get(printed, printed)
        shaped = _SHAPED.fullmatch(meant)
        dtype, contents = self._element(shaped[2] if shaped else meant)
        sizes = re.findall(r"[\d?*]+", shaped[1]) if shaped else []
        is_ranked = "*" not in sizes and len(sizes) <= MAX_RANK and (shaped or dtype.name)
        dims = tuple(None if size == "?" else int(size) for size in sizes) if is_ranked else None
        self[written] = TensorType(dtype, Shape(dims), printed, contents, meant in _CONTROL, meant not in _HOLD_NOTHING)
        return self[written]

    def _element(self, written: str) -> tuple[DType, TensorType | None]:
        """With a resource comes the type of what it holds, if that is stated."""
        found = _ELEMENT.match(written)
        found = found and _ELEMENT.match(self._aliases.get(found[1], written))
        if found is None:
            return DType(None), None
        name, inside = found[1].replace("!tf.", "!tf_type."), found[2] or ""
        if name.startswith("!quant."):
            storage = re.match(r"\w*", inside) or [""]
            return DType(_QUANTIZED.get(storage[0].replace("ui", "u")) or _DTYPES.get(storage[0])), None
        if name.endswith("ref"):
            plain = name.removesuffix("ref").removeprefix("!tf_type.")
            return DType(_DTYPES.get(plain) or (plain if plain in LAYOUTS else None), is_ref=True), None
        is_variable = name == "!tf_type.resource" and inside.count("tensor<") == 1
        return DType(_DTYPES.get(name)), self[inside] if is_variable else None
