"""Which Einsums TFLite converts. It makes transposes, sums and one batch MatMul of them."""

from typing import NamedTuple

from graphstat.analyses.targets.limits import Limit
from graphstat.analyses.targets.site import Site
from graphstat.ops.einsum import ELLIPSIS, Equation

_MAX_BATCH_AXES = 3


class _Equation(NamedTuple):
    operands: list[list[str]]
    """The label of each axis. Those of an ellipsis are numbers, counted from its end."""
    output: set[str]
    unknown: set[str]
    """The labels whose size isn't known."""

    def groups(self) -> list[set[str]]:
        """The axes of a matrix product: its batch, its rows, its columns, and those that it sums over."""
        left, right = map(set, self.operands)
        return [left & right & self.output, left - right, right - left, (left & right) - self.output]


def _equation(einsum: Site) -> _Equation:
    operands, result, _ = Equation.of(einsum.node)
    equation = _Equation([], set(result), set())
    for written, fact in zip(operands, einsum.inputs, strict=False):
        first, dots, last = written.partition(ELLIPSIS)
        hidden = len(fact.shape or ()) - len(first + last) if dots else 0
        ellipsis = [str(axis) for axis in range(hidden, 0, -1)]
        labels = [*first, *ellipsis, *last]
        equation.operands.append(labels)
        equation.output.update(ellipsis)
        sizes = zip(labels, fact.shape or (), strict=False)
        equation.unknown.update(label for label, size in sizes if not isinstance(size, int))
    return equation


def _takes_a_diagonal(einsum: Site) -> bool:
    return any(len(set(labels)) < len(labels) for labels in _equation(einsum).operands)


def _is_no_matrix_product(einsum: Site) -> bool:
    equation = _equation(einsum)
    if len(equation.operands) != 2:
        return not equation.output
    batch, rows, columns, _ = equation.groups()
    return not equation.output or not rows | columns <= equation.output or len(batch) > _MAX_BATCH_AXES


def _needs_an_open_reshape(einsum: Site) -> bool:
    equation = _equation(einsum)
    if len(equation.operands) != 2:
        return False
    batch, _, columns, summed = equation.groups()
    return bool(batch) and not (columns and summed) and len(equation.unknown) > 1


def _lacks_one_group_and_joins_another(einsum: Site) -> bool:
    equation = _equation(einsum)
    if len(equation.operands) != 2 or _is_no_matrix_product(einsum) or _needs_an_open_reshape(einsum):
        return False
    _, *sizes = map(len, equation.groups())
    return min(sizes) == 0 and max(sizes) > 1


LIMITS = [
    Limit(
        ["Einsum"], _takes_a_diagonal, "unsupported-attr", "TFLite has no Einsum with an index repeated in one operand."
    ),
    Limit(
        ["Einsum"],
        _is_no_matrix_product,
        "unsupported-attr",
        "TFLite has no Einsum that gives a scalar, sums over one of two operands alone, or has over 3 batch axes.",
    ),
    Limit(
        ["Einsum"], _needs_an_open_reshape, "unsupported-shape", "TFLite has this Einsum for at most one unknown size."
    ),
    Limit(
        ["Einsum"],
        _lacks_one_group_and_joins_another,
        "unsure",
        "TFLite fails on some Einsums that have no rows, no columns or no sum.",
    ),
]
