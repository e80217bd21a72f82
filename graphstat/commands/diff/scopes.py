"""Which scopes made the difference between two models' totals."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from graphstat.commands.cost.answer import CostRow
from graphstat.commands.diff.measures import Measured
from graphstat.graph.scopes import outer_scope


@dataclass(frozen=True, slots=True)
class ScopeChange:
    """Each number is new less old."""

    scope: str | None
    nodes: int
    parameters: int | None
    flops: int | None


def scope_changes(
    old: Measured, new: Measured, renamed: Iterable[tuple[str, str]], depth: int | None
) -> list[ScopeChange]:
    """The largest first. By default at the first level where the work is in more than one scope."""
    new_scope_of = _renamed_scopes(renamed)
    olds = [(new_scope_of.get(row.group or "", row.group or ""), row) for row in old.cost.costs]
    news = [(row.group or "", row) for row in new.cost.costs]
    depth = depth or max(map(_depth_of_layers, (olds, news)))
    changes: dict[str | None, list[list[int | None]]] = defaultdict(lambda: [[], [], []])
    for sign, rows in ((-1, olds), (1, news)):
        for scope, row in rows:
            numbers = row.nodes, row.parameters, row.flops
            for parts, number in zip(changes[outer_scope(scope, depth)], numbers, strict=True):
                parts.append(None if number is None else sign * number)
    found = [ScopeChange(scope, _sum(own[0]) or 0, _sum(own[1]), _sum(own[2])) for scope, own in changes.items()]
    moved = [row for row in found if row.nodes or row.parameters or row.flops]
    moved.sort(key=lambda row: (-abs(row.flops or 0), -abs(row.parameters or 0), -abs(row.nodes), row.scope or ""))
    return moved


def _sum(parts: Sequence[int | None]) -> int | None:
    return None if None in parts else sum(filter(None, parts))


def _depth_of_layers(rows: Sequence[tuple[str, CostRow]]) -> int:
    levels = zip(*(scope.split("/") for scope, row in rows if scope and (row.flops or row.parameters)), strict=False)
    return 1 + len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def _renamed_scopes(renamed: Iterable[tuple[str, str]]) -> Mapping[str, str]:
    """Each old scope goes where most of its nodes went."""
    votes = Counter[tuple[str, str]]()
    for old, new in renamed:
        while "/" in old and "/" in new:
            old, new = old.rpartition("/")[0], new.rpartition("/")[0]
            votes[old, new] += 1
    return dict(pair for pair, _ in reversed(votes.most_common()))
