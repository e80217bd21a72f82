"""Compares the values of two models' variables and constants."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from graphstat.commands.diff.matching import pair_by_key
from graphstat.graph.scopes import without_counters

if TYPE_CHECKING:
    from graphstat.weights.stored import Stored, StoredTensor

_PARTITION = re.compile(r"/part_\d+")  # which a node's name has, and a checkpoint's key lacks

_Key: TypeAlias = Callable[["StoredTensor"], Hashable]


@dataclass(frozen=True, slots=True)
class WeightChange:
    name: str
    change: str
    """`values`, `shape`, `dtype`, `partitions`, `added` or `removed`."""
    max_difference: float | None = None


def weight_changes(
    old: "Stored", new: "Stored", new_name_of: Mapping[str, str] | None
) -> tuple[list[WeightChange], list[str]]:
    """With notes. `new_name_of` has the renamed nodes, and is None if all is paired by name."""
    olds, news = ([own for own in side.tensors if own.chunks or own.key] for side in (old, new))
    changes = list(_changes(olds, news, _pairs(olds, news, new_name_of)))
    changes.sort(key=lambda own: (own.change == "values", -(own.max_difference or 0)))
    unread = sum(own.chunks is None for own in news)
    return changes, [f"Variables that hold no numbers aren't compared: {unread:,}."] if unread else []


def _pairs(
    olds: Sequence["StoredTensor"], news: Sequence["StoredTensor"], new_name_of: Mapping[str, str] | None
) -> dict[int, int]:
    """From new positions to old ones. By structure: as their nodes are paired, else by their keys."""

    def by_name(own: "StoredTensor") -> Hashable:
        return (own.node, without_counters(own.function)) if own.function else own.name

    rounds: list[tuple[_Key, _Key]] = [(by_name, by_name)]
    if new_name_of is not None:
        renamed = {_PARTITION.sub("", old): _PARTITION.sub("", new) for old, new in new_name_of.items()}
        targets = set(renamed.values())

        def as_renamed(own: "StoredTensor") -> Hashable:
            return renamed.get(own.node or "", None if own.node in targets else own.node)

        def by_key(own: "StoredTensor") -> Hashable:
            return None if own.node else own.key

        rounds = [(as_renamed, lambda own: own.node), (by_key, by_key)]
    pairs: dict[int, int] = {}
    for old_key, new_key in rounds:
        free_news = _free_keys(news, new_key, set(pairs))
        free_olds = _free_keys(olds, old_key, set(pairs.values()))
        pairs |= {new: old for old, new in pair_by_key(free_olds, free_news).items()}
    return pairs


def _free_keys(tensors: Sequence["StoredTensor"], key_of: _Key, taken: set[int]) -> dict[int, Hashable]:
    keys = {place: key_of(tensor) for place, tensor in enumerate(tensors) if place not in taken}
    return {place: key for place, key in keys.items() if key is not None}


def _changes(
    olds: Sequence["StoredTensor"], news: Sequence["StoredTensor"], pairs: Mapping[int, int]
) -> Iterator[WeightChange]:
    from graphstat.weights.values import largest_difference  # numpy is slow to import

    paired = set(pairs.values())
    yield from (WeightChange(old.name, "removed") for place, old in enumerate(olds) if place not in paired)
    for place, new in enumerate(news):
        if (old := olds[pairs[place]] if place in pairs else None) is None:
            yield WeightChange(new.name, "added")
        elif old.shape != new.shape or old.partitions != new.partitions:
            yield WeightChange(new.name, "shape" if old.shape != new.shape else "partitions")
        elif (difference := largest_difference(old, new)) is not None or old.dtype != new.dtype:
            yield WeightChange(new.name, "values" if old.dtype == new.dtype else "dtype", difference)
