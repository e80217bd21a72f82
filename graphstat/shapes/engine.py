"""Runs rules over one body until nothing changes. It knows no op."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from graphstat.calls import Call
from graphstat.dataflow import Dataflow
from graphstat.model.shape import Dims
from graphstat.shapes.apply import apply_rule
from graphstat.shapes.facts import UNKNOWN, Fact, Origin
from graphstat.shapes.recorded import annotated_shapes, own_shapes, recorded_contents, recording_fault
from graphstat.shapes.site import Malformed, Rule, Site
from graphstat.shapes.sizes import Contradiction, merge, plain, shown


class Fault(NamedTuple):
    code: str
    message: str


@dataclass(eq=False)
class Body:
    """One run of the main graph or of a function. The lists and keys are by node number."""

    flow: Dataflow
    facts: list[list[Fact]]
    callees: dict[int, list["Body"]] = field(default_factory=dict)
    faults: dict[int, Fault] = field(default_factory=dict)

    def fact(self, output: tuple[int, int | None] | None) -> Fact:
        if output is None or output[1] is None or output[1] >= len(self.facts[output[0]]):
            return UNKNOWN
        return self.facts[output[0]][output[1]]

    def inputs(self, number: int) -> list[Fact]:
        return [self.fact(output) for output in self.flow.inputs[number]]

    def shape(self, number: int, port: int) -> Dims:
        return plain(self.fact((number, port)).shape)

    def carried_by(self, name: str, port: int | None) -> Dims:
        """By the node's name, for callers whose graph numbers its nodes otherwise."""
        number = self.flow.index.get(name)
        return None if number is None else plain(self.fact((number, port)).carried)


Adjustment: TypeAlias = Callable[[list[Fact]], list[Fact]]


class Engine(NamedTuple):
    find_rule: Callable[[str], Rule | None]
    run_call: Callable[[Call, Sequence[Fact]], Body | None]

    def run(self, flow: Dataflow, arguments: Sequence[Fact], adjustments: Mapping[int, Adjustment]) -> Body:
        """`adjustments` have the last word on some nodes' outputs."""
        body = Body(flow, [[] for _ in flow.nodes])
        passed = dict(zip(flow.arguments, arguments, strict=False))
        position = dict(zip(flow.order, range(len(flow.nodes)), strict=True))
        loop_heads = []

        def evaluate(number: int, inputs: list[Fact]) -> list[Fact]:
            body.faults.pop(number, None)
            facts = [passed[number]] if number in passed else self._infer(body, number, inputs)
            facts = _with_recorded(body, number, facts)
            return adjustments[number](facts) if number in adjustments else facts

        for number in flow.order:
            inputs = body.inputs(number)
            if len(flow.forward_predecessors(number)) < len(flow.predecessors[number]):
                # Start from the hope that a loop changes nothing.
                forward = [
                    f
                    for f, o in zip(inputs, flow.inputs[number], strict=True)
                    if not (o and flow.is_back_edge(o[0], number))
                ]
                inputs = (forward * len(inputs))[: len(inputs)]
                loop_heads.append(position[number])
            body.facts[number] = evaluate(number, inputs)

        pending, heads = loop_heads.copy(), set(loop_heads)
        queued = set(pending)
        while pending:
            queued.remove(pending[0])
            number = flow.order[heapq.heappop(pending)]
            facts = evaluate(number, body.inputs(number))
            if position[number] in heads:  # only ever widened, so this ends
                facts = list(map(Fact.either, body.facts[number], facts))
            if facts != body.facts[number]:
                body.facts[number] = facts
                for reader, _ in flow.readers[number]:
                    is_onward = position[reader] > position[number] or flow.is_back_edge(number, reader)
                    if is_onward and position[reader] not in queued:
                        queued.add(position[reader])
                        heapq.heappush(pending, position[reader])
        return body

    def _infer(self, body: Body, number: int, inputs: list[Fact]) -> list[Fact]:
        flow = body.flow
        node = flow.nodes[number]
        ports, rule = flow.catalog.ports(node), self.find_rule(node.op)
        facts = [UNKNOWN] * len(flow.output_dtypes(number))
        if rule and (ports.inputs.dtypes is None or len(ports.inputs.dtypes) == len(inputs)):
            callees: dict[int, Body] = {}

            def call(called: Call, arguments: Sequence[Fact]) -> list[Fact]:
                callee = self.run_call(called, arguments)
                if callee is None:
                    return [UNKNOWN] * len(called.function.spec.outputs)
                callees[called.position] = callee  # of a loop's runs, the last
                return [callee.fact(output) for output in callee.flow.returns]

            try:
                facts = apply_rule(rule, Site(node, inputs, ports, len(facts), flow.graph, call))
            except Contradiction as error:
                shapes = ", ".join(shown(fact.shape) for fact in inputs[:8]) + ", ..." * (len(inputs) > 8)
                body.faults[number] = Fault("shape-contradiction", f"{node.op} can't take {shapes}: {error}.")
            except Malformed as error:
                body.faults[number] = Fault("malformed-attr", f"The shapes of this {node.op} are unknown, as {error}.")
            if callees:
                body.callees[number] = [callees[position] for position in sorted(callees)]
        origin = max([fact.origin for fact in inputs], default=Origin.FILE)
        return [fact._replace(origin=max(origin, fact.origin)) for fact in facts] if origin else facts


def _with_recorded(body: Body, number: int, facts: list[Fact]) -> list[Fact]:
    flow = body.flow
    if problem := recording_fault(flow, number):
        body.faults[number] = Fault("malformed-attr", problem)
    for stated in (own_shapes(flow, number), annotated_shapes(flow, number)):
        for port, (fact, shape) in enumerate(zip(facts, stated, strict=False)):
            if fact.origin is Origin.OVERRIDDEN or fact.shape == shape.dims:
                continue
            try:
                facts[port] = fact._replace(shape=merge(fact.shape, shape.dims))
            except Contradiction:
                if fact.origin is Origin.REFINED:
                    facts[port] = fact._replace(origin=Origin.OVERRIDDEN)
                else:
                    message = (
                        f"Output {port} is recorded as {shown(shape.dims)}, which contradicts {shown(fact.shape)}."
                    )
                    body.faults.setdefault(number, Fault("recorded-shape-contradiction", message))
    if facts and facts[0].contents is None and (held := recorded_contents(flow, number)):
        facts[0] = facts[0]._replace(contents=held)
    return facts
