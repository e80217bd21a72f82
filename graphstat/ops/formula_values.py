"""Arithmetic on the values of tensors, where one of them depends on named sizes."""

from collections.abc import Callable
from typing import Any

from graphstat.ir.polynomial import Count, exact_quotient, is_at_most, largest, smallest
from graphstat.ir.sizes import all_exact, is_negative, plus, times, truncated_quotient
from graphstat.ops.facts import Ratio, Value, whole_number

_FINEST = 1024  # a float with a larger denominator is the rounding of another number, as 0.1 is


def _as_ratio(value: Value) -> Ratio | None:
    if isinstance(value, float):
        ratio = Ratio(*value.as_integer_ratio())
        return ratio if ratio.denominator <= _FINEST else None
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


def _is_less(one: Count, other: Count) -> int | None:
    return 1 if is_at_most(one + 1, other) else 0 if is_at_most(other, one) else None


def _is_equal(one: Count, other: Count) -> int | None:
    return 1 if one == other else 0 if _is_less(one, other) or _is_less(other, one) else None


def _negated(truth: int | None) -> int | None:
    return None if truth is None else 1 - truth


def _absolute(value: Count) -> Count | None:
    return {True: -value, False: value, None: None}[is_negative(value)]


_ON_WHOLE_NUMBERS: dict[str, Callable[..., Value]] = {
    "Abs": _absolute,
    "Round": lambda value: value,
    "Minimum": smallest,
    "Maximum": largest,
    "Div": truncated_quotient,
    "FloorDiv": lambda one, other: one // other,
    "FloorMod": lambda one, other: one % other,
    "Equal": _is_equal,
    "NotEqual": lambda one, other: _negated(_is_equal(one, other)),
    "Less": _is_less,
    "Greater": lambda one, other: _is_less(other, one),
    "LessEqual": lambda one, other: _negated(_is_less(other, one)),
    "GreaterEqual": lambda one, other: _negated(_is_less(one, other)),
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
    "Ceil": _on_ratios(lambda a, m: (-(-a // m), 1)),
}
