"""Pieces as flat numpy arrays. numpy is slow to import, so this is imported only where values are read."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from graphstat.errors import GraphstatError
from graphstat.ir.dtypes import numpy_dtype
from graphstat.ir.pieces import CHUNK, Chunk, Piece
from graphstat.ir.quantization import Quantization

Array: TypeAlias = np.ndarray[Any, Any]
_LONGEST_VIEW = 2**56  # numpy counts the bytes of a view in 64 bits
_MAX_SCALED_FILL = 2**28


def is_fill(array: Array) -> bool:
    """It repeats one value, and takes no memory however long it is."""
    return array.strides == (0,)


def read(piece: Piece, dtype: str, quantization: Quantization | None) -> Iterator[Array]:
    """The numbers that it stands for. A quantized piece is a whole tensor."""
    real = _dequantizer(quantization, piece.shape) if quantization else lambda array, first: array
    done = 0
    for chunk in piece.chunks():
        array = _from_chunk(chunk, dtype)
        yield real(array, done)
        done += len(array)
    is_scaled = quantization is not None and bool(quantization.blocks)  # then a repeated integer isn't one value
    if is_scaled and piece.size - done > _MAX_SCALED_FILL:
        raise GraphstatError(f"A constant with several scales repeats one integer over {_MAX_SCALED_FILL:,} times.")
    step = CHUNK if is_scaled else _LONGEST_VIEW
    for first in range(done, piece.size, step):
        last, count = array[-1:], min(step, piece.size - first)
        yield real(last.repeat(count), first) if is_scaled else np.broadcast_to(real(last, first), count)


def _from_chunk(chunk: Chunk, dtype: str) -> Array:
    if isinstance(chunk, tuple):
        return np.array(chunk, object)
    array = np.frombuffer(chunk, numpy_dtype(dtype))
    return array if array.dtype.type.__module__ == "numpy" else array.astype(np.float32)


@np.errstate(all="ignore")
def to_chunk(array: Array, dtype: str) -> Chunk:
    return tuple(array) if array.dtype == object else array.astype(numpy_dtype(dtype)).tobytes()


def _dequantizer(quantization: Quantization, shape: tuple[int, ...]) -> Callable[[Array, int], Array]:
    scales, zero_points = np.asarray(quantization.scales), np.asarray(quantization.zero_points)
    real_dtype = np.dtype(quantization.real_dtype)
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    # So many neighbours always share a scale.
    run = math.gcd(*(strides[axis] * math.gcd(size, shape[axis]) for axis, size in quantization.blocks))

    def spread(first: int, count: int) -> tuple[Array, Array]:
        """The zero point and the scale of each of these elements."""
        starts = np.arange(first - first % run, first + count, run)
        block = np.zeros(1, np.intp)
        for axis, size in quantization.blocks:
            block = block * math.ceil(shape[axis] / size) + starts // strides[axis] % shape[axis] // size
        lengths = np.diff(starts.clip(first), append=first + count)
        return zero_points[block].astype(np.float64).repeat(lengths), scales[block].astype(np.float64).repeat(lengths)

    @np.errstate(all="ignore")
    def real(integers: Array, first: int) -> Array:
        """`first` is their place in the flattened tensor."""
        zero, scale = spread(first, len(integers)) if run else (zero_points.astype(np.float64), scales)
        values = integers - zero
        values *= scale
        return (values.round() if real_dtype.kind == "i" else values).astype(real_dtype)

    return real


def row_by_row(
    shape: tuple[int, ...], pieces: Sequence[Piece], arrays_of: Callable[[Piece], Iterator[Array]]
) -> Iterator[Array]:
    """Joins pieces that are side by side, some rows at a time."""
    readers = [(piece, _Reader(arrays_of(piece))) for piece in pieces if piece.size]
    step = max(CHUNK // math.prod(shape[1:]), 1)
    cuts = {*range(0, shape[0], step), *(piece.start[0] for piece, _ in readers), shape[0]}
    for first, end in pairwise(sorted(cuts)):
        parts = [
            (piece, reader.take((end - first) * math.prod(piece.shape[1:])))
            for piece, reader in readers
            if first in piece.span(0)
        ]
        rows = np.empty((end - first, *shape[1:]), parts[0][1].dtype)
        for piece, values in parts:
            place = [slice(start, start + size) for start, size in zip(piece.start, piece.shape, strict=True)]
            rows[:, *place[1:]] = values.reshape(-1, *piece.shape[1:])
        yield rows.ravel()


class _Reader:
    """Gives so many values at a time, wherever the arrays end."""

    def __init__(self, arrays: Iterator[Array]) -> None:
        self._arrays, self._rest = arrays, next(arrays)

    def take(self, count: int) -> Array:
        parts = []
        while count > len(self._rest):
            parts.append(self._rest)
            count -= len(self._rest)
            self._rest = next(self._arrays)
        parts.append(self._rest[:count])
        self._rest = self._rest[count:]
        return np.concatenate(parts)
