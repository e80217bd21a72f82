"""What a box and an arrow say."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.shape import Dims, element_count, format_dims
from graphstat.ops.families import CONSTANTS, IDENTITIES, INPUTS, V1_CONTROL_FLOW, VARIABLES

_NAMES_A_LAYER = re.compile(r"(?i)conv|matmul|einsum|dot_general|lstm|gru|rnn|while$|pool|softmax|resourcegather|apply")
_NO_COMPUTATION = CONSTANTS | IDENTITIES | INPUTS | V1_CONTROL_FLOW | {"ReadVariableOp", "NoOp", "Fill"}
_NO_COMPUTATION |= {"Assign", "AssignVariableOp", "VarIsInitializedOp", "StackV2", "StackPushV2", "StackPopV2"}


def ranked_ops(ops: Iterable[str]) -> dict[str, int]:
    """With their counts. Those that say what kind of layer it is come first, and those that compute nothing last."""
    counts = Counter(ops)
    return {op: counts[op] for op in sorted(counts, key=lambda op: (_rank(op), -counts[op], op))}


def makes_a_layer(op: str) -> bool:
    return _rank(op) == 0


@lru_cache(4096)
def _rank(op: str) -> int:
    return 3 if op in _NO_COMPUTATION else 2 if op in VARIABLES else 0 if _NAMES_A_LAYER.search(op) else 1


def weight_shapes(flow: Dataflow, attached: Sequence[int], body: BodyShapes) -> tuple[Dims, ...]:
    """Of the variables and the float constants that are no scalars, and that no initializer reads."""
    shapes = []
    for number in (number for number in attached if not flow.inputs[number]):
        node, dtype = flow.nodes[number], flow.output_dtype((number, 0)).name or ""
        is_variable = node.op in VARIABLES or dtype == "resource"
        if is_variable or (("float" in dtype or "int8" in dtype) and "/Initializer/" not in node.name):
            shapes.append(body.value_shape(node, 0))
    return tuple(shape for shape in dict.fromkeys(shapes) if (element_count(shape) or 0) > 1)


def arrow_text(count: int, is_control: bool, shapes: Sequence[Dims]) -> str:
    """The shapes that it carries, where they are known and few."""
    if is_control:
        return f"{count:,} edges" if count > 1 else ""
    if not shapes or None in shapes or len(shapes) > 2:
        return f"{count:,} tensors" if count > 1 else ""
    listed = ", ".join(map(format_dims, shapes))
    return listed if count == len(shapes) else f"{count:,} tensors {listed}"
