"""What a box and an arrow say."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from graphstat.analyses.shapes.added_nodes import fact_of
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.graph import Node
from graphstat.ir.shape import Dims, Formulas, element_count, format_dims
from graphstat.ir.sizes import to_dims
from graphstat.ops.families import CONSTANTS, IDENTITIES, INPUTS, V1_CONTROL_FLOW, VARIABLES

_NAMES_A_LAYER = re.compile(
    r"(?i)conv(?!ert)|matmul|fullyconnected|einsum|hlodot|lstm|gru|rnn|svdf|while$|pool|softmax|resourcegather|apply"
)
_NO_COMPUTATION = CONSTANTS | IDENTITIES | INPUTS | V1_CONTROL_FLOW | {"ReadVariableOp", "NoOp", "Fill", "HloBitcast"}
_NO_COMPUTATION |= {"Assign", "AssignVariableOp", "VarIsInitializedOp", "StackV2", "StackPushV2", "StackPopV2"}
_LONGEST_LABEL = 42


def ranked_ops(nodes: Collection[Node]) -> dict[str, int]:
    """With their counts. Those that say what kind of layer it is come first, and those that compute nothing last."""
    counts, ranks = Counter(node.op for node in nodes), {node.op: _rank(node.kind) for node in nodes}
    return {op: counts[op] for op in sorted(counts, key=lambda op: (ranks[op], -counts[op], op))}


def makes_a_layer(kind: str) -> bool:
    return _rank(kind) == 0


@lru_cache(4096)
def _rank(kind: str) -> int:
    return 3 if kind in _NO_COMPUTATION else 2 if kind in VARIABLES else 0 if _NAMES_A_LAYER.search(kind) else 1


def weight_shapes(flow: Dataflow, attached: Sequence[int], body: BodyShapes) -> tuple[Dims, ...]:
    """Of the variables and the float constants that are no scalars, and that no initializer reads."""
    shapes = []
    for number in (number for number in attached if not flow.inputs[number]):
        node, dtype = flow.nodes[number], flow.output_dtype((number, 0)).name or ""
        is_variable = node.kind in VARIABLES or dtype == "resource"
        if is_variable or (("float" in dtype or "int8" in dtype) and "/Initializer/" not in node.name):
            shapes.append(to_dims(fact_of(body, node, 0).value_shape))
    return tuple(shape for shape in dict.fromkeys(shapes) if (element_count(shape) or 0) > 1)


def arrow_text(count: int, is_control: bool, shapes: Sequence[Formulas]) -> str:
    """The shapes that it carries, where they are known, few and short."""
    if is_control:
        return f"{count:,} edges" if count > 1 else ""
    only_count = f"{count:,} tensors" if count > 1 else ""
    if not shapes or None in shapes or len(shapes) > 2:
        return only_count
    listed = ", ".join(map(_briefly, shapes))
    text = listed if count == len(shapes) else f"{only_count} {listed}"
    return text if count == 1 or len(text) <= _LONGEST_LABEL else only_count


def _briefly(shape: Formulas) -> str:
    """The longest formulas give way first, and whole, since a part of one would read as another."""
    sizes = tuple(shape or ())
    formulas = dict.fromkeys(size for size in sizes if isinstance(size, str))
    for formula in sorted(formulas, key=len, reverse=True):
        if len(format_dims(sizes)) > _LONGEST_LABEL:
            sizes = tuple("…" if size == formula else size for size in sizes)
    return format_dims(sizes)
