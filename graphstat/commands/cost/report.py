"""A Cost as people and programs see it."""

from collections.abc import Callable, Sequence
from functools import partial

from graphstat.analyses.cost.parameters import NOTABLE_BYTES, Constant, Duplicate
from graphstat.commands.cost import compiled
from graphstat.commands.cost.answer import Cost, Fit, SweepRow
from graphstat.commands.cost.sweep import MAX_POINTS
from graphstat.commands.groups import group_column
from graphstat.commands.sizes import at_sizes, sizes_table
from graphstat.diagnostics import Diagnostic
from graphstat.ir.polynomial import BATCH
from graphstat.reports import words
from graphstat.reports.report import DTYPE, FUNCTION, NAME, NODES, OP, SHAPE, Column, Report, Table, facts_of

_FACTS = (
    "flops variable_parameters constant_elements constant_bytes variable_bytes peak_bytes peak_is_lower_bound "
    "flops_are_lower_bound parameters_are_lower_bound multiply_adds multiply_adds_are_lower_bound input_bytes "
    "total_bytes total_is_lower_bound flops_formula multiply_adds_formula peak_bytes_formula total_bytes_formula "
    "arena_bytes loads_on_micro xla_bytes"
)


def report(answer: Cost) -> Report:
    sums = ("nodes", "flops", "parameters", "constant_elements", "output_bytes")
    columns = [
        group_column(answer.by),
        *([FUNCTION] if answer.by == "node" else []),
        *(Column(key, "bytes" if "bytes" in key else "count") for key in sums),
    ]
    columns.append(Column("multiply_adds", "count", readers="programs"))
    columns += [Column(key, readers="programs") for key in ("flops_formula", "multiply_adds_formula")]
    if any(size.name != BATCH for size in answer.sizes):
        columns.append(Column("grows_as", readers="people", missing="", optional=True))
    if flops := answer.flops:
        columns.append(Column("share", "share", lambda row: None if row.flops is None else row.flops / flops, "people"))
    loops = [NAME, FUNCTION, Column("turns", "count", missing="? (counted as 1)"), Column("flops_per_turn", "count")]
    is_open = any(not (loop.turns_formula or "0").isdigit() for loop in answer.loops)
    loops.append(Column("turns_formula", readers="all" if is_open else "programs"))
    alive = [NAME, OP, FUNCTION, DTYPE, SHAPE, Column("bytes", "bytes")]
    alive.append(
        Column("copies", "count", lambda row: row.copies if row.copies > 1 else None, "people", "", optional=True)
    )
    casts = [Column("source"), Column("target"), Column("scope", missing=""), NODES, Column("output_bytes", "bytes")]
    uncounted = [OP, NODES, Column("reason")]
    sizes = [DTYPE, SHAPE, Column("bytes", "bytes"), Column("stored_bytes", "bytes")]
    constants = [*sizes, FUNCTION, NAME]
    copies = [
        *sizes,
        Column("copies", "count", lambda row: len(row.names)),
        Column("names", readers="programs"),
        Column("such_as", value=lambda row: row.names[:2], readers="people"),
    ]
    title = "Identical constants, and the room that their copies take"
    large_copies = [row for row in answer.duplicates if row.bytes >= NOTABLE_BYTES * (len(row.names) - 1)]
    has_notable_peak = bool(answer.peak) and answer.peak[0].bytes >= NOTABLE_BYTES
    casts_table = Table("casts", "Casts", casts, answer.casts, 10, totals=["nodes", "output_bytes"])
    tables = [
        _sweep_table(answer),
        Table("costs", "", columns, answer.costs, 20, totals=(*sums, "share")),
        sizes_table(answer.sizes),
        *([casts_table] if answer.by == "dtype" else []),
        Table("peak", "Alive at the peak" if has_notable_peak else None, alive, answer.peak, 5, totals=["bytes"]),
        _arena_table(answer),
        *compiled.tables(answer),
        Table("loops", "Loops", loops, answer.loops, 8),
        Table("uncounted", "FLOPs not counted", uncounted, answer.uncounted, 8, totals=["nodes"]),
        _by_size("constants", "Largest constants", constants, answer.constants),
        Table("duplicates", None, copies, answer.duplicates, totals=["bytes", "stored_bytes"]),
        _by_size("large_duplicates", title, copies, large_copies)._replace(is_fact=True),
    ]
    facts = facts_of(answer, _FACTS) | {"fit": answer.fit and facts_of(answer.fit, "name value bytes")}
    csv_table = "sweep" if answer.sweep else "costs"
    return Report("cost", facts, _headline(answer), tables, answer.diagnostics, csv_table=csv_table)


