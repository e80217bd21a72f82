"""Where are the parameters, bytes and FLOPs?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from graphstat.analyses.cost.casts import Casts, find_casts
from graphstat.analyses.cost.execution import UNKNOWN_SHAPE, Loop, counted_turns
from graphstat.analyses.cost.parameters import (
    NOTABLE_BYTES,
    Constant,
    Duplicate,
    constant_totals,
    survey_constants,
    total,
)
from graphstat.analyses.memory.peak import LiveTensor
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.commands.groups import group_column, grouper
from graphstat.diagnostics import Diagnosed, Diagnostic, diagnostic
from graphstat.errors import require_choice, shorten
from graphstat.ops.families import PLACEHOLDERS
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import DTYPE, FUNCTION, NAME, NODES, OP, SHAPE, Column, Report, Table, facts_of

GROUPINGS = ("op", "scope", "cluster", "node", "dtype")


@dataclass(frozen=True, slots=True)
class CostRow:
    """Each number is the sum of what is known, and None if nothing is."""

    group: str | None
    function: str | None
    nodes: int
    """A function's nodes count once for each call, as their FLOPs and output bytes do."""
    flops: int | None
    parameters: int | None
    constant_elements: int | None
    output_bytes: int | None
    multiply_adds: int | None = None


@dataclass(frozen=True, slots=True)
class Uncounted:
    op: str
    nodes: int
    reason: str


@dataclass(frozen=True, slots=True)
class Cost(Diagnosed):
    by: str
    flops: int | None
    variable_parameters: int | None
    constant_elements: int | None
    constant_bytes: int | None
    costs: tuple[CostRow, ...]
    uncounted: tuple[Uncounted, ...]
    constants: tuple[Constant, ...]
    duplicates: tuple[Duplicate, ...]
    diagnostics: tuple[Diagnostic, ...]
    loops: tuple[Loop, ...] = ()
    assumed_batch: int | None = None
    """The batch size, if one was assumed for some input."""
    variable_bytes: int | None = None
    peak_bytes: int | None = None
    """The most that is alive at once, without variables, constants and inputs."""
    peak_is_lower_bound: bool = False
    peak: tuple[LiveTensor, ...] = ()
    """The tensors that are alive then, the largest first."""
    casts: tuple[Casts, ...] = ()
    """Only by dtype."""
    parameters_are_lower_bound: bool = False
    open_input: str | None = None
    """An input whose unknown size keeps FLOPs from being counted."""
    multiply_adds: int | None = None
    """Those of convolutions and matrix products, without biases and activations."""
    multiply_adds_are_lower_bound: bool = False

    @property
    def flops_are_lower_bound(self) -> bool:
        return bool(self.uncounted) or any(loop.turns is None for loop in self.loops)


class _Tally(NamedTuple):
    """What one node adds to its row. Many add the same."""

    nodes: int = 0
    flops: int | None = 0
    multiply_adds: int | None = 0
    parameters: tuple[int | None, ...] = ()
    constant_elements: tuple[int | None, ...] = ()
    output_bytes: tuple[int | None, ...] = ()


def answer(program: Program, by: str = "op", depth: int = 1) -> Cost:
    cost, peak = without_memory(program, by, depth), program.peak
    diagnostics = [diagnostic("partial-peak")] if peak.is_lower_bound else []
    return replace(
        cost,
        peak_bytes=None if peak.is_lower_bound and not peak.nbytes else peak.nbytes,
        peak_is_lower_bound=peak.is_lower_bound,
        peak=tuple(sorted(peak.tensors, key=lambda tensor: (-tensor.bytes, tensor.name))),
        diagnostics=tuple(
            dict.fromkeys([*cost.diagnostics, *diagnostics, *(input_advice(program) if diagnostics else ())])
        ),
    )


