"""A graph's inputs and likely outputs, where no signature says."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from graphstat.graph import walks
from graphstat.graph.calls import runs_functions
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.monitoring import is_final, monitored_predictions, monitoring_nodes
from graphstat.graph.roles import auxiliary_roles, has_side_effect, is_returned_gradient
from graphstat.ops import families

# Likeliest first.
_INPUT_REASONS = {
    **dict.fromkeys(sorted(families.PLACEHOLDERS), "placeholder"),
    **dict.fromkeys(sorted(families.ARGUMENTS), "argument"),
    **dict.fromkeys(sorted(families.ITERATOR_READS), "read from an iterator"),
    **dict.fromkeys(sorted(families.DEQUEUES), "read from a queue"),
    **dict.fromkeys(("InfeedDequeue", "InfeedDequeueTuple"), "read from the infeed"),
    **dict.fromkeys(("_Recv", "_HostRecv"), "received from another device"),
    "PlaceholderWithDefault": "optional: it has a default",
}
_INPUT_RANKS = {reason: rank for rank, reason in enumerate(dict.fromkeys(_INPUT_REASONS.values()))}

_NEVER_OUTPUTS = families.VARIABLES | families.SWITCHES | {"Assert", "LoopCond", "NextIteration"}
_ONLY_PASSED_ON = families.SWITCHES | families.VARIABLES | {"ReadVariableOp"}
_LEFT_OVER = families.SHAPE_READERS | families.EXITS | {"ZerosLike", "OnesLike", "Fill", "ShapeN"}
_SIDE_EFFECTS = ("Assign", "Scatter", "QueueEnqueue", "QueueClose", "QueueSize", "IteratorToStringHandle")


class Endpoint(NamedTuple):
    node: int
    port: int
    reason: str


class Endpoints(NamedTuple):
    roles: Mapping[int, str]
    inputs: list[Endpoint]
    outputs: list[Endpoint]
    updates: list[int]
    """The nodes that run although no output needs them."""


def find_endpoints(flow: Dataflow, variables: Collection[int]) -> Endpoints:
    roles = auxiliary_roles(flow)
    inputs = _find_inputs(flow, roles, variables)
    outputs, updates = _find_outputs(flow, roles, inputs), _find_updates(flow)
    if updates and "gradient" in roles.values():  # a training step, which may return nothing
        outputs = [own for own in outputs if own.reason == "returned" or flow.nodes[own.node].kind == "Identity"]
    needed = walks.ancestors(flow.digraph, [output.node for output in outputs]) if updates else set()
    return Endpoints(roles, inputs, outputs, sorted(updates - needed))


def _find_updates(flow: Dataflow) -> set[int]:
    """A traced function is handed its variables, and changes them whether or not a result depends on that."""
    handles = [n for n in flow.numbers_of(families.PLACEHOLDERS) if flow.output_dtype((n, 0)).name == "resource"]
    return {user for handle in handles for user, _ in flow.consumers[handle] if has_side_effect(flow, user)}


def _find_inputs(flow: Dataflow, roles: Mapping[int, str], variables: Collection[int]) -> list[Endpoint]:
    """Likeliest first. `roles` are those of the auxiliary nodes."""
    ranked = []
    for number in flow.numbers_of(_INPUT_REASONS):
        if number in variables or number in roles:
            continue
        read_by = {roles.get(consumer) for consumer, _ in flow.consumers[number]}
        if read_by == {"saver"}:
            continue
        reason = _INPUT_REASONS[flow.nodes[number].kind]
        for port, dtype in enumerate(flow.output_dtypes(number)[: _tensor_count(flow, number)]):
            penalties = dtype.name == "resource", not read_by, read_by == {"initializer"}
            endpoint = Endpoint(number, port, reason if read_by else f"{reason}, unused")
            ranked.append((penalties, _INPUT_RANKS[reason], endpoint))
    return [endpoint for *_, endpoint in sorted(ranked)]


def _find_outputs(flow: Dataflow, roles: Mapping[int, str], inputs: list[Endpoint]) -> list[Endpoint]:
    """Likeliest first."""
    results = flow.returns or [output for number in _return_nodes(flow) for output in flow.inputs[number]]
    if results:
        return [Endpoint(output[0], output[1] or 0, "returned") for output in results if output]
    consumers = [[consumer for consumer, _ in own] for own in flow.consumers]
    fed = set(walks.breadth_first((endpoint.node for endpoint in inputs), consumers.__getitem__))
    possible = [n for n, own in enumerate(consumers) if n not in roles or not own]
    readers = {n: {roles.get(consumer, "model") for consumer in consumers[n]} for n in possible}
    reasons = {n: _reason(read_by) for n, read_by in readers.items() if _is_candidate(flow, n, roles, read_by, fed)}
    fed |= reasons.keys() & roles.keys()  # a loop's gradient gets its values through stacks, and not along edges
    monitoring = monitoring_nodes(flow, reasons, roles)
    if not any(is_final(flow.nodes[number]) for number in fed.intersection(reasons) - monitoring):
        reasons |= dict.fromkeys(monitored_predictions(flow, roles), "it follows the last layer")
    ranked = []
    for number, reason in reasons.items():
        node = flow.nodes[number]
        if fed and number not in fed:
            reason += "; it depends on no input"
        elif fed and is_final(node):
            reason += f"; {node.op} often ends a model"
        penalties = _Penalties(
            has_no_inputs=not flow.inputs[number],
            is_not_fed=number not in fed,
            has_control_consumers=len(flow.successors[number]) > len(flow.consumers[number]),
            is_by_product=number in monitoring or _is_spare_result(flow, number),
            is_read_for_training=bool(readers[number] - {"summary", "model"}),
            is_no_final_op=not is_final(node),
        )
        ports = 1 if node.kind in families.MERGES else _tensor_count(flow, number)
        ranked += [(penalties, -flow.depths[number], Endpoint(number, port, reason)) for port in range(ports)]
    return _short_list(flow, sorted(ranked), is_training="gradient" in roles.values())


def _is_candidate(flow: Dataflow, number: int, roles: Mapping[int, str], read_by: set[str], fed: set[int]) -> bool:
    if number in roles:
        return is_returned_gradient(flow, number, roles)
    if "model" in read_by or not _may_be_output(flow, number):
        return False
    return not read_by or (number in fed and flow.nodes[number].kind not in _INPUT_REASONS)


def _reason(read_by: set[str]) -> str:
    return f"only {' and '.join(sorted(read_by))} nodes read it" if read_by else "nothing reads it"


def _is_spare_result(flow: Dataflow, number: int) -> bool:
    """TensorFlow puts an Identity after each result of a conditional or a loop, also those kept for its gradient."""
    source = flow.index.get(flow.nodes[number].name.rpartition("/")[0])
    if source is None or flow.nodes[number].kind != "Identity" or not runs_functions(flow.graph, flow.nodes[source]):
        return False
    return any(flow.consumers[sibling] for sibling, _ in flow.consumers[source])


def _tensor_count(flow: Dataflow, number: int) -> int:
    """MLIR's control results come last."""
    stated = flow.nodes[number].result_types or ()
    return len(flow.output_dtypes(number)) - sum(kind.is_control for kind in stated)


