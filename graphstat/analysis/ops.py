"""Which ops, how many, and where?"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from graphstat.analysis.groups import grouper, require_choice
from graphstat.analysis.selection import EVERYTHING, Part, Selection, select
from graphstat.dataflow import Dataflows
from graphstat.errors import shorten
from graphstat.model.graph import Graph
from graphstat.registry.ops import op_spec

GROUPINGS = ("scope", "device", "dtype", "cluster", "function")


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
class OpHistogram:
    ops: tuple[OpCount, ...]
    """By count, then name."""
    by: str | None
    offenders: tuple[Offender, ...] | None
    """None if no list was given."""
    notes: tuple[str, ...]

    @property
    def nodes(self) -> int:
        return sum(row.count for row in self.ops)


def count_ops(
    graph: Graph,
    selection: Selection = EVERYTHING,
    *,
    by: str | None = None,
    depth: int = 1,
    allow: Collection[str] | None = None,
    deny: Collection[str] | None = None,
) -> OpHistogram:
    """Count each op, with each function body counted once. An offender is outside `allow` or inside `deny`."""
    require_choice("by", by, GROUPINGS)
    flows = Dataflows(graph)
    parts, notes = select(flows, selection)
    group = grouper(flows, by, depth, selection, notes) if by else None
    in_graph, in_functions = Counter[tuple[str, str | None]](), Counter[tuple[str, str | None]]()
    for part in parts:
        keys = ((node.op, group(part.name, node) if group else None) for node in part.nodes)
        (in_functions if part.function else in_graph).update(keys)
    rows = [OpCount(op, in_graph[op, key], in_functions[op, key], key) for op, key in in_graph + in_functions]
    rows.sort(key=lambda row: (-row.count, row.op, row.group or ""))
    offenders = None if allow is None and deny is None else _offenders(graph, parts, allow, deny or ())
    present = {row.op for row in rows}
    if strangers := sorted(op for op in {*(allow or ()), *(deny or ())} - present if not op_spec(op)):
        notes.append(f"Listed, but neither in the graph nor in TensorFlow: {shorten(', '.join(strangers))}.")
    return OpHistogram(tuple(rows), by, offenders, tuple(notes))


def _offenders(
    graph: Graph, parts: list[Part], allow: Collection[str] | None, deny: Collection[str]
) -> tuple[Offender, ...]:
    # A call by a function's name is no op that a runtime must have.
    allowed = None if allow is None else {*allow, *graph.function_by_name}
    denied = set(deny)
    counts, examples = Counter[str](), dict[str, tuple[str, str | None]]()
    for part in parts:
        for node in part.nodes:
            if node.op in denied or (allowed is not None and node.op not in allowed):
                counts[node.op] += 1
                examples.setdefault(node.op, (node.name, part.name))
    return tuple(Offender(op, counts[op], *examples[op]) for op in sorted(counts, key=lambda op: (-counts[op], op)))
