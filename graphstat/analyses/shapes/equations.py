"""What follows from the sizes that a graph needs to be equal."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations

from graphstat.ir.polynomial import (
    Count,
    Polynomial,
    arguments_of,
    exact_quotient,
    is_at_most,
    names_in,
    substituted,
    terms_of,
)
from graphstat.ir.requirements import Requirement
from graphstat.ir.sizes import grows


def solve(
    equal_to: Mapping[str, Count], equations: Iterable[Requirement], preferred: Sequence[str], of_data: set[str]
) -> dict[str, Count]:
    """Adds to `equal_to` each name that follows from others. The first of the `preferred` names are the last to go."""
    solved = dict(equal_to)
    for equation in equations:
        gap = substituted(_gap(equation), solved)
        names = names_in(gap) & of_data or names_in(gap)  # an input's size never follows from data
        found = [(name, own) for name in reversed(preferred) if name in names and (own := _solved_for(name, gap))]
        if found:
            name, size = min(found, key=lambda pair: terms_of(pair[1]).get((), 0) < 0)
            solved = {other: substituted(own, {name: size}) for other, own in solved.items()} | {name: size}
    return solved


def _gap(equation: Requirement) -> Count:
    """Where max(x,0) equals something positive, so does x."""
    for size, other in permutations((equation.size, equation.other)):
        if (arguments := arguments_of(size, "max"))[1:] == (0,) and is_at_most(1, other):
            return arguments[0] - other
    return equation.size - equation.other


def _solved_for(name: str, gap: Count) -> Count | None:
    """What makes the gap 0, if that is a size whatever the other names are."""
    rest = substituted(gap, {name: 0})
    multiple = substituted(gap, {name: 1}) - rest
    is_linear = all(
        not factor.function and monomial.count(factor) == 1
        for monomial in terms_of(gap)
        for factor in monomial
        if name in names_in(Polynomial({(factor,): 1}))
    )
    size = exact_quotient(-rest, multiple) if is_linear and multiple else None
    return size if size and (size > 0 if isinstance(size, int) else grows(size)) else None
