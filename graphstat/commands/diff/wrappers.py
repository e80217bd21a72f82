"""A signature's wrapper takes its inputs sorted as text, so input_10 comes before input_9. This puts that right."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from graphstat.analyses.clusters.clustering import cluster_order
from graphstat.graph.calls import is_plain_call
from graphstat.graph.scopes import without_counters
from graphstat.ir.attrs import Attrs, dtype_name
from graphstat.ir.graph import Function, Graph, Node

T = TypeVar("T")
_WRAPPER = "__inference_signature_wrapper"


def with_inputs_in_numeric_order(graph: Graph) -> Graph:
    """The calls change with the wrappers, so the graph computes the same."""
    wrappers = {own.name: _numeric_order(own) for own in graph.functions if own.name.startswith(_WRAPPER)}
    orders = {name: order for name, order in wrappers.items() if order != sorted(order)}
    if not orders:
        return graph
    functions = tuple(_function(graph, function, orders) for function in graph.functions)
    return replace(graph, nodes=tuple(_call(graph, node, orders) for node in graph.nodes), functions=functions)


def _numeric_order(wrapper: Function) -> list[int]:
    """Only inputs whose names differ in their numbers change places. Captured variables aren't sorted."""
    names, alike = [node.name for node in wrapper.arguments], defaultdict(list)
    for slot, node in enumerate(wrapper.arguments):
        alike[slot if dtype_name(node.attrs["T"]) == "resource" else without_counters(node.name)].append(slot)
    source_of: dict[int, int] = {}
    for slots in alike.values():
        source_of.update(zip(slots, sorted(slots, key=lambda slot: cluster_order(names[slot])), strict=True))
    return [source_of[slot] for slot in range(len(names))]


def _function(graph: Graph, function: Function, orders: Mapping[str, list[int]]) -> Function:
    order = orders.get(function.name, [])
    spec = replace(function.spec, inputs=_permuted(function.spec.inputs, order))
    nodes = tuple(_call(graph, node, orders) for node in function.nodes)
    moved = enumerate(_permuted(function.arguments, order))
    arguments = tuple(replace(node, attrs={**node.attrs, "index": index}) for index, node in moved)
    attrs = _with_permuted(function.attrs, "_input_shapes", order)
    return replace(function, spec=spec, nodes=nodes, arguments=arguments, attrs=attrs)


def _call(graph: Graph, node: Node, orders: Mapping[str, list[int]]) -> Node:
    order = next((orders[name] for name in graph.callees(node) if name in orders), None)
    if order is None or not is_plain_call(graph, node):
        return node
    return replace(node, inputs=_permuted(node.inputs, order), attrs=_with_permuted(node.attrs, "Tin", order))


def _with_permuted(attrs: Attrs, key: str, order: list[int]) -> Attrs:
    return {**attrs, key: _permuted(value, order)} if isinstance(value := attrs.get(key), tuple) else attrs


def _permuted(items: Sequence[T], order: list[int]) -> tuple[T, ...]:
    """A broken call may have too few items, and control inputs come after those that are ordered."""
    return *(items[slot] for slot in order if slot < len(items)), *items[len(order) :]
