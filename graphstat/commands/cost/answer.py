"""The cost of a model at one value of each named size, with the formulas for any other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from graphstat.analyses.cost.casts import Casts, find_casts
from graphstat.analyses.cost.execution import UNKNOWN_SHAPE, Execution, RunLoop, counted_turns
from graphstat.analyses.cost.parameters import Constant, Duplicate, Total, constant_totals, survey_constants, total
from graphstat.analyses.cost.traffic import Traffic, find_traffic
from graphstat.analyses.memory.arena import ArenaTensor, NoPlan
from graphstat.analyses.memory.peak import LiveTensor, Peak
from graphstat.analyses.shapes.named_sizes import contradictions, first_overrun
from graphstat.commands import sizes
from graphstat.commands.cost.tallies import Group, Sums, Tallies
from graphstat.commands.sizes import NamedSize
from graphstat.diagnostics import Diagnosed, Diagnostic, diagnostic
from graphstat.errors import require_choice, shorten
from graphstat.formats.containers import container_of
from graphstat.ir.graph import Allocation
from graphstat.ir.polynomial import MAX_TERMS, Count, TooComplex, fastest_term, names_in, spelled, sum_of
from graphstat.ir.sizes import as_number
from graphstat.ops.families import INPUTS
from graphstat.program import Program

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
    flops_formula: str | None = None
    multiply_adds_formula: str | None = None
    grows_as: str | None = None
    """The term of its FLOPs that grows fastest."""


@dataclass(frozen=True, slots=True)
class Loop:
    name: str
    function: str | None
    turns: int | None
    flops_per_turn: int | None
    turns_formula: str | None = None


@dataclass(frozen=True, slots=True)
class SweepRow:
    sizes: Mapping[str, int | None]
    flops: int | None
    peak_bytes: int | None
    total_bytes: int | None


@dataclass(frozen=True, slots=True)
class Fit:
    name: str
    value: int | None
    """None if even the smallest doesn't fit."""
    bytes: int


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
    """An input whose unknown rank keeps FLOPs from being counted."""
    multiply_adds: int | None = None
    """Those of convolutions and matrix products, without biases and activations."""
    multiply_adds_are_lower_bound: bool = False
    sizes: tuple[NamedSize, ...] = ()
    """The figures are for their values."""
    fusions: tuple[Traffic, ...] = ()
    collectives: tuple[Traffic, ...] = ()
    allocations: tuple[Allocation, ...] = field(default=(), repr=False)
    """XLA's own, of the whole module."""
    input_bytes: int | None = None
    total_bytes: int | None = None
    """Of the variables, the constants, the inputs and the peak."""
    total_is_lower_bound: bool = False
    flops_formula: str | None = None
    """A Python expression over the sizes' names, as are the other formulas. None if it has none."""
    multiply_adds_formula: str | None = None
    peak_bytes_formula: str | None = None
    total_bytes_formula: str | None = None
    memory_grows_as: str | None = None
    sweep: tuple[SweepRow, ...] = ()
    fit: Fit | None = None
    weights_title: str = "Variables"
    arena_bytes: int | None = None
    """Of a .tflite: what TensorFlow Lite Micro plans for the tensors of the whole file, at their stored shapes."""
    arena_peak: tuple[ArenaTensor, ...] = ()
    arena_has_open_sizes: bool = False
    loads_on_micro: bool | None = None
    """None where there is no arena."""

    @property
    def xla_bytes(self) -> int | None:
        return sum(allocation.bytes for allocation in self.allocations) if self.allocations else None

    @property
    def flops_are_lower_bound(self) -> bool:
        return bool(self.uncounted) or any(loop.turns is None for loop in self.loops)


class Memory(NamedTuple):
    peak: Peak
    inputs: Count
    total: Count
    is_lower_bound: bool


def at_one_point(program: Program, by: str = "op", depth: int = 1) -> Cost:
    cost, memory = _with_arena(without_memory(program, by, depth), program), memory_of(program)
    peak, diagnostics = memory.peak, list(cost.diagnostics)
    peak_formula, total_formula = memory_formulas(program)
    if peak.is_lower_bound:
        diagnostics += [diagnostic("partial-peak"), *sizes.input_advice(program, program.execution.root)]
    largest, duplicates = survey_constants((weight.function, weight.node) for weight in program.weights)
    is_peak_known = peak.nbytes or not peak.is_lower_bound
    selected = partial(program.costed_numbers, program.execution)
    fusions, collectives = find_traffic(program.execution, selected, program.scope_of)
    return replace(
        cost,
        fusions=fusions,
        collectives=collectives,
        allocations=program.graph.read_allocations(),
        constants=tuple(largest),
        duplicates=tuple(duplicates),
        peak_bytes=as_number(peak.nbytes) if is_peak_known else None,
        peak_is_lower_bound=peak.is_lower_bound,
        peak=tuple(sorted(peak.tensors, key=lambda tensor: (-tensor.bytes, tensor.name))),
        input_bytes=as_number(memory.inputs) if memory.inputs or not memory.is_lower_bound else None,
        total_bytes=as_number(memory.total) if memory.total or not memory.is_lower_bound else None,
        total_is_lower_bound=memory.is_lower_bound,
        peak_bytes_formula=_formula(program, peak_formula, peak.nbytes) if is_peak_known else None,
        total_bytes_formula=_formula(program, total_formula, memory.total or None),
        memory_grows_as=fastest_term(total_formula or 0),
        diagnostics=tuple(dict.fromkeys(diagnostics)),
    )


