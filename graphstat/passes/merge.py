"""Merges common subexpressions: of nodes that compute the same from the same inputs, only the first stays."""

from collections.abc import Collection, Hashable

from graphstat.graph.calls import runs_functions
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.edit import Editor
from graphstat.ir.attrs import LoadedAttrs
from graphstat.ops.families import CONSTANTS, ENTERS, EXITS, INPUTS, NEXT_ITERATIONS, RETURNS
from graphstat.ops.ops import constant_of

_COMMUTATIVE = {"Add", "AddV2", "AddN", "Mul", "Equal", "NotEqual", "LogicalAnd", "LogicalOr", "SquaredDifference"}
_NEVER_MERGED = INPUTS | RETURNS | ENTERS | EXITS | NEXT_ITERATIONS | {"InplaceUpdate", "InplaceAdd", "InplaceSub"}
_MAX_COMPARED = 4096  # elements; larger constants are weights, which stay in the file


def merge_repeats(flow: Dataflow, keep: Collection[str]) -> Dataflow:
    editor = Editor(flow)
    first_of: dict[Hashable, int] = {}
    loop_heads = {merge for _, merge in flow.back_edges}
    attrs_keys = flow.per_operation(_attrs_key)
    for number in flow.order:
        node, operation, attrs = flow.nodes[number], flow.operations[number], attrs_keys[number]
        if attrs is None or number in loop_heads:
            continue
        editor.update(number)
        inputs = editor.inputs[number]
        key = node.op, node.device, attrs, frozenset(editor.controls[number])
        commutes = node.op in _COMMUTATIVE and editor.dtype((number, 0)).name != "string"
        first = first_of.setdefault((key, *(sorted(inputs, key=hash) if commutes else inputs)), number)
        if first != number and node.name not in keep and operation.ports.outputs.dtypes is not None:
            editor.record(number, "merged", first)
            editor.replace_node(number, first)
    return editor.finish()


def is_pure(flow: Dataflow, number: int) -> bool:
    """Whether its outputs follow from its inputs, and it does nothing else."""
    node, operation = flow.nodes[number], flow.operations[number]
    if operation.spec is None or operation.spec.is_stateful or runs_functions(flow.graph, node):
        return False
    return not any(dtype.is_ref for dtype in operation.ports.dtypes)


def _attrs_key(flow: Dataflow, number: int) -> Hashable:
    """None for a node that is never merged. A constant whose values are unknown may differ from any other."""
    node = flow.nodes[number]
    if node.op in _NEVER_MERGED or not is_pure(flow, number):
        return None
    if node.op in CONSTANTS:
        tensor = constant_of(node)
        is_known = tensor and tensor.size is not None and tensor.size <= _MAX_COMPARED and tensor.digest
        return (tensor.dtype, tensor.shape, tensor.digest) if tensor and is_known else None
    return node.attrs.fingerprint if isinstance(node.attrs, LoadedAttrs) else repr(sorted(node.attrs.items()))
