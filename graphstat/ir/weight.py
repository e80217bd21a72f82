"""A variable or a constant, wherever its values are."""

from dataclasses import dataclass
from typing import NamedTuple

from graphstat.ir.tensor import Tensor


class Weight(NamedTuple):
    name: str
    role: str
    """`trainable`, `optimizer`, `other` or `constant`."""
    tensor: Tensor
    node: str | None = None
    """The one that holds it, where that is known."""
    function: str | None = None
    key: str | None = None
    """In its checkpoint."""
    path: str | None = None
    """The attributes that lead to it from the saved object."""
    is_minor: bool = False
    """A small constant beside variables is part of the arithmetic, so it is listed only if it has an error."""

    @property
    def is_constant(self) -> bool:
        """A constant may be infinite on purpose, as a mask is."""
        return self.role == "constant"

    @property
    def may_be_nan(self) -> bool:
        """On purpose, as the result for an input that makes no sense."""
        return self.is_constant and self.tensor.is_one_value


@dataclass(frozen=True, slots=True)
class WeightProblem:
    severity: str
    code: str
    name: str
    message: str
    key: str | None = None
    """Of a tensor that its checkpoint doesn't have as the graph needs it."""
