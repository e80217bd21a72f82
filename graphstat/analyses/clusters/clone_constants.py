"""Pass 1. Each consumer of a small constant gets its own, so that sharing one doesn't tie their clusters together."""

from itertools import count

from graphstat.analyses.clusters.prediction import Prediction
from graphstat.graph.edit import Editor
from graphstat.ir.graph import Node
from graphstat.ops.ops import constant_of

_SMALL = 16  # elements
# These write into their input, so a copy of it would not do.
_IN_PLACE = frozenset({"InplaceUpdate", "InplaceAdd", "InplaceSub"})


def clone_constants(prediction: Prediction) -> None:
    flow = prediction.flow
    if flow.ops & _IN_PLACE:
        return
    small = {operation for operation in set(flow.operations) if _is_small_constant(operation.node)}
    uses = {number: len(flow.successors[number]) for number, each in enumerate(flow.operations) if each in small}
    if max(uses.values(), default=0) < 2:
        return
    editor, serial = Editor(flow), count()

    def clone(constant: int) -> int:
        for source in editor.controls[constant]:
            if source in uses:
                uses[source] += 1
        return editor.copy(constant, f"/clone_{next(serial)}", "clone-constants")

    for number in range(len(flow.nodes)):
        for slot, output in enumerate(flow.inputs[number]):
            if output and uses.get(output[0], 0) > 1:
                editor.set_source(number, slot, clone(output[0]))
                uses[output[0]] -= 1
        # A control edge keeps its old source too.
        controls = flow.controls[number]
        if controls and (clones := [clone(source) for source in controls if uses.get(source, 0) > 1]):
            editor.set_controls(number, [*controls, *clones])
    prediction.apply(editor)


def _is_small_constant(node: Node) -> bool:
    value = constant_of(node)
    return value is not None and value.size is not None and value.size < _SMALL
