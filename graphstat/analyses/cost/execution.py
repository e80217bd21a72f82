"""Counts the operations of a run, and finds which nodes a run of the graph takes in."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import NamedTuple, TypeAlias

from graphstat.analyses.cost.blocks import Blocks
from graphstat.analyses.cost.devices import shard_repeats
from graphstat.analyses.cost.loops import LoopTurns
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.analyses.shapes.names import Dimension, Names
from graphstat.errors import GraphstatError
from graphstat.graph.branches import cheaper_branches
from graphstat.graph.calls import runs_functions
from graphstat.graph.frames import find_frames
from graphstat.ir.attrs import one
from graphstat.ir.graph import Node
from graphstat.ir.polynomial import Count, largest, names_in, substituted, sum_of
from graphstat.ops.apply import count_flops, count_multiply_adds
from graphstat.ops.facts import branch_truths
from graphstat.ops.families import CASES, ENTERS, EXITS, FUSION, IFS, LOOP_CONDS, MANUAL_COMPUTATION, SWITCHES, WHILES
from graphstat.ops.free import seems_free
from graphstat.ops.ops import attr, op_spec
from graphstat.ops.row import Row
from graphstat.ops.rows import OWN_PREFIXES, find_row

UNKNOWN_SHAPE, NO_FORMULA, UNKNOWN_OP, NOT_FOLLOWED = "unknown-shape", "no-formula", "unknown-op", "call-not-followed"

_Work: TypeAlias = tuple[Count, bool]
"""The FLOPs that can be counted, and whether some can't."""


class Step(NamedTuple):
    """What one node takes when it runs once."""

    flops: Count | str
    """Without those of its callees. A string says why they can't be counted."""
    multiply_adds: Count | None
    """Without those of its callees. None if it may have some that can't be counted."""
    output_bytes: tuple[Count | None, ...]
    callees: Sequence[BodyShapes]
    turns: Count | None
    """How often those run: in each turn of a loop, or on each device."""
    sized_ports: tuple[int, ...]
    """The outputs that `output_bytes` is of."""
    truths: Sequence[Count] = ()
    """Where sizes choose between the callees, whether each runs."""

    @property
    def runs(self) -> Iterator[tuple[BodyShapes, Count]]:
        """Each callee, and whether it runs."""
        return zip(self.callees, self.truths or repeat(1), strict=False)


class RunLoop(NamedTuple):
    name: str
    """Of a While node, of a frame, or of a branch back to an earlier block."""
    function: str | None
    turns: Count | None
    flops_per_turn: Count | None