def _short_list(
    flow: Dataflow, ranked: list[tuple["_Penalties", int, Endpoint]], *, is_training: bool
) -> list[Endpoint]:
    """Each test drops those that fail it, unless all do."""

    def passing(test: Callable[[_Penalties, int], bool]) -> list[tuple[_Penalties, int, Endpoint]]:
        return [entry for entry in ranked if test(entry[0], entry[2].node)] or ranked

    ranked = passing(lambda penalties, _: not penalties.has_no_inputs)
    ranked = passing(lambda penalties, _: not penalties.has_control_consumers)
    ranked = passing(lambda penalties, _: not penalties.is_not_fed)
    ranked = passing(lambda penalties, _: not penalties.is_by_product)
    if is_training:  # its forward pass leaves many results behind that only the gradients could want
        deepest = max((flow.depths[endpoint.node] for *_, endpoint in ranked), default=0)
        ranked = passing(lambda _, number: flow.nodes[number].kind not in _LEFT_OVER)
        ranked = passing(lambda penalties, number: not penalties.is_no_final_op or 2 * flow.depths[number] >= deepest)
    return [endpoint for *_, endpoint in ranked]


class _Penalties(NamedTuple):
    """What speaks against a node being an output, the weightiest first."""

    has_no_inputs: bool
    is_not_fed: bool
    has_control_consumers: bool
    is_by_product: bool
    is_read_for_training: bool
    is_no_final_op: bool


def _return_nodes(flow: Dataflow) -> list[int]:
    def position(number: int) -> int:
        index = flow.nodes[number].attrs.get("index")
        return index if isinstance(index, int) else 0

    return sorted(flow.numbers_of(families.RETURNS), key=position)


def _may_be_output(flow: Dataflow, number: int) -> bool:
    node = flow.nodes[number]
    if node.kind in _NEVER_OUTPUTS or node.kind.startswith(_SIDE_EFFECTS):
        return False
    if node.kind in families.CONSTANTS and flow.controls[number]:
        return False
    if node.kind not in ("Identity", "ReadVariableOp"):
        return True
    # The pivots of a conditional, and the reads that come with every variable.
    sources = {flow.nodes[output[0]].kind for output in flow.inputs[number] if output}
    return sources.isdisjoint(_ONLY_PASSED_ON) and not node.name.endswith("/pred_id")
