"""The batch size that cost assumes where nobody has given one."""

from collections import Counter
from collections.abc import Callable

from graphstat.analyses.shapes.infer import Inference
from graphstat.ir.graph import Function


def with_likely_batch(infer: Callable[[int], Inference], root: Function | None) -> Inference:
    """It is 1, unless that contradicts a size that the graph fixes elsewhere, as a recurrent state often does."""
    at_one = infer(1)
    clashes = _clashing_sizes(at_one, root)
    if not clashes or not at_one.given.batched:
        return at_one
    other = infer(clashes.most_common(1)[0][0])
    return other if _clashing_sizes(other, root).total() < clashes.total() else at_one


def _clashing_sizes(inference: Inference, root: Function | None) -> Counter[int]:
    """The first dimensions, other than 1, of the inputs of each node that can't take them."""
    inference.body_of(root)
    faulty = [
        (run, number)
        for run in inference.runs
        for number, fault in run.faults.items()
        if fault.code != "malformed-attr"
    ]
    shapes = [run.shape(output) for run, number in faulty for output in run.flow.inputs[number]]
    return Counter(shape[0] for shape in shapes if shape and shape[0] and shape[0] > 1)
