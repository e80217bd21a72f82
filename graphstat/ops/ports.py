"""From an op's signature and a node's attrs to the node's flat inputs and outputs."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from graphstat.errors import GraphstatError
from graphstat.ir.attrs import Attrs, LoadedAttrs, many, one
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Graph, Node
from graphstat.ir.op import ArgSpec, OpSpec
from graphstat.ops.ops import op_spec

MAX_PORTS = 100_000
"""A node that claims more inputs or outputs than this has an unknown number."""
MAX_CLAIMED_OUTPUTS = 500_000
"""In the whole graph, of the nodes that have more than a few. A short attr can claim any number."""
_FEW = 16

_UNKNOWN = DType(None)


class Side(NamedTuple):
    """A node's inputs, or its outputs."""

    dtypes: tuple[DType, ...] | None
    """None if the attrs don't say how many there are."""
    ranges: dict[str, range]
    """The flat positions of each named argument, as far as they are known."""


class Ports(NamedTuple):
    inputs: Side
    outputs: Side

    @property
    def dtypes(self) -> tuple[DType, ...]:
        """Of both, as far as they are known."""
        return (self.inputs.dtypes or ()) + (self.outputs.dtypes or ())


@dataclass(slots=True, eq=False)
class Operation:
    """An op with its attrs. Nodes share one if they differ only in name, inputs, device and colocation.

    Most nodes of a large graph do, so what follows from the op and its attrs alone is cached by its Operation.
    """

    node: Node
    """One of those nodes."""
    spec: OpSpec | None
    ports: Ports


class OpCatalog:
    """The ops that one graph can use: its own functions, TensorFlow's ops, and those that its file declares."""

    def __init__(self, graph: Graph) -> None:
        self._functions = graph.function_by_name
        self._declared = {spec.name: spec for spec in graph.declared_ops}
        self._operations: dict[Hashable, Operation] = {}
        self._unchecked: Graph | None = graph

    def spec(self, op: str) -> OpSpec | None:
        function = self._functions.get(op)
        return function.spec if function else op_spec(op) or self._declared.get(op)

    def operation(self, node: Node) -> Operation:
        if not isinstance(node.attrs, LoadedAttrs) or node.regions:
            return self._new_operation(node)
        key = node.op, node.attrs.fingerprint, node.result_types
        operation = self._operations.get(key)
        if operation is None:
            operation = self._operations[key] = self._new_operation(node)
        return operation

    def ports(self, node: Node) -> Ports:
        return self.operation(node).ports

    def _new_operation(self, node: Node) -> Operation:
        spec = self.spec(node.op)
        inputs = outputs = Side(None, {})
        if spec:
            attrs = {**spec.defaults, **node.attrs}
            inputs, outputs = _expand(spec.inputs, attrs), _expand(spec.outputs, attrs)
        if node.result_types is not None:
            outputs = Side(tuple(result.dtype for result in node.result_types), outputs.ranges)
            if same_work := spec is None and op_spec(node.kind):
                # Such a format leaves out the attrs that follow from the types, so only the inputs' names are of use.
                inputs = Side(None, _expand(same_work.inputs, node.attrs).ranges)
        if self._unchecked and len(outputs.dtypes or ()) > _FEW:
            self._require_few_outputs(self._unchecked)
            self._unchecked = None
        return Operation(node, spec, Ports(inputs, outputs))

    def _require_few_outputs(self, graph: Graph) -> None:
        claimed = 0
        for node in (node for _, nodes in graph.bodies() for node in nodes):
            spec = self.spec(node.op)
            for arg in spec.outputs if spec else ():
                count = one(node.attrs.get(arg.number_attr), int) or 0
                claimed += count if _FEW < count <= MAX_PORTS else 0
        if claimed > MAX_CLAIMED_OUTPUTS:
            raise GraphstatError(
                f"The nodes' attrs claim {claimed:,} outputs in all, and the limit is {MAX_CLAIMED_OUTPUTS:,}."
            )


def _expand(args: tuple[ArgSpec, ...], attrs: Attrs) -> Side:
    dtypes: list[DType] = []
    ranges = {}
    for arg in args:
        expanded = arg_dtypes(arg, attrs)
        ranges[arg.name] = range(len(dtypes), len(dtypes) + (MAX_PORTS if expanded is None else len(expanded)))
        if expanded is None:
            return Side(None, ranges)
        dtypes += [DType(dtype.name, is_ref=True) for dtype in expanded] if arg.is_ref else expanded
    return Side(tuple(dtypes), ranges)


def arg_dtypes(arg: ArgSpec, attrs: Attrs) -> tuple[DType, ...] | None:
    if arg.type_list_attr:
        return many(attrs.get(arg.type_list_attr), DType)
    dtype = arg.dtype or one(attrs.get(arg.type_attr), DType) or _UNKNOWN
    count = one(attrs.get(arg.number_attr), int) if arg.number_attr else 1
    return (dtype,) * count if count is not None and 0 <= count <= MAX_PORTS else None
