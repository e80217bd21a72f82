"""Whole numbers that depend on named sizes. They have a normal form, so that equal ones compare equal.

A quotient that leaves a remainder, a minimum and a maximum are factors that aren't multiplied out.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, TypeAlias

BATCH = "batch"
MAX_TERMS = 200
_MAX_DEGREE = 32
_MAX_COEFFICIENT = 2**256
_MAX_FACTOR_TEXT = 2_000
_MOST_TERMS_COMPARED = 6  # a proof may branch at each term


class TooComplex(ArithmeticError):
    """A formula has grown past the limits."""


class Factor(NamedTuple):
    """A name, or a function of polynomials. They sort as they are printed."""

    rank: int
    text: str
    low: float
    """It is never less."""
    function: str | None = None
    arguments: tuple["Count", ...] = ()


Monomial: TypeAlias = tuple[Factor, ...]
"""Sorted, with a factor as often as its power says."""


class Polynomial:
    """Never a constant: arithmetic gives an int for that."""

    __slots__ = ("_hash", "terms")

    def __init__(self, terms: Mapping[Monomial, int]) -> None:
        self.terms = terms
        self._hash = hash(frozenset(terms.items()))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __repr__(self) -> str:
        return "".join(_signed_terms(self)).removeprefix("+")

    def __add__(self, other: "Count") -> "Count":
        return sum_of((self, other))

    def __mul__(self, other: "Count") -> "Count":
        return _product(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Count":
        return self * -1

    def __sub__(self, other: "Count") -> "Count":
        return self + -other

    def __rsub__(self, other: int) -> "Count":
        return -self + other

    def __floordiv__(self, other: "Count") -> "Count":
        return _quotient(self, other)

    def __rfloordiv__(self, other: int) -> "Count":
        return _quotient(other, self)

    def __mod__(self, other: "Count") -> "Count":
        return self - other * (self // other)

    def __rmod__(self, other: int) -> "Count":
        return other - self * (other // self)


Count: TypeAlias = int | Polynomial


def symbol(name: str, low: int = 1) -> Polynomial:
    return Polynomial({(Factor(0 if name == BATCH else 1, name, low),): 1})


def terms_of(count: Count) -> Mapping[Monomial, int]:
    return count.terms if isinstance(count, Polynomial) else {(): count} if count else {}


def _from_terms(terms: Mapping[Monomial, int]) -> Count:
    kept = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
    if not any(kept):
        return kept.get((), 0)
    if len(kept) > MAX_TERMS or max(map(len, kept)) > _MAX_DEGREE or max(map(abs, kept.values())) > _MAX_COEFFICIENT:
        raise TooComplex
    return Polynomial(kept)


def _lone_factor(count: Count) -> Factor | None:
    (monomial, coefficient), *others = terms_of(count).items() or [((), 0)]
    return monomial[0] if len(monomial) == coefficient == 1 and not others else None


def arguments_of(count: Count, function: str) -> tuple[Count, ...]:
    """If it is nothing but that function of them."""
    factor = _lone_factor(count)
    return factor.arguments if factor and factor.function == function else ()


def _applied(function: str, arguments: tuple[Count, ...], text: str, low: float) -> Polynomial:
    if len(text) > _MAX_FACTOR_TEXT:
        raise TooComplex
    return Polynomial({(Factor(2, text, low, function, arguments),): 1})


# Arithmetic.


def sum_of(parts: Iterable[Count]) -> Count:
    constant, terms = 0, dict[Monomial, int]()
    for part in parts:
        if isinstance(part, int):
            constant += part
            continue
        for monomial, coefficient in part.terms.items():
            terms[monomial] = terms.get(monomial, 0) + coefficient
    return _from_terms({**terms, (): terms.get((), 0) + constant}) if terms else constant


@lru_cache(4096)
def _product(one: Count, other: Count) -> Count:
    terms = Counter[Monomial]()
    for left, left_coefficient in terms_of(one).items():
        for right, right_coefficient in terms_of(other).items():
            terms[tuple(sorted(left + right))] += left_coefficient * right_coefficient
    return _from_terms(terms)


def _leading(count: Count) -> tuple[Monomial, int]:
    return max(terms_of(count).items(), key=lambda term: (len(term[0]), term[0]))


def exact_quotient(dividend: Count, divisor: Count) -> Count | None:
    """By long division. None if that leaves a remainder."""
    monomial, coefficient = _leading(divisor)
    quotient: Count = 0
    while dividend != 0:
        highest, multiple = _leading(dividend)
        if multiple % coefficient or Counter(monomial) - Counter(highest):
            return None
        step = _from_terms({tuple((Counter(highest) - Counter(monomial)).elements()): multiple // coefficient})
        quotient, dividend = quotient + step, dividend - step * divisor
    return quotient


@lru_cache(4096)
def _quotient(dividend: Count, divisor: Count) -> Count:
    """Rounded down."""
    if isinstance(divisor, int):
        return _by_number(dividend, divisor) if divisor >= 0 else _by_number(-dividend, -divisor)
    content = math.gcd(*divisor.terms.values())
    if (exact := exact_quotient(dividend, divisor // content)) is not None:
        return exact // content
    if len(divisor.terms) == 1 and lowest(divisor) > 0:
        multiples = (exact_quotient(_from_terms(dict([term])), divisor) for term in terms_of(dividend).items())
        if whole := sum_of(filter(None, multiples)):
            return whole + (dividend - whole * divisor) // divisor
        if isinstance(dividend, Polynomial) and _leading(dividend)[1] < 0:
            return -((-dividend - 1) // divisor) - 1
    low = 0 if lowest(dividend) >= 0 and lowest(divisor) >= 0 else -math.inf
    return _applied("//", (dividend, divisor), f"{_operand(dividend)}//{_operand(divisor)}", low)


def _by_number(dividend: Count, divisor: int) -> Count:
    if isinstance(dividend, int):
        return dividend // divisor
    constant = dividend.terms.get((), 0)
    uneven = _from_terms({monomial: own for monomial, own in dividend.terms.items() if monomial and own % divisor})
    rest = uneven + constant % divisor
    whole = _from_terms({monomial: own // divisor for monomial, own in terms_of(dividend - rest).items()})
    if isinstance(uneven, int) or isinstance(rest, int):
        return whole
    if _leading(rest)[1] < 0:
        return whole - (divisor - 1 - rest) // divisor
    if (common := math.gcd(divisor, *uneven.terms.values())) > 1:
        return whole + rest // common // (divisor // common) if common < divisor else whole
    inner = _lone_factor(uneven)
    if inner and inner.function == "//" and isinstance(first := inner.arguments[1], int):  # two strides are one
        return whole + (inner.arguments[0] + first * (constant % divisor)) // (first * divisor)
    low = lowest(rest) // divisor if lowest(rest) > -math.inf else -math.inf
    return whole + _applied("//", (rest, divisor), f"{_operand(rest)}//{divisor}", low)


def smallest(*counts: Count) -> Count:
    return _extreme("min", counts)


def largest(*counts: Count) -> Count:
    return _extreme("max", counts)


def _extreme(function: str, counts: Iterable[Count]) -> Count:
    def beats(one: Count, other: Count) -> bool:
        return is_at_most(one, other) if function == "min" else is_at_most(other, one)

    kept: list[Count] = []
    for count in dict.fromkeys(counts):
        for own in arguments_of(count, function) or [count]:
            if not any(beats(other, own) for other in kept):
                kept = [*(other for other in kept if not beats(own, other)), own]
        if len(kept) > _MAX_DEGREE:
            raise TooComplex
    if len(kept) == 1:
        return kept[0]
    kept.sort(key=lambda count: (-degree(count), str(count)))
    low = _FUNCTIONS[function](*map(lowest, kept))
    return _applied(function, tuple(kept), f"{function}({','.join(map(str, kept))})", low)


# What is known without the values.


def lowest(count: Count) -> float:
    """It is never less."""
    total: float = 0
    for monomial, coefficient in terms_of(count).items():
        lows = [factor.low for factor in monomial]
        if monomial and (coefficient < 0 or (len(lows) > 1 and min(lows) < 0)):
            return -math.inf
        total += coefficient * math.prod(lows)
    return total


@lru_cache(4096)
def is_at_most(one: Count, other: Count) -> bool:
    """False also where that can't be shown."""
    gap = other - one
    if isinstance(gap, int) or lowest(gap) >= 0:
        return lowest(gap) >= 0
    if (common := math.gcd(*(own for monomial, own in gap.terms.items() if monomial))) > 1:
        return is_at_most(0, gap // common)
    if len(gap.terms) > _MOST_TERMS_COMPARED:
        return _is_covered(gap)
    for monomial, coefficient in gap.terms.items():
        if len(monomial) == 1 and monomial[0].function:
            return _stays_positive(gap - Polynomial({monomial: coefficient}), coefficient, monomial[0])
    return _is_covered(gap)


def _stays_positive(rest: Count, coefficient: int, factor: Factor) -> bool:
    """Or zero: the rest, with so many times this factor. Its bounds take its place."""
    if factor.function != "//":
        needs_all = (factor.function == "min") == (coefficient > 0)
        return (all if needs_all else any)(is_at_most(0, rest + coefficient * own) for own in factor.arguments)
    dividend, divisor = factor.arguments
    if not isinstance(divisor, int):
        return False
    worst = dividend - (divisor - 1) if coefficient > 0 else dividend
    return is_at_most(1 - divisor, divisor * rest + coefficient * worst)


def _is_covered(count: Polynomial) -> bool:
    """Whether the positive terms make up for the negative ones, as a*b does for a if b is at least 1."""
    if any(factor.low < 0 for monomial in count.terms for factor in monomial):
        return False
    spare = {monomial: coefficient for monomial, coefficient in count.terms.items() if coefficient > 0}
    for monomial in sorted(count.terms.keys() - spare.keys(), key=lambda own: (len(own), own), reverse=True):
        lacking = -count.terms[monomial]
        for other in spare:
            if not Counter(monomial) - Counter(other) and all(factor.low >= 1 for factor in other):
                taken = min(lacking, spare[other])
                lacking, spare[other] = lacking - taken, spare[other] - taken
        if lacking:
            return False
    return True


@lru_cache(4096)
def names_in(count: Count) -> frozenset[str]:
    factors = {factor for monomial in terms_of(count) for factor in monomial}
    inner = (names_in(argument) for factor in factors for argument in factor.arguments)
    return frozenset(factor.text for factor in factors if not factor.function).union(*inner)


def degree(count: Count, name: str | None = None) -> int:
    """How fast it grows with that size, else with all of them."""
    return max((sum(_degree_of(factor, name) for factor in monomial) for monomial in terms_of(count)), default=0)


def _degree_of(factor: Factor, name: str | None) -> int:
    degrees = [degree(argument, name) for argument in factor.arguments]
    if factor.function is None:
        return int(name in (None, factor.text))
    return degrees[0] - degrees[1] if factor.function == "//" else int(_FUNCTIONS[factor.function](*degrees))


# With values.

_FUNCTIONS = {"min": min, "max": max}


def substituted(count: Count, values: Mapping[str, Count]) -> Count:
    """Names that have no value stay."""
    if isinstance(count, int) or values.keys().isdisjoint(names_in(count)):
        return count
    return sum_of(
        math.prod([_value_of(factor, values) for factor in monomial], start=coefficient)
        for monomial, coefficient in count.terms.items()
    )


def _value_of(factor: Factor, values: Mapping[str, Count]) -> Count:
    if factor.function is None:
        return values[factor.text] if factor.text in values else Polynomial({(factor,): 1})
    arguments = [substituted(argument, values) for argument in factor.arguments]
    if factor.function == "//":
        return arguments[1] and arguments[0] // arguments[1]  # only an empty tensor is divided by 0
    return _extreme(factor.function, arguments)


# As text, which is also Python.


def _in_order(count: Count) -> list[Monomial]:
    """Those that grow fastest come first, unless that would start with a minus."""

    def growth(monomial: Monomial) -> tuple[object, ...]:
        highest_power = max(Counter(monomial).values(), default=0)
        return -sum(_degree_of(factor, None) for factor in monomial), -highest_power, not monomial, monomial

    terms = terms_of(count)
    ordered = sorted(terms, key=growth)
    first = next((monomial for monomial in ordered if terms[monomial] > 0), None)
    return sorted(ordered, key=lambda monomial: monomial != first)


def _signed_terms(count: Count) -> list[str]:
    return [_term(monomial, terms_of(count)[monomial]) for monomial in _in_order(count)] or ["+0"]


def _term(monomial: Monomial, coefficient: int) -> str:
    parts = [str(abs(coefficient))] if abs(coefficient) != 1 or not monomial else []
    for factor, repeats in groupby(monomial):
        power = len(list(repeats))
        is_bare = factor.function != "//" or (len(monomial), coefficient) == (1, 1)
        text = factor.text if is_bare else f"({factor.text})"
        parts.append(text if power == 1 else f"{text}**{power}")
    return ("+" if coefficient > 0 else "-") + "*".join(parts)


def _operand(count: Count) -> str:
    text = str(count)
    return text if text.isidentifier() or text.isdigit() else f"({text})"


def spelled(count: Count) -> str:
    """With spaces between its terms."""
    first, *others = _signed_terms(count)
    return first.removeprefix("+") + "".join(f" {term[0]} {term[1:]}" for term in others)


def fastest_term(count: Count) -> str | None:
    """Without its number. None for a constant."""
    if isinstance(count, int):
        return None
    monomial = _in_order(count)[0]
    if len(monomial) == 1 and monomial[0].function == "max":
        return fastest_term(monomial[0].arguments[0])
    return _term(monomial, 1).removeprefix("+") if monomial else None
