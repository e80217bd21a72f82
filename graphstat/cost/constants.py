"""Why is this file so big? Its largest constants, and those that it stores more than once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from graphstat.model.graph import Node
from graphstat.model.shape import Dims
from graphstat.model.tensor import Tensor
from graphstat.registry.ops import constant_of

NOTABLE_BYTES = 64
"""Below this, a constant's values take less room than the rest of its node."""


@dataclass(frozen=True, slots=True)
class Constant:
    name: str
    function: str | None
    dtype: str | None
    shape: Dims
    bytes: int
    """In memory."""
    stored_bytes: int | None
    """In a binary file, which may hold one value for them all. None if the file lacks the values."""


@dataclass(frozen=True, slots=True)
class Duplicate:
    """Constants with the same dtype, shape and values. The bytes are those of all but the first."""

    names: tuple[str, ...]
    dtype: str | None
    shape: Dims
    bytes: int
    stored_bytes: int


def survey_constants(nodes: Iterable[tuple[str | None, Node]]) -> tuple[list[Constant], list[Duplicate]]:
    """Those that take most of the file come first."""
    constants = []
    alike: dict[tuple[str | None, Dims], list[tuple[Constant, Tensor]]] = defaultdict(list)
    for function, node in nodes:
        if (tensor := constant_of(node)) and tensor.nbytes is not None:
            constant = Constant(node.name, function, tensor.dtype, tensor.shape, tensor.nbytes, tensor.stored_bytes)
            constants.append(constant)
            alike[tensor.dtype, tensor.shape].append((constant, tensor))
    copies = defaultdict(list)
    for kind, group in alike.items():
        for constant, tensor in group if len(group) > 1 else ():
            if tensor.digest is not None:
                copies[kind, tensor.digest].append(constant)
    duplicates = [
        Duplicate(
            names=tuple(constant.name for constant in (first, *others)),
            dtype=first.dtype,
            shape=first.shape,
            bytes=first.bytes * len(others),
            stored_bytes=sum(constant.stored_bytes or 0 for constant in others),
        )
        for first, *others in copies.values()
        if others
    ]
    constants.sort(key=lambda row: (-_notable(row.stored_bytes), -row.bytes, row.function or "", row.name))
    duplicates.sort(key=lambda row: (-_notable(row.stored_bytes, len(row.names) - 1), -row.bytes, row.names))
    return constants, duplicates


def _notable(stored_bytes: int | None, copies: int = 1) -> int:
    each = (stored_bytes or 0) // copies
    return each * copies if each >= NOTABLE_BYTES else 0