def _sweep_table(answer: Cost) -> Table:
    """The bars show the FLOPs."""
    columns = [Column(own.name, "count", partial(_value_in, own.name)) for own in answer.sizes]
    columns += [Column("peak_bytes", "bytes"), Column("total_bytes", "bytes"), Column("flops", "count")]
    if most := max((row.flops or 0 for row in answer.sweep), default=0):
        columns.append(Column("of_the_most", "share", lambda row: row.flops and row.flops / most, "people"))
    return Table("sweep", "At each size", columns, answer.sweep, MAX_POINTS)


def _arena_table(answer: Cost) -> Table:
    columns = [NAME, FUNCTION, DTYPE._replace(missing=""), SHAPE._replace(missing="")]
    columns += [Column("bytes", "bytes"), Column("offset", "count", readers="programs")]
    title = "Alive at the peak of Micro's arena" if answer.loads_on_micro else None
    return Table("arena_peak", title, columns, answer.arena_peak, 5, totals=["bytes"])


def _value_in(name: str, row: SweepRow) -> int | None:
    return row.sizes.get(name)


def _headline(answer: Cost) -> list[tuple[str, str]]:
    variables = f"{words.counted(answer.variable_parameters, 'parameter')}, {words.size(answer.variable_bytes)}"
    if answer.variable_parameters == 0 and answer.weights_title == "Weights":
        variables = "none"
    products = _at_least(words.count, answer.multiply_adds, answer.multiply_adds_are_lower_bound)
    peak = _at_least(words.size, answer.peak_bytes, answer.peak_is_lower_bound)
    if answer.peak_bytes is not None:
        peak += at_sizes(answer.sizes, answer.peak_bytes_formula)
        peak += f", beside the {answer.weights_title.lower()}, constants and inputs"
    whole = _at_least(words.size, answer.total_bytes, answer.total_is_lower_bound)
    if answer.total_bytes is not None:
        whole += at_sizes(answer.sizes, answer.total_bytes_formula)
    if answer.memory_grows_as not in (None, BATCH):
        whole += f", and grows as {words.formula(answer.memory_grows_as or '')}"
    return [
        *([("Fits", _fit_in_words(answer.fit, answer.diagnostics))] if answer.fit else []),
        *flops_lines(answer),
        *_with_formula(answer, "Multiply-adds", products, answer.multiply_adds_formula),
        *compiled.headline(answer),
        ("Memory in all", whole),
        ("Peak memory", peak),
        *([] if answer.arena_bytes is None else [("Micro's arena", _arena_in_words(answer))]),
        (answer.weights_title, parameters_prefix(answer) + variables),
        ("Constants", f"{words.counted(answer.constant_elements, 'element')}, {words.size(answer.constant_bytes)}"),
    ]


def _arena_in_words(answer: Cost) -> str:
    line = f"{words.size(answer.arena_bytes)} for tensors"
    line += " at the stored shapes, as it resizes nothing" if answer.arena_has_open_sizes else ""
    return line if answer.loads_on_micro else f"{line}, but it can't load the model: see check --for micro"


def _fit_in_words(fit: Fit, diagnostics: tuple[Diagnostic, ...]) -> str:
    budget = words.size(fit.bytes)
    if not fit.value:
        return f"no {fit.name} does in {budget}"
    rows = next((own.values[-1] for own in diagnostics if own.code == "overrun-table"), None)
    limit = f", but the model takes at most {rows:,} positions" if rows else ""
    return f"{fit.name}={fit.value} is the largest in {budget}{limit}"


def flops_lines(answer: Cost) -> list[tuple[str, str]]:
    flops = _at_least(words.count, answer.flops, answer.flops_are_lower_bound)
    return _with_formula(answer, "FLOPs", flops, answer.flops_formula)


def _with_formula(answer: Cost, label: str, figure: str, formula: str | None) -> list[tuple[str, str]]:
    """A formula in the batch alone tells people nothing new."""
    if figure == "?":
        return [(label, figure)]
    lines = [(label, figure + at_sizes(answer.sizes, formula))]
    if formula and at_sizes([size for size in answer.sizes if size.name != BATCH], formula):
        lines.append(("  at any size", words.formula(formula)))
    return lines


def parameters_prefix(answer: Cost) -> str:
    return "at least " if answer.parameters_are_lower_bound and answer.variable_parameters else ""


def _at_least(spell: Callable[[int | None], str], figure: int | None, is_lower_bound: bool) -> str:
    return ("at least " if is_lower_bound and figure else "") + spell(figure)


def _by_size(key: str, title: str, columns: list[Column], rows: Sequence[Constant | Duplicate]) -> Table:
    """People see it only where it can explain a file's size."""
    is_notable = bool(rows) and rows[0].bytes >= NOTABLE_BYTES
    return Table(key, title if is_notable else None, columns, rows, 5, totals=["bytes", "stored_bytes"])
