"""HLO's shapes, and the values of its constants."""

import re
from functools import lru_cache

from graphstat.formats.hlo.grammar import ARRAY_TYPE
from graphstat.formats.hlo.syntax import MAX_NESTING, TupleType, Type
from graphstat.ir.dtypes import LAYOUTS, DType, byte_size, element_size, pack_float
from graphstat.ir.graph import TensorType
from graphstat.ir.shape import MAX_RANK, Shape, element_count

_PART = re.compile(rf"[\s,]*+(?:({ARRAY_TYPE})|b?(\()|\))")
_SIZE = re.compile(r"\s*+(?:<=\s*+)?(\d{1,19}|\?)\s*+")
_ELEMENT = re.compile(r"[-+]?(?:nan|inf|true|false|[\d.][\w.+-]*+)(?:\(0x\w++\))?")
_DTYPES = {layout.mlir.lower(): name for name, layout in LAYOUTS.items() if "float" in name}
_DTYPES |= {
    f"{sign}{bits}": f"{name}{bits}" for sign, name in (("s", "int"), ("u", "uint")) for bits in (2, 4, 8, 16, 32, 64)
}
_DTYPES |= {"pred": "bool", "c64": "complex64", "c128": "complex128"}


def read_type(written: str) -> Type:
    """Raises ValueError."""
    open_tuples: list[list[Type]] = [[]]
    position = 0
    while position < len(written):
        if not (part := _PART.match(written, position)):
            raise ValueError
        position = part.end()
        if part[2]:
            open_tuples.append([])
            if len(open_tuples) > MAX_NESTING + 1:
                raise ValueError
        elif len(open_tuples) == 1 and not part[1]:
            raise ValueError
        else:
            element = array_type(part[1]) if part[1] else TupleType(tuple(open_tuples.pop()))
            open_tuples[-1].append(element)
    (whole,) = open_tuples[0]
    return whole


@lru_cache(4096)
def array_type(written: str) -> TensorType:
    """A bounded size counts as its bound, which is what XLA allocates."""
    name, _, rest = written.partition("[")
    listed = rest.partition("]")[0]
    sizes = [_SIZE.fullmatch(size) for size in listed.split(",")] if listed.strip() else []
    if None in sizes or len(sizes) > MAX_RANK:
        raise ValueError
    dims = tuple(None if size[1] == "?" else int(size[1]) for size in sizes if size)
    spelled = re.sub(r"\s", "", written)
    return TensorType(DType(_DTYPES.get(name)), Shape(dims), spelled, holds_data=name not in ("token", "opaque"))


def literal_bytes(kind: TensorType, written: str) -> bytes | None:
    """None if the values are left out, or aren't as many as the shape has."""
    dtype, elements = kind.dtype.name or "", _ELEMENT.findall(written)
    count = (element_count(kind.shape.dims) or 0) * (2 if dtype.startswith("complex") else 1)
    if not dtype or "..." in written or len(elements) != count:
        return None
    try:
        return b"".join(_packed(dtype, element) for element in elements)
    except (ValueError, OverflowError):
        return None


def _packed(dtype: str, element: str) -> bytes:
    if "float" in dtype or "complex" in dtype:
        return pack_float(dtype, float(element.partition("(")[0]))
    number = int({"true": "1", "false": "0"}.get(element, element))
    bits = byte_size(dtype, 8) or 8  # an int4 has a byte of its own, whose upper bits are 0
    return (number % (1 << bits)).to_bytes(element_size(dtype) or 1, "little")