def without_memory(program: Program, by: str = "op", depth: int = 1) -> Cost:
    require_choice("by", by, GROUPINGS)
    tallies = Tallies(program, by, depth)
    constants = [weight for weight in program.weights if weight.is_constant]
    parameters = total(weight.elements for weight in program.weights if not weight.is_constant)
    elements, nbytes = constant_totals(weight.node for weight in constants)
    largest, duplicates = survey_constants((weight.function, weight.node) for weight in constants)
    uncounted = sorted(tallies.uncounted.items(), key=lambda item: (-item[1], item[0]))
    diagnostics = list(_assumptions(program, tallies))
    diagnostics += parameters.diagnostics("Variables of unknown shape") + nbytes.diagnostics(
        "Constants of unknown size"
    )
    every_tally = list(chain.from_iterable(tallies.groups.values()))
    diagnostics += total(size for tally in every_tally for size in tally.output_bytes).diagnostics(
        "Outputs of unknown size"
    )
    rows = tallies.rows()
    flops = _known_flops([tally.flops for tally in every_tally])
    multiply_adds = [tally.multiply_adds for tally in every_tally]
    lacks_turns = any(loop.turns is None for loop in program.execution.loops)
    if (
        by == "scope"
        and flops
        and not uncounted
        and rows[0].group
        and rows[0].flops == flops
        and rows[0].group.count("/") + 1 == depth
    ):
        diagnostics.append(diagnostic("one-scope", rows[0].group, depth + 1))
    return Cost(
        by=by,
        flops=flops,
        multiply_adds=_known_flops(multiply_adds),
        multiply_adds_are_lower_bound=lacks_turns or None in multiply_adds,
        variable_parameters=parameters.known,
        constant_elements=elements.known,
        constant_bytes=nbytes.known,
        costs=rows,
        uncounted=tuple(Uncounted(op, nodes, reason) for (op, reason), nodes in uncounted),
        constants=tuple(largest),
        duplicates=tuple(duplicates),
        diagnostics=tuple(dict.fromkeys(diagnostics)),
        loops=program.execution.loops,
        parameters_are_lower_bound=bool(parameters.unknown),
        open_input=next(_open_inputs(program), (None,))[0] if _lacks_sizes(program, tallies) else None,
        assumed_batch=program.cost_shapes.batch if _batched_inputs(program) else None,
        variable_bytes=total(weight.nbytes for weight in program.weights if not weight.is_constant).known,
        casts=find_casts(program.execution, program.costed_numbers, program.scope_of) if by == "dtype" else (),
    )


class Tallies:
    """The program's cost, added up by group."""

    def __init__(self, program: Program, by: str, depth: int = 1) -> None:
        self.by = by
        self._group_of = grouper(program, by, depth)
        self.groups: dict[tuple[str | None, str | None], list[_Tally]] = defaultdict(list)
        """By group and, where the groups are nodes, by function."""
        self.uncounted = Counter[tuple[str, str]]()
        self.runs_of_function = Counter[str | None]()
        self._add_runs(program)
        for function, node, is_constant, elements, _ in program.weights:
            tally = _Tally(constant_elements=(elements,)) if is_constant else _Tally(parameters=(elements,))
            self.groups[self._group_of(function, node), function if by == "node" else None].append(tally)

    def _add_runs(self, program: Program) -> None:
        execution, tally_of = program.execution, cache(_tally_of_run)
        # How often each body is called, by the cluster that its call is in and the turns of the loops around that.
        calls: dict[BodyShapes, Counter[tuple[str | None, int]]] = defaultdict(Counter)
        calls[execution.root][None, 1] = 1
        for body, steps in reversed(execution.steps.items()):
            flow, repeats = body.flow, execution.repeats[body]
            selected = program.costed_numbers(body)
            for (cluster, outer_turns), times in calls[body].items():
                self.runs_of_function[flow.name] += times
                for number, step in steps.items():
                    node, turns = flow.nodes[number], outer_turns * repeats.get(number, 1)
                    group = cluster or self._group_of(flow.name, node)
                    for callee in step.callees:
                        inner_turns = turns * counted_turns(step.turns)
                        calls[callee][group if self.by == "cluster" else None, inner_turns] += times
                    if number not in selected:
                        continue
                    key = group, flow.name if self.by == "node" else None
                    self.groups[key].append(tally_of(step.flops, step.multiply_adds, step.output_bytes, times, turns))
                    if isinstance(step.flops, str):
                        self.uncounted[node.op, step.flops] += times

    def rows(self) -> tuple[CostRow, ...]:
        sums_of = cache(_sums)
        rows = [CostRow(group, function, *sums_of(tuple(each))) for (group, function), each in self.groups.items()]
        return tuple(sorted(rows, key=_largest_first))


