"""The buffers that Micro's reference kernels take from the arena while they run. Measured in the real runtime."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from graphstat.ir.attrs import Attrs, one
from graphstat.ir.graph import Operator, Schedule, TensorType
from graphstat.ops.micro import element_size

_INT, _POINTER = 4, 8
_ACCUMULATORS = {"int8": 4, "int16": 8}


class _Operand(NamedTuple):
    dtype: str | None = None
    shape: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * (element_size(self.dtype) or 0)

    def dim(self, axis: int) -> int:
        return self.shape[axis] if axis < len(self.shape) else 1


class _Call(NamedTuple):
    inputs: Sequence[_Operand]
    result: _Operand
    attrs: Attrs

    def input(self, place: int) -> _Operand:
        return self.inputs[place] if place < len(self.inputs) else _Operand()


def scratch_sizes(operator: Operator, schedule: Schedule) -> list[int]:
    def operand(number: int) -> _Operand:
        return _operand(schedule.tensors[number].type) if number >= 0 else _Operand()

    if operator.node.op not in _RULES or not operator.outputs:
        return []
    call = _Call(list(map(operand, operator.inputs)), operand(operator.outputs[0]), operator.node.attrs)
    return _RULES[operator.node.op](call)


def _operand(tensor: TensorType) -> _Operand:
    return _Operand(tensor.dtype.name, tensor.planned_shape or ())


def _unpacked_weights(call: _Call) -> list[int]:
    return [call.input(1).size] if call.input(1).dtype == "int4" else []


def _counters(call: _Call) -> list[int]:
    """For each dimension, and each axis that is reduced."""
    return [_INT * len(call.input(0).shape), _INT * call.input(1).size]


def _sums(call: _Call) -> list[int]:
    return [*_counters(call), *([_INT * call.result.size] if call.input(0).dtype in _ACCUMULATORS else [])]


def _svdf(call: _Call) -> list[int]:
    filtered = _INT * call.input(0).dim(0) * call.input(1).dim(0)
    return [filtered, _INT * call.result.size] if call.input(0).dtype == "int8" else [filtered]


def _spectrum(call: _Call) -> list[int]:
    return [max(one(call.attrs.get("fft_length"), int) or 0, 0) * (element_size(call.input(0).dtype) or 0)]


def _detections(call: _Call) -> list[int]:
    """A flag, corners and scores for each box, and lists to sort them in."""
    boxes, most = call.input(0).dim(1), max(one(call.attrs.get("max_detections"), int) or 0, 0)
    words = [4, call.input(1).dim(2), 1, 1, 1, *[most] * 4, min(boxes, most)]
    return [boxes, *(_INT * boxes * count for count in words)]


_RULES: dict[str, Callable[[_Call], list[int]]] = {
    **dict.fromkeys(("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"), _unpacked_weights),
    **dict.fromkeys(("MEAN", "SUM"), _sums),
    **dict.fromkeys(("REDUCE_ALL", "REDUCE_MAX", "REDUCE_MIN"), _counters),
    "ADD_N": lambda call: [_POINTER * len(call.inputs)],
    "MIRROR_PAD": lambda call: [_INT * len(call.result.shape)] * 2,
    "SVDF": _svdf,
    "SignalRfft": _spectrum,
    "TFLite_Detection_PostProcess": _detections,
    "TRANSPOSE_CONV": lambda call: [call.result.size * _ACCUMULATORS.get(call.result.dtype or "", 0)],
    "UNIDIRECTIONAL_SEQUENCE_LSTM": lambda call: [call.input(19).nbytes] * 4,
}
