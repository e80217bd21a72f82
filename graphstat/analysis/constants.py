"""Why is this file so big? Its largest constants, and those that it stores more than once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from graphstat.analysis.weights import constant_of
from graphstat.model.graph import Node
from graphstat.model.shape import Dims
from graphstat.model.tensor import Tensor

NOTABLE_BYTES = 1024
"""Below this, a constant's values take little more room than its node."""


@dataclass(frozen=True, slots=True)
class Constant:
    name: str
    function: str | None
    dtype: str | None
    shape: Dims
    bytes: int


@dataclass(frozen=True, slots=True)
class Duplicate:
    """Constants with the same dtype, shape and values."""

    names: tuple[str, ...]
    dtype: str | None
    shape: Dims
    wasted_bytes: int


def survey_constants(nodes: Iterable[tuple[str | None, Node]]) -> tuple[list[Constant], list[Duplicate]]:
    """Largest first."""
    constants = []
    alike: dict[tuple[str | None, Dims], list[tuple[str, Tensor]]] = defaultdict(list)
    for function, node in nodes:
        if (tensor := constant_of(node)) and tensor.nbytes is not None:
            constants.append(Constant(node.name, function, tensor.dtype, tensor.shape, tensor.nbytes))
            alike[tensor.dtype, tensor.shape].append((node.name, tensor))
    duplicates = []
    for (dtype, shape), named in alike.items():
        copies = defaultdict(list)
        for name, tensor in named if len(named) > 1 else ():  # only these are decoded
            if tensor.digest is not None:
                copies[tensor.digest].append((name, tensor.nbytes or 0))
        for same in copies.values():
            if len(same) > 1:
                duplicates.append(Duplicate(tuple(name for name, _ in same), dtype, shape, sum(n for _, n in same[1:])))
    constants.sort(key=lambda row: (-row.bytes, row.function or "", row.name))
    duplicates.sort(key=lambda row: (-row.wasted_bytes, row.names))
    return constants, duplicates
