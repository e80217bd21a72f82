"""Compares the values of two models' variables and constants."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from graphstat.analyses.weights.statistics import Statistics
from graphstat.analyses.weights.stored import Stored
from graphstat.commands.diff.matching import pair_by_key
from graphstat.commands.weights import error_codes
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.graph.scopes import without_counters
from graphstat.ir.dtypes import element_size
from graphstat.ir.tensor import Tensor
from graphstat.ir.weight import Weight
from graphstat.ops.variable_names import without_partition

_NOT_COMPARED = ("unread", "partitions")


@dataclass(frozen=True, slots=True)
class WeightChange:
    name: str
    change: str
    """`values`, `shape`, `dtype`, `partitions`, `added`, `removed`, `unread`, or `errors` if only those differ."""
    max_difference: float | None = None
    new_nan: int = 0
    new_inf: int = 0
    """How many values are so in the new tensor, and weren't in the old."""
    is_unread: bool = False
    """A side lacks its values, or some of them, or has them in a checkpoint that doesn't fit its graph."""
    new_errors: tuple[str, ...] = ()
    """The codes that `weights` reports for the new tensor, and not for the old."""

    @property
    def is_fault(self) -> bool:
        return bool(self.new_nan or self.new_inf or self.is_unread or self.new_errors)


def weight_changes(
    old: Stored, new: Stored, new_name_of: Mapping[str, str] | None
) -> tuple[list[WeightChange], list[Diagnostic]]:
    """`new_name_of` has the renamed nodes, and is None if all is paired by name."""
    faults = {fault.name: (side, fault) for side, own in (("old", old), ("new", new)) for fault in own.faults}
    changes = [own for own in _changes(old, new, new_name_of) if own.name not in faults]
    changes += [WeightChange(name, "unread", is_unread=True) for name in faults]
    changes.sort(key=lambda own: (not own.is_fault, own.change == "values", -(own.max_difference or 0)))
    diagnostics = [diagnostic("weight-fault", side, name, fault.message) for name, (side, fault) in faults.items()]
    return changes, diagnostics[:3]


def _changes(old: Stored, new: Stored, new_name_of: Mapping[str, str] | None) -> Iterator[WeightChange]:
    pairs = _pairs(old.weights, new.weights, new_name_of)
    paired = set(pairs.values())
    removed = [weight for place, weight in enumerate(old.weights) if place not in paired]
    yield from (WeightChange(weight.name, "removed") for weight in removed if _is_compared(weight))
    for place, after in enumerate(new.weights):
        before = old.weights[pairs[place]] if place in pairs else None
        is_compared = _is_compared(after) or (before and _is_compared(before))
        change = _change(before.tensor if before else None, after) if is_compared else None
        errors = error_codes(after, new)
        if errors and before:
            errors -= error_codes(before, old)
        if change or errors:
            yield replace(change or WeightChange(after.name, "errors"), new_errors=tuple(sorted(errors)))


def _pairs(olds: Sequence[Weight], news: Sequence[Weight], new_name_of: Mapping[str, str] | None) -> dict[int, int]:
    """From new positions to old ones. By structure: as their nodes are paired, else by their keys."""
    renamed = {without_partition(old): without_partition(new) for old, new in (new_name_of or {}).items()}
    taken = dict.fromkeys(renamed.values())  # an old node that has such a name is another node

    def identity(weight: Weight, nodes: Mapping[str, str | None]) -> Hashable:
        if new_name_of is None:
            return (weight.node, without_counters(weight.function)) if weight.function else weight.name
        return ("node", nodes.get(weight.node, weight.node)) if weight.node else ("key", weight.key or weight.name)

    nodes = taken | renamed
    old_keys = {place: identity(weight, nodes) for place, weight in enumerate(olds)}
    return pair_by_key({place: identity(weight, {}) for place, weight in enumerate(news)}, old_keys)


def _is_compared(weight: Weight) -> bool:
    """The comparison of the graphs covers minor constants, and those that aren't numbers."""
    is_numeric = weight.tensor.dtype is None or element_size(weight.tensor.dtype) is not None
    return not weight.is_minor and (is_numeric or not weight.is_constant)


def _change(old: Tensor | None, weight: Weight) -> WeightChange | None:
    from graphstat.analyses.weights import values  # numpy is slow to import

    new = weight.tensor
    if old is None or old.shape != new.shape:
        change = "shape" if old else "added"
    elif old.pieces is None or new.pieces is None:
        change = "unread"
    elif old.has_numbers != new.has_numbers:
        change = "dtype"
    elif (old.is_partial or new.is_partial) and not values.have_same_slices(old, new):
        change = "partitions"
    elif found := values.difference(old, new):
        return WeightChange(weight.name, "values" if old.dtype == new.dtype else "dtype", *found)
    else:
        return None if old.dtype == new.dtype else WeightChange(weight.name, "dtype")
    # No value has a counterpart, so the NaNs and infinities beyond the old tensor's are new.
    before, after = ((own and values.statistics(own)) or Statistics() for own in (old, new))
    nan = 0 if weight.may_be_nan else max(after.nan - before.nan, 0)
    inf = 0 if weight.is_constant else max(after.inf - before.inf, 0)
    return WeightChange(weight.name, change, None, nan, inf, new.pieces is None or change in _NOT_COMPARED)
