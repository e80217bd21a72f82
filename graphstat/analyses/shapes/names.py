"""The name of each size that a graph leaves open, and what one inference takes it to be."""

import re
from collections.abc import Hashable, Iterable, Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

from graphstat.ir.polynomial import BATCH, Count, Polynomial, substituted, symbol


class Dimension(NamedTuple):
    name: str
    """Its own. It may come to share another's."""
    label: str
    """Where it starts, as in `input_ids:1`."""
    kind: Literal["user", "first", "input", "data", "turns"]
    """The user may have named it. Else it is an input's first axis or another, or depends on data."""


class Names:
    """Shared by the inferences of one graph, so that they give a size the same name."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.taken = {BATCH, *reserved}
        self._by_place: dict[Hashable, str] = {}

    def at(self, place: Hashable, wanted: str) -> str:
        if place not in self._by_place:
            stem = re.sub(r"\W+", "_", wanted, flags=re.ASCII).strip("_")
            name = stem = stem if stem.isidentifier() else f"x{stem}"
            number = 1
            while name in self.taken:
                number += 1
                name = f"{stem}_{number}"
            self.taken.add(name)
            self._by_place[place] = name
        return self._by_place[place]


class Binding(NamedTuple):
    names: Names
    equal_to: Mapping[str, Count] = MappingProxyType({})
    """What the graph makes of some names: another name, a formula or a number."""
    not_batch: frozenset[str] = frozenset()
    """The first axes that keep their own names."""
    values: Mapping[str, int] = MappingProxyType({})
    keeps_names: bool = True
    """Else a size without a value is unknown."""

    def name_of(self, dimension: Dimension) -> str:
        return BATCH if dimension.kind == "first" and dimension.name not in self.not_batch else dimension.name

    def formula_of(self, dimension: Dimension) -> Count:
        name = self.name_of(dimension)
        return self.equal_to.get(name, symbol(name, low=0 if dimension.kind == "data" else 1))

    def size_of(self, dimension: Dimension) -> Count | None:
        own = (self.values[name] for name in (dimension.name, self.name_of(dimension)) if name in self.values)
        size = next(own, substituted(self.formula_of(dimension), self.values))
        return None if isinstance(size, Polynomial) and not self.keeps_names else size

    def has_value(self, dimension: Dimension) -> bool:
        return self.size_of(dimension) not in (None, self.formula_of(dimension))


def word_for(node: str, otherwise: str) -> str:
    """The last part of a node's name in snake case, unless that is a number, as in MLIR."""
    last = node.removesuffix("/").removesuffix("/while_context").rpartition("/")[2]
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", last if last[:1].isalpha() else otherwise).lower()
