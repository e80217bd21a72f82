"""A value for each named size that has none: the usual one, or the nearest that the graph allows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from graphstat.ir.polynomial import BATCH, names_in, substituted
from graphstat.ir.requirements import Requirement

USUAL_SIZE = 128
_LARGEST_TRIED = 20_000  # over a second of sound


def assume(names: Sequence[str], given: Mapping[str, int], requirements: Sequence[Requirement]) -> dict[str, int]:
    """With the given values. Sizes that are tied together, as a flattened image's are, get one value if they can."""
    values = dict(given)
    for name in (name for name in names if name not in values):
        own = [each for each in requirements if name in each.names]
        tied = {other for each in own if not each.is_bound for other in each.names if other in names} - values.keys()
        together = _nearest(tied, values, own) if len(tied) > 1 and BATCH not in tied else None
        values[name] = together or _nearest({name}, values, own) or usual(name)
    return values


def usual(name: str) -> int:
    return 1 if name == BATCH else USUAL_SIZE


def allows(requirements: Iterable[Requirement], values: Mapping[str, int]) -> bool:
    return all(each.holds(values) for each in requirements)


def _nearest(names: set[str], values: Mapping[str, int], requirements: Sequence[Requirement]) -> int | None:
    narrowed = [Requirement(substituted(a, values), substituted(b, values), bound) for a, b, bound in requirements]
    decided = [each for each in narrowed if names_in(each.size - each.other) and each.names <= names]
    candidates = _by_distance(usual(min(names)))
    return next((value for value in candidates if allows(decided, dict.fromkeys(names, value))), None)


def _by_distance(start: int) -> Iterator[int]:
    around = (value for gap in range(1, start) for value in (start + gap, start - gap))
    return chain([start], around, range(2 * start, _LARGEST_TRIED))
