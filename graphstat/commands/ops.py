"""Which ops, how many, and where?"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby, repeat
from operator import attrgetter
from typing import NamedTuple

from graphstat.commands.groups import Grouper, group_column, grouper
from graphstat.diagnostics import Diagnosed, Diagnostic, diagnostic
from graphstat.errors import require_choice
from graphstat.formats.containers import Container, container_of
from graphstat.graph.calls import is_plain_call
from graphstat.graph.selection import Part
from graphstat.ops.families import PARTITIONED_CALLS, VARIABLE_READS
from graphstat.ops.ops import op_spec
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import FUNCTION, OP, Column, Report, Table

GROUPINGS = ("scope", "device", "dtype", "cluster", "function", "dialect", "section")


@dataclass(frozen=True, slots=True)
class OpCount:
    op: str
    in_graph: int
    in_functions: int
    group: str | None = None

    @property
    def count(self) -> int:
        return self.in_graph + self.in_functions


@dataclass(frozen=True, slots=True)
class Offender:
    op: str
    count: int
    example: str
    function: str | None


@dataclass(frozen=True, slots=True)
class OpHistogram(Diagnosed):
    ops: tuple[OpCount, ...]
    """By count, then name."""
    by: str | None
    offenders: tuple[Offender, ...] | None
    """None if no list was given."""
    diagnostics: tuple[Diagnostic, ...]
    operator_title: str = "node"

    @property
    def nodes(self) -> int:
        return sum(row.count for row in self.ops)


def answer(
    program: Program, by: str | None, depth: int, allow: Collection[str] | None, deny: Collection[str] | None
) -> OpHistogram:
    require_choice("by", by, GROUPINGS)
    rows = count_ops(program.selected, grouper(program, by, depth) if by else None)
    diagnostics = program.selection_diagnostics(shows_clusters=by == "cluster")
    offenders = None if allow is None and deny is None else _offenders(program, allow, deny or ())
    if allow is not None and (frozen := sorted({row.op for row in offenders or ()} & VARIABLE_READS)):
        diagnostics.append(diagnostic("freezing", " or ".join(frozen)))
    absent = {*(allow or ()), *(deny or ())} - {row.op for row in rows}
    container = container_of(program.graph)
    if unknown := sorted(op for op in absent if not _exists(op, container)):
        diagnostics.append(
            diagnostic("unknown-listed", unknown, container.title if container.builtins else "TensorFlow")
        )
    return OpHistogram(rows, by, offenders, tuple(diagnostics), container.operator_title)


def _exists(op: str, container: Container) -> bool:
    if container.builtins is None:
        return bool(op_spec(op)) or "." in op
    return op in container.builtins() or (op.startswith("Flex") and bool(op_spec(op.removeprefix("Flex"))))


def count_ops(parts: Sequence[Part], group_of: Grouper | None = None) -> tuple[OpCount, ...]:
    in_graph, in_functions = Counter[tuple[str, str | None]](), Counter[tuple[str, str | None]]()
    for part in parts:
        counts = in_functions if part.function else in_graph
        nodes = part.operators
        groups = map(group_of, repeat(part.name), nodes) if group_of else repeat(None)
        counts.update(zip(map(attrgetter("op"), nodes), groups, strict=False))
    rows = [OpCount(op, in_graph[op, group], in_functions[op, group], group) for op, group in in_graph + in_functions]
    return tuple(sorted(rows, key=lambda row: (-row.count, row.op, row.group or "")))


def _offenders(program: Program, allow: Collection[str] | None, deny: Collection[str]) -> tuple[Offender, ...]:
    # A call by a function's name is no op that a runtime must have.
    allowed = None if allow is None else {*allow, *program.graph.function_by_name}
    # Nor, in a view, is a call that had to stay, or the node that keeps the name of an inlined one.
    calls: set[str] = set()
    if allowed is not None and program.view:
        start = program.view.start.flow
        calls = {node.name for node in start.nodes if is_plain_call(start.graph, node)}
        allowed |= PARTITIONED_CALLS
    denied = set(deny)
    counts, examples = Counter[str](), dict[str, tuple[str, str | None]]()
    for part in program.selected:
        for node in part.operators:
            if node.op in denied or (allowed is not None and node.op not in allowed and node.name not in calls):
                counts[node.op] += 1
                examples.setdefault(node.op, (node.name, part.name))
    return tuple(Offender(op, counts[op], *examples[op]) for op in sorted(counts, key=lambda op: (-counts[op], op)))


def ops_table(rows: Sequence[OpCount], by: str | None = None) -> Table:
    nodes = sum(row.count for row in rows)
    is_split = any(row.in_functions for row in rows) and any(row.in_graph for row in rows)
    columns = [
        *([group_column(by)] if by else []),
        OP,
        Column("count", "count"),
        *(Column(key, "count", readers="all" if is_split else "programs") for key in ("in_graph", "in_functions")),
        Column("share", "share", lambda row: row.count / nodes, "people"),
    ]
    return Table("ops", "", columns, rows, totals=("count", "in_graph", "in_functions", "share"))


class _Change(NamedTuple):
    section: str
    op: str
    nodes: int
    change: str


def _section_tables(rows: Sequence[OpCount]) -> list[Table]:
    """Programs get every count. People get those of the first section, and then what each of the others changes."""

    def number(row: OpCount) -> int:
        return int((row.group or "1").partition(" ")[0])

    changes, before, rows = [], Counter[str](), sorted(rows, key=number)
    for group, own in groupby(rows, key=attrgetter("group")):
        counts = Counter({row.op: row.count for row in own})
        changed = sorted(op for op in counts.keys() | before if counts[op] != before[op])
        for op in changed:
            difference = f"{counts[op] - before[op]:+,}" if before else ""
            changes.append(_Change(group or "1", op, counts[op], difference))
        before = counts
    every = ops_table(rows)
    sections = [
        Column("section", "count", number),
        Column("pass", value=lambda row: (row.group or "").partition(" ")[2] or None),
    ]
    columns = [Column("section"), OP, Column("count", "count", attrgetter("nodes")), Column("change")]
    return [
        every._replace(title=None, columns=[*sections, *every.columns]),
        Table("changes", "", columns, changes, 200, is_fact=True),
    ]


def report(answer: OpHistogram) -> Report:
    kinds = len({row.op for row in answer.ops})
    headline = [("", f"{words.counted(answer.nodes, answer.operator_title)}, {words.counted(kinds, 'kind')} of op")]
    tables = _section_tables(answer.ops) if answer.by == "section" else [ops_table(answer.ops, answer.by)]
    if answer.offenders is not None:
        columns = [OP, Column("count", "count"), Column("example"), FUNCTION]
        tables.append(Table("offenders", "Offenders", columns, answer.offenders, when_empty="None.", totals=["count"]))
    return Report("ops", {"nodes": answer.nodes}, headline, tables, answer.diagnostics, says_no=bool(answer.offenders))
