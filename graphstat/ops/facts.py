"""What inference knows about one tensor."""

import math
from collections.abc import Sequence
from enum import IntEnum
from functools import partial
from typing import NamedTuple, TypeAlias

from graphstat.ir.polynomial import Count, Polynomial, sum_of
from graphstat.ir.sizes import Size, Sizes, exact, relax, to_dims
from graphstat.ir.truths import chosen, is_not_zero
from graphstat.ops.families import IFS

MAX_VALUES = 256
"""Values are followed only for tensors this small. They matter where they are shapes, axes or paddings."""


class Ratio(NamedTuple):
    """A float that follows from named sizes, as half of a length does."""

    numerator: Count
    denominator: int


Value: TypeAlias = Size | float | Ratio
Values: TypeAlias = tuple[Value, ...] | None


def whole_number(value: Value) -> Size:
    if isinstance(value, float):
        return int(value) if value.is_integer() else None
    return None if isinstance(value, Ratio) else value


def chosen_value(truth: Value, yes: Value, no: Value) -> Value:
    """The one or the other, by a truth that may depend on named sizes."""
    if isinstance(truth, Polynomial) and isinstance(yes, Count) and isinstance(no, Count):
        return chosen(truth, yes, no)
    if truth == 1 or yes == no:
        return yes
    return no if truth == 0 else None


def is_ordinary(number: float) -> bool:
    """Other floats aren't followed. Kernels may flush the tiniest to zero, and Python takes -0.0 to equal 0.0."""
    return 1e-37 < abs(number) < 1e38 or (number == 0 and math.copysign(1, number) > 0)


class HandleData(NamedTuple):
    """The tensors behind a handle: a variable's value, or an element of a queue or an optional."""

    shapes: tuple[Sizes, ...]


class ListData(NamedTuple):
    """The tensors in a TensorList or a TensorArray."""

    declared: Sizes = None
    length: Size = None
    written: Sizes = None
    """What holds for all that were put in."""
    is_blank: bool = False
    """None were."""
    values: Values = None
    """Those that all of them have."""

    def with_item(self, shape: Sizes, values: Values = None) -> "ListData":
        if self.is_blank:
            return self._replace(written=shape, values=values, is_blank=False)
        is_same = (shape, values) == (self.written, self.values)
        return self._replace(written=relax(self.written, shape), values=values if is_same else None)


Contents: TypeAlias = HandleData | ListData | None


class InputChange(IntEnum):
    """Whether the user changed a shape upstream, which says how far recorded shapes can still be trusted."""

    NONE = 0
    REFINED = 1
    """The user gave an input's shape. A recorded shape that contradicts it gives way."""
    OVERRIDDEN = 2
    """One has given way, so those after it may be wrong too."""


class Fact(NamedTuple):
    shape: Sizes = None
    values: Values = None
    """Flat. Each may be unknown."""
    contents: Contents = None
    input_change: InputChange = InputChange.NONE

    @property
    def value_shape(self) -> Sizes:
        """Its shape, or for a variable's handle the variable's."""
        if isinstance(self.contents, HandleData) and len(self.contents.shapes) == 1:
            return self.contents.shapes[0]
        return self.shape

    def relax(self, other: "Fact") -> "Fact":
        """What holds for a tensor that is this one or the other."""
        if self == other:
            return self
        values = None
        if self.values is not None and other.values is not None and self.shape == other.shape:
            values = tuple(a if a == b else None for a, b in zip(self.values, other.values, strict=True))
        contents = _relax_contents(self.contents, other.contents)
        return Fact(relax(self.shape, other.shape), values, contents, max(self.input_change, other.input_change))


UNKNOWN = Fact()


def branch_truths(kind: str, inputs: Sequence[Fact], branches: int) -> list[Count] | None:
    """For each branch of a conditional, whether it runs: 1 or 0, or a formula for that. None if data decides."""
    value = exact(inputs[0].values[0]) if inputs and inputs[0].values and inputs[0].shape == () else None
    if value is None or not branches:
        return None
    if kind in IFS:
        return [is_not_zero(value), 1 - is_not_zero(value)] if branches == 2 else None
    numbered = [1 - is_not_zero(value - index) for index in range(branches - 1)]
    return [*numbered, 1 - sum_of(numbered)]  # the last is also for any other index


def chosen_fact(truth: Count, yes: Fact, no: Fact) -> Fact:
    if isinstance(truth, int):
        return yes if truth else no
    fact = yes.relax(no)
    if yes.shape is None or no.shape is None or fact.shape is None:
        return fact
    choose = partial(chosen_value, truth)
    values = tuple(map(choose, yes.values or (), no.values or ())) if fact.values else None
    return fact._replace(shape=tuple(map(whole_number, map(choose, yes.shape, no.shape))), values=values)


def with_identities(fact: Fact, tensor: str) -> Fact:
    """Each unknown size gets a string, so that it is known to equal itself wherever it goes."""
    if not fact.shape or None not in fact.shape:
        return fact
    return fact._replace(
        shape=tuple(f"{tensor}[{axis}]" if size is None else size for axis, size in enumerate(fact.shape))
    )


def without_formulas(fact: Fact) -> Fact:
    return Fact(to_dims(fact.shape), input_change=fact.input_change)


def _relax_contents(one: Contents, other: Contents) -> Contents:
    if isinstance(one, HandleData) and isinstance(other, HandleData) and len(one.shapes) == len(other.shapes):
        return HandleData(tuple(map(relax, one.shapes, other.shapes)))
    if isinstance(one, ListData) and isinstance(other, ListData):
        both = one if other.is_blank else one.with_item(other.written, other.values)
        length = one.length if one.length == other.length else None
        return both._replace(declared=relax(one.declared, other.declared), length=length)
    return None
