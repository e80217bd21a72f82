"""A node in one run of its body, and what a target has to say about it."""

from functools import reduce
from operator import or_
from typing import NamedTuple

from graphstat.analyses.targets.dependence import Source, Trace
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import AttrValue
from graphstat.ir.graph import Node
from graphstat.ir.shape import Dims
from graphstat.ir.sizes import to_dims
from graphstat.ops.facts import UNKNOWN, Fact
from graphstat.ops.ops import attr

# Of several, the first is named.
_SOURCES = {
    Source.STATE: "a random number or other state",
    Source.OPAQUE: "an op that XLA doesn't compute in advance, such as a cumulative sum",
    Source.TURN: "a value that a loop changes",
    Source.INPUT: "the values of an input",
    Source.VARIABLE: "a variable",
    Source.DATA_SIZE: "a size that the data decides",
    Source.INPUT_SHAPE: "a size that isn't fixed",
    Source.SEED: "a random number",
}
_ABOUT_SIZES = ("unsupported-shape", "not-constant")


class Obstacle(NamedTuple):
    code: str
    flow: Dataflow
    number: int
    message: str
    """It names no node, so it is the same for all that have this op and this cause."""
    remedy: str | None = None
    """How to examine what graphstat can't. A change to the model is a row of ops/remedies.toml."""
    may_depend_on_size: bool = False
    """It might be gone if the inputs had fixed sizes."""

    @property
    def op(self) -> str:
        return self.flow.nodes[self.number].op


class Site(NamedTuple):
    trace: Trace
    number: int

    @property
    def flow(self) -> Dataflow:
        return self.trace.flow

    @property
    def node(self) -> Node:
        return self.flow.nodes[self.number]

    @property
    def op(self) -> str:
        return self.node.op

    @property
    def inputs(self) -> tuple[Fact, ...]:
        return self.trace.shapes.inputs(self.number)

    @property
    def input_dtypes(self) -> list[str | None]:
        return [self.flow.output_dtype(output).name for output in self.flow.inputs[self.number]]

    @property
    def dtype(self) -> str | None:
        """Of its first result."""
        return self.flow.output_dtype((self.number, 0)).name

    def attr(self, name: str) -> AttrValue:
        return attr(self.node, name)

    def result(self, port: int = 0) -> Fact:
        return self.trace.shapes.fact((self.number, port))

    def slots(self, operand: str) -> list[int]:
        slots = self.flow.operations[self.number].ports.inputs.ranges.get(operand, ())
        return [slot for slot in slots if slot < len(self.flow.inputs[self.number])]

    def fact(self, operand: str) -> Fact:
        return next((self.inputs[slot] for slot in self.slots(operand)), UNKNOWN)

    def dims(self, operand: str) -> Dims:
        return to_dims(self.fact(operand).shape)

    def source(self, operand: str) -> Source:
        inputs = self.flow.inputs[self.number]
        return reduce(or_, (self.trace.source(inputs[slot]) for slot in self.slots(operand)), Source.NONE)

    def producer(self, slot: int) -> "Site | None":
        output = next(iter(self.flow.inputs[self.number][slot:]), None)
        return Site(self.trace, output[0]) if output else None

    def origin(self, slot: int) -> "Site | None":
        """The producer, past the nodes that only hand a value on."""
        producer = self.producer(slot)
        return producer.behind_identities() if producer else None

    def behind_identities(self) -> "Site":
        return Site(self.trace, self.flow.behind((self.number, 0), {"Identity"})[0])

    def consumers(self) -> "list[Site]":
        return [Site(self.trace, consumer) for consumer, _ in self.flow.consumers[self.number]]

    def obstacle(self, code: str, message: str) -> Obstacle:
        return Obstacle(code, self.flow, self.number, message, may_depend_on_size=self._may_depend_on_size(code))

    def _may_depend_on_size(self, code: str) -> bool:
        """With fixed sizes, a tool also computes in advance what follows from those alone."""
        source = reduce(or_, self.trace.sources[self.number], Source.NONE)
        is_of_shapes = source & ~Source.VARIABLE == Source.INPUT_SHAPE or self.op == "BroadcastGradientArgs"
        return code in _ABOUT_SIZES or is_of_shapes


def in_words(source: Source) -> str:
    return next(words for flag, words in _SOURCES.items() if flag & source)
