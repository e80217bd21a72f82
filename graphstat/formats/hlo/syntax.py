"""A module as its file states it. The readers of text and of protos both give this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from graphstat.ir.graph import TensorType

MAX_NESTING = 32


@dataclass(frozen=True, eq=False)
class TupleType:
    elements: tuple["Type", ...]

    @cached_property
    def leaves(self) -> tuple[TensorType, ...]:
        return tuple(leaf for own in self.elements for leaf in leaves(own))

    @cached_property
    def starts(self) -> list[int]:
        """Where the leaves of each element start, and where the last end."""
        return list(accumulate((len(leaves(element)) for element in self.elements), initial=0))


Type: TypeAlias = TensorType | TupleType


def leaves(kind: Type) -> tuple[TensorType, ...]:
    return (kind,) if isinstance(kind, TensorType) else kind.leaves


@dataclass(frozen=True, eq=False)
class Form:
    """An instruction without its name, its operands and its metadata. Most are like an earlier one, and share this."""

    type: Type | None
    """None where the text leaves it to be inferred."""
    opcode: str
    attrs: Mapping[str, str]
    """As the text spells them."""
    parameter_number: int | None = None
    literal: Callable[[], bytes | None] | None = None
    """Gives a constant's values, or None if they are left out."""


class Metadata(NamedTuple):
    op_name: str = ""
    location: str | None = None
    """In the user's program, as `file:line`."""


NO_METADATA = Metadata()


class Instruction(NamedTuple):
    name: str
    form: Form
    operands: list[str]
    metadata: Metadata
    offset: int | None = None
    """In a text."""


class Computation(NamedTuple):
    name: str
    instructions: list[Instruction]
    root: str


class Module(NamedTuple):
    name: str
    computations: list[Computation]
    entry: str
    is_compiled_for_several: bool
    """Its header says that XLA has split it among devices."""
    frontend_attributes: str
    """As the text spells them. Shardy keeps its meshes there."""
