"""TensorFlow sorts a signature's keys as text, so input_10 comes before input_9. This puts that right."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from graphstat.analyses.clusters.clustering import cluster_order
from graphstat.graph import walks
from graphstat.graph.calls import Dataflows, calls
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.scopes import without_counters
from graphstat.ir.attrs import Attrs, dtype_name
from graphstat.ir.graph import Function, Graph, Node, Signature, TensorRef
from graphstat.ops.families import IDENTITIES, PARTITIONED_CALLS

T = TypeVar("T")
_WRAPPER = "__inference_signature_wrapper"


def in_numeric_order(old: Graph, new: Graph) -> tuple[Graph, Graph]:
    before, after = map(_with_inputs_in_order, (old, new))
    ordered = _with_outputs_in_order(before), _with_outputs_in_order(after)
    if ordered[0] is before and ordered[1] is after:
        return before, after
    return _with_captures_in_order(ordered[0]), _with_captures_in_order(ordered[1])


def _with_inputs_in_order(graph: Graph) -> Graph:
    wrappers = [own for own in graph.functions if own.name.startswith(_WRAPPER)]
    return _with_arguments(graph, {own.name: _numeric_order(own) for own in wrappers})


def _with_captures_in_order(graph: Graph) -> Graph:
    """Keras runs its layers, and so captures their variables, in an order that follows from that of its outputs."""
    for _ in graph.functions:  # a function's order decides that of its callers
        flows = Dataflows(graph)
        graph = _with_arguments(graph, {own.name: _order_of_use(flows[own.name]) for own in graph.functions})
        if graph is flows.graph:
            break
    return graph


def _order_of_use(flow: Dataflow) -> list[int]:
    """The variables in the order in which a walk back from the results meets them. Other arguments stay."""
    results = [output[0] for output in flow.returns if output]
    met = walks.breadth_first(results, lambda number: (source for source, _ in flow.data_inputs(number)))
    used = [n for n in met if n in flow.arguments and flow.output_dtype((n, 0)).name == "resource"]
    source_of = dict(zip(sorted(used), used, strict=True))
    return [source_of.get(number, number) - flow.arguments.start for number in flow.arguments]


def _changing(graph: Graph, orders: Mapping[str, list[int]]) -> dict[str, list[int]]:
    """The orders that move something. A branch or a loop's body has to keep its own."""
    others = (node for _, nodes in graph.bodies() for node in nodes if node.kind not in PARTITIONED_CALLS)
    moving = {name: order for name, order in orders.items() if order != sorted(order)}
    fixed = {name for node in others for name in graph.callees(node)} if moving else ()
    return {name: order for name, order in moving.items() if name not in fixed}


def _with_arguments(graph: Graph, orders: Mapping[str, list[int]]) -> Graph:
    """The calls change with their functions, so the graph computes the same."""
    orders = _changing(graph, orders)
    if not orders:
        return graph
    functions = tuple(_function(graph, function, orders) for function in graph.functions)
    return replace(graph, nodes=tuple(_call(graph, node, orders) for node in graph.nodes), functions=functions)


def _numeric_order(wrapper: Function) -> list[int]:
    """Only inputs whose names differ in their numbers change places. Captured variables aren't sorted."""
    names, alike = [node.name for node in wrapper.arguments], defaultdict(list)
    for slot, node in enumerate(wrapper.arguments):
        is_captured = dtype_name(node.attrs.get("T")) == "resource"
        alike[slot if is_captured else without_counters(node.name)].append(slot)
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
    if order is None:
        return node
    return replace(node, inputs=_permuted(node.inputs, order), attrs=_with_permuted(node.attrs, "Tin", order))


def _with_outputs_in_order(graph: Graph) -> Graph:
    """What reads a call changes with its function, so the graph computes the same."""
    flows = Dataflows(graph)
    orders = _changing(graph, dict(pair for own in graph.signatures for pair in _result_orders(flows, own)))
    if not orders:
        return graph
    functions = []
    for function in graph.functions:
        nodes, moved = _reading_results(graph, function.nodes, orders)
        spec = replace(function.spec, outputs=_permuted(function.spec.outputs, orders.get(function.name, [])))
        returns = {name: moved(written) for name, written in function.returns.items()}
        functions.append(replace(function, spec=spec, nodes=nodes, returns=returns))
    nodes, moved = _reading_results(graph, graph.nodes, orders)
    outputs = [tuple(replace(own, name=moved(own.name)) for own in each.outputs) for each in graph.signatures]
    signatures = tuple(replace(each, outputs=own) for each, own in zip(graph.signatures, outputs, strict=True))
    return replace(graph, nodes=nodes, functions=tuple(functions), signatures=signatures)


def _result_orders(flows: Dataflows, signature: Signature) -> Iterator[tuple[str, list[int]]]:
    """Each function that gives just the signature's outputs, with its results in the order of their keys."""
    flow = flows[None]
    outputs = [flow.resolve(own.name) for own in sorted(signature.outputs, key=lambda own: cluster_order(own.key))]
    for _ in flows.graph.functions:  # a recursion must end too
        sources = [flow.behind(output, IDENTITIES) for output in outputs if output]
        called = calls(flows.graph, flow.nodes[sources[0][0]]) if sources else []
        if not called or set(sources) != {(sources[0][0], port) for port in range(len(outputs))}:
            return
        flow, order = flows[called[0].function.name], [port or 0 for _, port in sources]
        if len(order) != len(flow.returns):
            return
        yield called[0].function.name, order
        outputs = list(_permuted(flow.returns, order))


def _reading_results(
    graph: Graph, nodes: Sequence[Node], orders: Mapping[str, list[int]]
) -> tuple[tuple[Node, ...], Callable[[str], str]]:
    """The nodes once those functions give their results in that order, and how to spell a tensor of theirs then."""
    of_call = {node.name: orders[name] for node in nodes for name in graph.callees(node) if name in orders}

    def moved(written: str) -> str:
        name, port, output = TensorRef.parse(written)
        if port is None or port not in of_call.get(name, ()):
            return written
        return ":".join(filter(None, [name, output, str(of_call[name].index(port))]))

    def reading(node: Node) -> Node:
        attrs = node.attrs
        for key in ("Tout", "_output_shapes") if node.name in of_call else ():
            attrs = _with_permuted(attrs, key, of_call[node.name])
        return replace(node, inputs=tuple(map(moved, node.inputs)), attrs=attrs)

    return tuple(map(reading, nodes)), moved


def _with_permuted(attrs: Attrs, key: str, order: list[int]) -> Attrs:
    return {**attrs, key: _permuted(value, order)} if isinstance(value := attrs.get(key), tuple) else attrs


def _permuted(items: Sequence[T], order: list[int]) -> tuple[T, ...]:
    """A broken call may have too few items, and control inputs come after those that are ordered."""
    return *(items[slot] for slot in order if slot < len(items)), *items[len(order) :]