class Execution:
    """What runs: each call, each turn of a loop, and one branch of each conditional."""

    def __init__(
        self, root: BodyShapes, numbers: Sequence[int], names: Names, values: Mapping[str, int], *, keeps_names: bool
    ) -> None:
        """With `keeps_names`, it counts in formulas, and the `values` only decide which of two is more."""
        self.root, self._values, self._keeps_names = root, values, keeps_names
        self.steps: dict[BodyShapes, dict[int, Step]] = {}
        """By node number. A body comes after those that it calls."""
        self.repeats: dict[BodyShapes, Mapping[int, Count]] = {}
        """For each node in a Switch/Merge loop, or in a part that each device runs, how often it runs."""
        self._loops: dict[BodyShapes, dict[int, RunLoop]] = {}
        self._totals: dict[BodyShapes, _Work] = {}
        self._turns = LoopTurns(names)
        self.has_branches = False
        self._add(root, numbers)

    @cached_property
    def loops(self) -> tuple[RunLoop, ...]:
        """Those that run, outer ones first."""
        reached = {self.root}
        for body in reversed(self.steps):
            reached.update(callee for step in self.steps[body].values() for callee in step.callees if body in reached)
        found = [(body, n, loop) for body in reversed(self.steps) for n, loop in self._loops[body].items()]
        return tuple(dict.fromkeys(loop for body, n, loop in found if body in reached and n in self.steps[body]))

    @property
    def open_loops(self) -> Mapping[str, Dimension]:
        return self._turns.open

    def flops_of(self, body: BodyShapes) -> Count | None:
        """Of one run, with its callees. None if some can't be counted."""
        flops, is_partial = self._totals[body]
        return None if is_partial else flops

    def runs_of(self, body: BodyShapes, number: int) -> Count:
        return self._body_runs[body] * self.repeats[body].get(number, 1)

    @cached_property
    def _body_runs(self) -> Mapping[BodyShapes, Count]:
        runs: dict[BodyShapes, Count] = defaultdict(int, {self.root: 1})
        for body, steps in reversed(self.steps.items()):
            for number, step in steps.items():
                for callee in step.callees:
                    runs[callee] += runs[body] * self.repeats[body].get(number, 1) * counted_turns(step.turns)
        return runs

    def value_of(self, count: Count) -> int:
        if isinstance(count, int):
            return count
        value = substituted(count, {name: self._values.get(name, 1) for name in names_in(count)})
        return value if isinstance(value, int) else 0

    def _bound(self, turns: Count) -> Count | None:
        """In numbers, the turns of a loop are unknown unless the user has given them."""
        if self._keeps_names:
            return turns
        return self.value_of(turns) if names_in(turns) <= self._values.keys() else None

    def _add(self, body: BodyShapes, numbers: Sequence[int]) -> None:
        flow, loops = body.flow, dict[int, RunLoop]()
        steps, work = self._steps(body, numbers), {}
        for number, step in steps.items():
            flops, turns = step.flops, step.turns
            work[number] = (0, True) if isinstance(flops, str) else (flops, False)
            if step.callees:
                totals = [(self._totals[callee], truth) for callee, truth in step.runs]
                per_turn = _together((truth * own, is_partial) for (own, is_partial), truth in totals)
                work[number] = _together([work[number], (per_turn[0] * counted_turns(turns), per_turn[1])])
                if flow.nodes[number].kind in WHILES:
                    loops[number] = RunLoop(flow.nodes[number].name, flow.name, turns, _known(per_turn))
        kinds = {flow.nodes[number].kind for number in numbers}
        blocks, skipped = Blocks(flow), set[int]()
        if kinds & SWITCHES or blocks.has_branches:
            costs = {number: self.value_of(flops) for number, (flops, _) in work.items()}
            skipped = cheaper_branches(flow, costs) | blocks.off_costliest_path(costs)
            loops |= {n: RunLoop(flow.nodes[n].name, flow.name, None, None) for n in blocks.loop_branches()}
        self.has_branches |= bool(skipped)
        work = {number: own for number, own in work.items() if number not in skipped}
        repeats = self._frame_repeats(body, work, loops) if kinds & LOOP_CONDS else shard_repeats(flow)
        self.repeats[body] = repeats
        self.steps[body], self._loops[body] = {number: steps[number] for number in work}, loops
        self._totals[body] = _together(
            (flops * repeats.get(n, 1), is_partial) for n, (flops, is_partial) in work.items()
        )

    def _steps(self, body: BodyShapes, numbers: Sequence[int]) -> dict[int, Step]:
        flow, steps = body.flow, {}
        alike: dict[Hashable, Step] = {}
        for number in numbers:
            key = flow.operation_keys[number], body.inputs(number), body.facts[number]
            step = None if number in body.callees else alike.get(key)
            if step is None:
                turns = self._bound(self._turns.of_while(body, number)) if flow.nodes[number].kind in WHILES else 1
                sizes, callees = dict(_output_bytes(body, number)), self._callees(body, number)
                step = Step(*_work(body, number), tuple(sizes.values()), callees, turns, tuple(sizes))
                step = self._with_regions(flow.nodes[number], step)
                if flow.nodes[number].kind in IFS | CASES and callees:
                    step = self._with_branch(body, number, step)
                if len(body.facts[number]) <= 1 and not step.callees:  # else it depends on the node's consumers
                    alike[key] = step
            steps[number] = step
        return steps

    def _with_regions(self, node: Node, step: Step) -> Step:
        """A region that runs on each device is a call. The work of one that is applied to scalars is the op's own."""
        if node.kind == MANUAL_COMPUTATION:
            devices = one(attr(node, "devices"), int)
            return step._replace(turns=devices) if devices else step._replace(flops=NOT_FOLLOWED, multiply_adds=None)
        if not find_row(node.kind).applies_regions or not step.callees:
            return step
        works = [self._totals[region] for region in step.callees]
        if isinstance(step.flops, str):
            return step._replace(callees=())
        is_partial, costliest = _together(works)[1], largest(*(flops for flops, _ in works))
        return step._replace(flops=NO_FORMULA if is_partial else step.flops * costliest, callees=())

    def _callees(self, body: BodyShapes, number: int) -> list[BodyShapes]:
        callees = body.callees.get(number, [])
        for callee in callees:
            if callee not in self.steps:
                self._add(callee, range(len(callee.flow.body)))
                if body.flow.nodes[number].kind == FUSION:
                    steps = self.steps[callee].items()
                    self.steps[callee] = {own: step._replace(output_bytes=(), sized_ports=()) for own, step in steps}
        return callees

    def _with_branch(self, body: BodyShapes, number: int, step: Step) -> Step:
        """The one that sizes or constants choose, else the costliest."""
        truths = branch_truths(body.flow.nodes[number].kind, body.inputs(number), len(step.callees))
        if truths is None:
            self.has_branches = True
            return step._replace(callees=[max(step.callees, key=lambda own: self.value_of(self._totals[own][0]))])
        return step._replace(callees=list(compress(step.callees, truths)), truths=list(filter(None, truths)))

    def _frame_repeats(self, body: BodyShapes, work: dict[int, _Work], loops: dict[int, RunLoop]) -> dict[int, Count]:
        """How often each node in a frame runs. Adds the frames to `loops`, each under its LoopCond."""
        flow = body.flow
        try:
            frames = find_frames(flow)
        except GraphstatError:
            return {}
        conditions = {frames[number]: number for number in flow.numbers_of(LOOP_CONDS) if number in frames}
        turns = {frame: self._bound(own) for frame, own in self._turns.of_frames(body, conditions).items()}
        repeats, per_turn = dict[int, Count](), defaultdict(list)
        for number in work.keys() & frames.keys():
            # A value enters and leaves a loop once, not in each turn.
            frame = frames[number].parent if flow.nodes[number].kind in ENTERS | EXITS else frames[number]
            repeats[number] = 1
            while frame:
                per_turn[frame].append((work[number][0] * repeats[number], work[number][1]))
                repeats[number] *= counted_turns(turns.get(frame))
                frame = frame.parent
        for frame, number in conditions.items():
            loops[number] = RunLoop(frame.name, flow.name, turns[frame], _known(_together(per_turn[frame])))
        return repeats


