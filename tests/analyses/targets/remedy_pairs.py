"""Reads remedy_pairs.toml."""

import tomllib
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from graphstat.ops.remedies import remedies

RESULTS = Path(__file__).with_name("remedy_results.json.xz")
"""What the real tools said of each pair, and the files that they were given."""
_NONE = MappingProxyType({})


class Pair(NamedTuple):
    name: str
    """Its row's, and its number there."""
    row: str
    targets: list
    before: str
    after: str
    feed: dict = _NONE
    then: str = "y"
    within: float = 0
    differs: bool = False
    before_with: dict = _NONE
    after_with: dict = _NONE

    def options(self, side):
        return dict(self.before_with if side == "before" else self.after_with)


def _pairs():
    for row, pairs in tomllib.loads(Path(__file__).with_suffix(".toml").read_text()).items():
        for number, pair in enumerate(pairs, 1):
            yield Pair(f"{row} {number}", row, **{"targets": remedies()[row].targets} | pair)


PAIRS = list(_pairs())
