"""What a node is for, beside the model's results: a saver, a summary, an initializer, a gradient, an effect."""

import re
from collections.abc import Mapping
from functools import lru_cache

from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import FunctionRef
from graphstat.ir.graph import Node
from graphstat.ops.families import RETURNS, SAVER_FUNCTIONS, VARIABLE_READS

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
_ACCUMULATOR = "EmptyTensorList"  # the gradient adds these to the inputs of the forward loop, which fills them


def auxiliary_roles(flow: Dataflow) -> dict[int, str]:
    """For each such node: `saver`, `summary`, `initializer` or `gradient`. What reads a gradient is one too."""
    roles: dict[int, str] = {}
    for number in flow.order:
        node = flow.nodes[number]
        if role := _own_role(node):
            roles[number] = role
        elif roles and node.kind not in RETURNS:
            for output in flow.inputs[number]:
                if output and roles.get(output[0]) == "gradient" and flow.nodes[output[0]].op != _ACCUMULATOR:
                    roles[number] = "gradient"
    return roles


def is_returned_gradient(flow: Dataflow, number: int, roles: Mapping[int, str]) -> bool:
    """A gradient that ends in a top-level Identity is a result, as a saliency map is, and no step towards an update."""
    node = flow.nodes[number]
    is_top_level_identity = node.kind == "Identity" and "/" not in node.name
    return roles[number] == "gradient" and is_top_level_identity and not flow.successors[number]


def has_side_effect(flow: Dataflow, number: int) -> bool:
    spec = flow.operations[number].spec
    if flow.nodes[number].result_types is not None:  # an MLIR function lists its side effects
        return False
    return spec is None or (spec.is_stateful and flow.nodes[number].kind not in VARIABLE_READS)


def _own_role(node: Node) -> str | None:
    if match := _ROLE_BY_SCOPE.search("/" + node.name):
        return match.lastgroup
    called = node.attrs.get("f")
    if isinstance(called, FunctionRef) and called.name.startswith(SAVER_FUNCTIONS):
        return "saver"
    return _role_of_op(node.kind)


@lru_cache(4096)
def _role_of_op(op: str) -> str | None:
    match = _ROLE_BY_OP.fullmatch(op)
    return match.lastgroup if match else None
