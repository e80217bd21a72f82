"""Compares the values of two models' variables and constants."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from graphstat.analyses.weights.statistics import Statistics
from graphstat.commands.diff.matching import pair_by_key
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.graph.scopes import without_counters
from graphstat.ir.dtypes import element_size
from graphstat.ops.variable_names import without_partition

if TYPE_CHECKING:
    from graphstat.analyses.weights.tensors import Stored, StoredTensor

_NOT_COMPARED = ("unread", "partitions")

_Key: TypeAlias = Callable[["StoredTensor"], Hashable]


@dataclass(frozen=True, slots=True)
class WeightChange:
    name: str
    change: str
    """`values`, `shape`, `dtype`, `partitions`, `added`, `removed` or `unread`."""
    max_difference: float | None = None
    new_nan: int = 0
    new_inf: int = 0
    """How many values are so in the new tensor, and weren't in the old."""
    is_unread: bool = False
    """A side lacks its values, or some of them, or has them in a checkpoint that doesn't fit its graph."""

    @property
    def is_fault(self) -> bool:
        return bool(self.new_nan or self.new_inf or self.is_unread)


def weight_changes(
    old: "Stored", new: "Stored", new_name_of: Mapping[str, str] | None
) -> tuple[list[WeightChange], list[Diagnostic]]:
    """With notes. `new_name_of` has the renamed nodes, and is None if all is paired by name."""
    olds, news = (
        [own for own in side.tensors if own.role != "constant" or element_size(own.dtype) or own.dtype is None]
        for side in (old, new)
    )
    faults = {fault.name: (side, fault) for side, own in (("old", old), ("new", new)) for fault in own.faults}
    changes = [own for own in _changes(olds, news, _pairs(olds, news, new_name_of)) if own.name not in faults]
    changes += [WeightChange(name, "unread", is_unread=True) for name in faults]
    changes.sort(key=lambda own: (not own.is_fault, own.change == "values", -(own.max_difference or 0)))
    diagnostics = [diagnostic("weight-fault", side, name, fault.message) for name, (side, fault) in faults.items()]
    return changes, diagnostics[:3]


def _pairs(
    olds: Sequence["StoredTensor"], news: Sequence["StoredTensor"], new_name_of: Mapping[str, str] | None
) -> dict[int, int]:
    """From new positions to old ones. By structure: as their nodes are paired, else by their keys."""

    def by_name(own: "StoredTensor") -> Hashable:
        return (own.node, without_counters(own.function)) if own.function else own.name

    rounds: list[tuple[_Key, _Key]] = [(by_name, by_name)]
    if new_name_of is not None:
        renamed = {without_partition(old): without_partition(new) for old, new in new_name_of.items()}
        targets = set(renamed.values())

        def as_renamed(own: "StoredTensor") -> Hashable:
            return renamed.get(own.node or "", None if own.node in targets else own.node)

        def by_key(own: "StoredTensor") -> Hashable:
            return None if own.node else own.key or own.name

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
    paired = set(pairs.values())
    yield from (WeightChange(old.name, "removed") for place, old in enumerate(olds) if place not in paired)
    for place, new in enumerate(news):
        if change := _change(olds[pairs[place]], new) if place in pairs else _replacement(None, new, "added"):
            yield change


def _change(old: "StoredTensor", new: "StoredTensor") -> WeightChange | None:
    from graphstat.analyses.weights import values  # numpy is slow to import

    if old.shape != new.shape:
        return _replacement(old, new, "shape")
    if old.pieces is None or new.pieces is None:
        return _replacement(old, new, "unread")
    if old.has_numbers != new.has_numbers:
        return _replacement(old, new, "dtype")
    if (old.is_partial or new.is_partial) and not values.have_same_slices(old, new):
        return _replacement(old, new, "partitions")
    if (found := values.difference(old, new)) is None:
        return None if old.dtype == new.dtype else WeightChange(new.name, "dtype")
    return WeightChange(new.name, "values" if old.dtype == new.dtype else "dtype", *found)


def _replacement(old: "StoredTensor | None", new: "StoredTensor", change: str) -> WeightChange:
    """Where no value has a counterpart, the NaNs and infinities beyond the old tensor's are new."""
    from graphstat.analyses.weights import values  # numpy is slow to import

    before, after = (values.statistics(own) if own and own.has_numbers else Statistics() for own in (old, new))
    if not new.has_numbers:
        values.verify(new)
    nan = 0 if new.may_be_nan else max(after.nan - before.nan, 0)
    inf = 0 if new.may_be_infinite else max(after.inf - before.inf, 0)
    return WeightChange(new.name, change, None, nan, inf, is_unread=new.pieces is None or change in _NOT_COMPARED)
