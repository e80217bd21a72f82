"""What the user says about a graph's inputs, and what else is known of them before any rule runs."""

from functools import partial

from graphstat.analyses.shapes.engine import Adjustment, Facts
from graphstat.analyses.shapes.recorded import recorded_dims
from graphstat.analyses.shapes.variables import shape_as_read
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, shorten
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.lookup import find_nodes
from graphstat.ir.graph import Signature, TensorRef
from graphstat.ir.sizes import Contradiction, format_sizes, merge
from graphstat.ops.facts import Fact, HandleData, InputChange, with_named_sizes
from graphstat.ops.families import INPUTS
from graphstat.options import ShapeOptions


class GivenShapes:
    def __init__(
        self, flows: Dataflows, options: ShapeOptions, function: str | None, signature: Signature | None
    ) -> None:
        self._flows, self._batch, self._function = flows, options.batch, function
        self._shapes: dict[tuple[str | None, int], dict[int, tuple[int | None, ...]]] = {}
        self.changed: set[tuple[str | None, int, int]] = set()
        """The function, node and port of each tensor whose shape the user set."""
        self.batched: set[tuple[str | None, int]] = set()
        """The function and the node of each input that took the batch size."""
        self.diagnostics: dict[Diagnostic, None] = {}
        for written, shape in options.inputs.items():
            for flow, number, port in map(self._find, self._tensors_meant(written, signature)):
                self._shapes.setdefault((flow.name, number), {})[port] = tuple(shape)

    def _tensors_meant(self, written: str, signature: Signature | None) -> list[str]:
        """A key of the chosen signature comes before a node's name. Other signatures with the same input follow it."""
        flows, name = self._flows, TensorRef.parse(written).node
        keyed = [tensor for own in flows.graph.signatures for tensor in own.inputs if tensor.key == written]
        chosen = next((tensor for tensor in keyed if signature and tensor in signature.inputs), None)
        if self._function and name in flows[self._function].index:
            return [written]
        if chosen:
            return [tensor.name for tensor in keyed if (tensor.dtype, tensor.shape) == (chosen.dtype, chosen.shape)]
        return [keyed[0].name if keyed and name not in flows[None].index else written]

    def _find(self, written: str) -> tuple[Dataflow, int, int]:
        flows, name = self._flows, TensorRef.parse(written).node
        inside = self._function if name in flows[self._function].index else None
        flow, (number,) = find_nodes(flows, [written], inside)
        port = 0 if written in flow.index else TensorRef.parse(written).port or 0
        if port >= len(flow.output_dtypes(number)):
            raise GraphstatError(f"{shorten(flow.nodes[number].name)} has no output {port}.")
        return flow, number, port

    def adjustments(self, flow: Dataflow, *, is_entry: bool) -> dict[int, Adjustment]:
        """`is_entry` is for a body whose inputs come from outside, not from a call."""
        numbers = {number for name, number in self._shapes if name == flow.name}
        takes_batch = flow.name in (None, self._function)
        if is_entry or takes_batch:
            numbers.update(flow.numbers_of(INPUTS))
        return {number: partial(self._adjust, flow, number, is_entry, takes_batch) for number in numbers}

    def _adjust(self, flow: Dataflow, number: int, is_entry: bool, takes_batch: bool, facts: Facts) -> Facts:
        node, adjusted = flow.nodes[number], []
        for port, (fact, dtype) in enumerate(zip(facts, flow.output_dtypes(number), strict=True)):
            name = f"{node.name}:{port}"
            if (shape := self._shapes.get((flow.name, number), {}).get(port)) is not None:
                fact = self._with_shape(name, fact, shape)
                self.changed.add((flow.name, number, port))
            if takes_batch and self._batch is not None and node.kind in INPUTS and fact.shape and fact.shape[0] is None:
                fact = self._with_shape(name, fact, (self._batch, *[None] * (len(fact.shape) - 1)))
                self.changed.add((flow.name, number, port))
                self.batched.add((flow.name, number))
            if is_entry and dtype.name == "resource" and fact.contents is None:
                as_read = shape_as_read(self._flows, flow, number)
                fact = fact if as_read is None else fact._replace(contents=HandleData((as_read,)))
            # In a function a name would stand for different sizes in different calls, and in a loop in different turns.
            if flow.name is None and fact.shape and not flow.controls[number] and not _is_in_loop(flow, number):
                fact = with_named_sizes(fact, name)
            adjusted.append(fact)
        return tuple(adjusted)

    def _with_shape(self, name: str, fact: Fact, shape: tuple[int | None, ...]) -> Fact:
        try:
            change = max(fact.input_change, InputChange.REFINED)
            return fact._replace(shape=merge(fact.shape, shape), input_change=change)
        except Contradiction:
            stated, given = format_sizes(fact.shape), format_sizes(shape)
            self.diagnostics[diagnostic("overridden-shape", name, stated, given)] = None
            return Fact(shape, input_change=InputChange.OVERRIDDEN)


def may_take_batch(flow: Dataflow) -> bool:
    """False if the file states the first dimension of every input."""
    inputs = flow.numbers_of(INPUTS)
    shapes = [recorded_dims(flow, number, port) for number in inputs for port in range(len(flow.output_dtypes(number)))]
    return any(shape is None or None in shape[:1] for shape in shapes)


def _is_in_loop(flow: Dataflow, number: int) -> bool:
    """Whether it may be: a queue or an iterator is in none if its handle comes straight from a source."""
    return any(flow.predecessors[source] for source in flow.predecessors[number])
