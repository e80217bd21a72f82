"""How a rule is written: as a function of a Context, or as a pattern such as `[b,h,w,c] _ -> [b,$1,c]`.

Left of the arrow are the first inputs, and right of it the outputs. The last output stands for any that follow.

    x       a whole shape           [a,2]   two sizes: a name, which must be the same everywhere, and a number
    _       any shape               [*x,n]  any number of sizes, then one
    ?       an unknown size         @k      the attr k, as a size; *@k as a shape
    $1      input 1's value, as a size; *$1 as a shape
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

from graphstat.ir.attrs import many, one
from graphstat.ir.graph import Node
from graphstat.ir.shape import Shape
from graphstat.ir.sizes import Size, Sizes, at_least, concat, known, merge, ranked, same, unknown
from graphstat.ops.facts import MAX_VALUES, Fact, HandleData, Ratio, Value
from graphstat.ops.ops import attr
from graphstat.ops.ports import Ports

T = TypeVar("T")


class Malformed(Exception):
    """An attr is missing, or is not what the op needs."""


Callee: TypeAlias = Callable[[Sequence[Fact]], list[Fact]]
"""Runs one of a node's functions: from the node's inputs to the function's results."""


class Context(NamedTuple):
    node: Node
    inputs: Sequence[Fact]
    ports: Ports
    outputs: int
    decode: Callable[[str, bytes], Any]
    """Reads an attr that holds a protobuf message of this name."""
    callees: Sequence[Callee] = ()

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
        return (
            None if values is None else tuple(None if isinstance(value, float | Ratio) else value for value in values)
        )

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
        shapes = contents.shapes if isinstance(contents, HandleData) else ()
        return shapes[position] if position < len(shapes) else None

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

    def integers(self, name: str, otherwise: Sequence[int] | None = None) -> Sequence[int]:
        """A list attr. `otherwise` also stands for an empty one."""
        found = self.attr_list(name, int, None if otherwise is None else ())
        return found or otherwise or ()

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


def run_rule(rule: Rule | str, ctx: Context) -> Result | Sequence[Result]:
    return _apply(rule, ctx) if isinstance(rule, str) else rule(ctx)


def _apply(pattern: str, ctx: Context) -> list[Sizes]:
    inputs, outputs = _parse(pattern)
    match = _Match(ctx, inputs)
    results = [concat(*map(match.spell, terms)) for terms in outputs]
    return results + results[-1:] * (ctx.outputs - len(results))


@cache
def _parse(text: str) -> tuple[list[list[str]], ...]:
    def terms(tensor: str) -> list[str]:
        return list(filter(None, tensor[1:-1].split(","))) if tensor.startswith("[") else [f"*{tensor}"]

    return tuple([terms(tensor) for tensor in side.split()] for side in text.split("->"))


class _Match:
    def __init__(self, ctx: Context, inputs: list[list[str]]) -> None:
        self._ctx, self._inputs = ctx, inputs
        self._sizes: dict[str, Size] = {}
        self._runs: dict[str, Sizes] = {}
        for terms, fact in zip(inputs, ctx.inputs, strict=False):
            self._bind(terms, fact.shape)

    def _bind(self, terms: list[str], shape: Sizes) -> None:
        if shape is None or terms == ["*_"]:
            return
        start = next((position for position, term in enumerate(terms) if term[0] == "*"), None)
        if start is not None:
            at_least(shape, len(terms) - 1)
            end = start + len(shape) - len(terms) + 1
            self._runs[terms[start]] = merge(self._runs.get(terms[start]), shape[start:end])
            terms, shape = terms[:start] + terms[start + 1 :], shape[:start] + shape[end:]
        for term, size in zip(terms, ranked(shape, len(terms)), strict=True):
            if term != "?":
                self._sizes[term] = same(int(term) if term.isdigit() else self._sizes.get(term), size)

    def spell(self, term: str) -> Sizes:
        ctx = self._ctx
        if term.startswith("*$"):
            slot = int(term[2:])
            stated = self._inputs[slot][0] if slot < len(self._inputs) else ""
            return ctx.as_shape(slot, int(stated) if stated.isdigit() else None)
        if term[0] == "*":
            return ctx.attr_shape(term[2:]) if term[1] == "@" else self._runs.get(term)
        if term[0] in "$@":
            return (ctx.as_size(int(term[1:])) if term[0] == "$" else ctx.attr(term[1:], int),)
        return (int(term) if term.isdigit() else self._sizes.get(term),)
