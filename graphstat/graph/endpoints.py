"""What a graph's nodes are for, where no signature says: inputs, likely outputs, savers and training nodes."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow
from graphstat.model.attrs import FunctionRef
from graphstat.model.graph import Node
from graphstat.registry.families import (
    ARGUMENTS,
    CONSTANTS,
    DEQUEUES,
    EXITS,
    ITERATOR_READS,
    MERGES,
    PLACEHOLDERS,
    RETURNS,
    SAVER_FUNCTIONS,
    SHAPE_READERS,
    SWITCHES,
    VARIABLES,
)

_ROLE_BY_OP = re.compile(
    r"(?P<saver>Save(V2|Slices)?|Restore(V2|Slice)?|MergeV2Checkpoints|Sharded(Filename|Filespec))"
    r"|(?P<summary>\w*Summary(V2|Writer|FileWriter)?)"
    r"|(?P<initializer>Assign|AssignVariableOp|IsVariableInitialized|VarIsInitializedOp|InitializeTable\w*"
    r"|LookupTableImport\w*|MakeIterator)"
    r"|(?P<gradient>(Resource)?(Sparse)?Apply[A-Z]\w*)"
)
# The scopes that TensorFlow puts them in. The name gets a leading slash, as a search for one is quick.
_ROLE_BY_SCOPE = re.compile(
    r"/(?:(?:(?P<gradient>gradients|gradient_tape)|(?P<initializer>Initializer|report_uninitialized_[a-z]+))(?:_\d+)?/"
    r"|(?<=\A/)(?P<saver>save(?:_\d+)?/|saver_filename$))"
)
# Likeliest first.
_INPUT_REASONS = {
    **dict.fromkeys(sorted(PLACEHOLDERS), "placeholder"),
    **dict.fromkeys(sorted(ARGUMENTS), "argument"),
    **dict.fromkeys(sorted(ITERATOR_READS), "read from an iterator"),
    **dict.fromkeys(sorted(DEQUEUES), "read from a queue"),
    **dict.fromkeys(("InfeedDequeue", "InfeedDequeueTuple"), "read from the infeed"),
    **dict.fromkeys(("_Recv", "_HostRecv"), "received from another device"),
    "PlaceholderWithDefault": "optional: it has a default",
}
_INPUT_RANKS = {reason: rank for rank, reason in enumerate(dict.fromkeys(_INPUT_REASONS.values()))}

_FINAL_OPS = frozenset({"Softmax", "LogSoftmax", "Sigmoid", "ArgMax", "TopKV2"})
_NEVER_OUTPUTS = VARIABLES | SWITCHES | {"Assert", "LoopCond", "NextIteration"}
_ONLY_PASSED_ON = SWITCHES | VARIABLES | {"ReadVariableOp"}
_LEFT_OVER = SHAPE_READERS | EXITS | {"ZerosLike", "OnesLike", "Fill", "ShapeN"}
_SIDE_EFFECTS = ("Assign", "Scatter", "QueueEnqueue", "QueueClose", "QueueSize", "IteratorToStringHandle")


def auxiliary_roles(flow: Dataflow) -> dict[int, str]:
    """For each such node: `saver`, `summary`, `initializer` or `gradient`. What reads a gradient is one too."""
    roles: dict[int, str] = {}
    for number in flow.order:
        node = flow.nodes[number]
        if role := _own_role(node):
            roles[number] = role
        elif roles and node.op not in RETURNS:
            for output in flow.inputs[number]:
                if output and roles.get(output[0]) == "gradient":
                    roles[number] = "gradient"
    return roles


def _own_role(node: Node) -> str | None:
    if match := _ROLE_BY_SCOPE.search("/" + node.name):
        return match.lastgroup
    called = node.attrs.get("f")
    if isinstance(called, FunctionRef) and called.name.startswith(SAVER_FUNCTIONS):
        return "saver"
    return _role_of_op(node.op)


@lru_cache(4096)
def _role_of_op(op: str) -> str | None:
    match = _ROLE_BY_OP.fullmatch(op)
    return match.lastgroup if match else None


class Endpoint(NamedTuple):
    node: int
    port: int
    reason: str


class Endpoints(NamedTuple):
    roles: Mapping[int, str]
    inputs: list[Endpoint]
    outputs: list[Endpoint]


def find_endpoints(flow: Dataflow, variables: Collection[int]) -> Endpoints:
    roles = auxiliary_roles(flow)
    inputs = _find_inputs(flow, roles, variables)
    return Endpoints(roles, inputs, _find_outputs(flow, roles, inputs))


def _find_inputs(flow: Dataflow, roles: Mapping[int, str], variables: Collection[int]) -> list[Endpoint]:
    """Likeliest first. `roles` are those of the auxiliary nodes."""
    ranked = []
    for number in flow.numbers_of(_INPUT_REASONS):
        if number in variables or number in roles:
            continue
        read_by = {roles.get(consumer) for consumer, _ in flow.consumers[number]}
        if read_by == {"saver"}:
            continue
        reason = _INPUT_REASONS[flow.nodes[number].op]
        for port, dtype in enumerate(flow.output_dtypes(number)[: _tensor_count(flow, number)]):
            doubts = dtype.name == "resource", not read_by, read_by == {"initializer"}
            endpoint = Endpoint(number, port, reason if read_by else f"{reason}, unused")
            ranked.append((doubts, _INPUT_RANKS[reason], endpoint))
    return [endpoint for *_, endpoint in sorted(ranked)]


def _find_outputs(flow: Dataflow, roles: Mapping[int, str], inputs: list[Endpoint]) -> list[Endpoint]:
    """Likeliest first."""
    results = flow.returns or [output for number in _return_nodes(flow) for output in flow.inputs[number]]
    if results:
        return [Endpoint(output[0], output[1] or 0, "returned") for output in results if output]
    fed = walks.descendants(flow.data_digraph, [endpoint.node for endpoint in inputs])
    ranked = []
    for number, node in enumerate(flow.nodes):
        if number in roles:
            continue
        read_by = {roles.get(consumer, "model") for consumer, _ in flow.consumers[number]}
        if "model" in read_by or not _may_be_output(flow, number):
            continue
        if read_by and (number not in fed or node.op in _INPUT_REASONS):
            continue
        # tf.function ends with a top-level Identity, and people use one to name a result.
        is_final = node.op in _FINAL_OPS or (node.op.startswith("Identity") and "/" not in node.name)
        reason = f"only {' and '.join(sorted(read_by))} nodes read it" if read_by else "nothing reads it"
        if fed and number not in fed:
            reason += "; it depends on no input"
        elif fed and is_final:
            reason += f"; {node.op} often ends a model"
        doubts = _Doubts(
            has_no_inputs=not flow.inputs[number],
            is_not_fed=number not in fed,
            has_control_consumers=len(flow.successors[number]) > len(flow.consumers[number]),
            is_read_for_training=bool(read_by - {"summary"}),
            is_no_final_op=not is_final,
        )
        ports = 1 if node.op in MERGES else _tensor_count(flow, number)
        ranked += [(doubts, -flow.depths[number], Endpoint(number, port, reason)) for port in range(ports)]
    return _short_list(flow, sorted(ranked), is_training="gradient" in roles.values())


def _tensor_count(flow: Dataflow, number: int) -> int:
    """MLIR's control results come last."""
    stated = flow.nodes[number].result_types or ()
    return len(flow.output_dtypes(number)) - sum(kind.is_control for kind in stated)


