"""The values of a constant. They stay as text until something asks for them."""

import math
import re
import struct
from dataclasses import replace
from functools import partial

from graphstat.formats.mlir.scanner import GAP, STRING, Scanner, respaced, unquoted
from graphstat.formats.reading import Refused
from graphstat.ir.dtypes import LAYOUTS, element_size, pack_float
from graphstat.ir.graph import TensorType
from graphstat.ir.quantization import Quantization
from graphstat.ir.shape import Shape, element_count
from graphstat.ir.tensor import Stored, Tensor

_ELEMENT = re.compile(r"[-+\w.]+")
_COMMENT = re.compile(r"//[^\n]*+")
_AFTER_SIGN = re.compile(r"-\s++")
_STRINGS = re.compile(rf"//[^\n]*+|({STRING})")
_HEXADECIMAL = re.compile(rf'{GAP}"0x(\w*+)"')
# The bits, the real type, an axis or each axis with its size of block, and the scales.
_UNIFORM = re.compile(r"!quant\.uniform<[a-z]+(\d{1,2})(?:<[^>]*>)?:(\w+)(?::(\d+|\{[^}]*\}))?,([^>]*)>")
_SCALE = re.compile(r"([-+]?\d+\.?\d*(?:[eE][-+]?\d+)?)(?::(-?\d+))?")
_BLOCK = re.compile(r"(\d{1,9})(?::([1-9]\d{0,18}))?")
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
    import numpy as np  # slow to import

    dims, width = [size or 0 for size in kind.shape.dims or ()], element_size(kind.dtype.name)
    count = element_count(kind.shape.dims)
    if not width or count is None or count * width > MAX_SPARSE_BYTES:
        return None
    scanner = Scanner(written, 0, len(written))
    if not scanner.peek():
        return bytes(width)
    try:
        is_listed = scanner.peek() == "["
        numbers = _elements(scanner.group()) if is_listed else _elements(written.partition(",")[0]) * len(dims)
        indices = [[int(number) for number in numbers[axis :: len(dims)]] for axis in range(len(dims))]
        offsets = np.ravel_multi_index(np.array(indices, np.int64), dims) if dims else np.zeros(1, np.int64)
    except (Refused, ValueError, OverflowError):
        return None
    listed = written[scanner.position :].partition(",")[2]
    values = dense_values(listed, kind._replace(shape=Shape((offsets.size,))))
    if not isinstance(values, bytes):
        return None
    data = np.zeros(count, f"V{width}")
    data[offsets] = np.frombuffer(values, data.dtype)
    return data.tobytes()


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


def quantized(tensor: Tensor, result: TensorType) -> Tensor:
    """A constant's value is plain integers, and the type of its result says what they stand for."""
    found = _UNIFORM.search(result.written or "")
    if not (found and tensor.size) or element_size(tensor.dtype) != element_size(result.dtype.name):
        return tensor
    bits, real_type, axes, listed = found.groups("")
    blocks = tuple(sorted((int(axis), int(size or 1)) for axis, size in _BLOCK.findall(axes)))
    pairs = [(float(scale), float(zero_point or 0)) for scale, zero_point in _SCALE.findall(listed)]
    lengths = dict(enumerate(tensor.shape or ()))
    if not pairs or len(pairs) != math.prod(math.ceil((lengths.get(axis) or 0) / size) for axis, size in blocks):
        return tensor
    scales, zero_points = zip(*pairs, strict=True)
    quantization = Quantization(int(bits), scales, zero_points, blocks, "float64" if real_type == "f64" else "float32")
    return replace(tensor, quantization=quantization, stored_dtype=result.dtype.name)  # which has the sign


def _elements(written: str) -> list[str]:
    return _ELEMENT.findall(_AFTER_SIGN.sub("-", _COMMENT.sub("", written)))


def _packed(dtype: str, element: str) -> bytes:
    size = struct.calcsize(LAYOUTS[dtype].code)
    if element in ("true", "false"):
        return (element == "true").to_bytes(size, "little")
    is_bits = element.lstrip("-").startswith("0x")  # as an infinity or a NaN is written
    if is_bits or not ("float" in dtype or "complex" in dtype):
        return (int(element, 16 if is_bits else 10) % (1 << 8 * size)).to_bytes(size, "little")
    return pack_float(dtype, float(element))
