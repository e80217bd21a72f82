"""Reads values chunk by chunk, so that memory doesn't grow with a tensor. The only user of numpy."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from graphstat.model.dtypes import LAYOUTS, unpack
from graphstat.weights.statistics import Statistics
from graphstat.weights.stored import StoredTensor

Array: TypeAlias = np.ndarray[Any, Any]
BINS = 12
_NATIVE = {"float16": "<f2", "complex64": "<c8", "complex128": "<c16", "bool": "u1"}
_BY_TABLE = ("bfloat16", "float8", "float4", "int4", "uint4", "int2", "uint2")


def _decoded(dtype: str, data: bytes) -> Array:
    stored = np.frombuffer(data, _NATIVE.get(dtype, "<" + LAYOUTS[dtype].code))
    return _table(dtype)[stored] if dtype.startswith(_BY_TABLE) else stored


@cache
def _table(dtype: str) -> Array:
    """The value of each bit pattern, for a type that numpy lacks."""
    patterns = np.arange(256 ** (LAYOUTS[dtype].size or 1), dtype="<" + LAYOUTS[dtype].code)
    return np.array(unpack(dtype, patterns.tobytes()), np.float32)


def _arrays(tensor: StoredTensor) -> Iterator[tuple[Array, int]]:
    """Each with how often it repeats."""
    left, array = tensor.size, None
    for chunk in tensor.chunks() if tensor.chunks and tensor.dtype else ():
        array = _decoded(tensor.dtype or "", chunk)
        left -= len(array)
        yield array, 1
    if left and array is not None:
        yield array[-1:], left


def _real(array: Array) -> Array:
    """A complex number counts as its magnitude."""
    return (np.abs(array) if array.dtype.kind == "c" else array).astype(np.float64)


@np.errstate(all="ignore")
def statistics(tensor: StoredTensor, advance: Callable[[int], None]) -> Statistics:
    """`advance` is told how many more bytes have been read."""
    whole = Statistics()
    for array, times in _arrays(tensor):
        whole = whole.merged(_of_array(_real(array)).repeated(times))
        advance(array.nbytes)
    return whole


def _of_array(values: Array) -> Statistics:
    least, most, nan, inf = values.min(), values.max(), 0, 0
    if not (math.isfinite(least) and math.isfinite(most)):
        nan, inf = int(np.isnan(values).sum()), int(np.isinf(values).sum())
        values = values[np.isfinite(values)]
        if not len(values):
            return Statistics(nan=nan, inf=inf)
        least, most = values.min(), values.max()
    zeros, mean = int(np.count_nonzero(values == 0)), float(values.mean())
    values -= mean
    squares = float(np.square(values, out=values).sum())
    return Statistics(len(values), zeros, nan, inf, float(least), float(most), mean, squares)


@np.errstate(all="ignore")
def histogram(tensor: StoredTensor, whole: Statistics) -> tuple[int, ...] | None:
    """Of the finite values, in equal bins from the least to the most. None if those are the same."""
    width = (whole.most - whole.least) / BINS
    if not 0 < width < math.inf:
        return None
    counts = [0] * BINS
    for array, times in _arrays(tensor):
        values = _real(array)
        bins = np.minimum((values[np.isfinite(values)] - whole.least) / width, BINS - 1).astype(np.intp)
        counts = [
            before + int(more) * times for before, more in zip(counts, np.bincount(bins, minlength=BINS), strict=True)
        ]
    return tuple(counts)


@np.errstate(all="ignore")
def largest_difference(old: StoredTensor, new: StoredTensor) -> float | None:
    """Of two with one shape. None if they are equal, as NaN is to NaN here. A number is infinitely far from NaN."""
    largest = None
    for one, other in _side_by_side(old, new):
        differs = (one != other) & ~((one != one) & (other != other))
        if differs.any():
            wide = np.result_type(one, other, np.float64)
            gaps = np.abs(one[differs].astype(wide) - other[differs].astype(wide))
            largest = max(largest or 0.0, float(np.where(np.isnan(gaps), np.inf, gaps).max()))
    return largest


def _side_by_side(old: StoredTensor, new: StoredTensor) -> Iterator[tuple[Array, Array]]:
    """Equally long stretches of the two, whose chunks may end at different places."""
    ones, others = _stretches(old), _stretches(new)
    one, other = next(ones, None), next(others, None)
    while one is not None and other is not None:
        length = min(len(one), len(other))
        both_repeat = one.strides == other.strides == (0,)
        yield one[: 1 if both_repeat else length], other[: 1 if both_repeat else length]
        one = one[length:] if length < len(one) else next(ones, None)
        other = other[length:] if length < len(other) else next(others, None)


def _stretches(tensor: StoredTensor) -> Iterator[Array]:
    return (np.broadcast_to(array, (times,)) if times > 1 else array for array, times in _arrays(tensor))
