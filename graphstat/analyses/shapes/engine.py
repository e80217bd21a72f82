"""Runs rules over one body until nothing changes. It knows no op."""

import heapq
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeAlias

from graphstat.analyses.shapes.recorded import annotated_shapes, own_shapes, recorded_contents, recording_fault
from graphstat.formats.shardings import parsed
from graphstat.graph.calls import Call, applied_functions, calls
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.ir.attrs import NO_ATTRS
from graphstat.ir.dtypes import element_size
from graphstat.ir.graph import Node, TensorType
from graphstat.ir.polynomial import Count, TooComplex
from graphstat.ir.requirements import Requirement, noted
from graphstat.ir.shape import Dims, Formulas, element_count
from graphstat.ir.sizes import Contradiction, count, exact, format_sizes, known, merge, relax, to_dims, to_formulas
from graphstat.ops.apply import apply_rule
from graphstat.ops.facts import UNKNOWN, Fact, InputChange, ListData, without_formulas
from graphstat.ops.families import EXITS, PLACEHOLDERS
from graphstat.ops.ports import Operation
from graphstat.ops.row import Row
from graphstat.ops.rule import Context, Malformed

_MOST_LOOPS_IN_A_ROW = 16  # each takes another pass over the body


class Fault(NamedTuple):
    code: str
    message: str


Facts: TypeAlias = tuple[Fact, ...]
Adjustment: TypeAlias = Callable[["BodyShapes", int, Facts], Facts]
"""From what is known so far, a node's number and its facts."""


@dataclass(eq=False)
class BodyShapes:
    """One run of the main graph or of a function. The lists and keys are by node number."""

    flow: Dataflow
    facts: list[Facts]
    callees: dict[int, list["BodyShapes"]] = field(default_factory=dict)
    faults: dict[int, Fault] = field(default_factory=dict)
    requirements: dict[int, tuple[Requirement, ...]] = field(default_factory=dict)

    def fact(self, output: Output | None) -> Fact:
        if output is None:
            return UNKNOWN
        number, port = output
        facts = self.facts[number]
        return facts[port] if port is not None and port < len(facts) else UNKNOWN

    def inputs(self, number: int) -> Facts:
        return tuple(map(self.fact, self.flow.inputs[number]))

    def shape(self, output: Output | None) -> Dims:
        return to_dims(self.fact(output).shape)

    def dims(self, output: Output | None) -> Formulas:
        return to_formulas(self.fact(output).shape)

    def nbytes(self, output: Output | None) -> Count | None:
        shape, width = self.fact(output).shape, element_size(self.flow.output_dtype(output).name)
        elements = element_count(shape) if known(shape) is not None else exact(count(shape))  # type: ignore[arg-type]
        return None if elements is None or width is None else elements * width

    def context(self, number: int) -> Context:
        """For a formula."""
        ports = self.flow.operations[number].ports
        return Context(self.flow.nodes[number], self.inputs(number), ports, len(self.facts[number]), parsed)


class _Outcome(NamedTuple):
    facts: Facts
    fault: Fault | None
    requirements: tuple[Requirement, ...]


