"""The parts of a .tflite that compute in float."""

from collections.abc import Iterator
from typing import NamedTuple

from graphstat.graph import walks
from graphstat.ir.graph import Graph, Node, Operator, Schedule

_FLOATS = ("float", "bfloat", "complex")
_COMPUTE_NOTHING = {"QUANTIZE", "DEQUANTIZE", "DENSIFY", "SHAPE", "RANK"}


class Island(NamedTuple):
    """Operators that float tensors join."""

    function: str | None
    nodes: list[Node]
    dequantizers: list[Node]
    quantizers: list[Node]


def has_quantized_activations(graph: Graph) -> bool:
    """What is only dequantized doesn't count, as the rows of an embedding are with dynamic range."""
    return any(_is_quantized(operator, own) for own in graph.schedules for operator in own.operators)


def _is_quantized(operator: Operator, schedule: Schedule) -> bool:
    inputs = (schedule.tensors[number] for number in operator.inputs if number >= 0)
    reads_integers = any(own.type.quantization and not own.value for own in inputs)
    return operator.node.op == "QUANTIZE" or (reads_integers and operator.node.op != "DEQUANTIZE")


def float_islands(graph: Graph) -> list[Island]:
    """Where no activation is quantized, the whole model is one."""
    islands = [island for schedule in graph.schedules for island in _islands(schedule)]
    if islands and not has_quantized_activations(graph):
        return [Island(islands[0].function, [node for island in islands for node in island.nodes], [], [])]
    return islands


def _islands(schedule: Schedule) -> Iterator[Island]:
    operators, activations = schedule.operators, _float_activations(schedule)
    touched = [activations.intersection((*own.inputs, *own.outputs)) for own in operators]
    in_float = [place for place, own in enumerate(operators) if touched[place] and own.node.op not in _COMPUTE_NOTHING]
    edges = [(place, ~number) for place in in_float for number in touched[place]]  # so a tensor is negative
    parts = walks.components(walks.digraph(in_float, edges))
    islands = [Island(schedule.function, [], [], []) for _ in parts]
    island_of = {vertex: island for part, island in zip(parts, islands, strict=True) for vertex in part}
    for operator, numbers in zip(operators, touched, strict=True):
        if island := next((island_of[~number] for number in numbers if ~number in island_of), None):
            _add(operator.node, island)
    yield from islands


def _add(node: Node, island: Island) -> None:
    if node.op == "DEQUANTIZE":
        island.dequantizers.append(node)
    elif node.op == "QUANTIZE":
        island.quantizers.append(node)
    elif node.op not in _COMPUTE_NOTHING:
        island.nodes.append(node)


def _float_activations(schedule: Schedule) -> set[int]:
    """Weights are none, even where an operator unpacks them."""
    weights = {number for number, tensor in enumerate(schedule.tensors) if tensor.value}
    for operator in schedule.operators:
        if operator.node.op in _COMPUTE_NOTHING and weights.issuperset(operator.inputs):
            weights.update(operator.outputs)
    dtypes = enumerate(tensor.type.dtype.name or "" for tensor in schedule.tensors)
    return {number for number, dtype in dtypes if dtype.startswith(_FLOATS)} - weights