def _tally_of_run(
    flops: int | str, multiply_adds: int | None, output_bytes: tuple[int | None, ...], times: int, turns: int
) -> _Tally:
    sizes = tuple(size and size * times * turns for size in output_bytes)
    all_flops = None if isinstance(flops, str) else flops * times * turns
    return _Tally(times, all_flops, multiply_adds and multiply_adds * times * turns, output_bytes=sizes)


def _sums(tallies: tuple[_Tally, ...]) -> tuple[int, int | None, int | None, int | None, int | None, int | None]:
    nodes, flops, multiply_adds, *sizes = zip(*tallies, strict=True)
    parameters, elements, output_bytes = (total(chain.from_iterable(column)).known for column in sizes)
    return sum(nodes), _known_flops(flops), parameters, elements, output_bytes, _known_flops(multiply_adds)


def _known_flops(parts: Sequence[int | None]) -> int | None:
    """Nodes that do no arithmetic must not make an unknown total look like 0."""
    known, unknown = total(parts)
    return None if unknown and not known else known


def _largest_first(row: CostRow) -> tuple[object, ...]:
    weights = (row.parameters or 0) + (row.constant_elements or 0)
    return -(row.flops or 0), -weights, -(row.output_bytes or 0), row.group or "", row.function or ""


def _assumptions(program: Program, tallies: Tallies) -> Iterator[Diagnostic]:
    yield from program.diagnostics
    if program.cost_signature and not program.needed:
        yield diagnostic("signature", program.cost_signature.signature.key)
    if tallies.by == "cluster" or program.selection.clusters:
        yield from program.clustering.diagnostics
    if inputs := _batched_inputs(program):
        yield diagnostic("assumed-batch", program.cost_shapes.batch, inputs)
    yield from program.cost_shapes.diagnostics
    if max(tallies.runs_of_function.values()) > 1:
        yield diagnostic("each-call")
    if unknown := [loop.name for loop in program.execution.loops if loop.turns is None]:
        yield diagnostic("unknown-turns", _first_of(unknown))
    if program.execution.has_branches:
        yield diagnostic("dearer-branch")
    if tallies.uncounted:
        yield diagnostic("left-out", "Nodes whose FLOPs can't be counted", tallies.uncounted.total())
    if _lacks_sizes(program, tallies):
        yield from input_advice(program)


def _lacks_sizes(program: Program, tallies: Tallies) -> bool:
    lacks_turns = any(loop.turns is None for loop in program.execution.loops)
    return lacks_turns or any(reason == UNKNOWN_SHAPE for _, reason in tallies.uncounted)


def _open_inputs(program: Program) -> Iterator[tuple[str, str]]:
    """Those with an unknown size beside the batch: each one's key, and its shape as --input takes it."""
    body, keys = program.execution.root, {t.name: t.key for own in program.graph.signatures for t in own.inputs}
    for number in body.flow.numbers_of(PLACEHOLDERS):
        name, shape = body.flow.nodes[number].name, body.shape((number, 0))
        key = shorten(keys.get(f"{name}:0", name))
        if shape and None in shape:
            yield key, ",".join("N" if size is None else str(size) for size in shape)
        elif shape is None and body.flow.output_dtype((number, 0)).name != "resource":
            yield key, "N,N,..."


def input_advice(program: Program, command: str = "cost") -> list[Diagnostic]:
    return [diagnostic("open-input", key, example, command) for key, example in islice(_open_inputs(program), 1)]


