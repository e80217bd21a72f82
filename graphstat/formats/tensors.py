"""A TensorProto's values, from any of its encodings to the one that the model stores."""

import math
import re
import struct

from graphstat.formats import schema, wire
from graphstat.model.dtypes import LAYOUTS
from graphstat.model.tensor import Stored

# What TensorBoard and notebooks leave in place of weights.
_STRIPPED = re.compile(rb"<stripped \d+ bytes>")


def stored_values(proto: schema.Message, dtype: str | None, size: int | None) -> Stored:
    content = proto.tensor_content
    if dtype is None or size is None or _STRIPPED.fullmatch(content):
        return None
    layout = LAYOUTS[dtype]
    listed = getattr(proto, layout.field)
    if dtype == "string":
        return _split_strings(content, size) if content else tuple(listed) or (b"",)
    if layout.size is None:
        return (content, *(item.SerializeToString() for item in listed))
    if content:
        return content if len(content) == size * layout.size else None
    packed = _pack(listed, layout.code)
    return packed[: len(packed) - len(packed) % layout.size] or bytes(layout.size)


def _pack(listed: schema.Message, code: str) -> bytes:
    if code in "fd":
        # Text can't spell a NaN's sign or payload, so those must not tell text from binary.
        return struct.pack(f"<{len(listed)}{code}", *(math.nan if math.isnan(value) else value for value in listed))
    modulus = 256 ** struct.calcsize(code)
    return struct.pack(f"<{len(listed)}{code.upper()}", *(value % modulus for value in listed))


def _split_strings(content: bytes, count: int) -> tuple[bytes, ...] | None:
    """All the lengths come first, then all the strings."""
    lengths, position = [], 0
    try:
        for _ in range(count):
            length, position = wire.read_varint(content, position)
            lengths.append(length)
    except IndexError:
        return None
    if position + sum(lengths) != len(content):
        return None
    return tuple(content[position : (position := position + length)] for length in lengths)
