"""What is in the weights? Has training blown up?"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import reduce
from typing import TYPE_CHECKING, Any

from graphstat.analyses.cost.parameters import total
from graphstat.analyses.weights.statistics import Statistics
from graphstat.commands.groups import group_column
from graphstat.diagnostics import Diagnosed, Diagnostic
from graphstat.errors import require_choice, require_depth
from graphstat.graph.scopes import outer_scope
from graphstat.ops.variable_names import is_named_as_variance
from graphstat.reports import words
from graphstat.reports.report import DTYPE, NAME, SHAPE, Column, Report, Table, facts_of
from graphstat.reports.values import as_data

if TYPE_CHECKING:
    from graphstat.analyses.weights.tensors import Fault, Stored, StoredTensor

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
class Weights(Diagnosed):
    weights: tuple[WeightRow, ...]
    """The largest first."""
    by: str | None
    totals: tuple[WeightTotal, ...]
    problems: tuple[WeightProblem, ...]
    diagnostics: tuple[Diagnostic, ...]


def answer(
    stored: "Stored",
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
    tensors = [tensor for tensor in stored.tensors if _matches(tensor, names)]
    small = [tensor for tensor in stored.small_constants if _matches(tensor, names)]
    tensors += [own for own in small if _has_error(_problems(own, values.statistics(own), stored))]
    advance = _counter(sum(tensor.nbytes or 0 for tensor in tensors if tensor.has_numbers), progress)
    problems = [WeightProblem("error", f.code, f.name, f.message) for f in stored.faults if _matches(f, names)]
    rows, groups = [], defaultdict(list)
    for tensor in tensors:
        if not tensor.has_numbers:
            values.verify(tensor)
        found = values.statistics(tensor, advance) if tensor.has_numbers else None
        histogram = values.histogram(tensor, found) if found and histograms else None
        described = {"name": tensor.name, "key": tensor.key, "role": tensor.role, "dtype": tensor.dtype}
        rows.append(WeightRow(**described, shape=tensor.shape, histogram=histogram, **_measures([(tensor, found)])))  # type: ignore[arg-type]
        groups[_group(tensor, by, depth)].append((tensor, found))
        problems += _problems(tensor, found or Statistics(), stored)
    rows.sort(key=lambda row: (-(row.bytes or 0), row.name))
    totals = [WeightTotal(group=group, tensors=len(own), **_measures(own)) for group, own in groups.items() if by]
    totals.sort(key=lambda row: (-(row.bytes or 0), row.group or ""))
    if names and not (tensors or small or problems):
        message = "No tensor matches. A pattern must match a whole name, as '*kernel' does."
        problems.append(WeightProblem("error", "no-match", " ".join(names), message))
    places = {row.name: place for place, row in enumerate(rows)}
    problems.sort(key=lambda own: (own.severity, places.get(own.name, -1)))
    return Weights(tuple(rows), by, tuple(totals), tuple(problems), tuple(stored.diagnostics))


def _matches(tensor: "StoredTensor | Fault", patterns: Collection[str]) -> bool:
    names = tensor.name, tensor.name.partition(" (")[0], tensor.key
    return not patterns or any(fnmatchcase(name, pattern) for pattern in patterns for name in names if name)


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


def _problems(tensor: "StoredTensor", found: Statistics, stored: "Stored") -> Iterator[WeightProblem]:
    """An optimizer's state starts at zero, and may grow large."""
    name, of_all = tensor.name, f"of its {words.counted(tensor.size, 'value')}"
    if tensor.pieces is None:
        reason = "Its values aren't in the file." if tensor.dtype else "Its type is unknown, so it wasn't read."
        yield WeightProblem("error", "unread", name, reason)
    if tensor.is_partial:
        message = f"The checkpoint has only some slices of it, with {words.counted(tensor.size, 'value')}."
        yield WeightProblem("warning", "partial", name, message)
    if found.nan:
        yield WeightProblem(_severity(tensor.may_be_nan), "nan", name, f"NaN in {found.nan:,} {of_all}.")
    if found.inf:
        yield WeightProblem(_severity(tensor.may_be_infinite), "infinity", name, f"Infinity in {found.inf:,} {of_all}.")
    if "float" not in (tensor.dtype or "") or tensor.role == "optimizer":
        return
    if found.least < 0 and _is_negative_variance(tensor, found.least, stored):
        message = f"It is a variance with the value {found.least:.4g}, whose square root is NaN."
        yield WeightProblem("error", "negative-variance", name, message)
    is_kernel = tensor.role in ("trainable", "constant") and sum(size > 1 for size in tensor.shape) > 1
    if is_kernel and "bias" not in name and tensor.size and found.zeros == tensor.size:
        yield WeightProblem("warning", "all-zero", name, "Every value is 0, so nothing passes through it.")
    largest = max(found.least, found.most, key=abs)
    if found.finite and abs(largest) > _LARGEST_FLOAT16:
        message = f"It has the value {largest:.4g}, and float16 ends at {_LARGEST_FLOAT16:,}."
        yield WeightProblem("warning", "float16-overflow", name, message)


def _has_error(problems: Iterable[WeightProblem]) -> bool:
    return any(problem.severity == "error" for problem in problems)


def _severity(may_be_meant: bool) -> str:
    return "warning" if may_be_meant else "error"


def _is_negative_variance(tensor: "StoredTensor", least: float, stored: "Stored") -> bool:
    names = tensor.name.partition(" (")[0], (tensor.key or "").partition("/.ATTRIBUTES")[0]
    if any(is_named_as_variance(name, is_trainable=tensor.role == "trainable") for name in names):
        return True
    is_statistic = tensor.role != "trainable" and sum(size > 1 for size in tensor.shape) == 1
    allowed = stored.least_variance(tensor) if is_statistic else None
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
    return Report("weights", facts, headline, tables, answer.diagnostics, says_no=errors > 0)


def _as_data(key: str) -> Callable[[_Measured], Any]:
    return lambda row: as_data(getattr(row, key))


def _sparkline(row: WeightRow) -> str | None:
    """A bin with any value at all has a bar."""
    if not row.histogram:
        return None
    tallest = max(row.histogram)
    return "".join(_BARS[(count * len(_BARS) - 1) // tallest] if count else "·" for count in row.histogram)
