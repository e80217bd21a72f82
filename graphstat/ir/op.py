"""The signature of an op, or of a function used as one."""

from dataclasses import dataclass

from graphstat.ir.attrs import Attrs, AttrValue
from graphstat.ir.dtypes import DType


@dataclass(frozen=True, slots=True)
class ArgSpec:
    """One named input or output. It stands for several tensors when it has a `number_attr` or `type_list_attr`."""

    name: str
    dtype: DType | None = None
    type_attr: str = ""
    number_attr: str = ""
    type_list_attr: str = ""
    is_ref: bool = False


@dataclass(frozen=True, slots=True)
class AttrSpec:
    name: str
    kind: str  # such as "int" or "list(type)"
    allowed: tuple[AttrValue, ...] = ()
    minimum: int | None = None


@dataclass(frozen=True, slots=True)
class OpSpec:
    name: str
    inputs: tuple[ArgSpec, ...]
    outputs: tuple[ArgSpec, ...]
    attrs: tuple[AttrSpec, ...]
    defaults: Attrs
    is_stateful: bool = False
    removed_in: int | None = None  # the GraphDef version from which TensorFlow refuses the op
