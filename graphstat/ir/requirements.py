"""What a node needs of named sizes, such as that two are equal. With numbers, a rule would check that at once."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import NamedTuple

from graphstat.ir.polynomial import Count, is_at_most, names_in, substituted


class Requirement(NamedTuple):
    size: Count
    other: Count
    is_bound: bool = False
    """Then `size` may also be less."""

    @property
    def names(self) -> frozenset[str]:
        return names_in(self.size) | names_in(self.other)

    def holds(self, values: Mapping[str, int]) -> bool:
        size, other = substituted(self.size, values), substituted(self.other, values)
        return is_at_most(size, other) if self.is_bound else size == other


noted: ContextVar[list[Requirement] | None] = ContextVar("noted", default=None)
"""Where the requirements of the rule that is running go. So a rule is written as if it only had numbers."""


def require_equal(size: Count, other: Count) -> None:
    if (found := noted.get()) is not None and size != other:
        found.append(Requirement(size, other))


def require_at_most(size: Count, bound: Count) -> None:
    if (found := noted.get()) is not None and not is_at_most(size, bound):
        found.append(Requirement(size, bound, is_bound=True))
