"""The values of a constant. They stay as text until something asks for them."""

import math
import re
import struct
from collections.abc import Sequence
from functools import partial
from itertools import zip_longest

from graphstat.formats.mlir.scanner import GAP, STRING, Scanner, respaced, unquoted
from graphstat.formats.reading import Refused
from graphstat.ir.dtypes import LAYOUTS, element_size
from graphstat.ir.graph import TensorType
from graphstat.ir.shape import Dim, Shape, element_count
from graphstat.ir.tensor import Stored, Tensor

_ELEMENT = re.compile(r"[-+\w.]+")
_COMMENT = re.compile(r"//[^\n]*+")
_AFTER_SIGN = re.compile(r"-\s++")
_STRINGS = re.compile(rf"//[^\n]*+|({STRING})")
_HEXADECIMAL = re.compile(rf'{GAP}"0x(\w*+)"')
MAX_SPARSE_BYTES = 2**28
"""A sparse constant's values are read by filling in its zeros, and a short text can claim any number of those."""


def dense_values(written: str, kind: TensorType) -> Stored:
    """`written` is what is between the angle brackets. None if it doesn't fit the type."""
    dtype, count = kind.dtype.name, element_count(kind.shape.dims)
    if dtype is None or count is None:
        return None
    if dtype == "string":
        return tuple(map(unquoted, filter(None, _STRINGS.findall(written)))) or (b"",)
    width = LAYOUTS[dtype].size or 0
    try:
        if hexadecimal := _HEXADECIMAL.match(written):
            data = bytes.fromhex(hexadecimal[1])
            if dtype == "bool" and len(data) == math.ceil(count / 8):  # a bit for each
                data = bytes(data[index // 8] >> index % 8 & 1 for index in range(count))
        else:
            data = b"".join(_packed(dtype, element) for element in _elements(written)) or bytes(width)
    except (ValueError, OverflowError, struct.error):
        return None
    return data if width and len(data) in (width, width * count) else None


def sparse_values(written: str, kind: TensorType) -> Stored:
    """`written` is the indices and the values at them. One number stands for all, in either."""
    dims, width = kind.shape.dims or (), element_size(kind.dtype.name)
    count = element_count(kind.shape.dims)
    if not width or count is None or count * width > MAX_SPARSE_BYTES:
        return None
    scanner = Scanner(written, 0, len(written))
    if not scanner.peek():
        return bytes(width)
    try:
        is_listed = scanner.peek() == "["
        numbers = _elements(scanner.group()) if is_listed else _elements(written.partition(",")[0]) * len(dims)
        indices = list(map(int, numbers))
    except (Refused, ValueError):
        return None
    rank = len(dims) or 1
    places = [indices[start : start + rank] for start in range(0, len(indices), rank)] if dims else [[]]
    listed = written[scanner.position :].partition(",")[2]
    values = dense_values(listed, kind._replace(shape=Shape((len(places),))))
    offsets = [_offset(place, dims) for place in places]
    if not isinstance(values, bytes) or None in offsets:
        return None
    data = bytearray(count * width)
    for number, offset in enumerate(offset * width for offset in offsets if offset is not None):
        start = number * width % len(values)
        data[offset : offset + width] = values[start : start + width]
    return bytes(data)


def _offset(place: Sequence[int], dims: Sequence[Dim]) -> int | None:
    """Of an element in its flattened tensor. None if it is outside."""
    offset = 0
    for index, size in zip_longest(place, dims):
        if index is None or size is None or not 0 <= index < size:
            return None
        offset = offset * size + index
    return offset


def scalar_tensor(number: float, kind: TensorType) -> Tensor:
    """A whole number of a float type is its bits."""
    written = hex(number) if isinstance(number, int) else repr(number)
    return Tensor(kind.dtype.name, (), partial(dense_values, written, kind))


def resource_values(text: str, name: str, kind: TensorType) -> Stored:
    """They are at the end of the file, in hexadecimal after four bytes of alignment."""
    resources = text.rfind("{-#")
    entry = re.compile(rf'[\s{{,]{re.escape(respaced(name))}{GAP}:{GAP}"0x\w{{8}}(\w*+")')
    found = entry.search(text, resources) if resources >= 0 else None
    return dense_values(f'"0x{found[1]}', kind) if found else None


def _elements(written: str) -> list[str]:
    return _ELEMENT.findall(_AFTER_SIGN.sub("-", _COMMENT.sub("", written)))


def _packed(dtype: str, element: str) -> bytes:
    code = LAYOUTS[dtype].code
    size = struct.calcsize(code)
    if element in ("true", "false"):
        return (element == "true").to_bytes(size, "little")
    is_bits = element.lstrip("-").startswith("0x")  # as an infinity or a NaN is written
    if is_bits or not ("float" in dtype or "complex" in dtype):
        return (int(element, 16 if is_bits else 10) % (1 << 8 * size)).to_bytes(size, "little")
    if dtype == "bfloat16":
        (bits,) = struct.unpack("<I", struct.pack("<f", float(element)))
        return struct.pack("<H", (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    if size == 1:
        import ml_dtypes  # slow to import

        return bytes(getattr(ml_dtypes, dtype)(float(element)).tobytes())
    return struct.pack("<e" if dtype == "float16" else f"<{code}", float(element))
