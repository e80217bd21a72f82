"""The cost at several values of the named sizes, and the largest value at which a model fits."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import islice, product

from graphstat.analyses.shapes.assumptions import allows
from graphstat.commands.cost.answer import Cost, Fit, SweepRow, at_one_point, memory_formulas, memory_of
from graphstat.diagnostics import diagnostic
from graphstat.errors import GraphstatError, shorten
from graphstat.ir.polynomial import BATCH, substituted
from graphstat.program import Program

MAX_POINTS = 100
_LARGEST_FIT = 2**40
_WIDEST_GAP = 1024  # between two values that a graph allows


def answer(program: Program, by: str = "op", depth: int = 1, fit: int | None = None) -> Cost:
    """The main figures are at the first value of each size, or at the one that fits."""
    choices = program.shape_options.choices
    if math.prod(map(len, choices.values())) > MAX_POINTS:
        raise GraphstatError(f"The sizes' values make over {MAX_POINTS} rows. Give fewer.")
    points = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    if fit is not None:
        return _fitted(program, by, depth, fit)
    cost = at_one_point(program.at_sizes(points[0]), by, depth)
    if len(points) == 1:
        return cost
    costs = [cost, *(at_one_point(program.at_sizes(point)) for point in points[1:])]
    overruns = (own for each in costs for own in each.diagnostics if own.code == "overrun-table")
    diagnostics = dict.fromkeys([*cost.diagnostics, *islice(overruns, 1)])
    return replace(cost, sweep=tuple(map(_row, costs)), diagnostics=tuple(diagnostics))


def _row(cost: Cost) -> SweepRow:
    sizes = {size.name: size.value for size in cost.sizes}
    return SweepRow(sizes, cost.flops, cost.peak_bytes, cost.total_bytes)


def _fitted(program: Program, by: str, depth: int, budget: int) -> Cost:
    given, cost = program.shape_options.values, at_one_point(program, by, depth)
    name = _size_to_fit(cost)
    value = _largest_fitting(program.at_sizes({**given, name: program.cost_values[name]}), name, budget)
    if value:
        cost = at_one_point(program.at_sizes({**given, name: value}), by, depth)
    caveats = [diagnostic("partial-fit", name)] if value and cost.total_is_lower_bound else []
    return replace(cost, fit=Fit(name, value, budget), diagnostics=(*cost.diagnostics, *caveats))


def _size_to_fit(cost: Cost) -> str:
    names = [size.name for size in cost.sizes if size.source == "assumed" and size.depends_on == "input"]
    if BATCH in names or len(names) == 1:
        return names[0]
    if names:
        raise GraphstatError(
            f"--fit finds one size. Give all but one of these with --size: {shorten(', '.join(names))}."
        )
    raise GraphstatError("--fit needs an open size that has no value. To open one, name it: --input NAME=batch,...")


def _largest_fitting(program: Program, name: str, budget: int) -> int | None:
    """The formula gives a first guess, and the figures themselves decide."""
    given, start, sizes = program.shape_options.values, program.cost_values[name], program.cost_sizes
    of_inputs = {own for own, dimensions in sizes.dimensions.items() if dimensions[0].kind != "data"}
    requirements = [own for own in sizes.requirements if name in own.names and own.names <= of_inputs]
    formula = memory_formulas(program)[1]

    @cache
    def allowed_up_to(value: int) -> int | None:
        lower = range(value, max(value - _WIDEST_GAP, 0), -1)
        return next((own for own in lower if allows(requirements, {**program.cost_values, name: own})), None)

    def fitting(total_at: Callable[[int], object]) -> Callable[[int], bool]:
        def fits(value: int) -> bool:
            if (allowed := allowed_up_to(value)) is None:
                return value < start  # below the least that the graph allows, or above the most
            return isinstance(total := total_at(allowed), int) and total <= budget

        return fits

    by_formula = fitting(lambda value: formula and substituted(formula, {**program.cost_values, name: value}))
    by_figures = fitting(cache(lambda value: memory_of(program.at_sizes({**given, name: value})).total))
    value = _last_true(by_figures, _last_true(by_formula, start) if formula else start)
    if value >= _LARGEST_FIT:
        raise GraphstatError(f"The memory that is known doesn't grow with {name}, so no value is the largest to fit.")
    return allowed_up_to(value)


def _last_true(test: Callable[[int], bool], guess: int) -> int:
    """The test holds up to some number, and for none after it. A good guess takes two tests."""
    low, step = guess, 1
    while low > 0 and not test(low):
        low, step = max(low - step, 0), 2 * step
    step = 1
    while low < _LARGEST_FIT and test(low + step):
        low, step = low + step, 2 * step
    while (step := step // 2) and low < _LARGEST_FIT:
        low += step * test(low + step)
    return low
