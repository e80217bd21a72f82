"""Statistics and differences of values, chunk by chunk, so that memory doesn't grow with a tensor."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from graphstat.analyses.weights.statistics import Statistics
from graphstat.ir.arrays import Array, is_fill
from graphstat.ir.tensor import Tensor

BINS = 12


def _runs(tensor: Tensor) -> Iterator[tuple[Array, int]]:
    """Each with how often it repeats."""
    return ((array[:1], len(array)) if is_fill(array) else (array, 1) for array in tensor.arrays())


def _real(array: Array) -> Array:
    """A complex number counts as its magnitude."""
    if array.dtype.kind != "c":
        return array.astype(np.float64)
    magnitudes = np.abs(array.astype(np.complex128))
    return np.where(np.isfinite(array), np.minimum(magnitudes, np.finfo(np.float64).max), magnitudes)


@np.errstate(all="ignore")
def statistics(tensor: Tensor, advance: Callable[[int], None] = lambda count: None) -> Statistics | None:
    """None if it has no numbers, but it is still held to its checksums. `advance` is told of each run of values."""
    whole = Statistics() if tensor.has_numbers else None
    for array, times in _runs(tensor):
        whole = whole and whole.merged(_of_run(_real(array), times))
        advance(len(array) * times)
    return whole


def _of_run(values: Array, times: int) -> Statistics:
    least, most, nan, inf = values.min(), values.max(), 0, 0
    if not (math.isfinite(least) and math.isfinite(most)):
        nan, inf = int(np.isnan(values).sum()) * times, int(np.isinf(values).sum()) * times
        values = values[np.isfinite(values)]
        if not len(values):
            return Statistics(nan=nan, inf=inf)
        least, most = values.min(), values.max()
    zeros, mean = int(np.count_nonzero(values == 0)), float(values.mean())
    values -= mean
    squares = float(np.square(values, out=values).sum())
    return Statistics(len(values) * times, zeros * times, nan, inf, float(least), float(most), mean, squares * times)


@np.errstate(all="ignore")
def histogram(tensor: Tensor, whole: Statistics) -> tuple[int, ...] | None:
    """Of the finite values, in equal bins from the least to the most. None if those are the same."""
    width = (whole.most - whole.least) / BINS
    if not 0 < width < math.inf:
        return None
    counts = np.zeros(BINS, np.int64)
    for array, times in _runs(tensor):
        values = _real(array)
        bins = np.minimum((values[np.isfinite(values)] - whole.least) / width, BINS - 1).astype(np.intp)
        counts += np.bincount(bins, minlength=BINS) * times
    return tuple(counts.tolist())


class Difference(NamedTuple):
    largest: float | None
    """A number is infinitely far from NaN. None for strings."""
    new_nan: int
    new_inf: int


@np.errstate(all="ignore")
def difference(old: Tensor, new: Tensor) -> Difference | None:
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


def have_same_slices(old: Tensor, new: Tensor) -> bool:
    one, other = ([(piece.start, piece.shape) for piece in tensor.pieces or ()] for tensor in (old, new))
    return one == other


def _side_by_side(old: Tensor, new: Tensor) -> Iterator[tuple[Array, Array, int]]:
    """Equally long runs of the two, whose chunks may end at different places. Each with how often it repeats."""
    ones, others = (tensor.arrays(in_order=not have_same_slices(old, new)) for tensor in (old, new))
    one, other = next(ones, None), next(others, None)
    while one is not None and other is not None:
        length = min(len(one), len(other))
        if is_fill(one) and is_fill(other):
            yield one[:1], other[:1], length
        else:
            yield one[:length], other[:length], 1
        one = one[length:] if length < len(one) else next(ones, None)
        other = other[length:] if length < len(other) else next(others, None)
