"""The ops whose stored result Micro compares with their stored input. A size that is open is stored as 1 in both."""

import math
from collections.abc import Callable, Sequence
from typing import cast

from graphstat.ir.attrs import Attrs, one
from graphstat.ir.graph import NumberedTensor, Operator
from graphstat.ir.shape import MAX_RANK

_Shape = tuple[int, ...]
_Constants = Sequence[Sequence[int]]


def shapes_agree(operator: Operator, tensors: Sequence[NumberedTensor]) -> bool:
    """True too where that can't be told."""
    rule = _RULES.get(operator.node.op)
    if rule is None or not operator.outputs or min(operator.inputs, default=-1) < 0:
        return True
    before, after = (tensors[side[0]].type.planned_shape or () for side in (operator.inputs, operator.outputs))
    return rule(before, after, [_integers(tensors[number]) for number in operator.inputs[1:]], operator.node.attrs)


def _integers(tensor: NumberedTensor) -> list[int]:
    value = tensor.value if tensor.type.holds_plain_integers else None
    return cast(list[int], (value and value.values(2 * MAX_RANK)) or [])


def _pad(before: _Shape, after: _Shape, constants: _Constants, attrs: Attrs) -> bool:
    if not constants or len(paddings := constants[0]) != 2 * len(before):
        return True
    return tuple(map(sum, zip(before, paddings[::2], paddings[1::2], strict=True))) == after


def _strided_slice(before: _Shape, after: _Shape, constants: _Constants, attrs: Attrs) -> bool:
    def is_set(mask: str, axis: int) -> bool:
        return bool((one(attrs.get(f"{mask}_mask"), int) or 0) >> axis & 1)

    is_plain = not any(attrs.get(name) for name in ("ellipsis_mask", "new_axis_mask", "offset"))
    if not is_plain or list(map(len, constants)) != [len(before)] * 3 or 0 in constants[2]:
        return True
    sizes = []
    for axis, (size, begin, end, stride) in enumerate(zip(before, *constants, strict=True)):
        if not is_set("shrink_axis", axis):
            part = slice(None if is_set("begin", axis) else begin, None if is_set("end", axis) else end, stride)
            sizes.append(len(range(size)[part]))
    return tuple(sizes) == after


_RULES: dict[str, Callable[[_Shape, _Shape, _Constants, Attrs], bool]] = {
    "PAD": _pad,
    "PADV2": _pad,
    "RESHAPE": lambda before, after, *_: math.prod(before) == math.prod(after),
    "STRIDED_SLICE": _strided_slice,
}
