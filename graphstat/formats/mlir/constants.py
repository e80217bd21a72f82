"""The values of a `dense` or `dense_resource` attribute. They stay as text until something asks for them."""

import math
import re
import struct

from graphstat.formats.mlir.scanner import STRING, unquoted
from graphstat.model.dtypes import LAYOUTS
from graphstat.model.graph import TensorType
from graphstat.model.shape import element_count
from graphstat.model.tensor import Stored

_ELEMENT = re.compile(r"[-+\w.]+")


def dense_values(written: str, kind: TensorType) -> Stored:
    """`written` is what is between the angle brackets. None if it doesn't fit the type."""
    dtype, count = kind.dtype.name, element_count(kind.shape.dims)
    if dtype is None or count is None:
        return None
    if dtype == "string":
        return tuple(map(unquoted, re.findall(STRING, written))) or (b"",)
    width = LAYOUTS[dtype].size or 0
    try:
        if written.startswith('"0x'):
            data = bytes.fromhex(written[3:-1])
            if dtype == "bool" and len(data) == math.ceil(count / 8):  # a bit for each
                data = bytes(data[index // 8] >> index % 8 & 1 for index in range(count))
        else:
            data = b"".join(_packed(dtype, element) for element in _ELEMENT.findall(written)) or bytes(width)
    except (ValueError, OverflowError, struct.error):
        return None
    return data if width and len(data) in (width, width * count) else None


def resource_values(text: str, name: str, kind: TensorType) -> Stored:
    """They are at the end of the file, in hexadecimal after four bytes of alignment."""
    resources = text.rfind("{-#")
    found = re.compile(rf'\s{re.escape(name)}: "0x\w{{8}}(\w*+")').search(text, resources) if resources >= 0 else None
    return dense_values(f'"0x{found[1]}', kind) if found else None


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
        raise ValueError("the bits of a small float are not worked out")
    return struct.pack("<e" if dtype == "float16" else f"<{code}", float(element))