def _short_list(flow: Dataflow, ranked: list[tuple["_Doubts", int, Endpoint]], *, is_training: bool) -> list[Endpoint]:
    """Each test drops those that fail it, unless all do."""
    tests: list[Callable[[_Doubts, Endpoint], bool]] = [
        lambda doubts, _: not doubts.has_no_inputs,
        lambda doubts, _: not doubts.has_control_consumers,
        lambda doubts, _: not doubts.is_not_fed,
    ]
    if is_training:  # its forward pass leaves many results behind that only the gradients could want
        deepest = max((flow.depths[endpoint.node] for *_, endpoint in ranked), default=0)
        tests.append(lambda _, endpoint: flow.nodes[endpoint.node].op not in _LEFT_OVER)
        tests.append(lambda doubts, endpoint: not doubts.is_no_final_op or 2 * flow.depths[endpoint.node] >= deepest)
    for test in tests:
        ranked = [entry for entry in ranked if test(entry[0], entry[2])] or ranked
    return [endpoint for *_, endpoint in ranked]


class _Doubts(NamedTuple):
    """What speaks against a node being an output, the weightiest first."""

    has_no_inputs: bool
    is_not_fed: bool
    has_control_consumers: bool
    is_read_for_training: bool
    is_no_final_op: bool


def _return_nodes(flow: Dataflow) -> list[int]:
    def position(number: int) -> int:
        index = flow.nodes[number].attrs.get("index")
        return index if isinstance(index, int) else 0

    return sorted(flow.numbers_of(RETURNS), key=position)


def _may_be_output(flow: Dataflow, number: int) -> bool:
    node = flow.nodes[number]
    if node.op in _NEVER_OUTPUTS or node.op.startswith(_SIDE_EFFECTS):
        return False
    if node.op in CONSTANTS and flow.controls[number]:
        return False
    if node.op not in ("Identity", "ReadVariableOp"):
        return True
    # The pivots of a conditional, and the reads that come with every variable.
    sources = {flow.nodes[output[0]].op for output in flow.inputs[number] if output}
    return sources.isdisjoint(_ONLY_PASSED_ON) and not node.name.endswith("/pred_id")
