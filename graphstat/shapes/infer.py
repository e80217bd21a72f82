"""Inference over a whole graph: the main graph, and each function once for each different way in which it is called."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce

from graphstat.calls import Call
from graphstat.dataflow import Dataflow, Dataflows
from graphstat.model.graph import Function
from graphstat.shapes.engine import Body, Engine
from graphstat.shapes.facts import Fact
from graphstat.shapes.given import NO_OPTIONS, Given, ShapeOptions, ShapeRule
from graphstat.shapes.rules import control, find_rule
from graphstat.shapes.site import Rule, Site
from graphstat.shapes.sizes import Contradiction, Sizes, plain

MAX_CALL_DEPTH = 60
# Calls can multiply. After this many visits for each node, a function is run without its arguments' shapes.
_VISITS_PER_NODE, _SPARE_VISITS = 30, 100_000


class Inference:
    def __init__(self, flows: Dataflows, options: ShapeOptions = NO_OPTIONS, function: str | None = None) -> None:
        """The options apply to the main graph, and to `function`."""
        self._flows, self._options = flows, options
        self.given = Given(flows, options, function)
        self._engine = Engine(self._find_rule, self._run_call)
        self._runs: dict[tuple[Dataflow, tuple[Fact, ...]], Body] = {}
        self._limits: dict[str, None] = {}
        self._active: list[Dataflow] = []
        self._visits_left = _SPARE_VISITS + _VISITS_PER_NODE * sum(len(nodes) for _, nodes in flows.graph.bodies())

    @property
    def notes(self) -> list[str]:
        """About what has been inferred so far."""
        is_broken = any(flow.missing for flow, _ in self._runs)
        broken = ["Some inputs name no node, so shapes after them are unknown. graphstat check lists them."]
        return [*self.given.notes, *self._limits, *broken * is_broken]

    @cached_property
    def main(self) -> Body:
        return self._run(self._flows[None], ())

    def runs_of(self, function: Function | None) -> list[Body]:
        """Each way in which it runs. One that the main graph doesn't call has only what the file records."""
        if function is None:
            return [self.main]
        is_known = self._flows.graph.function_by_name[function.name] is function
        return (is_known and self._runs_by_name.get(function.name)) or [self._run(self._flows.of(function), ())]

    def body_of(self, function: Function | None) -> Body:
        """One run that stands for them all."""
        runs = self.runs_of(function)
        if len(runs) == 1:
            return runs[0]
        flow = self._flows.of(function)
        return self._run(flow, tuple(reduce(Fact.either, (run.facts[n][0] for run in runs)) for n in flow.arguments))

    @cached_property
    def _runs_by_name(self) -> dict[str | None, list[Body]]:
        runs: dict[str | None, list[Body]] = defaultdict(list)
        if not self._flows.graph.functions:
            return runs
        seen, pending = {self.main}, [self.main]
        while pending:
            body = pending.pop()
            runs[body.flow.name].append(body)
            fresh = [callee for callee in dict.fromkeys(self._callees(body)) if callee not in seen]
            seen.update(fresh)
            pending += fresh
        return runs

    def _callees(self, body: Body) -> Iterator[Body]:
        for number, node in enumerate(body.flow.nodes):
            followed = body.callees.get(number, [])
            yield from followed
            # Such as a dataset's function, or a recursive call: its arguments could be anything.
            for name in self._flows.graph.callees(node):
                if all(callee.flow.name != name for callee in followed):
                    yield self._run(self._flows[name], ())

    def _run(self, flow: Dataflow, arguments: tuple[Fact, ...]) -> Body:
        if (flow, arguments) not in self._runs:
            self._visits_left -= len(flow.nodes)
            self._active.append(flow)
            adjustments = self.given.adjustments(flow, is_entry=not arguments)
            self._runs[flow, arguments] = self._engine.run(flow, arguments, adjustments)
            self._active.pop()
        return self._runs[flow, arguments]

    def _run_call(self, call: Call, arguments: Sequence[Fact]) -> Body | None:
        flow = self._flows.called(call)
        if flow in self._active or len(self._active) > MAX_CALL_DEPTH:
            self._limits[f"Calls that are recursive, or nested over {MAX_CALL_DEPTH} deep, aren't followed."] = None
            return None
        is_affordable = self._visits_left > 0 or (flow, tuple(arguments)) in self._runs
        if not is_affordable:
            self._limits["Calls multiply so much that some are followed without their arguments' shapes."] = None
        return self._run(flow, tuple(arguments) if is_affordable and len(arguments) == len(flow.arguments) else ())

    def _find_rule(self, op: str) -> Rule | None:
        if op in self._options.rules:
            return _from_user(self._options.rules[op])
        return control.call if op in self._flows.graph.function_by_name else find_rule(op)


def _from_user(rule: ShapeRule) -> Rule:
    def adapted(site: Site) -> list[Sizes]:
        try:
            shapes = rule(site.node, [plain(fact.shape) for fact in site.inputs])
        except ValueError as error:
            raise Contradiction(str(error)) from None
        return [None if shape is None else tuple(shape) for shape in shapes]

    return adapted