class Engine:
    def __init__(
        self,
        row_of: Callable[[Node], Row],
        run_call: Callable[[Call, Sequence[Fact]], BodyShapes | None],
        uncached_ops: Container[str] = (),
        trusts_inputs: bool = True,
    ) -> None:
        """Without `trusts_inputs`, neither a placeholder's shape nor any shape that a tool noted is used.

        The rules of `uncached_ops` may use more of a node than its attrs and inputs.
        """
        self._trusts_inputs = trusts_inputs
        self._row_of = row_of
        self._run_call = run_call
        self._uncached_ops = uncached_ops
        self._results: dict[tuple[Operation | int, Facts], _Outcome] = {}
        self.too_complex: list[str] = []
        """The nodes at which a formula was given up."""

    def run(self, flow: Dataflow, arguments: Facts, adjustments: Mapping[int, Adjustment]) -> BodyShapes:
        """`adjustments` have the last word on some nodes' outputs."""
        body = BodyShapes(flow, [()] * len(flow.nodes))
        passed = dict(zip(flow.arguments, arguments, strict=False))
        operations, results = flow.operation_keys, self._results

        def evaluate(number: int, inputs: Facts) -> Facts:
            key = operations[number], inputs
            result = results.get(key)
            if result is None:
                result = self._outcome(body, number, inputs, passed.get(number))
                if isinstance(key[0], Operation) and not self._is_uncached(flow, number):
                    results[key] = result
            facts, fault, requirements = result
            if fault:
                body.faults[number] = fault
            if requirements:
                body.requirements[number] = requirements
            return adjustments[number](body, number, facts) if number in adjustments else facts

        loop_heads = {merge for _, merge in flow.back_edges}
        exits: dict[int, Facts] = {}
        for _ in range(_MOST_LOOPS_IN_A_ROW):
            for number in flow.order:
                inputs = _first_turn_inputs(body, number) if number in loop_heads else body.inputs(number)
                body.facts[number] = exits.get(number) or evaluate(number, inputs)
            if not loop_heads:
                break
            before = {number: body.facts[number] for number in flow.numbers_of(EXITS)}
            _repeat_until_stable(body, loop_heads, evaluate)
            exits = {number: body.facts[number] for number in before}
            # A list that a loop fills has no items' shape at first, and a later loop can't narrow what it began with.
            if not any(map(_has_learnt_items, before.values(), exits.values())):
                break
        return body

    def _outcome(self, body: BodyShapes, number: int, inputs: Facts, passed: Fact | None) -> _Outcome:
        flow, requirements = body.flow, list[Requirement]()
        outer = noted.set(requirements)
        try:
            facts, fault = ((passed,), None) if passed else self._apply_rule(body, number, inputs)
        except TooComplex:
            self.too_complex.append(flow.nodes[number].name)
            facts, fault = self._apply_rule(body, number, tuple(map(without_formulas, inputs)))
        if self._trusts_inputs or flow.nodes[number].kind not in PLACEHOLDERS:
            facts, fault = _with_recorded(flow, number, facts, fault, self._trusts_inputs)
        else:
            fault = None
        noted.reset(outer)
        return _Outcome(facts, fault, tuple(requirements))

    def _is_uncached(self, flow: Dataflow, number: int) -> bool:
        """Each call must have its callees on record."""
        node = flow.nodes[number]
        return bool(node.op in self._uncached_ops or flow.graph.callees(node))

    def _apply_rule(self, body: BodyShapes, number: int, inputs: Facts) -> tuple[Facts, Fault | None]:
        flow = body.flow
        node, ports = flow.nodes[number], flow.operations[number].ports
        facts, fault = [UNKNOWN] * len(flow.output_dtypes(number)), None
        callees: dict[int, BodyShapes] = {}

        def call(called: Call, arguments: Sequence[Fact]) -> list[Fact]:
            callee = self._run_call(called, arguments[called.first_input : called.end_input])
            if callee is None:
                return [UNKNOWN] * len(called.function.spec.outputs)
            callees[called.position] = callee  # of a loop's runs, the last
            return [callee.fact(output) for output in callee.flow.returns]

        row, runs = self._row_of(node), [partial(call, called) for called in calls(flow.graph, node)]
        for position, region in enumerate(applied_functions(flow.graph, node) if row.applies_regions else ()):
            call(Call(region, NO_ATTRS, 0, position), ())  # for its cost
        if row.shape and (ports.inputs.dtypes is None or len(ports.inputs.dtypes) == len(inputs)):
            try:
                facts = apply_rule(row.shape, Context(node, inputs, ports, len(facts), parsed, runs))
            except Contradiction as error:
                shapes = [format_sizes(fact.shape) for fact in inputs[:8]] + (["..."] if len(inputs) > 8 else [])
                fault = Fault("shape-contradiction", f"{node.op} can't take {', '.join(shapes)}: {error}.")
            except Malformed as error:
                fault = Fault("malformed-attr", f"The shapes of this {node.op} are unknown, as {error}.")
        if callees:
            body.callees[number] = [callees[position] for position in sorted(callees)]
        if change := max([fact.input_change for fact in inputs], default=InputChange.NONE):
            facts = [fact._replace(input_change=max(change, fact.input_change)) for fact in facts]
        return tuple(facts), fault


