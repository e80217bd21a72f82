"""A proto's shapes as the text spells them, and the values of its constants."""

import math
import struct
from collections.abc import Sequence
from itertools import product

from graphstat.formats.hlo.grammar import joined
from graphstat.formats.tensorflow import schema
from graphstat.formats.tensorflow.schema import Message
from graphstat.ir.dtypes import LAYOUTS, element_size
from graphstat.ir.graph import TensorType

_ELEMENT_TYPES = {
    own.number: own.name.lower().removesuffix("_type")
    for own in schema.descriptor("HloShape").enum_types_by_name["ElementType"].values
}


def spelled_shape(shape: Message) -> str:
    name = _ELEMENT_TYPES.get(shape.element_type, f"type{shape.element_type}")
    if name in ("tuple", "buffer"):
        return f"({joined(map(spelled_shape, shape.tuple_shapes))})"
    bounded = {axis for axis, is_dynamic in enumerate(shape.is_dynamic_dimension) if is_dynamic}
    sizes = ["?" if size < 0 else "<=" * (axis in bounded) + str(size) for axis, size in enumerate(shape.dimensions)]
    return f"{name}[{joined(sizes)}]{_spelled_layout(shape.layout)}"


def _spelled_layout(layout: Message) -> str:
    tiles = "".join(f"({joined('*' if size < 0 else size for size in own.dimensions)})" for own in layout.tiles)
    numbers = {"E": layout.element_size_in_bits, "S": layout.memory_space}
    details = (tiles and f"T{tiles}") + "".join(f"{key}({number})" for key, number in numbers.items() if number)
    inside = joined(layout.minor_to_major) + (details and f":{details}")
    return inside and f"{{{inside}}}"


def literal_bytes(kind: TensorType, literal: Message) -> bytes | None:
    """None if the values are left out, or aren't as many as the shape has."""
    dtype, sizes = kind.dtype.name, list(literal.shape.dimensions)
    values = getattr(literal, f"{(kind.written or '').partition('[')[0]}s", None)
    if dtype is None or values is None or tuple(sizes) != kind.shape.dims:
        return None
    data = values if isinstance(values, bytes) else struct.pack(f"<{len(values)}{LAYOUTS[dtype].code}", *values)
    width = element_size(dtype) or 1
    if len(data) != width * math.prod(sizes):
        return None
    return _row_major(data, width, sizes, list(literal.shape.layout.minor_to_major))


def _row_major(data: bytes, width: int, sizes: Sequence[int], minor_to_major: list[int]) -> bytes | None:
    axes = list(range(len(sizes)))
    if not data or minor_to_major in ([], axes[::-1]):
        return data
    if sorted(minor_to_major) != axes:
        return None
    strides = {
        axis: width * math.prod(sizes[own] for own in minor_to_major[:n]) for n, axis in enumerate(minor_to_major)
    }
    steps = (range(0, sizes[axis] * strides[axis], strides[axis]) for axis in axes)
    return b"".join(data[start : start + width] for start in map(sum, product(*steps)))
