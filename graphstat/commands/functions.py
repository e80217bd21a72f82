"""What is in the library, and who calls what?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from graphstat.ir.graph import Function
from graphstat.ir.op import ArgSpec
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import NAME, NODES, Column, Report, Table

_MAX_INDENT = 20


@dataclass(frozen=True, slots=True)
class FunctionRow:
    name: str
    nodes: int
    inputs: tuple[str, ...]
    """Each as `name: dtype`."""
    outputs: tuple[str, ...]
    callers: tuple[str | None, ...]
    """None is the main graph."""
    callees: tuple[str, ...]
    reachable: bool


@dataclass(frozen=True, slots=True)
class CallTreeRow:
    function: FunctionRow
    depth: int
    calls: int
    """How many nodes of its caller run it."""
    is_repeat: bool
    """Its callees are shown where it first appears."""


@dataclass(frozen=True, slots=True)
class Functions:
    functions: tuple[FunctionRow, ...]
    tree: tuple[CallTreeRow, ...]


def answer(program: Program) -> Functions:
    flows, root = program.flows, program.root
    callers: dict[str, list[str | None]] = defaultdict(list)
    for caller, callees in [(None, flows.count_calls(program.graph.nodes)), *flows.callees.items()]:
        for callee in callees:
            callers[callee].append(caller)
    # A file whose model is a function has no node that calls those that it exports.
    has_exports = program.entry_function and root.name is None
    exported = [program.graph.function_by_name[own.name] for own in program.graph.saved_functions if has_exports]
    reachable = flows.reachable_functions([*root.nodes, *(node for own in exported for node in own.nodes)])
    reachable.update(own.name for own in (*exported, root.function) if own)

    def row(function: Function) -> FunctionRow:
        return FunctionRow(
            name=function.name,
            nodes=function.size,
            inputs=tuple(map(_spelled, function.spec.inputs)),
            outputs=tuple(map(_spelled, function.spec.outputs)),
            callers=tuple(callers[function.name]),
            callees=tuple(flows.callees[function.name]),
            reachable=function.name in reachable,
        )

    rows = list(map(row, program.graph.all_functions))
    tops = flows.count_calls(root.nodes) if root.name is None else {root.name: 1}
    tops = {**tops, **dict.fromkeys((own.name for own in exported), 1)}
    tree = _tree({row.name: row for row in reversed(rows)}, flows.callees, tops)
    rows = rows[: len(program.graph.functions)]  # a region is in the tree, and is no function of the library
    return Functions(tuple(sorted(rows, key=lambda row: (not row.reachable, -row.nodes, row.name))), tuple(tree))


def _spelled(arg: ArgSpec) -> str:
    return f"{arg.name}: {(arg.dtype.name if arg.dtype else arg.type_attr or arg.type_list_attr) or '?'}"


def _tree(
    rows: Mapping[str, FunctionRow], callees: Mapping[str, Counter[str]], tops: Mapping[str, int]
) -> Iterator[CallTreeRow]:
    seen = set()
    pending = [(name, 0, calls) for name, calls in reversed(list(tops.items()))]
    while pending:
        name, depth, calls = pending.pop()
        yield CallTreeRow(rows[name], depth, calls, name in seen)
        if name not in seen:
            seen.add(name)
            pending += [(callee, depth + 1, count) for callee, count in reversed(callees[name].items())]


def report(answer: Functions) -> Report:
    links = [Column("callers", missing="(main graph)"), *map(Column, ("callees", "reachable", "inputs", "outputs"))]
    tree = [
        Column("function", value=_branch),
        Column("calls", "count"),
        Column("nodes", "count", lambda row: row.function.nodes),
        Column("signature", value=lambda row: _signature(row.function)),
    ]
    unused = [row for row in answer.functions if not row.reachable]
    callers = Column("callers", "count", lambda row: len(row.callers))
    never_run = [NAME, NODES, callers, Column("signature", value=_signature)]
    tables = [
        Table("functions", None, [NAME, NODES, *links], answer.functions),
        Table("tree", "Call tree", tree, answer.tree, is_fact=True),
        Table("unreachable", "Never run", never_run, unused, 15, totals=["nodes"], is_fact=True),
    ]
    nodes, idle = (sum(row.nodes for row in rows) for rows in (answer.functions, unused))
    line = f"{words.counted(len(answer.functions), 'function')} with {words.counted(nodes, 'node')}"
    line += f"; {len(unused):,} with {words.counted(idle, 'node')} never run" if unused else ""
    return Report("functions", {}, [("", line)], tables)


def _branch(row: CallTreeRow) -> str:
    remark = " (as above)" if row.is_repeat and row.function.callees else ""
    return "· " * min(row.depth, _MAX_INDENT) + row.function.name + remark


def _signature(row: FunctionRow) -> str:
    def dtypes(args: tuple[str, ...]) -> str:
        runs = [(dtype, len(list(run))) for dtype, run in groupby(arg.rpartition(" ")[2] for arg in args)]
        spelled = [dtype if count == 1 else f"{count} {dtype}" for dtype, count in runs]
        return ", ".join(spelled if len(spelled) <= 4 else [*spelled[:3], f"{sum(n for _, n in runs[3:])} more"])

    return f"({dtypes(row.inputs)}) -> ({dtypes(row.outputs)})"
