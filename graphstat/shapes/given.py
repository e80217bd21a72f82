"""What the user says about a graph's inputs, and what else is known of them before any rule runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from graphstat.dataflow import Dataflow, Dataflows
from graphstat.entry import find_node
from graphstat.errors import GraphstatError, shorten
from graphstat.model.graph import Node, TensorRef
from graphstat.model.shape import MAX_ELEMENTS, Dims
from graphstat.registry.families import INPUTS
from graphstat.shapes.engine import Adjustment
from graphstat.shapes.facts import Fact, Held, Origin
from graphstat.shapes.sizes import MAX_RANK, Contradiction, merge, shown
from graphstat.shapes.variables import shape_as_read

ShapeRule: TypeAlias = Callable[[Node, Sequence[Dims]], Sequence[Dims]]
"""From a node and the shapes of its data inputs to the shapes of its outputs. It may raise ValueError to say that
they don't fit."""


@dataclass(frozen=True, kw_only=True)
class ShapeOptions:
    inputs: Mapping[str, Sequence[int | None]] = field(default_factory=dict)
    """Shapes by tensor name, node name or signature key. None is an unknown dimension."""
    batch: int | None = None
    """The first dimension of every input in which it is unknown."""
    rules: Mapping[str, ShapeRule] = field(default_factory=dict)
    """By op. They take the place of graphstat's own."""

    def __post_init__(self) -> None:
        for name, shape in {**self.inputs, "The batch": [self.batch]}.items():
            if len(shape) > MAX_RANK or not all(size is None or 0 <= size <= MAX_ELEMENTS for size in shape):
                raise GraphstatError(f"{shorten(name)} has a size or a rank that no tensor can have.")


NO_OPTIONS = ShapeOptions()


class Given:
    def __init__(self, flows: Dataflows, options: ShapeOptions, function: str | None) -> None:
        self._flows, self._batch, self._function = flows, options.batch, function
        self._shapes: dict[tuple[str | None, int], dict[int, tuple[int | None, ...]]] = {}
        self.changed: set[tuple[str | None, int, int]] = set()
        """The function, node and port of each tensor whose shape the user set."""
        self.batched: set[tuple[str | None, int]] = set()
        """The function and the node of each input that took the batch size."""
        self.notes: dict[str, None] = {}
        for written, shape in options.inputs.items():
            flow, number, port = self._find(written)
            self._shapes.setdefault((flow.name, number), {})[port] = tuple(shape)

    def _find(self, written: str) -> tuple[Dataflow, int, int]:
        flows = self._flows
        keyed = (t.name for signature in flows.graph.signatures for t in signature.inputs if t.key == written)
        inside = self._function if TensorRef.parse(written).node in flows[self._function].index else None
        names = [written] if inside or TensorRef.parse(written).node in flows[None].index else [*keyed] or [written]
        flow, number = find_node(flows, names[0], inside)
        port = 0 if names[0] in flow.index else TensorRef.parse(names[0]).port or 0
        if port >= len(flow.output_dtypes(number)):
            raise GraphstatError(f"{shorten(flow.nodes[number].name)} has no output {port}.")
        return flow, number, port

    def adjustments(self, flow: Dataflow, *, is_entry: bool) -> dict[int, Adjustment]:
        """`is_entry` is for a body whose inputs come from outside, not from a call."""
        numbers = {number for name, number in self._shapes if name == flow.name}
        takes_batch = flow.name in (None, self._function)
        if is_entry or takes_batch:
            numbers.update(number for number, node in enumerate(flow.nodes) if node.op in INPUTS)
        return {number: partial(self._adjust, flow, number, is_entry, takes_batch) for number in numbers}

    def _adjust(self, flow: Dataflow, number: int, is_entry: bool, takes_batch: bool, facts: list[Fact]) -> list[Fact]:
        node, adjusted = flow.nodes[number], []
        for port, (fact, dtype) in enumerate(zip(facts, flow.output_dtypes(number), strict=True)):
            name = f"{node.name}:{port}"
            if (shape := self._shapes.get((flow.name, number), {}).get(port)) is not None:
                fact = self._with_shape(name, fact, shape)
                self.changed.add((flow.name, number, port))
            if takes_batch and self._batch is not None and node.op in INPUTS and fact.shape and fact.shape[0] is None:
                fact = self._with_shape(name, fact, (self._batch, *[None] * (len(fact.shape) - 1)))
                self.changed.add((flow.name, number, port))
                self.batched.add((flow.name, number))
            if is_entry and dtype.name == "resource" and fact.contents is None:
                held = shape_as_read(self._flows, flow, number)
                fact = fact if held is None else fact._replace(contents=Held((held,)))
            # In a function a name would stand for different sizes in different calls, and in a loop in different turns.
            if flow.name is None and fact.shape and not flow.controls[number] and not _is_in_loop(flow, number):
                fact = fact._replace(shape=tuple(f"{name}[{n}]" if s is None else s for n, s in enumerate(fact.shape)))
            adjusted.append(fact)
        return adjusted

    def _with_shape(self, name: str, fact: Fact, shape: tuple[int | None, ...]) -> Fact:
        try:
            return fact._replace(shape=merge(fact.shape, shape), origin=max(fact.origin, Origin.REFINED))
        except Contradiction:
            self.notes[f"{shorten(name)} is {shown(fact.shape)} in the file, and is taken as {shown(shape)}."] = None
            return Fact(shape, origin=Origin.OVERRIDDEN)


def _is_in_loop(flow: Dataflow, number: int) -> bool:
    """Whether it may be: a queue or an iterator is in none if its handle comes straight from a source."""
    return any(flow.predecessors[source] for source in flow.predecessors[number])
