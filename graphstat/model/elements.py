"""Little-endian bytes to Python numbers, for every fixed-size element type."""

import math
import struct
from typing import NamedTuple, TypeAlias

from graphstat.model.dtypes import LAYOUTS

Element: TypeAlias = bool | int | float | complex | bytes


class _SmallFloat(NamedTuple):
    exponent_bits: int
    mantissa_bits: int
    bias: int
    has_infinity: bool = False
    nans: tuple[int, ...] = ()

    def decode(self, bits: int) -> float:
        mantissa = bits % (1 << self.mantissa_bits)
        exponent = (bits >> self.mantissa_bits) % (1 << self.exponent_bits)
        sign = -1 if (bits >> (self.mantissa_bits + self.exponent_bits)) & 1 else 1
        if bits in self.nans:
            return math.nan
        if self.has_infinity and exponent == (1 << self.exponent_bits) - 1:
            return math.nan if mantissa else sign * math.inf
        significand = mantissa + (1 << self.mantissa_bits if exponent else 0)
        return sign * math.ldexp(significand, max(exponent, 1) - self.bias - self.mantissa_bits)


_SMALL_FLOATS = {
    "float16": _SmallFloat(5, 10, 15, has_infinity=True),
    "bfloat16": _SmallFloat(8, 7, 127, has_infinity=True),
    "float8_e5m2": _SmallFloat(5, 2, 15, has_infinity=True),
    "float8_e4m3fn": _SmallFloat(4, 3, 7, nans=(0x7F, 0xFF)),
    "float8_e4m3fnuz": _SmallFloat(4, 3, 8, nans=(0x80,)),
    "float8_e4m3b11fnuz": _SmallFloat(4, 3, 11, nans=(0x80,)),
    "float8_e5m2fnuz": _SmallFloat(5, 2, 16, nans=(0x80,)),
    "float4_e2m1fn": _SmallFloat(2, 1, 1),
}
# Integers narrower than their byte: the lowest value and the number of values.
_SMALL_INTS = {"int4": (-8, 16), "uint4": (0, 16), "int2": (-2, 4), "uint2": (0, 4)}


def unpack(dtype: str, data: bytes) -> list[Element]:
    numbers = [number for (number,) in struct.iter_unpack("<" + LAYOUTS[dtype].code, data)]
    if dtype in _SMALL_FLOATS:
        return [_SMALL_FLOATS[dtype].decode(bits) for bits in numbers]
    if dtype in _SMALL_INTS:
        lowest, span = _SMALL_INTS[dtype]
        return [(bits - lowest) % span + lowest for bits in numbers]
    if dtype.startswith("complex"):
        return [complex(real, imaginary) for real, imaginary in zip(numbers[::2], numbers[1::2], strict=True)]
    return numbers
