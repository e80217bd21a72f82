"""Formulas for when a tensor is computed.

TensorFlow clusters two nodes only if their formulas simplify to the same one. It misses some equivalences, so a
stronger simplifier would predict clusters that it doesn't make.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["and", "or", "not", "fact", "loop"]

_MAX_NESTED_STEPS = 8  # past this, TensorFlow leaves a formula as it is
_DUAL: dict[Kind, Kind] = {"and": "or", "or": "and"}


@dataclass(frozen=True, slots=True, eq=False)
class Condition:
    """Equal conditions are one object."""

    kind: Kind
    parts: tuple["Condition", ...]
    """For a loop: when it starts, and when it goes on to another turn."""
    text: str = ""

    def describe(self, depth: int = 2) -> str:
        if self.kind == "fact":
            return self.text
        if self.kind == "loop":
            return f"the loop {self.text} takes a turn"
        if self.kind == "not":
            return f"not ({self.parts[0].describe(depth)})"
        if not self.parts:
            return "always" if self.kind == "and" else "never"
        shown = sorted(part.describe(depth - 1) for part in self.parts[:4]) if depth else []
        joined = f" {self.kind} ".join(shown + ["..."] * (len(shown) < len(self.parts)))
        return joined if depth == 2 else f"({joined})"

    def mentions(self, other: "Condition") -> bool:
        seen, pending = {self}, [self]
        while pending:
            fresh = set(pending.pop().parts) - seen
            seen |= fresh
            pending += fresh
        return other in seen


class Logic:
    def __init__(self) -> None:
        self._known: dict[tuple[Kind, object], Condition] = {}
        self._negations: dict[Condition, Condition] = {}
        self._results: dict[tuple[Kind, frozenset[Condition]], Condition] = {}
        self.always, self.never = self._plain("and", ()), self._plain("or", ())

    def fact(self, text: str) -> Condition:
        return self._known.setdefault(("fact", text), Condition("fact", (), text))

    def loop(self, frame: str, start: Condition, step: Condition) -> Condition:
        return self._known.setdefault(("loop", (frame, start, step)), Condition("loop", (start, step), frame))

    def all_of(self, parts: Iterable[Condition]) -> Condition:
        return self._remembered("and", tuple(parts))

    def any_of(self, parts: Iterable[Condition]) -> Condition:
        return self._remembered("or", tuple(parts))

    def negate(self, condition: Condition, steps: int = 1) -> Condition:
        if condition not in self._negations:
            if steps < _MAX_NESTED_STEPS and condition.kind in _DUAL:
                parts = [self.negate(part, steps + 1) for part in condition.parts]
                negation = self._combine(_DUAL[condition.kind], parts, steps + 1)
            elif steps < _MAX_NESTED_STEPS and condition.kind == "not":
                negation = condition.parts[0]
            else:
                negation = self._plain("not", [condition])
            self._negations[condition] = negation
        return self._negations[condition]

    def _remembered(self, kind: Kind, parts: tuple[Condition, ...]) -> Condition:
        key = kind, frozenset(parts)
        if key not in self._results:
            self._results[key] = self._combine(kind, parts, 1)
        return self._results[key]

    def _plain(self, kind: Kind, parts: Iterable[Condition]) -> Condition:
        distinct = tuple(dict.fromkeys(parts))
        return self._known.setdefault((kind, frozenset(distinct)), Condition(kind, distinct))

    def _combine(self, kind: Kind, given: Iterable[Condition], steps: int) -> Condition:
        if steps >= _MAX_NESTED_STEPS:
            return self._plain(kind, given)
        parts = list(dict.fromkeys(inner for part in given for inner in (part.parts if part.kind == kind else [part])))
        if len(parts) == 1:
            return parts[0]
        present = set(parts)
        negations = {self.negate(part, steps + 1) for part in parts}
        if any(other in present or (other.kind == kind and present.issuperset(other.parts)) for other in negations):
            return self.never if kind == "and" else self.always
        if kind == "and":
            # A loop that starts has one last turn, in which it doesn't go on.
            ended = [part for part in parts if part.kind == "loop" and part.parts[1] in negations]
            dropped = {*ended, *(self.negate(loop.parts[1], steps + 1) for loop in ended)}
            parts = [part for part in parts if part not in dropped] + [loop.parts[0] for loop in ended]
        return self._factored(kind, parts, steps) or self._plain(kind, parts)

    def _factored(self, kind: Kind, parts: list[Condition], steps: int) -> Condition | None:
        """(a and b) or (a and c) is a and (b or c), and the same the other way round."""
        dual = _DUAL[kind]
        if not parts or any(part.kind != dual for part in parts):
            return None
        common = set.intersection(*(set(part.parts) for part in parts))
        if not common:
            return None
        rests = [self._combine(dual, [p for p in part.parts if p not in common], steps + 1) for part in parts]
        shared = [part for part in parts[0].parts if part in common]
        return self._combine(dual, [self._combine(kind, rests, steps + 1), *shared], steps + 1)
