"""How large and how costly the two models are, and whether that is within limits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from graphstat.commands.diff.measures import Measured, Pair, for_signature, measure_alike, other_signatures
from graphstat.errors import GraphstatError, require_choice, shorten
from graphstat.graph.selection import needed_parts
from graphstat.options import amount
from graphstat.program import Program

MEASURES = ("nodes", "parameters", "flops", "multiply_adds", "bytes", "peak_bytes", "clusters")
MAX_NODES = 10_000
"""The totals of a larger model take several times as long as its comparison, so they are left out unless asked for."""


class Limit(NamedTuple):
    written: str
    amount: Fraction
    is_share: bool
    is_change: bool

    @classmethod
    def parse(cls, measure: str, written: str) -> "Limit":
        require_choice("A limit's measure", measure, MEASURES)
        text = written.strip()
        is_share, is_signed = text.endswith("%"), text.startswith(("+", "-"))
        if (number := amount(text[is_signed:].removesuffix("%"))) is None:
            example = "flops=+5%, clusters=+0 or peak_bytes=2GiB"
            raise GraphstatError(f"A limit is like {example}, not {measure}={shorten(written)}.")
        number *= Fraction(-1 if text.startswith("-") else 1, 100 if is_share else 1)
        return cls(written, number, is_share, is_share or is_signed)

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
    signature: str | None = None
    """If it is not of the model, but of another signature."""
    old_formula: str | None = None
    new_formula: str | None = None


def is_large(file: Program) -> bool:
    parts = needed_parts(file.graph, file.needed_by_default)
    return sum(len(part.numbers) for part in parts) > MAX_NODES


def compare_totals(pair: Pair, measures: Sequence[str], limits: Mapping[str, Limit]) -> list[Total]:
    """Raises GraphstatError for a limit that can't be checked."""
    limits = _with_frozen_weights(pair, limits)
    is_slow = pair.old.model.has_multiplying_calls or pair.new.model.has_multiplying_calls
    skipped = {"clusters"} - limits.keys() if is_slow else set()
    return [
        Total(measure, None, None) if measure in skipped else _compare(measure, pair, limits.get(measure))
        for measure in dict.fromkeys([*measures, *limits])
    ]


def compare_other_signatures(old: Program, new: Program, limits: Mapping[str, Limit]) -> Iterator[Total]:
    """Only in the measures that have a limit."""
    for key in (signature.key for signature in other_signatures(new) if limits):
        before, after = for_signature(old, key), for_signature(new, key) or new
        try:
            if before is None and any(limit.is_change for limit in limits.values()):
                raise GraphstatError("The old model lacks it, so its growth can't be checked.")
            pair = measure_alike(before or after, after)
            rows = [_compare(measure, pair, limit) for measure, limit in _with_frozen_weights(pair, limits).items()]
        except GraphstatError as error:
            raise GraphstatError(f"Signature {shorten(key)}: {error} --signature checks just one.") from None
        yield from (replace(row, old=row.old if before else None, signature=key) for row in rows)


def _with_frozen_weights(pair: Pair, limits: Mapping[str, Limit]) -> Mapping[str, Limit]:
    """A limit on parameters also holds for `weights`, which are those and the weights in constants together."""
    sides = pair.old, pair.new
    if "parameters" not in limits or not all(side.has_cost for side in sides):
        return limits
    if not any(side.frozen_weights for side in sides):
        return limits
    extended = {**limits, "weights": limits["parameters"]}
    if not all(side.cost.variable_parameters for side in sides):  # freezing a model changes nothing in it
        del extended["parameters"]
    return extended


def _compare(measure: str, pair: Pair, limit: Limit | None) -> Total:
    before, after = pair.old.value(measure), pair.new.value(measure)
    is_lower_bound = any(value.caveat and value.number is not None for value in (before, after))
    formulas = (
        getattr(side.cost, f"{measure}_formula", None) if side.has_cost else None for side in (pair.old, pair.new)
    )
    row = Total(measure, before.number, after.number, is_lower_bound, None, None, None, *formulas)
    if limit is None:
        return row
    for side in (pair.old, pair.new) if limit.is_change else (pair.new,):
        _require_known(measure, side)
    if limit.is_change and (mismatch := pair.mismatch(measure)):
        raise GraphstatError(f"The limit on {measure} can't be checked. {mismatch.in_words()}")
    passed = limit.allows(before.number or 0, after.number or 0)
    return replace(row, limit=limit.written, passed=passed)


def _require_known(measure: str, side: Measured) -> None:
    number, caveat = side.value(measure)
    if caveat or number is None:
        problem = f"{side.file.graph.file}: its total of {measure} isn't fully known, so the limit can't be checked."
        raise GraphstatError(f"{problem} {caveat or ''}".strip())
