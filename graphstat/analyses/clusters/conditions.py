"""When a tensor is computed, as a set of terms that must all hold.

Two nodes can share a cluster only if their sets are equal. The rules stop short of full logic on purpose: TensorFlow
misses some equivalences, and to find them would predict clusters that it doesn't make.

    a and not a                            never
    a or not a                             always
    (a or b) and not a and not b           never
    a or b or (not a and not b)            always
    (a and b) or (a and c)                 a and (b or c)
    (a or b) and (a or c)                  a or (b and c)
    a loop takes a turn and doesn't go on  the loop starts
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from graphstat.graph import walks


class Outcome(NamedTuple):
    """That something is so, or is not: such as `pred:0 is true`."""

    statement: str
    holds: bool = True

    @property
    def opposite(self) -> "Outcome":
        return Outcome(self.statement, not self.holds)


class Turn(NamedTuple):
    """That a loop takes a turn."""

    frame: str
    starts: "Condition"
    goes_on: "Condition"


class AnyOf(NamedTuple):
    alternatives: frozenset["Condition"]


Term: TypeAlias = Outcome | Turn | AnyOf
Condition: TypeAlias = frozenset[Term]

ALWAYS: Condition = frozenset()
NEVER: Condition = frozenset([AnyOf(frozenset())])


def only(term: Term) -> Condition:
    return frozenset([term])


def all_of(conditions: Iterable[Condition]) -> Condition:
    distinct = set(conditions) - {ALWAYS}
    if len(distinct) == 1:
        return distinct.pop()
    terms = ALWAYS.union(*distinct)
    refuted = {term.opposite for term in terms if isinstance(term, Outcome)}
    if NEVER in distinct or not refuted.isdisjoint(terms):
        return NEVER
    choices = [term.alternatives for term in terms if isinstance(term, AnyOf)]
    if any(all(len(one) == 1 and one <= refuted for one in choice) for choice in choices):
        return NEVER
    if len(choices) == len(terms) > 1 and (shared := frozenset.intersection(*choices)):
        return any_of([*shared, all_of(any_of(choice - shared) for choice in choices)])
    # A loop that starts has exactly one turn in which it doesn't go on.
    turns = [term for term in terms if isinstance(term, Turn)]
    last_turns = [turn for turn in turns if len(turn.goes_on) == 1 and turn.goes_on <= refuted]
    stops = {term.opposite for turn in last_turns for term in turn.goes_on if isinstance(term, Outcome)}
    return terms.difference(last_turns, stops).union(*(turn.starts for turn in last_turns))


def any_of(conditions: Iterable[Condition]) -> Condition:
    alternatives = {alternative for condition in conditions for alternative in _alternatives(condition)}
    if len(alternatives) == 1:
        return alternatives.pop()
    lone_terms = [term for alternative in alternatives if len(alternative) == 1 for term in alternative]
    # Where none of the lone outcomes holds, all their opposites do.
    otherwise = {term.opposite for term in lone_terms if isinstance(term, Outcome)}
    if any(alternative <= otherwise for alternative in alternatives):
        return ALWAYS
    if alternatives and not lone_terms and (shared := frozenset.intersection(*alternatives)):
        return all_of([shared, any_of(alternative - shared for alternative in alternatives)])
    return only(AnyOf(frozenset(alternatives)))


def _alternatives(condition: Condition) -> Iterable[Condition]:
    term = next(iter(condition)) if len(condition) == 1 else None
    return term.alternatives if isinstance(term, AnyOf) else [condition]


def mentions(condition: Condition, wanted: Term) -> bool:
    """However deeply."""
    nested = walks.breadth_first([condition], lambda outer: (inner for term in outer for inner in _nested(term)))
    return any(wanted in own for own in nested)


def _nested(term: Term) -> Iterable[Condition]:
    if isinstance(term, Turn):
        return term.starts, term.goes_on
    return term.alternatives if isinstance(term, AnyOf) else ()


def describe(condition: Condition, depth: int = 0) -> str:
    """In words, with the first few terms of the first two levels."""
    if condition in (ALWAYS, NEVER):
        return "never" if condition else "always"
    if len(condition) > 1:
        return _joined(" and ", [only(term) for term in condition], depth)
    (term,) = condition
    if isinstance(term, AnyOf):
        return _joined(" or ", term.alternatives, depth)
    if isinstance(term, Turn):
        return f"the loop {term.frame} takes a turn"
    return term.statement if term.holds else f"not ({term.statement})"


def _joined(word: str, parts: Iterable[Condition], depth: int) -> str:
    if depth == 2:
        return "(...)"
    texts = sorted(describe(part, depth + 1) for part in parts)
    text = word.join(texts if len(texts) <= 4 else [*texts[:4], "..."])
    return f"({text})" if depth else text
