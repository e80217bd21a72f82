"""How ops use memory: which share it, write in place, keep a tensor in a list, or make copies as they work."""

from graphstat.ops import families

HELD_ELSEWHERE = families.INPUTS | families.CONSTANTS | families.VARIABLES | {"ReadVariableOp", "StackPopV2"}
"""Their results are the caller's, the model's weights, or counted where they were pushed."""

_RESHAPING = "Reshape Squeeze ExpandDims Bitcast EnsureShape StopGradient PreventGradient CheckNumerics"
_LIST_READS = "TensorListGetItem TensorListPopBack"
ALIASED_INPUT = {
    **dict.fromkeys(f"{_RESHAPING} {_LIST_READS}".split(), 0),
    **dict.fromkeys(families.IDENTITIES | families.V1_CONTROL_FLOW, 0),
    "TensorArrayReadV3": 2,
}
"""The input whose memory each of the op's results shares."""

STORED_INPUTS = {
    "TensorListSetItem": (0, 2),
    "TensorListPushBack": (0, 1),
    "TensorArrayWriteV3": (3, 2),
    "StackPushV2": (0, 1),
}
"""The input that stands for the list, and the one that is put in it."""

UNSTACKED_INPUT = {"TensorListFromTensor": 0, "TensorArrayScatterV3": 2}
"""The input that is copied into a list."""

IN_PLACE = families.UNARY_MATH | families.BINARY_MATH | families.GRADIENT_MATH
IN_PLACE |= {"BiasAdd", "AddN", "Softmax", "LogSoftmax", "Select", "SelectV2", "ZerosLike", "OnesLike"}
"""They write over an input of their result's size, if nothing else needs it."""


def transposed_by_einsum(equation: str) -> list[bool]:
    """For its two operands and its result: whether that is in another order than a batch MatMul's, and so is copied."""
    operands, _, result = equation.replace("...", ".").replace(" ", "").partition("->")
    left, _, right = operands.partition(",")
    batch = "".join(label for label in left if label in right and label in result)
    summed = "".join(label for label in left if label not in result)
    rows, columns = ("".join(label for label in own if label not in batch + summed) for own in (left, right))
    return [
        left not in (batch + rows + summed, batch + summed + rows),
        right not in (batch + columns + summed, batch + summed + columns),
        result != batch + rows + columns,
    ]
