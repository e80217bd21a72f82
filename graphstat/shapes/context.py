"""What a rule sees of a node."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from graphstat.graph.calls import Call
from graphstat.model.attrs import many, one
from graphstat.model.graph import Graph, Node
from graphstat.model.shape import Shape
from graphstat.registry.ops import attr
from graphstat.registry.ports import Ports
from graphstat.shapes.facts import MAX_VALUES, Fact, HandleData, Value
from graphstat.shapes.sizes import Size, Sizes, known, ranked, unknown

T = TypeVar("T")


class Malformed(Exception):
    """An attr is missing, or is not what the op needs."""


class Context(NamedTuple):
    node: Node
    inputs: Sequence[Fact]
    ports: Ports
    outputs: int
    graph: Graph
    call: Callable[[Call, Sequence[Fact]], list[Fact]]
    """From a function's arguments to its results."""

    def shape(self, slot: int) -> Sizes:
        return self.inputs[slot].shape

    def named(self, name: str) -> range:
        """The slots of one of the op's inputs."""
        return self.ports.inputs.ranges.get(name, range(0))

    def values(self, slot: int) -> tuple[Value, ...] | None:
        """Flat, with None for each that is unknown. None if it isn't even known how many there are."""
        fact = self.inputs[slot]
        if fact.values is not None or (sizes := known(fact.shape)) is None:
            return fact.values
        count = math.prod(sizes)
        return (None,) * count if count <= MAX_VALUES else None

    def sizes(self, slot: int) -> Sizes:
        """The values of an integer input."""
        values = self.values(slot)
        return None if values is None else tuple(None if isinstance(value, float) else value for value in values)

    def numbers(self, slot: int) -> list[int] | None:
        """The same, if all are known."""
        return known(self.values(slot))

    def number(self, slot: int) -> int | None:
        numbers = self.numbers(slot)
        return numbers[0] if numbers and len(numbers) == 1 else None

    def as_size(self, slot: int) -> Size:
        sizes = self.as_shape(slot) if self.inputs[slot].values else None
        return sizes[0] if sizes and len(sizes) == 1 else None

    def as_shape(self, slot: int, rank: int | None = None) -> Sizes:
        """The shape that an input's values spell, in which a negative size is an unknown one."""
        sizes = self.sizes(slot)
        if sizes is None or (self.shape(slot) == () and sizes in ((None,), (-1,))):
            return unknown(rank)
        shape = tuple(None if isinstance(size, int) and size < 0 else size for size in sizes)
        return shape if rank is None else ranked(shape, rank)

    def handle_shape(self, slot: int, position: int = 0) -> Sizes:
        """The shape behind a handle."""
        contents = self.inputs[slot].contents
        return (
            contents.shapes[position] if isinstance(contents, HandleData) and position < len(contents.shapes) else None
        )

    def attr(self, name: str, kind: type[T], otherwise: T | None = None) -> T:
        """`otherwise` is for a rule that also serves ops without this attr."""
        value = attr(self.node, name)
        found = otherwise if value is None else one(value, kind)
        if found is None:
            raise self._malformed(name)
        return found

    def attr_list(self, name: str, kind: type[T], otherwise: tuple[T, ...] | None = None) -> tuple[T, ...]:
        value = attr(self.node, name)
        found = otherwise if value is None else many(value, kind)
        if found is None:
            raise self._malformed(name)
        return found

    def attr_shape(self, name: str) -> Sizes:
        return self.attr(name, Shape, Shape(None)).dims

    def attr_shapes(self, name: str) -> list[Sizes]:
        return [shape.dims for shape in self.attr_list(name, Shape, ())]

    def flag(self, name: str) -> bool:
        return self.attr(name, bool, False)

    def _malformed(self, name: str) -> Malformed:
        return Malformed(f"its attr {name} is {'of the wrong kind' if name in self.node.attrs else 'missing'}")


Result: TypeAlias = Fact | Sizes
Rule: TypeAlias = Callable[[Context], Result | Sequence[Result]]
"""Gives a list with a result for each output, or one result for them all."""
