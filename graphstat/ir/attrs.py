"""What an attr can hold."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NoReturn, TypeAlias, TypeVar, cast

from graphstat.ir.dtypes import DType
from graphstat.ir.shape import Shape
from graphstat.ir.tensor import Tensor


@dataclass(frozen=True, slots=True)
class FunctionRef:
    """An attr that names a function, with the attrs it is instantiated with."""

    name: str
    attrs: "Attrs"


@dataclass(frozen=True, slots=True)
class AttrRef:
    """In a function body, stands for the caller's attr of this name."""

    name: str


AttrItem: TypeAlias = bytes | int | float | bool | DType | Shape | Tensor | FunctionRef | AttrRef
AttrValue: TypeAlias = AttrItem | tuple[AttrItem, ...] | None
"""A list is a tuple. None is an attr written with no value."""
Attrs: TypeAlias = Mapping[str, AttrValue]

NO_ATTRS: Attrs = MappingProxyType({})

COLOCATION = "_class"
"""The attr that names the nodes to place this one with."""

T = TypeVar("T")


class LoadedAttrs(dict[str, AttrValue]):
    """The attrs of a file's node. Nodes with equal attrs share them, so they can't be changed."""

    __slots__ = ("fingerprint",)
    fingerprint: Hashable
    """Equal, within one file, for attrs that are equal apart from a well-formed colocation."""

    def colocated_with(self, group: bytes) -> "LoadedAttrs":
        attrs = LoadedAttrs(self, _class=(group,))
        attrs.fingerprint = self.fingerprint
        return attrs

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError("A node's attrs can't be changed.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


def one(value: AttrValue, kind: type[T]) -> T | None:
    """The value if it is of this kind. A malformed attr reads as a missing one."""
    return value if isinstance(value, kind) else None


def many(value: AttrValue, kind: type[T]) -> tuple[T, ...] | None:
    """The value if it is a list of this kind."""
    if isinstance(value, tuple) and all(isinstance(item, kind) for item in value):
        return cast(tuple[T, ...], value)
    return None


def colocation(attrs: Attrs) -> tuple[bytes, ...] | None:
    return many(attrs.get(COLOCATION), bytes)


def text(value: AttrValue) -> str | None:
    """A string attr as text."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else None


def dtype_name(value: AttrValue) -> str | None:
    return value.name if isinstance(value, DType) else None
