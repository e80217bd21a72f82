"""The signatures of TensorFlow's ops."""

from collections.abc import Callable
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from graphstat.ir.attrs import NO_ATTRS, AttrItem, AttrValue, FunctionRef, one
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Node
from graphstat.ir.op import ArgSpec, AttrSpec, OpSpec
from graphstat.ir.shape import Shape
from graphstat.ir.tensor import Tensor
from graphstat.ops import table
from graphstat.ops.families import CONSTANTS

_DECODERS: dict[str, Callable[[Any], AttrItem]] = {
    "string": lambda text: text.encode("latin-1"),
    "int": int,
    "bool": bool,
    "float": float.fromhex,
    "type": DType,
    "shape": lambda dims: Shape(None if dims is None else tuple(dims)),
    "func": lambda name: FunctionRef(name, NO_ATTRS),
    "tensor": lambda parts: Tensor(parts[0], tuple(parts[1]), lambda: bytes.fromhex(parts[2])),
}


def item_kind(kind: str) -> str:
    """`int` for both `int` and `list(int)`."""
    return kind.removeprefix("list(").removesuffix(")")


@lru_cache(4096)
def op_spec(op: str) -> OpSpec | None:
    facts = table.facts("ops", op)
    if facts is None:
        return None
    attrs = facts.get("attrs", ())
    return OpSpec(
        name=op,
        inputs=tuple(map(_arg, facts.get("inputs", ()))),
        outputs=tuple(map(_arg, facts.get("outputs", ()))),
        attrs=tuple(AttrSpec(a["name"], a["kind"], _items(a, a.get("allowed", ())), a.get("minimum")) for a in attrs),
        defaults=MappingProxyType({a["name"]: _default(a) for a in attrs if "default" in a}),
        is_stateful=facts.get("is_stateful", False),
        removed_in=facts.get("removed_in"),
    )


def attr(node: Node, name: str) -> AttrValue:
    """The node's attr in the common form, else its op's default."""
    if node.common and name in node.common.attrs:
        return node.common.attrs[name]
    if name in node.attrs:
        return node.attrs[name]
    spec = op_spec(node.kind)
    return spec.defaults.get(name) if spec else None


def constant_of(node: Node) -> Tensor | None:
    return one(node.attrs.get("value"), Tensor) if node.kind in CONSTANTS else None


def _arg(facts: dict[str, Any]) -> ArgSpec:
    dtype = facts.pop("dtype", None)
    return ArgSpec(**facts, dtype=DType(dtype) if dtype else None)


def _items(facts: dict[str, Any], items: list[Any]) -> tuple[AttrItem, ...]:
    return tuple(map(_DECODERS[item_kind(facts["kind"])], items))


def _default(facts: dict[str, Any]) -> AttrValue:
    if facts["kind"].startswith("list"):
        return _items(facts, facts["default"])
    return _DECODERS[facts["kind"]](facts["default"])
