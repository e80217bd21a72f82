"""Formulas against Python's own integers."""

import operator
import random

import pytest

from graphstat.ir.polynomial import (
    TooComplex,
    degree,
    fastest_term,
    is_at_most,
    largest,
    smallest,
    spelled,
    substituted,
    symbol,
)

BATCH, LENGTH, WIDTH = NAMES = [symbol(name) for name in ("batch", "length", "width")]
# Each as it is done on formulas, and on numbers.
OPERATIONS = [(own, own) for own in (operator.add, operator.sub, operator.mul)] + [(smallest, min), (largest, max)]


def random_formula(rng, depth):
    """With a function that computes it from the names' values."""
    if depth == 0:
        leaf = rng.choice([*NAMES, *NAMES, -3, 1, 2, 6, 10])
        return leaf, lambda values: values.get(str(leaf), leaf)
    left, left_at = random_formula(rng, depth - 1)
    if rng.random() < 0.4:
        divide, divisor = rng.choice([operator.floordiv, operator.mod]), rng.choice([2, 3, 4, 8, -2, BATCH, 2 * WIDTH])
        return divide(left, divisor), lambda values: divide(left_at(values), eval(str(divisor), values.copy()))
    (on_formulas, on_numbers), (right, right_at) = rng.choice(OPERATIONS), random_formula(rng, rng.randrange(depth))
    return on_formulas(left, right), lambda values: on_numbers(left_at(values), right_at(values))


def points(rng):
    return [{str(name): rng.choice([1, 1, 2, 3, 7, 16, 129]) for name in NAMES} for _ in range(8)]


@pytest.mark.parametrize("seed", range(10))
def test_a_formula_and_its_text_give_what_integers_give(seed):
    rng = random.Random(seed)
    for _ in range(60):
        formula, at = random_formula(rng, 4)
        for values in points(rng):
            texts = (eval(text, values.copy()) for text in (str(formula), spelled(formula)))
            assert {substituted(formula, values), *texts} == {at(values)}, formula


def test_an_order_that_is_claimed_holds():
    rng, claims = random.Random(0), 0
    for _ in range(1500):
        (one, one_at), (other, other_at) = (random_formula(rng, rng.randint(1, 3)) for _ in range(2))
        if is_at_most(one, other):
            claims += 1
            assert all(one_at(values) <= other_at(values) for values in points(rng)), (one, other)
    assert claims > 200


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (28672 * LENGTH * BATCH + LENGTH * BATCH * LENGTH * 256, "256*batch*length**2 + 28672*batch*length"),
        (BATCH * LENGTH * 32 // (4 * BATCH), "8*length"),
        ((LENGTH * LENGTH - 1) // (LENGTH + 1), "length - 1"),
        ((((LENGTH + 1) // 2) + 1) // 2, "(length+3)//4"),
        (LENGTH + -LENGTH % 8, "8*((length+7)//8)"),
        (512 - LENGTH, "512 - length"),
        (smallest(LENGTH, (LENGTH + 1) // 2), "(length+1)//2"),
        (largest(BATCH * LENGTH, LENGTH, 0), "batch*length"),
        (LENGTH - LENGTH, "0"),
    ],
)
def test_the_normal_form(formula, text):
    assert spelled(formula) == text


def test_growth():
    formula = BATCH * (LENGTH // 4) * (LENGTH // 4) + BATCH * smallest(WIDTH, 9)
    assert [degree(formula, name) for name in ("batch", "length", "width")] == [1, 2, 0]
    assert fastest_term(3 * formula) == "batch*(length//4)**2"


def test_growth_past_the_limit_stops():
    formula = BATCH + LENGTH + WIDTH
    with pytest.raises(TooComplex):
        for _ in range(10):
            formula *= formula
