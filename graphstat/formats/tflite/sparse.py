"""A sparse tensor's values, with the zeros that the file leaves out."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from graphstat.errors import GraphstatError
from graphstat.formats.tflite.flatbuffer import Record, label
from graphstat.formats.tflite.values import File, Numbers
from graphstat.ir.pieces import CHUNK, Chunk

Array: TypeAlias = np.ndarray[Any, Any]
# The work stays in proportion to the file.
_DENSE_PER_STORED, _SPARE_ELEMENTS = 2**10, 2**20


class Level(NamedTuple):
    """One axis, in the order of storage."""

    axis: int
    """Past the tensor's own axes come those inside a block."""
    size: int
    rows: tuple[Numbers, Numbers] | None
    """Where each row's indices start, and the indices. None if the axis is dense."""


class Sparse:
    def __init__(self, file: File, record: Record, stored: Numbers, shape: tuple[int, ...]) -> None:
        self._file, self._stored, self._shape = file, stored, shape
        self._levels = list(map(_level, record["traversal_order"], record["dim_metadata"]))
        self._blocked_axes: Sequence[int] = record["block_map"]

    @property
    def stored_bytes(self) -> int:
        """With the indices."""
        return self._stored.nbytes + sum(own.nbytes for level in self._levels for own in level.rows or ())

    @property
    def is_readable(self) -> bool:
        axes = sorted(level.axis for level in self._levels)
        is_described = axes == list(range(len(self._shape) + len(self._blocked_axes)))
        return is_described and math.prod(self._shape) <= _DENSE_PER_STORED * self._stored.span.length + _SPARE_ELEMENTS

    def chunks(self) -> Iterator[Chunk]:
        stored, size = self._file.array(self._stored), math.prod(self._shape)
        try:
            places = self._flat_places()
        except (LookupError, ValueError):
            raise GraphstatError(f"{self._file.name}: the indices of a sparse tensor are damaged") from None
        order = np.argsort(places)
        places, stored = places[order], stored[order]
        for start in range(0, size, CHUNK):
            dense = np.zeros(min(CHUNK, size - start), stored.dtype)
            inside = slice(*np.searchsorted(places, (start, start + CHUNK)))
            dense[places[inside] - start] = stored[inside]
            yield dense.tobytes()

    def _flat_places(self) -> Array:
        """Of each stored number, in the flattened tensor."""
        places: dict[int, Array] = {}
        count = 1
        for level in self._levels:
            lengths, indices = self._children(level, count)
            places = {axis: np.repeat(own, lengths) for axis, own in places.items()} | {level.axis: indices}
            count = len(indices)
        if count > self._stored.span.length:
            raise ValueError
        sizes = {level.axis: level.size for level in self._levels}
        for inner, axis in enumerate(self._blocked_axes, len(self._shape)):
            places[axis] = places[axis] * sizes[inner] + places[inner]
        return np.atleast_1d(np.ravel_multi_index([places[axis] for axis in range(len(self._shape))], self._shape))

    def _children(self, level: Level, parents: int) -> tuple[Array, Array]:
        """How many each place on the earlier axes has on this one, and their indices."""
        if level.rows is None:
            if not 0 <= parents * level.size <= self.stored_bytes * 8:
                raise ValueError
            return np.full(parents, level.size), np.arange(parents * level.size) % max(level.size, 1)
        starts, indices = (self._file.array(own).astype(np.int64) for own in level.rows)
        lengths = np.diff(starts)
        if len(lengths) != parents or lengths.sum() != len(indices) or np.any(lengths < 0):
            raise ValueError
        return lengths, indices


def _level(axis: int, record: Record) -> Level:
    starts, indices = (record.union(f"array_{part}", "SparseIndexVector") for part in ("segments", "indices"))
    if label("DimensionType", record["format"]) == "DENSE" or not (starts and indices):
        return Level(axis, record["dense_size"], None)
    return Level(axis, record["dense_size"], (Numbers.of(starts, "values"), Numbers.of(indices, "values")))
