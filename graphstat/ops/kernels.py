"""Which devices can run a node, and what XLA knows about its op."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from graphstat.ir.attrs import AttrValue, text
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Node
from graphstat.ops import table
from graphstat.ops.ops import attr


class Kernel(NamedTuple):
    needs: Mapping[str, frozenset[str | int]]
    """The values that it accepts for each attr that it is particular about."""
    label: str
    on_host: frozenset[str]
    """The inputs and outputs that it keeps in host memory."""

    def unmet(self, node: Node) -> list[str]:
        return [key for key, allowed in self.needs.items() if not allowed.issuperset(plain_values(attr(node, key)))]


class XlaFacts(NamedTuple):
    constant_inputs: tuple[str, ...] = ()
    """The inputs whose values XLA needs in order to compile the op."""
    reads_only_shapes: bool = False
    access: str | None = None
    """What it does to a resource: `read`, `write` or `update`."""
    resource: str | None = None
    """`variable`, `stack` or `array`."""


@lru_cache(8192)
def kernels(op: str, device_type: str) -> tuple[Kernel, ...]:
    """The preferred ones first. XLA's device types are XLA_CPU_JIT and XLA_GPU_JIT."""
    by_device = table.facts("kernels", op) or {}
    fallbacks = [] if device_type.startswith("XLA_") else by_device.get("DEFAULT", [])
    return tuple(
        Kernel(
            {key: frozenset(values) for key, values in facts.get("needs", {}).items()},
            facts.get("label", ""),
            frozenset(facts.get("on_host", ())),
        )
        for facts in by_device.get(device_type, []) + fallbacks
    )


def find_kernel(node: Node, device_type: str) -> Kernel | None:
    label = text(node.attrs.get("_kernel")) or ""
    return next((k for k in kernels(node.op, device_type) if k.label == label and not k.unmet(node)), None)


def unmet_attrs(node: Node, device_type: str) -> list[str]:
    """Those that keep the node from the kernel that comes nearest."""
    return min((kernel.unmet(node) for kernel in kernels(node.op, device_type)), key=len)


def unmet_in_words(node: Node, device_type: str) -> str:
    """Such as "T=string"."""
    values = {key: dict.fromkeys(map(str, plain_values(attr(node, key)))) for key in unmet_attrs(node, device_type)}
    return ", ".join(f"{key}={','.join(values[key])}" for key in values)


@lru_cache(4096)
def xla_facts(op: str) -> XlaFacts:
    facts = table.facts("xla", op) or {}
    return XlaFacts(tuple(facts.pop("constant_inputs", ())), **facts)


def plain_values(value: AttrValue) -> list[str | int | None]:
    """As the table spells them."""
    items = value if isinstance(value, tuple) else (value,)
    return [item.name if isinstance(item, DType) else item if isinstance(item, int) else text(item) for item in items]