def _with_arena(cost: Cost, program: Program) -> Cost:
    if not program.graph.schedules:
        return cost
    try:
        arena = program.arena
    except NoPlan as reason:
        return replace(cost, diagnostics=(*cost.diagnostics, diagnostic("no-arena", str(reason))))
    return replace(
        cost,
        arena_bytes=arena.nbytes,
        arena_peak=arena.peak,
        arena_has_open_sizes=arena.has_open_sizes,
        loads_on_micro=arena.loads,
    )


def memory_of(program: Program, execution: Execution | None = None) -> Memory:
    execution = execution or program.execution
    peak, inputs = program.peak(execution), list(_input_bytes(program, execution))
    weights = [weight.nbytes for weight in program.weights]
    nbytes = sum_of(filter(None, [peak.nbytes, *inputs, *weights]))
    return Memory(peak, sum_of(filter(None, inputs)), nbytes, peak.is_lower_bound or None in (*inputs, *weights))


def memory_formulas(program: Program) -> tuple[Count | None, Count | None]:
    """Of the peak, and of the total."""
    try:
        memory = memory_of(program, program.named_execution)
    except TooComplex:
        return None, None
    return memory.peak.nbytes, memory.total


def _input_bytes(program: Program, execution: Execution) -> Iterator[Count | None]:
    body = execution.root
    flow, selected = body.flow, program.costed_numbers(execution, body)
    for number in (number for number in flow.numbers_of(INPUTS) if number in selected or number in flow.arguments):
        ports = (port for port, dtype in enumerate(flow.output_dtypes(number)) if dtype.name != "resource")
        yield from (body.nbytes((number, port)) for port in ports)


def without_memory(program: Program, by: str = "op", depth: int = 1) -> Cost:
    """Nor does it read the constants, to find the largest and those that are the same."""
    require_choice("by", by, GROUPINGS)
    named_sizes, execution = _named_sizes(program), program.execution
    tallies = Tallies(program, execution, by, depth)
    formulas, formula_diagnostics = _formulas(program, tallies, by, depth)
    constants = [weight for weight in program.weights if weight.is_constant]
    variables = [weight for weight in program.weights if not weight.is_constant]
    parameters = total(weight.elements for weight in variables)
    elements, nbytes = constant_totals(weight.node for weight in constants)
    uncounted = sorted(tallies.uncounted.items(), key=lambda item: (-item[1], item[0]))
    rows, flops = _rows(program, tallies.by_group(), formulas.groups), as_number(tallies.flops)
    lacks_turns = any(loop.turns is None for loop in execution.loops)
    lacks_sizes = lacks_turns or any(reason == UNKNOWN_SHAPE for _, reason in tallies.uncounted)
    diagnostics = [
        *_assumptions(program, tallies, by, named_sizes),
        *(sizes.input_advice(program, execution.root) if lacks_sizes else ()),
        *formula_diagnostics,
        *parameters.diagnostics("Variables of unknown shape"),
        *nbytes.diagnostics("Constants of unknown size"),
        *Total(None, tallies.unsized_outputs).diagnostics("Outputs of unknown size"),
    ]
    if by == "scope" and flops and not uncounted and _has_all_the_work(rows[0], flops, depth):
        diagnostics.append(diagnostic("one-scope", rows[0].group, depth + 1))
    return Cost(
        by=by,
        flops=flops,
        flops_formula=_formula(program, formulas.flops, flops),
        multiply_adds=as_number(tallies.multiply_adds),
        multiply_adds_formula=_formula(program, formulas.multiply_adds, tallies.multiply_adds),
        multiply_adds_are_lower_bound=lacks_turns or tallies.lacks_multiply_adds,
        variable_parameters=parameters.known,
        constant_elements=elements.known,
        constant_bytes=nbytes.known,
        costs=rows,
        uncounted=tuple(Uncounted(op, nodes, reason) for (op, reason), nodes in uncounted),
        constants=(),
        duplicates=(),
        diagnostics=tuple(dict.fromkeys(diagnostics)),
        loops=tuple(_loop(program, loop, formulas.turns.get(loop[:2])) for loop in execution.loops),
        parameters_are_lower_bound=bool(parameters.unknown),
        open_input=next(sizes.unranked_inputs(program, execution.root), None) if lacks_sizes else None,
        sizes=named_sizes,
        weights_title=container_of(program.graph).weights_title,
        variable_bytes=total(weight.nbytes for weight in variables).known,
        casts=find_casts(execution, partial(program.costed_numbers, execution), program.scope_of)
        if by == "dtype"
        else (),
    )


