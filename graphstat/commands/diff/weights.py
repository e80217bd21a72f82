"""Compares the values of two models' variables and constants."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from graphstat.model.graph import Graph

if TYPE_CHECKING:
    from graphstat.weights.stored import StoredTensor


@dataclass(frozen=True, slots=True)
class WeightChange:
    name: str
    change: str
    """`values`, `shape`, `dtype`, `partitions`, `added` or `removed`."""
    max_difference: float | None = None


def weight_changes(
    old: Graph, new: Graph, new_name_of: Mapping[str, str] | None
) -> tuple[list[WeightChange], list[str]]:
    """With notes. `new_name_of` has the renamed nodes, and is None if all is paired by name."""
    from graphstat.weights.stored import stored_with

    before, after = stored_with(old), stored_with(new)
    olds, news = before.tensors, after.tensors
    # A key is a variable's place among the saved objects, which a new name doesn't change.
    by_key = (
        new_name_of is not None
        and {own.key for own in olds} == {own.key for own in news}
        and any(own.key for own in olds)
    )
    renamed = new_name_of or {}
    old_ones = _numbered(olds, lambda own: (by_key and own.key) or renamed.get(own.name, own.name))
    new_ones = _numbered(news, lambda own: (by_key and own.key) or own.name)
    changes = list(_changes(old_ones, new_ones))
    changes.sort(key=lambda own: (own.change == "values", -(own.max_difference or 0)))
    notes = [note for side in (before, after) for note in side.notes if note not in (*old.notes, *new.notes)]
    if unread := sum(own.chunks is None for own in news if own.key):
        notes.append(f"Variables that hold no numbers aren't compared: {unread:,}.")
    return changes, list(dict.fromkeys(notes))


def _numbered(
    tensors: Sequence["StoredTensor"], key: Callable[["StoredTensor"], str]
) -> dict[Hashable, "StoredTensor"]:
    """Variables may share a name. Those are paired in their order."""
    seen, numbered = Counter[str](), dict[Hashable, "StoredTensor"]()
    for tensor in tensors:
        seen[key(tensor)] += 1
        numbered[key(tensor), seen[key(tensor)]] = tensor
    return numbered


def _changes(
    olds: Mapping[Hashable, "StoredTensor"], news: Mapping[Hashable, "StoredTensor"]
) -> Iterator[WeightChange]:
    from graphstat.weights.values import largest_difference  # numpy is slow to import

    yield from (WeightChange(old.name, "removed") for key, old in olds.items() if key not in news)
    for key, new in news.items():
        if (old := olds.get(key)) is None:
            yield WeightChange(new.name, "added")
        elif old.shape != new.shape or old.partitions != new.partitions:
            yield WeightChange(new.name, "shape" if old.shape != new.shape else "partitions")
        elif (difference := largest_difference(old, new)) is not None or old.dtype != new.dtype:
            yield WeightChange(new.name, "values" if old.dtype == new.dtype else "dtype", difference)
