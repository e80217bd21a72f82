"""What each converter takes, and where XLA differs from what its kernels say. Found by running those tools."""

from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from graphstat.ops import table


class KnownSizes(NamedTuple):
    of: str
    """An operand."""
    rank: int
    """The one that was tried."""
    axes: list[int]
    """Each of these must be known. If there are none, at least one size must be."""


class Support(NamedTuple):
    since: int | None = None
    """The first opset that has the op, or 0 for a converter without opsets. None if it lacks the op."""
    constant: Mapping[str, int | None] = MappingProxyType({})
    """Each operand that must be constant, and the first opset at which it needn't be."""
    needs: Mapping[str, list[str | int]] = MappingProxyType({})
    """The values that it accepts for each attr that it is particular about."""
    known_sizes: KnownSizes | None = None
    max_rank: int | None = None
    first_output_only: bool = False
    is_unconfirmed: bool = False
    """The converter has code for the op, but took no graph that was tried."""
    has_fallback: bool = False
    """It is one of TFLite's Select TF ops."""
    floats: Mapping[str, list[str]] = MappingProxyType({})
    """By the dtype of its result, the ops that TFLite's full-integer converter makes of it and leaves in float."""
    may_vary: list[str] | tuple[()] = ()
    """Operands that XLA's kernel lists as constant, and that can have any value all the same."""
    is_opaque: bool = False
    """XLA doesn't compute its result in advance, even where it knows the operands."""


@lru_cache(4096)
def support(target: str, op: str) -> Support:
    facts = (op and table.facts(f"targets/{target}", op)) or {}
    sizes = facts.pop("known_sizes", None)
    return Support(**facts, known_sizes=KnownSizes(**sizes) if sizes else None)


def tool_version(target: str) -> str:
    """Such as "tf2onnx 1.17.0"."""
    return str((table.facts(f"targets/{target}", "") or {})["tool"])
