"""Inference over a whole graph: the main graph, and each function once for each different way in which it is called."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, reduce

from graphstat.analyses.shapes.data_sizes import STARTING_KINDS, DataSizes
from graphstat.analyses.shapes.engine import Adjustment, BodyShapes, Engine, Facts
from graphstat.analyses.shapes.given import GivenShapes
from graphstat.analyses.shapes.growth import with_last_sizes
from graphstat.analyses.shapes.names import Binding, Names
from graphstat.analyses.shapes.stacks import popped_shapes
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.graph.calls import Call, Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.signatures import Needed, default_signature
from graphstat.ir.graph import Function, Node
from graphstat.ir.polynomial import MAX_TERMS
from graphstat.ir.sizes import Contradiction, Sizes, relax, to_dims
from graphstat.ops.facts import Fact, with_identities
from graphstat.ops.families import INPUTS, WHILES
from graphstat.ops.row import Row
from graphstat.ops.rows import control, find_row
from graphstat.ops.rule import Context, Rule
from graphstat.options import FILE_SHAPES, ShapeOptions, ShapeRule

MAX_CALL_DEPTH = 60
_EXAMPLE_SIZE = 96  # large enough for any window, and with many divisors
# Calls can multiply. After this many visits for each node, a function is run without its arguments' shapes.
_VISITS_PER_NODE, _SPARE_VISITS = 30, 100_000


class Inference:
    def __init__(
        self,
        flows: Dataflows,
        options: ShapeOptions = FILE_SHAPES,
        function: str | None = None,
        needed: Needed | None = None,
        binding: Binding | None = None,
    ) -> None:
        """The inputs' shapes apply to the main graph, and to `function`. With `needed`, only a signature's calls count.

        The `binding` says what the open sizes are. Without one they are unknown.
        """
        binding = binding or Binding(Names(()), keeps_names=False)
        self._flows = flows
        self._options = options
        self._function, self._needed = function, needed
        signature = needed.signature if needed else default_signature(flows.graph)
        self.given = GivenShapes(flows, options.inputs, function, signature, binding)
        self._data_sizes = DataSizes(flows, binding, self.given.met)
        self._engine = Engine(self._row_of, self.run_call, options.rules)
        self._runs: dict[tuple[Dataflow, tuple[Fact, ...]], BodyShapes] = {}
        self._limits: dict[Diagnostic, None] = {}
        self._active: list[Dataflow] = []
        self._visits_left = _SPARE_VISITS + _VISITS_PER_NODE * sum(len(nodes) for _, nodes in flows.graph.bodies())

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """About what has been inferred so far."""
        diagnostics = [*self.given.diagnostics, *self._limits]
        if any(flow.missing for flow, _ in self._runs):
            diagnostics.append(diagnostic("no-input"))
        if self._engine.too_complex:
            diagnostics.append(diagnostic("long-formula", f"the sizes at {self._engine.too_complex[0]}", MAX_TERMS))
        return diagnostics

    @property
    def runs(self) -> Iterable[BodyShapes]:
        """So far."""
        return self._runs.values()

    @cached_property
    def main(self) -> BodyShapes:
        return self._run(self._flows[None], ())

    def runs_of(self, function: Function | None) -> list[BodyShapes]:
        """Each way in which it runs. One that nothing calls has only what the file records."""
        if function is None:
            return [self.main]
        is_known = self._flows.graph.function_by_name[function.name] is function
        return (is_known and self._runs_by_name.get(function.name)) or [self._run(self._flows.of(function), ())]

    def body_of(self, function: Function | None) -> BodyShapes:
        """One run that stands for them all."""
        runs = self.runs_of(function)
        if len(runs) == 1:
            return runs[0]
        flow = self._flows.of(function)
        passed = ([run.facts[number][0] for run in runs] for number in flow.arguments)
        return self._run(flow, tuple(reduce(Fact.relax, facts) for facts in passed))

    def needed_numbers(self, body: BodyShapes) -> set[int]:
        return set(self._needed.nodes if self._needed and body.flow.name is None else range(len(body.flow.nodes)))

    def with_example_sizes(self, body: BodyShapes) -> "Inference":
        """As this one, but with a size wherever an input of that body has none."""
        flow = body.flow
        shapes = {flow.nodes[number].name: body.shape((number, 0)) for number in flow.numbers_of(INPUTS)}
        sized = {
            name: [_EXAMPLE_SIZE if size is None else size for size in dims]
            for name, dims in shapes.items()
            if dims and None in dims
        }
        options = replace(self._options, inputs={**self._options.inputs, **sized})
        return Inference(self._flows, options, flow.name, binding=self.given.binding) if sized else self

    def shapes_of(self, function: Function | None) -> list[tuple[Sizes, ...]]:
        """For each node, the shapes of its outputs: what holds in every run."""
        outputs = zip(*(run.facts for run in self.runs_of(function)), strict=True)
        return list(map(cache(_common_shapes), outputs))

    @cached_property
    def _runs_by_name(self) -> dict[str | None, list[BodyShapes]]:
        """Following a call can make a new run, so there is no graph of runs to hand to a walk."""
        runs: dict[str | None, list[BodyShapes]] = defaultdict(list)
        if not self._flows.graph.all_functions:
            return runs
        seen = set[BodyShapes]()
        self._add_runs(self.main, runs, seen)
        for name in self._entry_functions():
            if name not in runs:
                self._add_runs(self._run(self._flows[name], ()), runs, seen)
        return runs

    def _entry_functions(self) -> list[str]:
        """Those that run without a call. If the main graph only defines functions, all that nothing calls."""
        flows, function = self._flows, self._function
        if function is None or function != flows.graph.entry_function:
            return [function] if function else []
        called = set[str]().union(*flows.callees.values())
        return [function, *(own.name for own in flows.graph.functions if own.name not in called)]

    def _add_runs(self, start: BodyShapes, runs: dict[str | None, list[BodyShapes]], seen: set[BodyShapes]) -> None:
        seen.add(start)
        pending = [start]
        while pending:
            body = pending.pop()
            runs[body.flow.name].append(body)
            fresh = [callee for callee in dict.fromkeys(self._callees(body)) if callee not in seen]
            seen.update(fresh)
            pending += fresh

    def _callees(self, body: BodyShapes) -> Iterator[BodyShapes]:
        for number, node in enumerate(body.flow.nodes):
            if body is self.main and self._needed and number not in self._needed.nodes:
                continue
            followed = body.callees.get(number, [])
            yield from followed
            # Such as a dataset's function, or a recursive call: its arguments could be anything.
            for name in self._flows.graph.callees(node):
                if all(callee.flow.name != name for callee in followed):
                    yield self._run(self._flows[name], ())

    def _run(self, flow: Dataflow, arguments: tuple[Fact, ...]) -> BodyShapes:
        if (flow, arguments) not in self._runs:
            self._visits_left -= len(flow.nodes)
            self._active.append(flow)
            binding = self.given.binding
            starts = flow.numbers_of(STARTING_KINDS) if binding.keeps_names or binding.values else ()
            adjustments: dict[int, Adjustment] = dict.fromkeys(starts, self._data_sizes.named)
            adjustments |= dict.fromkeys(flow.numbers_of(WHILES), with_last_sizes)
            adjustments |= self.given.adjustments(flow, is_entry=not arguments)
            body = self._engine.run(flow, arguments, adjustments)
            if popped := popped_shapes(body):
                body = self._engine.run(flow, arguments, {**popped, **adjustments})
            self._runs[flow, arguments] = body
            self._active.pop()
        return self._runs[flow, arguments]

    def run_call(self, call: Call, arguments: Sequence[Fact]) -> BodyShapes | None:
        flow = self._flows.called(call)
        if flow in self._active or len(self._active) > MAX_CALL_DEPTH:
            self._limits[diagnostic("calls-too-deep", MAX_CALL_DEPTH)] = None
            return None
        is_affordable = self._visits_left > 0 or (flow, tuple(arguments)) in self._runs
        if not is_affordable:
            self._limits[diagnostic("calls-too-many")] = None
        return self._run(flow, tuple(arguments) if is_affordable and len(arguments) == len(flow.arguments) else ())

    def _row_of(self, node: Node) -> Row:
        if node.op in self._options.rules:
            return Row(node.op, _from_user(self._options.rules[node.op]))
        return Row(node.op, control.call) if node.op in self._flows.graph.function_by_name else find_row(node.kind)


def shapes_for_any_input(flow: Dataflow) -> BodyShapes:
    """What holds whatever is fed, which is all that TensorFlow's optimizer relies on. Calls aren't followed."""
    # In a loop, a name would stand for different sizes in different turns.
    naming = {} if flow.back_edges else dict.fromkeys(range(len(flow.nodes)), _identify_sizes)
    engine = Engine(lambda node: find_row(node.kind), lambda call, arguments: None, trusts_inputs=False)
    return engine.run(flow, (), naming)


def _identify_sizes(body: BodyShapes, number: int, facts: Facts) -> Facts:
    return tuple([with_identities(fact, f"{number}:{port}") for port, fact in enumerate(facts)])


def _common_shapes(runs: tuple[Facts, ...]) -> tuple[Sizes, ...]:
    ports = zip(*runs, strict=False)
    return tuple(reduce(relax, (fact.shape for fact in facts)) for facts in ports)


def _from_user(rule: ShapeRule) -> Rule:
    def adapted(ctx: Context) -> list[Sizes]:
        try:
            shapes = rule(ctx.node, [to_dims(fact.shape) for fact in ctx.inputs])
        except ValueError as error:
            raise Contradiction(str(error)) from None
        return [None if shape is None else tuple(shape) for shape in shapes]

    return adapted