def _first_of(names: Sequence[str]) -> str:
    return shorten(names[0]) + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")


def _batched_inputs(program: Program) -> str | None:
    """Those for which a batch size was assumed."""
    root, batched = program.cost_root, program.cost_shapes.given.batched if program.shape_options.batch is None else ()
    if names := [root.all_nodes[number].name for number in root.numbers if (root.name, number) in batched]:
        return _first_of(names)
    is_called = root.function and root.name in program.flows.reachable_functions(program.graph.nodes)
    return "the main graph's inputs" if batched and is_called else None


def report(answer: Cost) -> Report:
    sums = ("nodes", "flops", "parameters", "constant_elements", "output_bytes")
    columns = [
        group_column(answer.by),
        *([FUNCTION] if answer.by == "node" else []),
        *(Column(key, "bytes" if "bytes" in key else "count") for key in sums),
    ]
    columns.append(Column("multiply_adds", "count", readers="programs"))
    if flops := answer.flops:
        columns.append(Column("share", "share", lambda row: None if row.flops is None else row.flops / flops, "people"))
    loops = [NAME, FUNCTION, Column("turns", "count", missing="? (counted as 1)"), Column("flops_per_turn", "count")]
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
        Table("costs", "", columns, answer.costs, 20, totals=(*sums, "share")),
        *([casts_table] if answer.by == "dtype" else []),
        Table("peak", "Alive at the peak" if has_notable_peak else None, alive, answer.peak, 5, totals=["bytes"]),
        Table("loops", "Loops", loops, answer.loops, 8),
        Table("uncounted", "FLOPs not counted", uncounted, answer.uncounted, 8, totals=["nodes"]),
        _by_size("constants", "Largest constants", constants, answer.constants),
        Table("duplicates", None, copies, answer.duplicates, totals=["bytes", "stored_bytes"]),
        _by_size("large_duplicates", title, copies, large_copies)._replace(is_fact=True),
    ]
    variables = f"{words.counted(answer.variable_parameters, 'parameter')}, {words.size(answer.variable_bytes)}"
    headline = [
        ("FLOPs", flops_in_words(answer)),
        ("Multiply-adds", _at_least(answer.multiply_adds, answer.multiply_adds_are_lower_bound)),
        ("Peak memory", peak_in_words(answer)),
        ("Variables", parameters_prefix(answer) + variables),
        ("Constants", f"{words.counted(answer.constant_elements, 'element')}, {words.size(answer.constant_bytes)}"),
    ]
    facts = facts_of(answer, "flops variable_parameters constant_elements constant_bytes")
    facts |= facts_of(answer, "variable_bytes peak_bytes peak_is_lower_bound")
    facts |= facts_of(answer, "flops_are_lower_bound parameters_are_lower_bound")
    facts |= facts_of(answer, "multiply_adds multiply_adds_are_lower_bound")
    return Report("cost", facts, headline, tables, answer.diagnostics)


def parameters_prefix(answer: Cost) -> str:
    return "at least " if answer.parameters_are_lower_bound and answer.variable_parameters else ""


def flops_in_words(answer: Cost) -> str:
    return _at_least(answer.flops, answer.flops_are_lower_bound)


def _at_least(count: int | None, is_lower_bound: bool) -> str:
    return ("at least " if is_lower_bound and count else "") + words.count(count)


def peak_in_words(answer: Cost) -> str:
    if answer.peak_bytes is None:
        return "?"
    size = words.size(answer.peak_bytes)
    if answer.peak_is_lower_bound:
        size = f"at least {size}"
    return f"{size}, beside the variables, constants and inputs"


def _by_size(key: str, title: str, columns: list[Column], rows: Sequence[Constant | Duplicate]) -> Table:
    """People see it only where it can explain a file's size."""
    is_notable = bool(rows) and rows[0].bytes >= NOTABLE_BYTES
    return Table(key, title if is_notable else None, columns, rows, 5, totals=["bytes", "stored_bytes"])
