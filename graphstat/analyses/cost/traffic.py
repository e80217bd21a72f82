"""The bytes that a run moves: between memory and each fusion, and between devices."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from graphstat.analyses.cost.execution import Execution
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.graph.dataflow import Output
from graphstat.ir.graph import Node
from graphstat.ir.polynomial import Count
from graphstat.ir.sizes import as_number
from graphstat.ops.families import COLLECTIVES, FUSION

_SLICES = frozenset({"HloSlice", "HloDynamicSlice", "HloGather"})
_UPDATE = "HloDynamicUpdateSlice"
_VIEWS = frozenset({"HloBitcast", "IdentityN"})

Selected: TypeAlias = Callable[[BodyShapes], Collection[int]]


@dataclass(frozen=True, slots=True)
class Traffic:
    """Of a fusion or a collective, over all of its runs."""

    name: str
    op: str
    function: str | None
    scope: str
    runs: int | None
    bytes: int | None
    flops: int | None

    @property
    def flops_per_byte(self) -> float | None:
        return round(self.flops / self.bytes, 2) if self.bytes and self.flops is not None else None


def find_traffic(
    execution: Execution, selected: Selected, scope_of: Callable[[str | None, Node], str]
) -> tuple[tuple[Traffic, ...], tuple[Traffic, ...]]:
    """The fusions, and the collectives. Those that move the most come first."""
    fusions: list[Traffic] = []
    collectives: list[Traffic] = []
    for body, number, runs in _runs_of_kinds(execution, selected, COLLECTIVES | {FUSION}):
        node, callees = body.flow.nodes[number], execution.steps[body][number].callees
        if node.kind == FUSION:
            nbytes, flops = (_moved_by(callees[0]), execution.flops_of(callees[0])) if callees else (None, None)
        else:
            nbytes, flops = _exchanged_by(body, number), None
        figures = (as_number(each and each * runs) for each in (1, nbytes, flops))
        found = Traffic(node.name, node.op, body.flow.name, scope_of(body.flow.name, node), *figures)
        (fusions if node.kind == FUSION else collectives).append(found)
    return _largest_first(fusions), _largest_first(collectives)


def _runs_of_kinds(
    execution: Execution, selected: Selected, kinds: Collection[str]
) -> Iterator[tuple[BodyShapes, int, Count]]:
    for body in execution.steps:
        if numbers := body.flow.numbers_of(kinds):
            chosen = selected(body)
            yield from ((body, number, execution.runs_of(body, number)) for number in numbers if number in chosen)


def _largest_first(rows: list[Traffic]) -> tuple[Traffic, ...]:
    return tuple(sorted(rows, key=lambda row: (-(row.bytes or 0), row.name)))


def _exchanged_by(body: BodyShapes, number: int) -> Count | None:
    """The whole arrays: a gather's results, which come last, and any other collective's operands."""
    operands = [body.nbytes(operand) for operand in body.flow.inputs[number] if operand]
    results = [body.nbytes((number, port)) for port in range(len(body.facts[number]))]
    return _sum(results[-len(operands) :] if body.flow.nodes[number].kind == "HloAllGather" else operands)


def _moved_by(fused: BodyShapes) -> Count | None:
    reads = [_bytes_read(fused, argument) for argument in fused.flow.arguments]
    return _sum(reads + [_bytes_written(fused, result) for result in fused.flow.returns if result])


def _bytes_read(fused: BodyShapes, argument: int) -> Count | None:
    """Of an operand that is only sliced, the slices. Of one that is only updated in place, nothing."""
    flow, whole = fused.flow, fused.nbytes((argument, 0))
    parts: list[Count | None] = []
    readers = list(flow.consumers[argument])
    for reader, slot in readers:
        kind = flow.nodes[reader].kind
        if kind == "HloBitcast" and flow.consumers[reader]:
            readers += flow.consumers[reader]
        elif slot == 0 and kind in _SLICES:
            parts.append(fused.nbytes((reader, 0)))
        elif (slot, kind) != (0, _UPDATE):
            return whole
    sliced = _sum(parts)
    is_less = isinstance(sliced, int) and isinstance(whole, int) and sliced < whole
    return sliced if readers and is_less else whole


def _bytes_written(fused: BodyShapes, result: Output) -> Count | None:
    flow, source = fused.flow, result
    while flow.nodes[source[0]].kind in _VIEWS and (viewed := flow.inputs[source[0]][source[1] or 0 :]) and viewed[0]:
        source = viewed[0]
    updates = flow.inputs[source[0]][1:2] if flow.nodes[source[0]].kind == _UPDATE else ()
    return fused.nbytes(next(filter(None, updates), result))


def _sum(parts: list[Count | None]) -> Count | None:
    return None if None in parts else sum(filter(None, parts))
