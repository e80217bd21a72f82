"""A graph's inputs and its likely outputs, for a file with no signature to say so."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from graphstat.dataflow import Dataflow, reach
from graphstat.model.attrs import FunctionRef
from graphstat.model.graph import Node
from graphstat.registry.families import (
    ARGUMENTS,
    CONSTANTS,
    DEQUEUES,
    ITERATOR_READS,
    MERGES,
    PLACEHOLDERS,
    RETURNS,
    SAVER_FUNCTIONS,
    SWITCHES,
    VARIABLES,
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

# Work that serves training and saving, and isn't the model. It is known by op, or by the names that TensorFlow gives.
_CHORE_OPS = re.compile(
    r"(?P<saver>Save(V2|Slices)?|Restore(V2|Slice)?|MergeV2Checkpoints|Sharded(Filename|Filespec))"
    r"|(?P<summary>\w*Summary(V2|Writer|FileWriter)?)"
    r"|(?P<initializer>Assign|AssignVariableOp|IsVariableInitialized|VarIsInitializedOp|InitializeTable\w*"
    r"|LookupTableImport\w*|MakeIterator)"
    r"|(?P<gradient>(Resource)?(Sparse)?Apply[A-Z]\w*)"
)
_CHORE_SCOPES = re.compile(
    r"(?:^|/)(?:(?P<gradient>gradients|gradient_tape)|(?P<initializer>Initializer|report_uninitialized_[a-z]+))(?:_\d+)?/"
    r"|^(?P<saver>save(?:_\d+)?/|saver_filename$)"
)

_FINAL_OPS = frozenset({"Softmax", "LogSoftmax", "Sigmoid", "ArgMax", "TopKV2"})
_NEVER_OUTPUTS = VARIABLES | SWITCHES | {"Assert", "LoopCond", "NextIteration"}
_ONLY_PASSED_ON = SWITCHES | VARIABLES | {"ReadVariableOp"}
_SIDE_EFFECTS = ("Assign", "Scatter", "QueueEnqueue", "QueueClose", "QueueSize", "IteratorToStringHandle")


class Endpoint(NamedTuple):
    node: int
    port: int
    reason: str


def find_chores(flow: Dataflow) -> dict[int, str]:
    """Each saver, summary, initializer or gradient node, and which of those it is."""
    chores: dict[int, str] = {}
    for number in flow.order:
        node = flow.nodes[number]
        kind = _own_chore(node)
        if kind is None and chores and node.op not in RETURNS:
            sources = (chores.get(output[0]) for output in flow.inputs[number] if output)
            kind = "gradient" if "gradient" in sources else None
        if kind:
            chores[number] = kind
    return chores


@lru_cache(4096)
def _op_chore(op: str) -> str | None:
    match = _CHORE_OPS.fullmatch(op)
    return match.lastgroup if match else None


def _own_chore(node: Node) -> str | None:
    if match := _CHORE_SCOPES.search(node.name):
        return match.lastgroup
    called = node.attrs.get("f")
    return (
        "saver" if isinstance(called, FunctionRef) and called.name.startswith(SAVER_FUNCTIONS) else _op_chore(node.op)
    )


def find_inputs(flow: Dataflow, chores: dict[int, str], variables: Collection[int]) -> list[Endpoint]:
    inputs = []
    for number, node in enumerate(flow.nodes):
        if node.op not in _INPUT_REASONS or number in variables or number in chores:
            continue
        readers = {chores.get(reader) for reader, _ in flow.readers[number]}
        if readers == {"saver"}:
            continue
        for port, dtype in enumerate(flow.output_dtypes(number)):
            reason = _INPUT_REASONS[node.op]
            doubts = dtype.name == "resource", not readers, readers == {"initializer"}
            inputs.append(
                (doubts, _INPUT_RANKS[reason], Endpoint(number, port, reason + ("" if readers else ", unused")))
            )
    return [endpoint for *_, endpoint in sorted(inputs)]


def find_outputs(flow: Dataflow, chores: dict[int, str], inputs: list[Endpoint]) -> list[Endpoint]:
    results = flow.returns or [output for number in _return_nodes(flow) for output in flow.inputs[number]]
    if results:
        return [Endpoint(output[0], output[1] or 0, "returned") for output in results if output]
    fed = reach((endpoint.node for endpoint in inputs), [[reader for reader, _ in readers] for readers in flow.readers])
    ranked = []
    for number, node in enumerate(flow.nodes):
        readers = {chores.get(reader) for reader, _ in flow.readers[number]}
        if None in readers or number in chores or not _may_be_output(flow, number):
            continue
        if readers and (number not in fed or node.op in _INPUT_REASONS):
            continue
        kinds = " and ".join(sorted(filter(None, readers)))
        reason = f"only {kinds} nodes read it" if readers else "nothing reads it"
        # tf.function ends with a top-level Identity, and people use one to name a result.
        is_final = node.op in _FINAL_OPS or (node.op.startswith("Identity") and "/" not in node.name)
        reason += "" if number in fed or not fed else "; it depends on no input"
        reason += f"; {node.op} often ends a model" if is_final and number in fed else ""
        is_trivial = not flow.inputs[number]
        is_ordering = len(flow.successors[number]) > len(flow.readers[number])
        rank = (
            is_trivial,
            number not in fed,
            is_ordering,
            bool(readers - {"summary"}),
            not is_final,
            -flow.depths[number],
        )
        ports = 1 if node.op in MERGES else len(flow.output_dtypes(number))
        ranked += [(rank, Endpoint(number, port, reason)) for port in range(ports)]
    # A lone constant or an unused input is an output only when there is nothing better.
    ranked = [entry for entry in ranked if not entry[0][0]] or ranked
    return [endpoint for _, endpoint in sorted(ranked)]


def _return_nodes(flow: Dataflow) -> list[int]:
    def position(number: int) -> int:
        index = flow.nodes[number].attrs.get("index")
        return index if isinstance(index, int) else 0

    return sorted((number for number, node in enumerate(flow.nodes) if node.op in RETURNS), key=position)


def _may_be_output(flow: Dataflow, number: int) -> bool:
    node = flow.nodes[number]
    if (
        node.op in _NEVER_OUTPUTS
        or node.op.startswith(_SIDE_EFFECTS)
        or (node.op in CONSTANTS and flow.controls[number])
    ):
        return False
    if node.op not in ("Identity", "ReadVariableOp"):
        return True
    # The pivots of a conditional, and the reads that come with every variable.
    sources = {flow.nodes[output[0]].op for output in flow.inputs[number] if output}
    return sources.isdisjoint(_ONLY_PASSED_ON) and not node.name.endswith("/pred_id")
