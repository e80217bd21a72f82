"""The head of TensorFlow Lite Micro's arena, where it gives each tensor a place before anything runs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from graphstat.analyses.memory.scratch import scratch_sizes
from graphstat.analyses.targets.micro import callees, loads, offline_offsets
from graphstat.ir.graph import Graph, NumberedTensor, Operator, Schedule, TensorType
from graphstat.ops.micro import element_size

_ALIGNMENT = 16
_NEVER = -1  # a step before the first
_MOST_BUFFERS = 4_000  # placing them takes quadratic time
_MOST_STEPS, _DEEPEST_CALL = 100_000, 60


class NoPlan(Exception):
    """Its text ends the sentence "The arena is unknown, as"."""


@dataclass(frozen=True, slots=True)
class ArenaTensor:
    name: str
    function: str | None
    dtype: str | None
    """None for a kernel's scratch buffer, as is the shape."""
    shape: tuple[int, ...] | None
    bytes: int
    """With the padding that aligns the next."""
    offset: int


class Arena(NamedTuple):
    nbytes: int
    peak: tuple[ArenaTensor, ...]
    """Those alive at the step where they take the most, the largest first."""
    loads: bool
    has_open_sizes: bool


@dataclass(slots=True)
class _Buffer:
    name: str
    function: str | None
    nbytes: int
    """0 if it is outside the head."""
    type: TensorType | None = None
    first: int = _NEVER
    last: int = _NEVER
    offset: int | None = None

    def write(self, step: int) -> None:
        self.first = step if self.first == _NEVER else self.first
        self.last = step


def plan_arena(graph: Graph) -> Arena:
    """Raises NoPlan."""
    lifetimes = _Lifetimes(graph)
    lifetimes.run(graph.schedules[0], depth=0)
    tensors = [buffer for own in lifetimes.tensors.values() for buffer in own]
    buffers = [own for own in (*tensors, *lifetimes.scratch.values()) if own.nbytes]
    if len(buffers) > _MOST_BUFFERS:
        raise NoPlan(f"the model has over {_MOST_BUFFERS:,} tensors to place")
    _place(buffers)
    nbytes = max(((own.offset or 0) + own.nbytes for own in buffers), default=0)
    alive = map(_described, _alive_at_peak(buffers, lifetimes.step))
    peak = tuple(sorted(alive, key=lambda own: (-own.bytes, own.offset)))
    has_open_sizes = any(None in (own.type.shape.dims or ()) for own in buffers if own.type)
    return Arena(nbytes, peak, loads(graph), has_open_sizes)


class _Lifetimes:
    """Each operator is a step, and so is each call. A loop's body runs once, and both branches of a conditional do."""

    def __init__(self, graph: Graph) -> None:
        self._schedules = {own.name: own for own in graph.schedules}
        if (planned := offline_offsets(graph)) is None:
            raise NoPlan("the plan in its metadata is for another number of tensors")
        offsets = iter(planned)
        self.tensors = {
            own.name: [_buffer(own, number, next(offsets)) for number in range(len(own.tensors))]
            for own in graph.schedules
        }
        self.scratch: dict[tuple[str, str, int], _Buffer] = {}
        self.step = 0

    def run(self, schedule: Schedule, depth: int) -> None:
        buffers = self.tensors[schedule.name]
        self._write(buffers[number] for number in schedule.inputs)
        for operator in schedule.operators:
            self.step += 1
            if self.step > _MOST_STEPS or depth > _DEEPEST_CALL:
                raise NoPlan("its subgraphs call each other too deep or too often")
            written = [*(buffers[number] for number in operator.outputs), *self._scratch_of(operator, schedule)]
            self._write(written)
            for callee in callees(operator):
                self.step += 1
                self.run(self._schedules[callee], depth + 1)
            self._write(written)
            for number in operator.inputs:
                if number >= 0:
                    buffers[number].last = self.step
        self._write(buffers[number] for number in schedule.outputs)

    def _write(self, buffers: Iterable[_Buffer]) -> None:
        for buffer in buffers:
            buffer.write(self.step)

    def _scratch_of(self, operator: Operator, schedule: Schedule) -> list[_Buffer]:
        name, buffers = operator.node.name, []
        for place, nbytes in enumerate(scratch_sizes(operator, schedule)):
            new = _Buffer(f"scratch of {name}", schedule.function, _aligned(nbytes))
            buffers.append(self.scratch.setdefault((schedule.name, name, place), new))
        return buffers


def _buffer(schedule: Schedule, number: int, offset: int | None) -> _Buffer:
    """A variable's handle is kept in the arena's tail. So is a state, unless an offline plan has a place for it."""
    tensor = schedule.tensors[number]
    is_in_tail = tensor.type.dtype.name == "resource" or (tensor.storage == "state" and offset is None)
    is_planned = tensor.storage != "flatbuffer" and not is_in_tail
    nbytes = _aligned(_byte_size(tensor)) if is_planned else 0
    return _Buffer(tensor.type.name or f"tensor {number}", schedule.function, nbytes, tensor.type, offset=offset)


def _byte_size(tensor: NumberedTensor) -> int:
    if (size := element_size(tensor.type.dtype.name)) is None:
        raise NoPlan(f"Micro has no tensors of {tensor.type.dtype.name or 'unknown'} type")
    return size * math.prod(tensor.type.planned_shape or ())


def _aligned(nbytes: int) -> int:
    return -(-nbytes // _ALIGNMENT) * _ALIGNMENT


def _place(buffers: Sequence[_Buffer]) -> None:
    """The largest first, and of equals the last. Each takes the lowest place that is free for all its life."""
    placed = [(own.offset, own.nbytes, own.first, own.last) for own in buffers if own.offset is not None]
    for buffer in sorted((own for own in reversed(buffers) if own.offset is None), key=lambda own: -own.nbytes):
        taken = [(start, size) for start, size, first, last in placed if first <= buffer.last and buffer.first <= last]
        buffer.offset = 0
        for start, size in sorted(taken):
            if start - buffer.offset >= buffer.nbytes:
                break
            buffer.offset = max(buffer.offset, start + size)
        placed.append((buffer.offset, buffer.nbytes, buffer.first, buffer.last))


def _alive_at_peak(buffers: Sequence[_Buffer], last_step: int) -> list[_Buffer]:
    changes = dict.fromkeys(range(_NEVER, last_step + 2), 0)
    for buffer in buffers:
        changes[buffer.first] += buffer.nbytes
        changes[buffer.last + 1] -= buffer.nbytes
    alive = dict(zip(changes, accumulate(changes.values()), strict=True))
    step = max(alive, key=alive.__getitem__)
    return [own for own in buffers if own.first <= step <= own.last]


def _described(buffer: _Buffer) -> ArenaTensor:
    dtype, shape = (buffer.type.dtype.name, buffer.type.planned_shape) if buffer.type else (None, None)
    return ArenaTensor(buffer.name, buffer.function, dtype, shape, buffer.nbytes, buffer.offset or 0)
