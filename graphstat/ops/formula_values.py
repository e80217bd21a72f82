"""Arithmetic on the values of tensors, where one of them depends on named sizes."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from graphstat.ir.polynomial import Count, exact_quotient, largest, smallest
from graphstat.ir.sizes import all_exact, is_negative, plus, times, truncated_quotient
from graphstat.ir.truths import is_not_zero, is_positive
from graphstat.ops.facts import Ratio, Value, whole_number

_FINEST = 1024  # the largest denominator


def _as_fraction(number: float) -> Ratio | None:
    """0.8 is 4/5, if it is so close that its product with 5 is rounded to 4, and likewise for each multiple."""
    fraction = Fraction(number).limit_denominator(_FINEST)
    is_single = math.ldexp(math.frexp(number)[0], 24).is_integer()
    is_close = abs(Fraction(number) - fraction) <= abs(fraction) / 2 ** (25 if is_single else 54)
    return Ratio(fraction.numerator, fraction.denominator) if is_close else None


def _as_ratio(value: Value) -> Ratio | None:
    if isinstance(value, float):
        return _as_fraction(value)
    return value if isinstance(value, Ratio) else Ratio(value, 1) if isinstance(value, Count) else None


def _on_ratios(function: Callable[..., tuple[Count, Count]], on_sizes: Callable[..., Any] | None = None) -> Any:
    """`function` takes each operand's numerator and denominator. `on_sizes` knows that adding 0 changes nothing."""

    def apply(*values: Value) -> Value:
        ratios = [ratio for ratio in map(_as_ratio, values) if ratio]
        if len(ratios) < len(values):
            has_floats = any(isinstance(value, float | Ratio) for value in values)
            return on_sizes(*values) if on_sizes and not has_floats else None
        numerator, denominator = function(*(part for ratio in ratios for part in ratio))
        whole = exact_quotient(numerator, denominator) if denominator else None
        is_ratio = whole is None and isinstance(denominator, int) and denominator > 0
        return Ratio(numerator, denominator) if is_ratio else whole  # type: ignore[arg-type]

    return apply


def _on_whole_numbers(function: Callable[..., Value]) -> Callable[..., Value]:
    def apply(*values: Value) -> Value:
        counts = all_exact(map(whole_number, values))
        return None if counts is None else function(*counts)

    return apply


def _rounded(numerator: Count, denominator: Count) -> tuple[Count, Count]:
    """A half goes to the even side. So the odd results start just after a half, and the even ones at it."""
    if isinstance(denominator, int) and denominator % 2:
        return (2 * numerator + denominator) // (2 * denominator), 1
    odd = (2 * numerator + 3 * denominator - 1) // (4 * denominator)
    even = (2 * numerator + denominator) // (4 * denominator)
    return odd + even, 1


def _absolute(value: Count) -> Count | None:
    return {True: -value, False: value, None: None}[is_negative(value)]


_ON_WHOLE_NUMBERS: dict[str, Callable[..., Value]] = {
    "Abs": _absolute,
    "Minimum": smallest,
    "Maximum": largest,
    "Div": truncated_quotient,
    "FloorDiv": lambda one, other: one // other,
    "FloorMod": lambda one, other: one % other,
    "Equal": lambda one, other: 1 - is_not_zero(one - other),
    "NotEqual": lambda one, other: is_not_zero(one - other),
    "Less": lambda one, other: is_positive(other - one),
    "Greater": lambda one, other: is_positive(one - other),
    "LessEqual": lambda one, other: 1 - is_positive(one - other),
    "GreaterEqual": lambda one, other: 1 - is_positive(other - one),
    "LogicalAnd": smallest,
    "LogicalOr": largest,
    "LogicalNot": lambda truth: 1 - truth,
}
ON_FORMULAS: dict[str, Callable[..., Value]] = {
    **{op: _on_whole_numbers(function) for op, function in _ON_WHOLE_NUMBERS.items()},
    "Add": _on_ratios(lambda a, m, b, n: (a * n + b * m, m * n), plus),
    "Sub": _on_ratios(lambda a, m, b, n: (a * n - b * m, m * n)),
    "Mul": _on_ratios(lambda a, m, b, n: (a * b, m * n), times),
    "RealDiv": _on_ratios(lambda a, m, b, n: (a * n, m * b)),
    "Neg": _on_ratios(lambda a, m: (-a, m)),
    "Square": _on_ratios(lambda a, m: (a * a, m * m)),
    "Floor": _on_ratios(lambda a, m: (a // m, 1)),
    "Round": _on_ratios(_rounded),
    "Ceil": _on_ratios(lambda a, m: (-(-a // m), 1)),
}
