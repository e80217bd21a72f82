"""Comparisons of sizes and choices between them, against Python's on numbers."""

import operator
import random

from graphstat.ir.polynomial import largest, smallest, substituted, symbol
from graphstat.ir.truths import chosen, is_not_zero, is_positive
from graphstat.ops.facts import Ratio
from graphstat.ops.formula_values import ON_FORMULAS

A, B = symbol("a"), symbol("b")
SIZES = [0, 1, 4, A, B, A - 4, A + B, A % 2, A % 4, 4 - A % 4, A + -A % 4, A // 2, smallest(A, 4), largest(A, B)]
SIZES += [A % smallest(B, 3), (3 - A) // B, (2 * B - A + 1) // B, is_positive(A - 4), is_not_zero(B % 3)]
COMPARISONS = {"Equal": "eq", "NotEqual": "ne", "Less": "lt", "LessEqual": "le", "Greater": "gt", "GreaterEqual": "ge"}


def test_a_choice_gives_the_side_that_numbers_would_choose():
    rng = random.Random(0)
    for _ in range(1500):
        op, (left, right, yes, no) = rng.choice(list(COMPARISONS)), rng.choices(SIZES, k=4)
        yes, no = rng.choice([(yes, no), (left, right), (right, left), (no + left, no)])
        size = chosen(ON_FORMULAS[op](left, right), yes, no)
        for _ in range(6):
            values = {"a": rng.randint(1, 9), "b": rng.randint(1, 9)}
            holds = getattr(operator, COMPARISONS[op])(substituted(left, values), substituted(right, values))
            assert substituted(size, values) == substituted(yes if holds else no, values), (op, left, right, yes, no)


def test_a_quotient_by_a_size_is_rounded_down():
    for a in range(1, 12):
        for b in range(1, 12):
            assert substituted((2 * B - A + 1) // B, {"a": a, "b": b}) == (2 * b - a + 1) // b


def test_the_usual_choices_are_short():
    assert str(chosen(is_not_zero(A % 4), A + 4 - A % 4, A)) == "4*((a+3)//4)"
    assert str(chosen(is_positive(A - 16), 16, A)) == "min(a,16)"
    assert chosen(largest(is_not_zero(A % 2), is_not_zero(B % 2)), A - A % 2, A) == A - A % 2


def test_a_half_is_rounded_to_the_even_side():
    for denominator in range(1, 7):
        rounded = ON_FORMULAS["Round"](Ratio(A, denominator))
        assert all(substituted(rounded, {"a": a}) == round(a / denominator) for a in range(1, 40))
