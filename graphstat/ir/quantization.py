"""How stored integers stand for real numbers."""

from collections.abc import Sequence
from typing import NamedTuple


class Quantization(NamedTuple):
    """An integer stands for its distance from the zero point, times the scale."""

    bits: int
    scales: Sequence[float]
    zero_points: Sequence[float]
    """One for each scale."""
    blocks: tuple[tuple[int, int], ...] = ()
    """Each axis that the scales vary along, the slowest first, with how many neighbours on it share a scale.

    Per tensor there is none. Per channel it is `((axis, 1),)`, and for blocks of 32 in each row `((0, 1), (1, 32))`.
    """
    real_dtype: str = "float32"
