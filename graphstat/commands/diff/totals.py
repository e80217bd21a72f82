"""How large and how costly the two models are, which scopes made the difference, and whether that is within limits."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from graphstat.commands import cost
from graphstat.errors import GraphstatError, require_choice, shorten
from graphstat.graph.scopes import outer_scope
from graphstat.graph.selection import needed_parts
from graphstat.program import Program

MEASURES = ("nodes", "parameters", "flops", "peak_bytes", "clusters")
MAX_NODES = 10_000
"""The totals of a larger model take several times as long as its comparison, so they are left out unless asked for."""
_LIMIT = re.compile(
    r"(?P<sign>[+-]?)(?P<number>[0-9]{1,30}(?:\.[0-9]{1,30})?(?:e[0-9]{1,2})?) ?(?P<unit>%|[kmgt]i?b?)?"
)
_ALL_LEVELS = 100


class Limit(NamedTuple):
    written: str
    amount: Fraction
    is_share: bool
    is_change: bool

    @classmethod
    def parse(cls, measure: str, written: str) -> "Limit":
        require_choice("A limit's measure", measure, MEASURES)
        if not (parts := _LIMIT.fullmatch(written.strip().lower().replace(",", ""))):
            raise GraphstatError(
                f"A limit is like flops=+5%, clusters=+0 or peak_bytes=2GiB, not {measure}={shorten(written)}."
            )
        unit = parts["unit"] or ""
        scale = Fraction(1, 100) if unit == "%" else (1024 if "i" in unit else 1000) ** " kmgt".index(unit[:1] or " ")
        return cls(
            written, Fraction(parts["sign"] + parts["number"]) * scale, unit == "%", unit == "%" or bool(parts["sign"])
        )

    def allows(self, old: int, new: int) -> bool:
        amount = self.amount * old if self.is_share else self.amount
        return new <= (old + amount if self.is_change else amount)


@dataclass(frozen=True, slots=True)
class Total:
    measure: str
    old: int | None
    new: int | None
    is_lower_bound: bool = False
    """On either side."""
    limit: str | None = None
    passed: bool | None = None
    """Whether the new value is within the limit. None without one."""


@dataclass(frozen=True, slots=True)
class ScopeChange:
    """Each number is new less old."""

    scope: str | None
    nodes: int
    parameters: int | None
    flops: int | None


class _Value(NamedTuple):
    number: int | None
    doubt: str | None = None
    """Why it is unknown, or only a lower bound."""


class Measured:
    def __init__(self, file: Program) -> None:
        self.file = file

    @cached_property
    def model(self) -> Program:
        return self.file.in_view("model")

    @property
    def has_cost(self) -> bool:
        return self.value("parameters").number is not None

    @cached_property
    def cost(self) -> cost.Cost:
        return cost.answer(self.model, "scope", _ALL_LEVELS)

    def value(self, measure: str) -> _Value:
        try:
            return self._value(measure)
        except GraphstatError as error:
            return _Value(None, str(error))

    def _value(self, measure: str) -> _Value:
        if measure == "nodes":
            return _Value(sum(len(part.body_numbers) for part in self.model.selected))
        if measure == "clusters":
            return _Value(len(self.file.in_view("optimized").clustering.clusters))
        if measure == "parameters":
            is_partial = any(weight.elements is None for weight in self.model.weights if not weight.is_constant)
            return _Value(self.cost.variable_parameters, "Some variables have no known shape." if is_partial else None)
        advice = " ".join(cost.input_advice(self.model, "diff")) or "graphstat cost says what is left out."
        if measure == "flops":
            return _Value(self.cost.flops, advice if self.cost.flops_are_lower_bound else None)
        return _Value(self.cost.peak_bytes, advice if self.cost.peak_is_lower_bound else None)


def is_large(file: Program) -> bool:
    parts = needed_parts(file.graph, file.needed_by_default)
    return sum(len(part.numbers) for part in parts) > MAX_NODES


def compare_total(measure: str, old: Measured, new: Measured, limit: Limit | None) -> Total:
    """Raises GraphstatError for a limit on what is unknown."""
    before, after = old.value(measure), new.value(measure)
    is_lower_bound = any(value.doubt and value.number is not None for value in (before, after))
    if limit is None:
        return Total(measure, before.number, after.number, is_lower_bound)
    for side, value in ((old, before), (new, after))[not limit.is_change :]:
        if value.doubt or value.number is None:
            problem = (
                f"{side.file.graph.file}: its total of {measure} isn't fully known, so the limit can't be checked."
            )
            raise GraphstatError(f"{problem} {value.doubt or ''}".strip())
    passed = limit.allows(before.number or 0, after.number or 0)
    return Total(measure, before.number, after.number, is_lower_bound, limit.written, passed)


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
            for parts, number in zip(
                changes[outer_scope(scope, depth)], (row.nodes, row.parameters, row.flops), strict=True
            ):
                parts.append(None if number is None else sign * number)
    found = [ScopeChange(scope, _sum(own[0]) or 0, _sum(own[1]), _sum(own[2])) for scope, own in changes.items()]
    moved = [row for row in found if row.nodes or row.parameters or row.flops]
    return sorted(
        moved, key=lambda row: (-abs(row.flops or 0), -abs(row.parameters or 0), -abs(row.nodes), row.scope or "")
    )


def _sum(parts: Sequence[int | None]) -> int | None:
    return None if None in parts else sum(filter(None, parts))


def _depth_of_layers(rows: Sequence[tuple[str, cost.CostRow]]) -> int:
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
