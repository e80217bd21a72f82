"""From an op's signature and a node's attrs to the node's flat inputs and outputs."""

from dataclasses import dataclass
from typing import NamedTuple

from graphstat.model.attrs import Attrs, many, one
from graphstat.model.dtypes import DType
from graphstat.model.graph import Graph, Node
from graphstat.model.op import ArgSpec, OpSpec
from graphstat.registry.ops import op_spec

MAX_PORTS = 100_000
"""A node that claims more inputs or outputs than this has an unknown number."""

_UNKNOWN = DType(None)


@dataclass(frozen=True, slots=True)
class Side:
    """A node's inputs, or its outputs."""

    dtypes: tuple[DType, ...] | None
    """None if the attrs don't say how many there are."""
    ranges: dict[str, range]
    """The flat positions of each named argument, as far as they are known."""


class Ports(NamedTuple):
    inputs: Side
    outputs: Side


_NO_PORTS = Ports(Side(None, {}), Side(None, {}))


class OpCatalog:
    """The ops that one graph can use: its own functions, TensorFlow's ops, and those that its file declares."""

    def __init__(self, graph: Graph) -> None:
        self._functions = graph.function_by_name
        self._declared = {spec.name: spec for spec in graph.declared_ops}
        # Nodes share their attrs, so identity is a good key. The value keeps the attrs, and so their id, alive.
        self._ports: dict[tuple[str, int], tuple[Ports, Attrs]] = {}

    def spec(self, op: str) -> OpSpec | None:
        function = self._functions.get(op)
        return function.spec if function else op_spec(op) or self._declared.get(op)

    def ports(self, node: Node) -> Ports:
        key = node.op, id(node.attrs)
        found = self._ports.get(key)
        if found is None:
            spec, ports = self.spec(node.op), _NO_PORTS
            if spec:
                attrs = {**spec.defaults, **node.attrs}
                ports = Ports(_expand(spec.inputs, attrs), _expand(spec.outputs, attrs))
            found = self._ports[key] = ports, node.attrs
        return found[0]


def _expand(args: tuple[ArgSpec, ...], attrs: Attrs) -> Side:
    dtypes: list[DType] = []
    ranges = {}
    for arg in args:
        expanded = _arg_dtypes(arg, attrs)
        ranges[arg.name] = range(len(dtypes), len(dtypes) + (MAX_PORTS if expanded is None else len(expanded)))
        if expanded is None:
            return Side(None, ranges)
        dtypes += [DType(dtype.name, is_ref=True) for dtype in expanded] if arg.is_ref else expanded
    return Side(tuple(dtypes), ranges)


def _arg_dtypes(arg: ArgSpec, attrs: Attrs) -> tuple[DType, ...] | None:
    if arg.type_list_attr:
        return many(attrs.get(arg.type_list_attr), DType)
    dtype = arg.dtype or one(attrs.get(arg.type_attr), DType) or _UNKNOWN
    count = one(attrs.get(arg.number_attr), int) if arg.number_attr else 1
    return (dtype,) * count if count is not None and 0 <= count <= MAX_PORTS else None
