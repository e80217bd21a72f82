"""What is in the weights? Has training blown up?"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import reduce
from typing import TYPE_CHECKING, Any

from graphstat.commands.groups import group_column
from graphstat.cost.weights import total
from graphstat.errors import require_choice, require_depth
from graphstat.graph.scopes import outer_scope
from graphstat.reports import words
from graphstat.reports.report import DTYPE, NAME, SHAPE, Column, Report, Table, facts_of
from graphstat.reports.values import as_data
from graphstat.weights.statistics import Statistics

if TYPE_CHECKING:
    from graphstat.weights.stored import Stored, StoredTensor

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
    shape: tuple[int, ...]
    histogram: tuple[int, ...] | None = None
    """Counts in equal bins from `min` to `max`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class WeightTotal(_Measured):
    group: str | None
    tensors: int


@dataclass(frozen=True, slots=True)
class WeightProblem:
    severity: str
    code: str
    name: str
    message: str


@dataclass(frozen=True, slots=True)
class Weights:
    weights: tuple[WeightRow, ...]
    """The largest first."""
    by: str | None
    totals: tuple[WeightTotal, ...]
    problems: tuple[WeightProblem, ...]
    notes: tuple[str, ...]


def answer(
    stored: "Stored",
    names: Collection[str] = (),
    by: str | None = None,
    depth: int = 1,
    *,
    histograms: bool = False,
    progress: Callable[[str, float], None] | None = None,
) -> Weights:
    from graphstat.weights import values  # numpy is slow to import

    require_choice("by", by, GROUPINGS)
    require_depth(depth)
    tensors = [tensor for tensor in stored.tensors if not names or _matches(tensor, names)]
    advance = _counter(sum(tensor.nbytes or 0 for tensor in tensors if tensor.chunks), progress)
    rows, groups = [], defaultdict(list)
    for tensor in tensors:
        found = values.statistics(tensor, advance) if tensor.chunks else None
        histogram = values.histogram(tensor, found) if found and histograms else None
        described = {"name": tensor.name, "key": tensor.key, "role": tensor.role, "dtype": tensor.dtype}
        rows.append(WeightRow(**described, shape=tensor.shape, histogram=histogram, **_measures([(tensor, found)])))  # type: ignore[arg-type]
        groups[_group(tensor, by, depth)].append((tensor, found))
    rows.sort(key=lambda row: (-(row.bytes or 0), row.name))
    totals = [WeightTotal(group=group, tensors=len(own), **_measures(own)) for group, own in groups.items() if by]
    totals.sort(key=lambda row: (-(row.bytes or 0), row.group or ""))
    problems = sorted((problem for row in rows for problem in _problems(row)), key=lambda own: own.severity)
    notes = list(stored.notes)
    if stored.tensors and not tensors:
        notes.append("No tensor matches. A pattern must match a whole name, as '*kernel' does.")
    return Weights(tuple(rows), by, tuple(totals), tuple(problems), tuple(notes))


def _matches(tensor: "StoredTensor", patterns: Collection[str]) -> bool:
    names = tensor.name, tensor.name.partition(" (")[0], tensor.key
    return any(fnmatchcase(name, pattern) for pattern in patterns for name in names if name)


def _counter(nbytes: int, progress: Callable[[str, float], None] | None) -> Callable[[int], None]:
    done = 0

    def advance(more: int) -> None:
        nonlocal done
        done += more
        if progress:
            progress("reading the weights", min(done / nbytes, 1))

    return advance


def _group(tensor: "StoredTensor", by: str | None, depth: int) -> str | None:
    if by == "scope":
        return outer_scope(tensor.name.rpartition("/")[0], depth)
    return tensor.dtype if by == "dtype" else tensor.role


def _measures(parts: Sequence[tuple["StoredTensor", Statistics | None]]) -> dict[str, Any]:
    measures: dict[str, Any] = {"elements": sum(tensor.size for tensor, _ in parts)}
    measures["bytes"] = total(tensor.nbytes for tensor, _ in parts).known
    if known := [found for _, found in parts if found]:
        whole = reduce(Statistics.merged, known)
        measures |= {"zeros": whole.zeros, "nan": whole.nan, "inf": whole.inf}
        if whole.finite:
            measures |= {"min": whole.least, "max": whole.most, "mean": whole.mean, "std": whole.deviation}
    return measures


def _problems(row: WeightRow) -> Iterator[WeightProblem]:
    """A constant may be infinite on purpose, as a mask is, and an optimizer's state starts at zero."""
    is_constant = row.role == "constant"
    severity = "warning" if is_constant else "error"
    of_all = f"of its {words.counted(row.elements, 'value')}"
    if row.nan:
        yield WeightProblem(severity, "nan", row.name, f"NaN in {row.nan:,} {of_all}.")
    if row.inf:
        yield WeightProblem(severity, "infinity", row.name, f"Infinity in {row.inf:,} {of_all}.")
    is_float = "float" in (row.dtype or "")
    is_kernel = is_float and row.role in ("trainable", "constant") and sum(size > 1 for size in row.shape) > 1
    if is_kernel and "bias" not in row.name and row.elements and row.zeros == row.elements:
        yield WeightProblem("warning", "all-zero", row.name, "Every value is 0, so nothing passes through it.")
    largest = max(row.min or 0, row.max or 0, key=abs)
    if is_float and row.role != "optimizer" and abs(largest) > _LARGEST_FLOAT16:
        message = f"It has the value {largest:.4g}, and float16 ends at {_LARGEST_FLOAT16:,}."
        yield WeightProblem("warning", "float16-overflow", row.name, message)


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
    whole = WeightTotal(
        group=None,
        tensors=len(answer.weights),
        elements=sum(row.elements for row in answer.weights),
        bytes=total(row.bytes for row in answer.weights).known,
    )
    errors = sum(problem.severity == "error" for problem in answer.problems)
    sizes = (
        f"{words.counted(whole.tensors, 'tensor')}, {words.counted(whole.elements, 'value')}, {words.size(whole.bytes)}"
    )
    verdict = f"{words.counted(errors, 'error')}, {words.counted(len(answer.problems) - errors, 'warning')}"
    headline = [("Weights", sizes), ("Problems", verdict if answer.problems else "none")]
    facts = {"file": file, **facts_of(whole, "tensors elements bytes")}
    return Report("weights", facts, headline, tables, answer.notes, says_no=errors > 0)


def _as_data(key: str) -> Callable[[_Measured], Any]:
    return lambda row: as_data(getattr(row, key))


def _sparkline(row: WeightRow) -> str | None:
    """A bin with any value at all has a bar."""
    if not row.histogram:
        return None
    tallest = max(row.histogram)
    return "".join(_BARS[(count * len(_BARS) - 1) // tallest] if count else "·" for count in row.histogram)
