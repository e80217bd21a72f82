"""What inference knows about one tensor."""

from enum import IntEnum
from typing import NamedTuple, TypeAlias

from graphstat.shapes.sizes import Size, Sizes, either

MAX_VALUES = 256
"""Values are followed only for tensors this small. They matter where they are shapes, axes or paddings."""

Value: TypeAlias = Size | float
Values: TypeAlias = tuple[Value, ...] | None


class Held(NamedTuple):
    """The tensors behind a handle: a variable's value, or an element of a queue or an optional."""

    shapes: tuple[Sizes, ...]


class Items(NamedTuple):
    """The tensors in a TensorList or a TensorArray."""

    declared: Sizes = None
    length: Size = None
    written: Sizes = None
    """What holds for all that were put in."""
    is_blank: bool = False
    """None were."""

    def with_item(self, shape: Sizes) -> "Items":
        return self._replace(written=shape if self.is_blank else either(self.written, shape), is_blank=False)


class Origin(IntEnum):
    """How far the shapes that the file records can be trusted from here on."""

    FILE = 0
    REFINED = 1
    """The user gave an input's shape. A recorded shape that contradicts it gives way."""
    OVERRIDDEN = 2
    """One has given way, so those after it may be wrong too."""


class Fact(NamedTuple):
    shape: Sizes = None
    values: Values = None
    """Flat. Each may be unknown."""
    contents: Held | Items | None = None
    origin: Origin = Origin.FILE

    @property
    def carried(self) -> Sizes:
        """Its shape, or for a variable's handle the variable's."""
        return (
            self.contents.shapes[0]
            if isinstance(self.contents, Held) and len(self.contents.shapes) == 1
            else self.shape
        )

    def either(self, other: "Fact") -> "Fact":
        """What holds for a tensor that is this one or the other."""
        if self == other:
            return self
        values = None
        if self.values is not None and other.values is not None and self.shape == other.shape:
            values = tuple(a if a == b else None for a, b in zip(self.values, other.values, strict=True))
        contents = _either_contents(self.contents, other.contents)
        return Fact(either(self.shape, other.shape), values, contents, max(self.origin, other.origin))


UNKNOWN = Fact()


def _either_contents(one: Held | Items | None, other: Held | Items | None) -> Held | Items | None:
    if isinstance(one, Held) and isinstance(other, Held) and len(one.shapes) == len(other.shapes):
        return Held(tuple(map(either, one.shapes, other.shapes)))
    if isinstance(one, Items) and isinstance(other, Items):
        both = one if other.is_blank else one.with_item(other.written)
        length = one.length if one.length == other.length else None
        return both._replace(declared=either(one.declared, other.declared), length=length)
    return None
