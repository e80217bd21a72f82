"""What the parser makes of MLIR text, before values are resolved."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphstat.formats.mlir.constants import scalar_tensor
from graphstat.formats.mlir.dialects import common_form
from graphstat.ir.attrs import Attrs, AttrValue, LoadedAttrs
from graphstat.ir.graph import CommonForm, TensorType
from graphstat.ops.families import CONSTANTS


class Form(NamedTuple):
    """An op without its values. Many ops share one."""

    name: str
    attrs: LoadedAttrs
    types: tuple[TensorType, ...] | None
    """Of its results. None where they follow from the op in its region that ends it."""
    common: CommonForm
    wrapped: "Form | None" = None
    """The one op that an island holds, where that is written in the same line."""
    own_operands: int = 0
    """How many of the operands are not the wrapped op's."""

    def colocated_with(self, group: bytes) -> "Form":
        if self.wrapped:
            return self._replace(wrapped=self.wrapped.colocated_with(group))
        return self._replace(attrs=self.attrs.colocated_with(group))


class Argument(NamedTuple):
    value: str
    type: TensorType
    attrs: Attrs
    location: str = ""


class Block(NamedTuple):
    label: str
    arguments: Sequence[Argument]
    ops: list["Op"]


class Region(NamedTuple):
    """Its first block, and the blocks that branches lead to."""

    arguments: Sequence[Argument]
    ops: Sequence["Op"]
    later_blocks: Sequence[Block] = ()
    result_attrs: Sequence[Attrs] = ()
    """Of a function."""


class Op(NamedTuple):
    form: Form
    results: Sequence[str]
    """A name for each, such as `%0` and `%0#1`. Empty if they have none."""
    operands: Sequence[str]
    location: str = ""
    regions: Sequence[Region] = ()


def new_form(name: str, attrs: Mapping[str, AttrValue], types: tuple[TensorType, ...] | None) -> Form:
    """A constant's value is a tensor, even where it is written as one number."""
    common, value = common_form(name, attrs, types or ()), attrs.get("value")
    if common.kind in CONSTANTS and isinstance(value, int | float) and types and types[0].dtype.name:
        attrs = {**attrs, "value": scalar_tensor(value, types[0])}
    return Form(name, shared(attrs), types, common)


def shared(attrs: Mapping[str, AttrValue]) -> LoadedAttrs:
    """For all the ops of one Form."""
    loaded = LoadedAttrs(attrs)
    loaded.fingerprint = object()
    return loaded
