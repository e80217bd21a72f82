"""Element types, and their little-endian bytes as Python numbers."""

import struct
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    import numpy

Element: TypeAlias = bool | int | float | complex | bytes


@dataclass(frozen=True, slots=True)
class DType:
    """The value of a `type` attr. `name` is as in `tf.DType.name`, or None for a type that graphstat doesn't know."""

    name: str | None
    is_ref: bool = False


class Layout(NamedTuple):
    """How the elements of one type are stored."""

    number: int | None  # in the DataType enum, if TensorFlow has the type
    size: int | None  # bytes that hold one element, where that is fixed
    code: str  # the `struct` code of an element; of its bits, for a small float; of one half, for a complex number
    field: str  # TensorProto's typed list
    mlir: str


LAYOUTS = {
    "float32": Layout(1, 4, "f", "float_val", "f32"),
    "float64": Layout(2, 8, "d", "double_val", "f64"),
    "int32": Layout(3, 4, "i", "int_val", "i32"),
    "uint8": Layout(4, 1, "B", "int_val", "ui8"),
    "int16": Layout(5, 2, "h", "int_val", "i16"),
    "int8": Layout(6, 1, "b", "int_val", "i8"),
    "string": Layout(7, None, "", "string_val", "!tf_type.string"),
    "complex64": Layout(8, 8, "f", "scomplex_val", "complex<f32>"),
    "int64": Layout(9, 8, "q", "int64_val", "i64"),
    "bool": Layout(10, 1, "?", "bool_val", "i1"),
    "qint8": Layout(11, 1, "b", "int_val", "!tf_type.qint8"),
    "quint8": Layout(12, 1, "B", "int_val", "!tf_type.quint8"),
    "qint32": Layout(13, 4, "i", "int_val", "!tf_type.qint32"),
    "bfloat16": Layout(14, 2, "H", "half_val", "bf16"),
    "qint16": Layout(15, 2, "h", "int_val", "!tf_type.qint16"),
    "quint16": Layout(16, 2, "H", "int_val", "!tf_type.quint16"),
    "uint16": Layout(17, 2, "H", "int_val", "ui16"),
    "complex128": Layout(18, 16, "d", "dcomplex_val", "complex<f64>"),
    "float16": Layout(19, 2, "H", "half_val", "f16"),
    "resource": Layout(20, None, "", "resource_handle_val", "!tf_type.resource"),
    "variant": Layout(21, None, "", "variant_val", "!tf_type.variant"),
    "uint32": Layout(22, 4, "I", "uint32_val", "ui32"),
    "uint64": Layout(23, 8, "Q", "uint64_val", "ui64"),
    "float8_e5m2": Layout(24, 1, "B", "float8_val", "f8E5M2"),
    "float8_e4m3fn": Layout(25, 1, "B", "float8_val", "f8E4M3FN"),
    "float8_e4m3fnuz": Layout(26, 1, "B", "float8_val", "f8E4M3FNUZ"),
    "float8_e4m3b11fnuz": Layout(27, 1, "B", "float8_val", "f8E4M3B11FNUZ"),
    "float8_e5m2fnuz": Layout(28, 1, "B", "float8_val", "f8E5M2FNUZ"),
    "int4": Layout(29, 1, "B", "int_val", "i4"),
    "uint4": Layout(30, 1, "B", "int_val", "ui4"),
    "int2": Layout(31, 1, "B", "int_val", "i2"),
    "uint2": Layout(32, 1, "B", "int_val", "ui2"),
    "float4_e2m1fn": Layout(33, 1, "B", "float8_val", "f4E2M1FN"),
    "float8_e3m4": Layout(None, 1, "B", "float8_val", "f8E3M4"),
    "float8_e4m3": Layout(None, 1, "B", "float8_val", "f8E4M3"),
    "float8_e8m0fnu": Layout(None, 1, "B", "float8_val", "f8E8M0FNU"),
    "float6_e2m3fn": Layout(None, 1, "B", "float8_val", "f6E2M3FN"),
    "float6_e3m2fn": Layout(None, 1, "B", "float8_val", "f6E3M2FN"),
}
NAME_BY_NUMBER = {layout.number: name for name, layout in LAYOUTS.items() if layout.number}
_OF_ML_DTYPES = ("bfloat16", "float8_", "float6_", "float4_", "int4", "uint4", "int2", "uint2")
_BITS = {"int4": 4, "uint4": 4, "int2": 2, "uint2": 2, "float4_e2m1fn": 4, "float6_e2m3fn": 6, "float6_e3m2fn": 6}


def proto_name(dtype: str) -> str:
    """As TensorFlow's C++ tools spell it. In capitals and after DT_, as its files do."""
    return {"float32": "float", "float64": "double", "float16": "half"}.get(dtype, dtype)


def element_size(dtype: str | None) -> int | None:
    """The whole bytes that hold one element, as TensorFlow and MLIR keep even an int4 in a byte of its own."""
    return LAYOUTS[dtype].size if dtype else None


def byte_size(dtype: str | None, elements: int | None) -> int | None:
    """Of so many elements when they are packed, as two int4 are in one byte."""
    if dtype is None or elements is None or (size := LAYOUTS[dtype].size) is None:
        return None
    return (elements * _BITS.get(dtype, 8 * size) + 7) // 8


def numpy_dtype(dtype: str) -> "numpy.dtype[Any]":
    """Of a type of numbers."""
    import numpy  # slow to import

    if not dtype.startswith(_OF_ML_DTYPES):
        return numpy.dtype(dtype.removeprefix("q")).newbyteorder("<")
    import ml_dtypes

    scalar: type[numpy.generic] = getattr(ml_dtypes, dtype)
    return numpy.dtype(scalar)


def pack_float(dtype: str, number: float) -> bytes:
    """One element, or one half of a complex one."""
    if dtype.startswith(_OF_ML_DTYPES):
        return bytes(numpy_dtype(dtype).type(number).tobytes())
    return struct.pack(_number_format(dtype), number)


def unpack(dtype: str, data: bytes) -> list[Element]:
    if dtype.startswith(_OF_ML_DTYPES):
        import numpy  # slow to import

        return list(numpy.frombuffer(data, numpy_dtype(dtype)).tolist())
    numbers = [number for (number,) in struct.iter_unpack(_number_format(dtype), data)]
    if dtype.startswith("complex"):
        return [complex(real, imaginary) for real, imaginary in zip(numbers[::2], numbers[1::2], strict=True)]
    return numbers


def _number_format(dtype: str) -> str:
    return "<e" if dtype == "float16" else f"<{LAYOUTS[dtype].code}"
