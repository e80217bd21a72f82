"""What TensorFlow Lite Micro's reference kernels take. Found by running it."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from graphstat.ir.graph import TensorType
from graphstat.ops import table

_TABLE = "targets/micro"
_Rows = Sequence[Sequence[str]]
"""Each has the types of each typed input, and then of the first result. After a * come those that it lacks."""


class Kernel(NamedTuple):
    """Inputs are known by their places."""

    method: str
    """Of MicroMutableOpResolver."""
    typed: Sequence[int] = ()
    """The inputs that `loads` and `runs` are about. There are none if the op's types weren't tried."""
    loads: _Rows = ()
    runs: _Rows = ()
    constant: Sequence[int] = ()
    no_int64: Sequence[int] = ()
    required: Sequence[int] = ()
    left_out: Sequence[int] = ()
    unset: Sequence[str] = ()
    """The options that it refuses."""
    per_tensor: Sequence[str] = ()
    """The types of weights that can't have a scale for each channel."""
    max_rank: int | None = None


@cache
def kernel(op: str) -> Kernel | None:
    facts = op and table.facts(_TABLE, op)
    return Kernel(**facts) if facts else None


@cache
def _runtime() -> dict[str, Any]:
    return table.facts(_TABLE, "") or {}


def element_size(dtype: str | None) -> int | None:
    """None if no tensor may have that dtype."""
    sizes: dict[str | None, int] = _runtime()["sizes"]
    return sizes.get(dtype)


def tried_types() -> list[str]:
    """The usual ones first."""
    return list(_runtime()["types"])


def type_name(tensor: TensorType) -> str:
    """Its dtype, with a q before it if it has a scale that kernels can tell. They know no blocks."""
    scales, dtype = tensor.quantization, tensor.dtype.name or "unknown"
    has_scale = scales is not None and len(scales.blocks) < 2 and f"q{dtype}" in _runtime()["types"]
    return f"q{dtype}" if has_scale else dtype


def takes(rows: _Rows, types: Sequence[str]) -> bool:
    return any(all(map(_has, row, types)) for row in rows)


def _has(written: str, name: str) -> bool:
    return (name in written.split()) != written.startswith("*")