def _named_sizes(program: Program) -> tuple[NamedSize, ...]:
    """Raises GraphstatError for a given one that the model lacks or can't take."""
    model, given, loops = program.cost_sizes, program.shape_options.values, program.execution.open_loops
    sizes.require_names(given, [model], loops)
    if sizes.new_contradiction(model, program.cost_values, keeps_names=False):
        sizes.require_possible(model, given)
    dimensions = {**model.dimensions, **{name: [dimension] for name, dimension in loops.items()}}
    return sizes.listed(dimensions, {**dict.fromkeys(loops, 1), **program.cost_values}, given)


class _Formulas(NamedTuple):
    flops: Count | None = None
    multiply_adds: Count | None = None
    groups: Mapping[Group, Sums] = {}
    turns: Mapping[tuple[object, ...], Count | None] = {}


def _formulas(program: Program, in_numbers: Tallies, by: str, depth: int) -> tuple[_Formulas, list[Diagnostic]]:
    try:
        execution = program.named_execution
        tallies = in_numbers if execution is program.execution else Tallies(program, execution, by, depth)
        turns: dict[tuple[object, ...], Count | None] = {loop[:2]: loop.turns for loop in execution.loops}
        formulas = _Formulas(tallies.flops, tallies.multiply_adds, tallies.by_group(), turns)
    except TooComplex:
        return _Formulas(), [diagnostic("long-formula", "the cost", MAX_TERMS)]
    return formulas, [own for own in program.cost_sizes.inference.diagnostics if own.code == "long-formula"]


def gives_figure(program: Program, formula: Count, figure: Count | None) -> bool:
    """If it doesn't, it lacks a part that only numbers can follow, such as a logarithm."""
    if isinstance(formula, int):
        return formula == figure
    names = {*program.cost_values, *program.execution.open_loops}
    return names_in(formula) <= names and program.execution.value_of(formula) == figure


def _formula(program: Program, formula: Count | None, figure: Count | None) -> str | None:
    return spelled(formula) if formula is not None and gives_figure(program, formula, figure) else None


def _rows(program: Program, groups: Mapping[Group, Sums], formulas: Mapping[Group, Sums]) -> tuple[CostRow, ...]:
    @cache
    def figures(sums: Sums, named: Sums) -> tuple[Any, ...]:
        numbers = sums.nodes, sums.flops, sums.parameters, sums.constant_elements, sums.output_bytes, sums.multiply_adds
        flops = _formula(program, named.flops, sums.flops)
        multiply_adds = _formula(program, named.multiply_adds, sums.multiply_adds)
        return *numbers, flops, multiply_adds, flops and fastest_term(named.flops or 0)

    unknown = Sums(0, None, None, None, None, None)
    rows = [CostRow(*group, *figures(sums, formulas.get(group, unknown))) for group, sums in groups.items()]
    return tuple(sorted(rows, key=_largest_first))


def _largest_first(row: CostRow) -> tuple[object, ...]:
    weights = (row.parameters or 0) + (row.constant_elements or 0)
    return -(row.flops or 0), -weights, -(row.output_bytes or 0), row.group or "", row.function or ""


def _has_all_the_work(row: CostRow, flops: int, depth: int) -> bool:
    return row.flops == flops and row.group is not None and row.group.count("/") + 1 == depth


def _loop(program: Program, loop: RunLoop, turns: Count | None) -> Loop:
    formula = _formula(program, turns, counted_turns(loop.turns))
    return Loop(loop.name, loop.function, as_number(loop.turns), as_number(loop.flops_per_turn), formula)


def _assumptions(program: Program, tallies: Tallies, by: str, named: Sequence[NamedSize]) -> Iterator[Diagnostic]:
    yield from program.diagnostics
    if program.cost_signature and not (program.needed or program.cost_signature.signature.is_implied):
        yield diagnostic("signature", program.cost_signature.signature.key)
    if program.graph.is_partitioned:
        yield diagnostic("one-device")
    if by == "cluster" or program.selection.clusters:
        yield from program.clustering.diagnostics
    yield from sizes.assumptions(named)
    yield from program.cost_shapes.diagnostics
    for (_, node), reason in islice(contradictions(program.cost_shapes, program.cost_root.function).items(), 1):
        yield diagnostic("contradiction", node, reason)
    if overrun := first_overrun(program.cost_shapes, program.cost_root.function):
        yield diagnostic("overrun-table", overrun.body.flow.nodes[overrun.number].name, overrun.positions, overrun.rows)
    if max(tallies.runs_of_function.values()) > 1:
        yield diagnostic("each-call")
    if unknown := [loop.name for loop in program.execution.loops if loop.turns is None]:
        names = [size.name for size in named if size.dimensions[0] in unknown]
        if names:
            yield diagnostic("open-turns", _first_of(unknown), names[0])
        else:
            yield diagnostic("unknown-turns", _first_of(unknown))
    if program.execution.has_branches:
        yield diagnostic("dearer-branch")
    if tallies.uncounted:
        yield diagnostic("left-out", "Nodes whose FLOPs can't be counted", tallies.uncounted.total())


def _first_of(names: Sequence[str]) -> str:
    return shorten(names[0]) + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")
