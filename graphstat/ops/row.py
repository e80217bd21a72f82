"""All that the analyses know about an op, beside its signature."""

from collections.abc import Set
from typing import NamedTuple

from graphstat.ops.aliasing import ALLOCATES, Aliasing
from graphstat.ops.formula import Formula, free, twice
from graphstat.ops.rule import Rule


class Row(NamedTuple):
    kinds: str | Set[str]
    """In a string, spaces part them."""
    shape: Rule | str | None = None
    """A function or a pattern, as `rule.py` describes."""
    flops: Formula | None = None
    """Without one, they are two for each multiply-add, or else can't be counted."""
    aliasing: Aliasing = ALLOCATES
    multiply_adds: Formula | None = None
    """Only of a convolution or a matrix product."""
    has_uncounted_products: bool = False
    applies_regions: bool = False
    """They work on scalars, such as two that are to be combined. `flops` is then how often they run."""
    holds_a_program: bool = False
    """It is a call that can't be followed."""

    @property
    def is_free(self) -> bool:
        return self.flops is free

    @property
    def flops_formula(self) -> Formula | None:
        if self.flops is None and self.multiply_adds:
            return twice(self.multiply_adds)
        return None if self.is_free else self.flops
