"""What is in the weights? Has training blown up?"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any

from graphstat.analyses.cost.parameters import total
from graphstat.analyses.weights.statistics import Statistics
from graphstat.analyses.weights.stored import Stored
from graphstat.analyses.weights.variances import least_variance
from graphstat.commands.groups import group_column
from graphstat.diagnostics import Diagnosed, Diagnostic
from graphstat.errors import require_choice, require_depth
from graphstat.graph.scopes import outer_scope
from graphstat.ir.shape import Dims
from graphstat.ir.tensor import Tensor
from graphstat.ir.weight import Weight, WeightProblem
from graphstat.ops.variable_names import is_named_as_variance
from graphstat.reports import words
from graphstat.reports.report import DTYPE, NAME, SHAPE, Column, Report, Table
from graphstat.reports.values import as_data

GROUPINGS = ("scope", "dtype", "role")
_LARGEST_FLOAT16 = 65504
_BARS = "▁▂▃▄▅▆▇█"


@dataclass(frozen=True, slots=True, kw_only=True)
class _Measured:
    """Each statistic is None where there are no numbers. The first four are over the finite values."""

    elements: int
    bytes: int | None
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    std: float | None = None
    zeros: int | None = None
    nan: int | None = None
    inf: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class WeightRow(_Measured):
    name: str
    key: str | None
    role: str
    dtype: str | None
    shape: Dims
    histogram: tuple[int, ...] | None = None
    """Counts in equal bins from `min` to `max`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class WeightTotal(_Measured):
    group: str | None
    tensors: int


@dataclass(frozen=True, slots=True)
class Weights(Diagnosed):
    weights: tuple[WeightRow, ...]
    """The largest first."""
    by: str | None
    totals: tuple[WeightTotal, ...]
    problems: tuple[WeightProblem, ...]
    diagnostics: tuple[Diagnostic, ...]


def answer(
    stored: Stored,
    names: Collection[str] = (),
    by: str | None = None,
    depth: int = 1,
    *,
    histograms: bool = False,
    progress: Callable[[str, float], None] | None = None,
) -> Weights:
    from graphstat.analyses.weights import values  # numpy is slow to import

    require_choice("by", by, GROUPINGS)
    require_depth(depth)
    matches = [weight for weight in stored.weights if _matches(weight, names)]
    weights = [weight for weight in matches if not weight.is_minor or error_codes(weight, stored)]
    advance = _counter(sum(weight.tensor.size or 0 for weight in weights), progress)
    problems = [fault for fault in stored.faults if _matches(fault, names)]
    rows, groups = [], defaultdict(list)
    for weight in weights:
        tensor, found = weight.tensor, values.statistics(weight.tensor, advance)
        histogram = values.histogram(tensor, found) if found and histograms else None
        fields = _measures([(tensor, found)])
        fields |= {"dtype": tensor.dtype, "shape": tensor.shape, "histogram": histogram}
        rows.append(WeightRow(name=weight.name, key=weight.key, role=weight.role, **fields))
        groups[_group(weight, by, depth)].append((tensor, found))
        problems += _problems(weight, found, stored)
    rows.sort(key=lambda row: (-(row.bytes or 0), row.name))
    totals = [WeightTotal(group=group, tensors=len(own), **_measures(own)) for group, own in groups.items() if by]
    totals.sort(key=lambda row: (-(row.bytes or 0), row.group or ""))
    if names and not (matches or problems):
        message = "No tensor matches. A pattern must match a whole name, as '*kernel' does."
        problems.append(WeightProblem("error", "no-match", " ".join(names), message))
    places = {row.name: place for place, row in enumerate(rows)}
    problems.sort(key=lambda own: (own.severity, places.get(own.name, -1)))
    return Weights(tuple(rows), by, tuple(totals), tuple(problems), tuple(stored.diagnostics))


def _matches(weight: Weight | WeightProblem, patterns: Collection[str]) -> bool:
    names = weight.name, weight.name.partition(" (")[0], weight.key
    return not patterns or any(fnmatchcase(name, pattern) for pattern in patterns for name in names if name)


def _counter(elements: int, progress: Callable[[str, float], None] | None) -> Callable[[int], None]:
    done = 0

    def advance(more: int) -> None:
        nonlocal done
        done += more
        if progress:
            progress("reading the weights", done / elements)

    return advance


def _group(weight: Weight, by: str | None, depth: int) -> str | None:
    if by == "scope":
        own_name = weight.name.rpartition(";")[2]  # a converter joins the names of what it fuses
        return outer_scope(own_name.rpartition("/")[0], depth)
    return weight.tensor.dtype if by == "dtype" else weight.role


def _measures(parts: Sequence[tuple[Tensor, Statistics | None]]) -> dict[str, Any]:
    measures: dict[str, Any] = {"elements": sum(tensor.size or 0 for tensor, _ in parts)}
    measures["bytes"] = total(tensor.nbytes for tensor, _ in parts).known
    if known := [found for _, found in parts if found]:
        whole = reduce(Statistics.merged, known)
        measures |= {"zeros": whole.zeros, "nan": whole.nan, "inf": whole.inf}
        if whole.finite:
            measures |= {"min": whole.least, "max": whole.most, "mean": whole.mean, "std": whole.deviation}
    return measures


