"""A tensor whose values can be read, and what keeps one from being read."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from graphstat.diagnostics import Diagnostic
from graphstat.formats.checkpoint.entries import Chunk, Piece, in_chunks
from graphstat.ir.dtypes import element_size
from graphstat.ir.tensor import Tensor, as_run, stored_values


class StoredTensor(NamedTuple):
    name: str
    key: str | None
    """In the checkpoint."""
    role: str
    dtype: str | None
    shape: tuple[int, ...]
    nbytes: int | None
    pieces: tuple[Piece, ...] | None
    """None if its values aren't there."""
    node: str | None = None
    """The one that holds it, where that is known."""
    function: str | None = None
    stored_dtype: str | None = None
    """Of its pieces, if that is another."""
    is_one_value: bool = False
    """A constant of which the file spells out one value, as it does for a scalar or a fill."""

    @property
    def size(self) -> int:
        """Of a tensor that lacks some slices, the elements that are there."""
        return math.prod(self.shape) if self.pieces is None else sum(piece.size for piece in self.pieces)

    @property
    def is_partial(self) -> bool:
        return self.size != math.prod(self.shape)

    @property
    def has_numbers(self) -> bool:
        return self.pieces is not None and element_size(self.dtype) is not None

    @property
    def may_be_infinite(self) -> bool:
        """On purpose, as a mask is."""
        return self.role == "constant"

    @property
    def may_be_nan(self) -> bool:
        """On purpose, as the result for an input that makes no sense."""
        return self.role == "constant" and self.is_one_value


class Fault(NamedTuple):
    """A tensor that the model needs, and that can't be examined as the model would have it."""

    code: str
    name: str
    key: str | None
    message: str


class Stored(NamedTuple):
    tensors: list[StoredTensor]
    diagnostics: list[Diagnostic]
    faults: Sequence[Fault] = ()
    lacks_variables: bool = False
    """The graph has variables, and no checkpoint belongs to its file."""
    small_constants: Sequence[StoredTensor] = ()
    """Beside variables they are part of the arithmetic, so one is listed only if something is wrong with it."""
    least_variance: Callable[[StoredTensor], float | None] = lambda tensor: None
    """For a tensor whose square root the graph takes, the least value that it may have."""


def of_tensor(name: str, role: str, tensor: Tensor, node: str | None, function: str | None = None) -> StoredTensor:
    shape, stored_bytes = tuple(size or 0 for size in tensor.shape or ()), tensor.stored_bytes
    is_there = stored_bytes is not None and tensor.dtype is not None
    pieces = (Piece((0,) * len(shape), shape, partial(_chunks, as_run(tensor))),) if is_there else None
    is_one_value = tensor.size == 1 or (as_run(tensor) is tensor and stored_bytes == element_size(tensor.dtype))
    described = tensor.dtype, shape, tensor.nbytes, pieces
    return StoredTensor(name, None, role, *described, node, function, as_run(tensor).dtype, is_one_value)


def _chunks(tensor: Tensor) -> Iterator[Chunk]:
    stored = stored_values(tensor) or b""
    return in_chunks(stored[: tensor.nbytes if isinstance(stored, bytes) else tensor.size])
