"""Reads values chunk by chunk, so that memory doesn't grow with a tensor."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from graphstat.analyses.weights.statistics import Statistics
from graphstat.analyses.weights.tensors import StoredTensor
from graphstat.formats.checkpoint.entries import CHUNK, Chunk, Piece
from graphstat.ir.dtypes import numpy_dtype

Array: TypeAlias = np.ndarray[Any, Any]
BINS = 12


def _decoded(tensor: StoredTensor, chunk: Chunk) -> Array:
    if isinstance(chunk, tuple):
        return np.array(chunk, object)
    array = np.frombuffer(chunk, numpy_dtype(tensor.stored_dtype or tensor.dtype or ""))
    return array if array.dtype.type.__module__ == "numpy" else array.astype(np.float32)


def _arrays(tensor: StoredTensor, pieces: Sequence[Piece] | None = None) -> Iterator[tuple[Array, int]]:
    """Of these pieces, else of all. Each with how often it repeats."""
    for piece in pieces or tensor.pieces or ():
        left, array = piece.size, None
        for chunk in piece.chunks():
            array = _decoded(tensor, chunk)
            left -= len(array)
            yield array, 1
        if left > 0 and array is not None:
            yield array[-1:], left


def _real(array: Array) -> Array:
    """A complex number counts as its magnitude."""
    if array.dtype.kind != "c":
        return array.astype(np.float64)
    magnitudes = np.abs(array.astype(np.complex128))
    return np.where(np.isfinite(array), np.minimum(magnitudes, np.finfo(np.float64).max), magnitudes)


@np.errstate(all="ignore")
def statistics(tensor: StoredTensor, advance: Callable[[int], None] = lambda nbytes: None) -> Statistics:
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


def verify(tensor: StoredTensor) -> None:
    """Reading a tensor tests its checksums."""
    for piece in tensor.pieces or ():
        for _ in piece.chunks():
            pass


class Difference(NamedTuple):
    largest: float | None
    """A number is infinitely far from NaN. None for strings."""
    new_nan: int
    new_inf: int


@np.errstate(all="ignore")
def difference(old: StoredTensor, new: StoredTensor) -> Difference | None:
    """Of two with one shape, which are whole or have the same slices. None if they are equal, as NaN is to NaN here."""
    found = None
    for one, other, times in _side_by_side(old, new):
        differs = (one != other) & ~((one != one) & (other != other))
        if not differs.any():
            continue
        if not new.has_numbers:
            found = Difference(None, 0, 0)
            continue
        wide = np.result_type(one, other, np.float64)
        before, after = one[differs].astype(wide), other[differs].astype(wide)
        gaps = np.abs(before - after)
        largest = float(np.where(np.isnan(gaps), np.inf, gaps).max())
        nan, inf = int(np.isnan(after).sum()) * times, int((np.isinf(after) & ~np.isinf(before)).sum()) * times
        found = found or Difference(0.0, 0, 0)
        found = Difference(max(found.largest or 0.0, largest), found.new_nan + nan, found.new_inf + inf)
    return found


def have_same_slices(old: StoredTensor, new: StoredTensor) -> bool:
    one, other = ([(piece.start, piece.shape) for piece in tensor.pieces or ()] for tensor in (old, new))
    return one == other


def _side_by_side(old: StoredTensor, new: StoredTensor) -> Iterator[tuple[Array, Array, int]]:
    """Equally long stretches of the two, whose chunks may end at different places. Each with how often it repeats."""
    ones, others = map(_stretches if have_same_slices(old, new) else _row_by_row, (old, new))
    one, other = next(ones, None), next(others, None)
    while one is not None and other is not None:
        length = min(len(one), len(other))
        if one.strides == other.strides == (0,):
            yield one[:1], other[:1], length
        else:
            yield one[:length], other[:length], 1
        one = one[length:] if length < len(one) else next(ones, None)
        other = other[length:] if length < len(other) else next(others, None)


def _stretches(tensor: StoredTensor, pieces: Sequence[Piece] | None = None) -> Iterator[Array]:
    return (np.broadcast_to(array, (times,)) if times > 1 else array for array, times in _arrays(tensor, pieces))


def _row_by_row(tensor: StoredTensor) -> Iterator[Array]:
    """Pieces that are side by side are joined, some rows at a time."""
    pieces = [piece for piece in tensor.pieces or () if piece.size]
    if all(piece.shape[1:] == tensor.shape[1:] for piece in pieces):
        yield from _stretches(tensor)
        return
    readers = [(piece, _Reader(_stretches(tensor, [piece]))) for piece in pieces]
    step = max(CHUNK // math.prod(tensor.shape[1:]), 1)
    cuts = {*range(0, tensor.shape[0], step), *(piece.start[0] for piece in pieces), tensor.shape[0]}
    for first, end in pairwise(sorted(cuts)):
        parts = [
            (piece, reader.take((end - first) * math.prod(piece.shape[1:])))
            for piece, reader in readers
            if first in piece.span(0)
        ]
        rows = np.empty((end - first, *tensor.shape[1:]), parts[0][1].dtype)
        for piece, values in parts:
            place = [slice(start, start + size) for start, size in zip(piece.start, piece.shape, strict=True)]
            rows[:, *place[1:]] = values.reshape(-1, *piece.shape[1:])
        yield rows.ravel()


class _Reader:
    """Gives so many values at a time, wherever the stretches end."""

    def __init__(self, stretches: Iterator[Array]) -> None:
        self._stretches, self._rest = stretches, next(stretches)

    def take(self, count: int) -> Array:
        parts = []
        while count > len(self._rest):
            parts.append(self._rest)
            count -= len(self._rest)
            self._rest = next(self._stretches)
        parts.append(self._rest[:count])
        self._rest = self._rest[count:]
        return np.concatenate(parts)