def counted_turns(turns: Count | None) -> Count:
    """A loop whose turns are unknown counts as one."""
    return 1 if turns is None else turns


def _together(parts: Iterable[_Work]) -> _Work:
    flops, is_partial = zip((0, False), *parts, strict=True)
    return sum_of(flops), any(is_partial)


def _known(work: _Work) -> Count | None:
    return None if work == (0, True) else work[0]


def _work(body: BodyShapes, number: int) -> tuple[Count | str, Count | None]:
    """The node's own FLOPs and multiply-adds, as a Step has them."""
    row = find_row(body.flow.nodes[number].kind)
    if row.flops_formula:
        ctx, output = body.context(number), body.fact((number, 0)).shape
        flops = count_flops(row, ctx, output)
        return UNKNOWN_SHAPE if flops is None else flops, count_multiply_adds(row, ctx, output)
    reason = NO_FORMULA if row.applies_regions else _why_uncounted(body, number, row)
    may_multiply = reason == NOT_FOLLOWED or (reason and row.has_uncounted_products)
    return reason or 0, None if may_multiply else 0


def _why_uncounted(body: BodyShapes, number: int, row: Row) -> str | None:
    """Of a node without a formula. None if it does no arithmetic of its own."""
    flow, node = body.flow, body.flow.nodes[number]
    if number in body.callees or (row.is_free and not node.regions):
        return None
    if runs_functions(flow.graph, node) or flow.graph.callees(node) or row.holds_a_program:
        return NOT_FOLLOWED
    operation = flow.operations[number]
    if not (operation.spec or op_spec(node.kind)):
        return NO_FORMULA if node.kind.startswith(OWN_PREFIXES) else UNKNOWN_OP
    inputs = operation.ports.inputs.dtypes or list(map(flow.output_dtype, flow.inputs[number]))
    return None if seems_free(node.kind, inputs, operation.ports.outputs.dtypes or ()) else NO_FORMULA


def _output_bytes(body: BodyShapes, number: int) -> Iterator[tuple[int, Count | None]]:
    """A handle has no size of its own, and an output that nothing reads is scratch space if its shape is unknown."""
    flow = body.flow
    dtypes = flow.output_dtypes(number)
    read_ports = {flow.input_port(*edge) for edge in flow.consumers[number]} if len(dtypes) > 1 else ()
    stated = flow.nodes[number].result_types
    for port, dtype in enumerate(dtypes):
        if stated and not stated[port].holds_data:
            continue
        nbytes, is_handle = body.nbytes((number, port)), dtype.name in ("resource", "variant")
        if nbytes is not None or (not is_handle and (port == 0 or port in read_ports)):
            yield port, nbytes