def _problems(weight: Weight, found: Statistics | None, stored: Stored) -> Iterator[WeightProblem]:
    """An optimizer's state starts at zero, and may grow large."""
    name, tensor, found = weight.name, weight.tensor, found or Statistics()
    values = words.counted(tensor.size, "value")
    if tensor.pieces is None:
        reason = "Its values aren't in the file." if tensor.dtype else "Its type is unknown, so it wasn't read."
        yield WeightProblem("error", "unread", name, reason)
    if tensor.is_partial:
        yield WeightProblem("warning", "partial", name, f"The checkpoint has only some slices of it, with {values}.")
    if found.nan:
        severity = "warning" if weight.may_be_nan else "error"
        yield WeightProblem(severity, "nan", name, f"NaN in {found.nan:,} of its {values}.")
    if found.inf:
        severity = "warning" if weight.is_constant else "error"
        yield WeightProblem(severity, "infinity", name, f"Infinity in {found.inf:,} of its {values}.")
    if not tensor.stands_for_floats or weight.role == "optimizer":
        return
    if found.least < 0 and _is_negative_variance(weight, found.least, stored):
        message = f"It is a variance with the value {found.least:.4g}, whose square root is NaN."
        yield WeightProblem("error", "negative-variance", name, message)
    is_kernel = weight.role in ("trainable", "constant") and _long_axes(tensor) > 1
    if is_kernel and "bias" not in name and tensor.size and found.zeros == tensor.size:
        yield WeightProblem("warning", "all-zero", name, "Every value is 0, so nothing passes through it.")
    largest = max(found.least, found.most, key=abs)
    if found.finite and abs(largest) > _LARGEST_FLOAT16:
        message = f"It has the value {largest:.4g}, and float16 ends at {_LARGEST_FLOAT16:,}."
        yield WeightProblem("warning", "float16-overflow", name, message)


def error_codes(weight: Weight, stored: Stored) -> set[str]:
    from graphstat.analyses.weights.values import statistics  # numpy is slow to import

    return {own.code for own in _problems(weight, statistics(weight.tensor), stored) if own.severity == "error"}


def _long_axes(tensor: Tensor) -> int:
    return sum((size or 0) > 1 for size in tensor.shape or ())


def _is_negative_variance(weight: Weight, least: float, stored: Stored) -> bool:
    names = weight.name.partition(" (")[0], weight.path or ""
    if any(is_named_as_variance(name, is_trainable=weight.role == "trainable") for name in names):
        return True
    is_statistic = weight.role != "trainable" and _long_axes(weight.tensor) == 1
    allowed = least_variance(stored.flows, weight) if is_statistic and stored.flows is not None else None
    return allowed is not None and least < allowed


def report(answer: Weights, file: str) -> Report:
    numbers = [Column(key, "number", _as_data(key), missing="") for key in ("min", "max", "mean", "std")]
    zeros = Column("zeros", "count", missing="")
    faults = [Column(key, "count", missing="", optional=True) for key in ("nan", "inf")]
    measures = [Column("bytes", "bytes"), *numbers, zeros, *faults]
    described = [NAME, Column("key", readers="programs"), Column("role"), DTYPE, SHAPE]
    columns = [*described, Column("elements", "count", readers="programs"), *measures]
    columns.append(Column("histogram", value=_sparkline, readers="people", missing="", optional=True))
    sums = ("tensors", "elements", "bytes", "zeros", "nan", "inf")
    tables = [Table("weights", None if answer.by else "", columns, answer.weights, 30, totals=sums)]
    if answer.by:
        columns = [group_column(answer.by), Column("tensors", "count"), Column("elements", "count"), *measures]
        tables.insert(0, Table("totals", "", columns, answer.totals, totals=sums))
    columns = [Column("severity"), Column("code"), NAME, Column("message")]
    tables.append(Table("problems", "Problems", columns, answer.problems, 15))
    tensors, elements = len(answer.weights), sum(row.elements for row in answer.weights)
    nbytes = total(row.bytes for row in answer.weights).known
    errors = sum(problem.severity == "error" for problem in answer.problems)
    sizes = f"{words.counted(tensors, 'tensor')}, {words.counted(elements, 'value')}, {words.size(nbytes)}"
    verdict = f"{words.counted(errors, 'error')}, {words.counted(len(answer.problems) - errors, 'warning')}"
    headline = [("Weights", sizes), ("Problems", verdict if answer.problems else "none")]
    facts = {"file": file, "tensors": tensors, "elements": elements, "bytes": nbytes}
    return Report("weights", facts, headline, tables, answer.diagnostics, says_no=errors > 0)


def _as_data(key: str) -> Callable[[_Measured], Any]:
    return lambda row: as_data(getattr(row, key))


def _sparkline(row: WeightRow) -> str | None:
    """A bin with any value at all has a bar."""
    if not row.histogram:
        return None
    tallest = max(row.histogram)
    return "".join(_BARS[(count * len(_BARS) - 1) // tallest] if count else "·" for count in row.histogram)
