"""Attr messages to attr values, and a tensor's values from any of their encodings to the one that the model stores."""

import math
import re
import struct
from collections.abc import Callable
from types import MappingProxyType

from graphstat.formats.tensorflow import schema, wire
from graphstat.ir.attrs import AttrItem, AttrRef, Attrs, AttrValue, FunctionRef
from graphstat.ir.dtypes import LAYOUTS, NAME_BY_NUMBER, DType
from graphstat.ir.shape import MAX_RANK, Shape, element_count
from graphstat.ir.tensor import Stored, Tensor

REF_OFFSET = 100
_DTYPES = {number: DType(name) for number, name in NAME_BY_NUMBER.items()}
_DTYPES |= {number + REF_OFFSET: DType(dtype.name, is_ref=True) for number, dtype in _DTYPES.items()}
_UNKNOWN_DTYPE = DType(None)
# What TensorBoard and notebooks leave in place of weights.
_STRIPPED = re.compile(rb"<stripped \d+ bytes>")


def to_shape(proto: schema.Message) -> Shape:
    sizes = [dim.size for dim in proto.dim]
    if proto.unknown_rank:
        return Shape(None, malformed=bool(sizes))
    dims = tuple(size if size >= 0 else None for size in sizes)
    overflows = None not in dims and element_count(dims) is None
    return Shape(dims, malformed=overflows or len(sizes) > MAX_RANK or min(sizes, default=0) < -1)


class Values:
    def __init__(self, fill: Callable[[schema.Message], schema.Message | None]) -> None:
        """`fill` gives a tensor with the values that were left in the file, or None if the file lacks them."""
        self._fill = fill
        self.unknown_dtypes: set[int] = set()
        self._items: dict[str, Callable[[schema.Message], AttrItem]] = {
            "type": self.dtype,
            "shape": to_shape,
            "tensor": self._tensor,
            "func": lambda proto: FunctionRef(proto.name, self.attrs(proto.attr)),
            "placeholder": AttrRef,
        }

    def dtype(self, number: int) -> DType:
        if number not in _DTYPES and number > 0:
            self.unknown_dtypes.add(number)
        return _DTYPES.get(number, _UNKNOWN_DTYPE)

    def attrs(self, protos: schema.Message) -> Attrs:
        return MappingProxyType({key: self.value(protos[key]) for key in sorted(protos)})

    def value(self, proto: schema.Message) -> AttrValue:
        kind = proto.WhichOneof("value")
        if kind == "list":
            return tuple(self._item(field.name, item) for field, items in proto.list.ListFields() for item in items)
        return None if kind is None else self._item(kind, getattr(proto, kind))

    def _item(self, kind: str, proto: schema.Message) -> AttrItem:
        return self._items[kind](proto) if kind in self._items else proto

    def _tensor(self, proto: schema.Message) -> Tensor:
        dtype, dims, fill = self.dtype(proto.dtype).name, to_shape(proto.tensor_shape).dims, self._fill

        def read() -> Stored:
            whole = fill(proto)
            return None if whole is None else values_of(whole, dtype, element_count(dims))

        return Tensor(dtype, dims, read)


def values_of(proto: schema.Message, dtype: str | None, size: int | None) -> Stored:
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


def read_varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """The numbers, and the position after them. IndexError if they don't end."""
    numbers = []
    for _ in range(count):
        number, position = wire.read_varint(data, position)
        numbers.append(number)
    return numbers, position


def _split_strings(content: bytes, count: int) -> tuple[bytes, ...] | None:
    """All the lengths come first, then all the strings."""
    try:
        lengths, position = read_varints(content, 0, count)
    except IndexError:
        return None
    if position + sum(lengths) != len(content):
        return None
    return tuple(content[position : (position := position + length)] for length in lengths)
