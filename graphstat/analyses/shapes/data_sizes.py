"""Gives a name to each size that depends on data, at the node where it starts."""

from functools import cached_property

from graphstat.analyses.shapes.engine import BodyShapes, Facts
from graphstat.analyses.shapes.names import Binding, Dimension, word_for
from graphstat.errors import GraphstatError
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.frames import find_frames
from graphstat.ir.polynomial import Polynomial
from graphstat.ir.requirements import Requirement
from graphstat.ir.sizes import Size, Sizes, all_exact, count, exact
from graphstat.ops.families import INPUTS, SELECTIONS, SHAPE_READERS, SIZED_BY_DATA, SIZED_BY_OPERAND, VARIABLES, WHILES

STARTING_KINDS = SIZED_BY_DATA | SIZED_BY_OPERAND


class DataSizes:
    """None is named in a loop, or in a function that one body calls twice. There one name would stand for several."""

    def __init__(self, flows: Dataflows, binding: Binding, met: dict[Dimension, None]) -> None:
        self._flows, self._binding, self._met = flows, binding, met
        self._in_frames: dict[Dataflow, set[int]] = {}

    def named(self, body: BodyShapes, number: int, facts: Facts) -> Facts:
        """The node's facts, with a size wherever its rule could give none."""
        if all(fact.shape is None or None not in fact.shape for fact in facts) or not self._starts_sizes(body, number):
            return facts
        return tuple(
            fact._replace(shape=self._shape(body, number, port, fact.shape)) for port, fact in enumerate(facts)
        )

    def _starts_sizes(self, body: BodyShapes, number: int) -> bool:
        flow = body.flow
        if any(all_exact(fact.shape) is None for fact in body.inputs(number)):
            return False
        if flow.name in self._repeated_functions or number in self._looping(flow):
            return False
        return flow.nodes[number].kind in SIZED_BY_DATA or _has_operand_from_data(body, number)

    def _shape(self, body: BodyShapes, number: int, port: int, shape: Sizes) -> Sizes:
        if shape is None:
            return None
        return tuple(
            self._size(body, (number, port), axis, len(shape)) if size is None else size
            for axis, size in enumerate(shape)
        )

    def _size(self, body: BodyShapes, output: tuple[int, int], axis: int, rank: int) -> Size:
        number, port = output
        node = body.flow.nodes[number]
        name = self._binding.names.at((body.flow.name, node.name, port, axis), f"{word_for(node.name, node.kind)}_size")
        dimension = Dimension(name, f"{body.flow.tensor_name(output) if port else node.name}:{axis}", "data")
        self._met[dimension] = None
        size = self._binding.size_of(dimension)
        if isinstance(size, Polynomial) and node.kind in SELECTIONS:
            source = body.inputs(number)[0].shape or ()
            bound = exact(source[axis] if len(source) == rank and node.kind != "Where" else count(source))
            body.requirements[number] = (*body.requirements.get(number, ()), Requirement(size, bound or 0, True))
        return size

    @cached_property
    def _repeated_functions(self) -> set[str]:
        flows, callers = self._flows, []
        for _, nodes in flows.graph.bodies():
            twice = {name for name, calls in flows.count_calls(nodes).items() if calls > 1}
            callers += [
                node for node in nodes if node.kind in WHILES or not twice.isdisjoint(flows.graph.callees(node))
            ]
        return flows.reachable_functions(callers)

    def _looping(self, flow: Dataflow) -> set[int]:
        if flow not in self._in_frames:
            try:
                self._in_frames[flow] = set(find_frames(flow))
            except GraphstatError:
                self._in_frames[flow] = set(range(len(flow.nodes)))
        return self._in_frames[flow]


def _has_operand_from_data(body: BodyShapes, number: int) -> bool:
    """An unknown value that follows from shapes alone is one that inference lost, and no size of its own."""
    flow = body.flow
    first = 0 if flow.nodes[number].kind in ("Range", "Fill") else 1
    pending = [own for own in list(flow.data_inputs(number))[first:] if all_exact(body.fact(own).values) is None]
    seen = set(pending)
    for source, _ in pending:  # which grow
        kind = flow.nodes[source].kind
        if kind in INPUTS or kind in VARIABLES or "Random" in kind:
            return True
        if kind not in SHAPE_READERS:
            fresh = [own for own in flow.data_inputs(source) if all_exact(body.fact(own).values) is None]
            pending += set(fresh) - seen
            seen.update(fresh)
    return False