def _has_learnt_items(before: Facts, after: Facts) -> bool:
    lists = [fact.contents for fact in (*before[:1], *after[:1]) if isinstance(fact.contents, ListData)]
    return len(lists) == 2 and relax(lists[0].written, lists[1].written) != lists[1].written


def _first_turn_inputs(body: BodyShapes, merge: int) -> Facts:
    """Assume at first that a loop changes nothing: what comes round again is what came in."""
    outputs = body.flow.inputs[merge]
    entering = [body.fact(output) for output in outputs if not (output and body.flow.is_back_edge(output[0], merge))]
    return tuple(entering * len(outputs))[: len(outputs)]


def _repeat_until_stable(body: BodyShapes, loop_heads: set[int], evaluate: Callable[[int, Facts], Facts]) -> None:
    flow = body.flow
    position = {number: place for place, number in enumerate(flow.order)}
    pending = sorted(position[number] for number in loop_heads)
    queued = set(loop_heads)
    while pending:
        number = flow.order[heapq.heappop(pending)]
        queued.remove(number)
        body.faults.pop(number, None)
        body.requirements.pop(number, None)
        facts = evaluate(number, body.inputs(number))
        if number in loop_heads:  # only ever relaxed, so this ends
            facts = tuple(map(Fact.relax, body.facts[number], facts))
        if facts == body.facts[number]:
            continue
        body.facts[number] = facts
        for consumer, _ in flow.consumers[number]:
            is_onward = position[consumer] > position[number] or flow.is_back_edge(number, consumer)
            if is_onward and consumer not in queued:
                queued.add(consumer)
                heapq.heappush(pending, position[consumer])


def _as_typed(fact: Fact, kind: TensorType) -> Fact:
    try:
        merge(fact.shape, kind.shape.dims)
    except Contradiction:
        return fact if fact.input_change else UNKNOWN
    return UNKNOWN if kind.is_control else fact


def _with_recorded(
    flow: Dataflow, number: int, inferred: Facts, fault: Fault | None, with_annotations: bool
) -> tuple[Facts, Fault | None]:
    """Adds what the file states about the node's outputs."""
    facts, types = list(inferred), flow.nodes[number].result_types
    if types is not None:  # which are the truth, where a rule is only that of a like op
        facts, fault = [_as_typed(fact, kind) for fact, kind in zip(facts, types, strict=True)], None
    if problem := recording_fault(flow, number):
        fault = Fault("malformed-attr", problem)
    for stated in (own_shapes(flow, number), annotated_shapes(flow, number) if with_annotations else ()):
        for port, (fact, shape) in enumerate(zip(facts, stated, strict=False)):
            if fact.input_change is InputChange.OVERRIDDEN or fact.shape == shape.dims:
                continue
            try:
                facts[port] = fact._replace(shape=merge(fact.shape, shape.dims))
            except Contradiction:
                if fact.input_change is InputChange.REFINED:
                    facts[port] = fact._replace(input_change=InputChange.OVERRIDDEN)
                elif fault is None:
                    recorded, found = format_sizes(shape.dims), format_sizes(fact.shape)
                    message = f"Output {port} is recorded as {recorded}, which contradicts {found}."
                    fault = Fault("recorded-shape-contradiction", message)
    if facts and facts[0].contents is None and (contents := recorded_contents(flow, number)):
        facts[0] = facts[0]._replace(contents=contents)
    return tuple(facts), fault
