"""The types of the results of an op in a custom form, from the types that it writes."""

import re
from collections.abc import Callable
from typing import NamedTuple

from graphstat.formats.mlir.scanner import respaced
from graphstat.formats.mlir.syntax import Op
from graphstat.formats.mlir.types import UNKNOWN, Types
from graphstat.ir.graph import TensorType

CONTROL, TOKEN = "!tf_executor.control", "!tf_executor.token"
# These take their results from the op that ends their region. Some add one that orders their side effects.
FROM_TERMINATOR = {
    "tf_executor.graph": [],
    "tf_device.replicate": [],
    "tf_executor.island": [CONTROL],
    "tfl.control_node": ["!tfl.control"],
}
# In these dialects, a list of types with no arrow ends with the results'.
_DIALECTS = {"tfl", "mhlo", "stablehlo", "chlo", "arith", "math", "func", "sdy", "shape", "tensor", "tf", "tf_device"}


class WrittenTypes(NamedTuple):
    listed: list[str]
    """After the colon."""
    results: list[str] | None
    """After an arrow."""


def _as_booleans(types: list[str], count: int) -> list[str]:
    return [re.sub(r"(?:index|[su]?i\d+|b?f\d+)(?=>?$)", "i1", respaced(types[0]))]


_UNSAID: dict[str, Callable[[list[str], int], list[str]]] = {
    "tf_executor.Switch": lambda types, count: [types[0], types[0], CONTROL],
    "tf_executor._SwitchN": lambda types, count: [*[types[0]] * (count - 1), CONTROL],
    "tf_executor.Merge": lambda types, count: [types[0], "tensor<i32>", CONTROL],
    "tf_executor.NextIteration.Source": lambda types, count: [types[0], TOKEN, CONTROL],
    "tf_executor.ControlTrigger": lambda types, count: [CONTROL],
    **{f"tf_executor.{name}": lambda types, count: [types[0], CONTROL] for name in ("Enter", "Exit", "LoopCond")},
    "tfg.get_result": lambda types, count: ["!tf_type.tensor"],
    "tensor.dim": lambda types, count: ["index"],
    "tensor.extract": lambda types, count: [re.sub(r"^tensor<(?:[\d?*]+x)*(.*)>$", r"\1", respaced(types[0]))],
    "arith.cmpi": _as_booleans,
    "arith.cmpf": _as_booleans,
}
_TFG_WITHOUT_RESULTS = {f"tfg.{name}" for name in ("graph", "func", "return", "yield", "condition")}


def result_types(
    name: str, count: int, written: WrittenTypes, wrapped: Op | None, types: Types
) -> tuple[TensorType, ...] | None:
    """`count` is how many results have a name. None if the region's terminator says."""
    if name in FROM_TERMINATOR:
        return wrapped and (*(wrapped.form.types or ()), *map(types.__getitem__, FROM_TERMINATOR[name]))
    found = _written_results(name, count, written)
    if found is None or (count and len(found) != count):
        return (UNKNOWN,) * count
    return tuple(map(types.__getitem__, found))


def _written_results(name: str, count: int, written: WrittenTypes) -> list[str] | None:
    listed, results = written
    dialect = name.partition(".")[0]
    if name == "func.constant":
        return [f"({', '.join(listed)}) -> ({', '.join(results or ())})"]
    if name in _UNSAID and results is None:
        return _UNSAID[name](listed, count) if listed or name.endswith(("Trigger", "get_result")) else None
    if dialect == "tfg" and name not in _TFG_WITHOUT_RESULTS:
        return [*(results or ()), "!tf_type.control"]
    if results is not None or not count:
        return results or []
    if dialect not in _DIALECTS or not listed:
        return None
    return listed[-count:] if len(listed) >= count else listed[-1:] * count
