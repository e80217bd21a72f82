"""What can be said of many numbers, in a form that two parts can be merged in."""

import math
from typing import NamedTuple


class Statistics(NamedTuple):
    """The extremes, the mean and the squares are over the finite values."""

    finite: int = 0
    zeros: int = 0
    nan: int = 0
    inf: int = 0
    least: float = math.inf
    most: float = -math.inf
    mean: float = 0.0
    squares: float = 0.0
    """Of the distances from the mean."""

    def merged(self, other: "Statistics") -> "Statistics":
        """By Chan's formula, which loses no digits where the mean is far from 0."""
        finite, gap = self.finite + other.finite, other.mean - self.mean
        share = other.finite / finite if finite else 0.0
        between = gap * gap * self.finite * share if self.finite and other.finite else 0.0
        counts = finite, self.zeros + other.zeros, self.nan + other.nan, self.inf + other.inf
        extremes = min(self.least, other.least), max(self.most, other.most)
        return Statistics(*counts, *extremes, self.mean + gap * share, self.squares + other.squares + between)

    @property
    def deviation(self) -> float:
        return math.sqrt(self.squares / self.finite)
