"""Takes the data out of a graph. A value stays only if it is known to be a setting, or decides a shape."""

from collections.abc import Mapping
from dataclasses import replace

from graphstat.analyses.clusters.constant_inputs import ConstantInputs
from graphstat.graph import walks
from graphstat.graph.calls import Dataflows, runs_functions
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import AttrItem, Attrs, AttrValue, FunctionRef
from graphstat.ir.graph import Function, Graph, Node
from graphstat.ir.tensor import Tensor
from graphstat.ops.ops import constant_of
from graphstat.ops.settings import INDEX_DTYPES, MAX_INTEGERS, is_setting

_ONLY_MOVE = ("Identity", "Cast", "Reshape", "ConcatV2")


class Stripper:
    def __init__(self, graph: Graph) -> None:
        self._flows = Dataflows(graph)
        self._constant_inputs = ConstantInputs(self._flows)
        self.dropped = 0
        """How many attrs have lost their values so far."""

    def graph(self) -> Graph:
        graph = self._flows.graph
        return replace(graph, nodes=self._body(None), functions=tuple(map(self._function, graph.functions)))

    def _function(self, function: Function) -> Function:
        spec = replace(function.spec, defaults=self._attrs(function.name, function.spec.defaults))
        arguments = tuple(map(self._node, function.arguments))
        attrs = self._attrs(function.name, function.attrs)
        return replace(function, spec=spec, nodes=self._body(function), arguments=arguments, attrs=attrs)

    def _body(self, function: Function | None) -> tuple[Node, ...]:
        flow = self._flows.of(function)
        needed = self._constant_inputs.needed(flow)
        nodes = function.nodes if function else flow.body
        return tuple(self._node(node, keeps_value=_may_stay(flow, n, needed)) for n, node in enumerate(nodes))

    def _node(self, node: Node, *, keeps_value: bool = False) -> Node:
        kept = {"value": node.attrs["value"]} if keeps_value else {}
        others = {key: value for key, value in node.attrs.items() if key not in kept}
        return replace(node, attrs={**self._attrs(node.op, others), **kept})

    def _attrs(self, op: str, attrs: Attrs) -> Attrs:
        return {key: self._value(op, key, value) for key, value in attrs.items()}

    def _value(self, op: str, key: str, value: AttrValue) -> AttrValue:
        if value is None:
            return None
        is_kept = is_setting(op, key, value)
        self.dropped += not is_kept
        if isinstance(value, tuple):
            return tuple(self._item(item, is_kept) for item in value)
        return self._item(value, is_kept)

    def _item(self, item: AttrItem, is_kept: bool) -> AttrItem:
        if isinstance(item, FunctionRef):
            return FunctionRef(item.name, self._attrs(item.name, item.attrs))
        if is_kept:
            return item
        if isinstance(item, Tensor):
            return Tensor(item.dtype, item.shape, lambda: None)
        return type(item)() if isinstance(item, bytes | int | float) else item


def _may_stay(flow: Dataflow, number: int, needed: Mapping[int, int]) -> bool:
    """A single number does, such as an epsilon. So do the sizes of a split, and the factors that scale a size.

    `needed` leads from each node that a shape depends on, which may be a learned table, to the node with that shape.
    """
    constant = constant_of(flow.nodes[number])
    if constant is None or constant.size is None or constant.dtype in ("string", "variant", "resource"):
        return False
    if constant.size <= 1 or number not in needed:
        return constant.size <= 1
    if constant.dtype in INDEX_DTYPES:
        return _is_operand(flow, number, needed[number])
    others = (source for reader, _ in flow.consumers[number] for source, _ in flow.data_inputs(reader))
    return constant.size <= MAX_INTEGERS and {flow.nodes[source].op for source in others} == {"Const", "Cast"}


def _is_operand(flow: Dataflow, constant: int, user: int) -> bool:
    """Whether its values reach that op as they are. A function might compute with them first."""

    def moving(carrier: int) -> list[int]:
        return [reader for reader, _ in flow.consumers[carrier] if flow.nodes[reader].op in _ONLY_MOVE]

    readers = {reader for carrier in walks.breadth_first([constant], moving) for reader, _ in flow.consumers[carrier]}
    return user in readers and not runs_functions(flow.graph, flow.nodes[user])
