"""Attr messages to attr values."""

from collections.abc import Callable
from types import MappingProxyType

from graphstat.formats import schema, tensors
from graphstat.model.attrs import AttrItem, AttrRef, Attrs, AttrValue, FunctionRef
from graphstat.model.dtypes import LAYOUTS, DType
from graphstat.model.shape import MAX_RANK, Shape, element_count
from graphstat.model.tensor import Stored, Tensor

_REF_OFFSET = 100
_DTYPES = {layout.number: DType(name) for name, layout in LAYOUTS.items()}
_DTYPES |= {number + _REF_OFFSET: DType(dtype.name, is_ref=True) for number, dtype in _DTYPES.items()}
_UNKNOWN_DTYPE = DType(None)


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
            return None if whole is None else tensors.stored_values(whole, dtype, element_count(dims))

        return Tensor(dtype, dims, read)
