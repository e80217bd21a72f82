"""Whether a comparison of sizes holds, as a formula that is 1 or 0. So a choice between two sizes is a formula too."""

from graphstat.ir.polynomial import (
    Count,
    Polynomial,
    arguments_of,
    exact_quotient,
    is_at_most,
    largest,
    smallest,
    terms_of,
)


def is_positive(count: Count) -> Count:
    return 1 if is_at_most(1, count) else smallest(largest(count, 0), 1)


def is_not_zero(count: Count) -> Count:
    return count if _is_truth(count) else is_positive(largest(count, -count))


def chosen(truth: Count, yes: Count, no: Count) -> Count:
    """The usual choices, which pad a size or cut it, come out as a person would write them."""
    if isinstance(truth, int) or yes == no:
        return yes if truth else no
    if yes in (truth, 1) and _is_truth(no):
        return largest(truth, no)
    if no in (truth, 0) and _is_truth(yes):
        return smallest(truth, yes)
    differ = is_not_zero(yes - no)
    if is_at_most(differ, truth) or is_at_most(differ, 1 - truth):  # one side is right for both
        return yes if is_at_most(differ, truth) else no
    if truth.terms.get(()) == 1:
        return chosen(1 - truth, no, yes)
    excess = _without(truth, "min", 1)
    gap = _without(excess, "max", 0)
    for extreme, bound in ((smallest, no - gap), (largest, no + gap)):
        if extreme(no, yes) == extreme(no, bound):
            return extreme(no, yes)
    slope = exact_quotient(_varying(yes - no), _varying(gap)) or 0
    return no + slope * excess + (yes - no - slope * gap) * _as_quotients(truth, excess)


def _is_truth(count: Count) -> bool:
    return is_at_most(0, count) and is_at_most(count, 1)


def _without(count: Count, function: str, bound: int) -> Count:
    """The x of min(x,bound) or max(x,bound). Anything else stays."""
    arguments = arguments_of(count, function)
    return arguments[0] if arguments[1:] == (bound,) else count


def _varying(count: Count) -> Count:
    return count - terms_of(count).get((), 0)


def _as_quotients(truth: Count, excess: Count) -> Count:
    """A division leaves a remainder where rounding up gives more than rounding down."""
    for monomial, coefficient in terms_of(excess).items():
        if monomial and coefficient < -1:
            divisor, dividend = -coefficient, excess - Polynomial({monomial: coefficient})
            if dividend % divisor == excess:
                return (dividend + divisor - 1) // divisor - dividend // divisor
    return truth
