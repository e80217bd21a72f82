"""Counts the operations of a run, and finds which nodes a run of the graph takes in."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from graphstat.cost.flops import FORMULAS, NO_ARITHMETIC, NO_ARITHMETIC_PREFIXES, formula_flops
from graphstat.graph.calls import runs_functions
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.model.dtypes import element_size
from graphstat.model.shape import element_count
from graphstat.registry.families import CASES, IFS, MERGES, NEXT_ITERATIONS, SWITCHES, WHILES
from graphstat.shapes.engine import BodyShapes
from graphstat.shapes.rule import Context

UNKNOWN_SHAPE, NO_FORMULA, UNKNOWN_OP, NOT_FOLLOWED = "unknown-shape", "no-formula", "unknown-op", "call-not-followed"
_REAL_NUMBERS = ("float", "bfloat", "complex", "qint", "quint")


class Step(NamedTuple):
    """What one node takes when it runs once."""

    flops: int | str
    """Without those of its callees. A string says why they can't be counted."""
    output_bytes: tuple[int | None, ...]
    callees: Sequence[BodyShapes]


class Plan:
    """What runs: each call, each loop body once, and the costlier branch of each conditional."""

    def __init__(self, root: BodyShapes, numbers: Sequence[int]) -> None:
        self.root = root
        self.steps: dict[BodyShapes, dict[int, Step]] = {}
        """By node number. A body comes after those that it calls."""
        self._totals: dict[BodyShapes, int] = {}
        self.has_loops = self.has_branches = False
        self._add(root, numbers)

    def _add(self, body: BodyShapes, numbers: Sequence[int]) -> None:
        flow, steps, costs = body.flow, {}, {}
        alike: dict[Hashable, Step] = {}
        for number in numbers:
            key = flow.operation_keys[number], body.inputs(number), body.facts[number]
            step = None if number in body.callees else alike.get(key)
            if step is None:
                step = Step(_flops(body, number), tuple(_output_bytes(body, number)), self._callees(body, number))
                if len(body.facts[number]) <= 1 and not step.callees:  # else it depends on the node's consumers
                    alike[key] = step
            steps[number] = step
            costs[number] = 0 if isinstance(step.flops, str) else step.flops
            for callee in step.callees:
                costs[number] += self._totals[callee]
        ops = {flow.nodes[number].op for number in numbers}
        skipped = _cheaper_branches(flow, costs) if ops & SWITCHES else set()
        self.has_loops |= not ops.isdisjoint(WHILES | NEXT_ITERATIONS)
        self.has_branches |= bool(skipped) or not ops.isdisjoint(IFS | CASES)
        self.steps[body] = {number: step for number, step in steps.items() if number not in skipped}
        self._totals[body] = sum(map(costs.__getitem__, self.steps[body]))

    def _callees(self, body: BodyShapes, number: int) -> list[BodyShapes]:
        callees = body.callees.get(number, [])
        for callee in callees:
            if callee not in self.steps:
                self._add(callee, range(len(callee.flow.body)))
        op = body.flow.nodes[number].op
        return [max(callees, key=self._totals.__getitem__)] if callees and (op in IFS or op in CASES) else callees


def _flops(body: BodyShapes, number: int) -> int | str:
    flow = body.flow
    node, operation = flow.nodes[number], flow.operations[number]
    if node.op in FORMULAS:
        ctx = Context(node, body.inputs(number), operation.ports, len(body.facts[number]), flow.graph, lambda *_: [])
        flops = formula_flops(ctx, body.fact((number, 0)).shape)
        return UNKNOWN_SHAPE if flops is None else flops
    if node.op in NO_ARITHMETIC or node.op.startswith(NO_ARITHMETIC_PREFIXES) or number in body.callees:
        return 0
    if runs_functions(flow.graph, node) or flow.graph.callees(node):
        return NOT_FOLLOWED
    if operation.spec is None:
        return UNKNOWN_OP
    computes = any(dtype.name is None or dtype.name.startswith(_REAL_NUMBERS) for dtype in operation.ports.dtypes)
    return NO_FORMULA if computes or "PyFunc" in node.op else 0


def _output_bytes(body: BodyShapes, number: int) -> Iterator[int | None]:
    """A handle has no size of its own, and an output that nothing reads is scratch space if its shape is unknown."""
    flow = body.flow
    dtypes = flow.output_dtypes(number)
    read_ports = {flow.input_port(*edge) for edge in flow.consumers[number]} if len(dtypes) > 1 else ()
    for port, dtype in enumerate(dtypes):
        elements, width = element_count(body.shape((number, port))), element_size(dtype.name)
        if elements is not None and width is not None:
            yield elements * width
        elif dtype.name not in ("resource", "variant") and (port == 0 or port in read_ports):
            yield None


def _cheaper_branches(flow: Dataflow, costs: dict[int, int]) -> set[int]:
    """The nodes behind Switch nodes that aren't on the costliest side of their predicate."""
    guards: list[frozenset[tuple[Output, int]]] = [frozenset()] * len(flow.nodes)

    def guard(source: int, port: int | None) -> frozenset[tuple[Output, int]]:
        predicate = flow.inputs[source][1:2] if flow.nodes[source].op in SWITCHES and port is not None else None
        if predicate and predicate[0] and flow.nodes[predicate[0][0]].op != "LoopCond":
            return guards[source] | {(predicate[0], port or 0)}
        return guards[source]

    for number in flow.order:
        forward = [output for output in flow.inputs[number] if output and not flow.is_back_edge(output[0], number)]
        inputs = {guard(*output) for output in forward}
        if flow.nodes[number].op in MERGES:
            guards[number] = frozenset.intersection(*inputs) if inputs else frozenset()
        else:
            inputs.update(guards[source] for source in flow.controls[number])
            guards[number] = inputs.pop() if len(inputs) == 1 else frozenset().union(*inputs)
    guarded: dict[Output, list[tuple[int, int]]] = defaultdict(list)
    for number in costs:
        for predicate, side in guards[number]:
            guarded[predicate].append((number, side))
    skipped: set[int] = set()
    # Inner conditionals first, so that an outer branch counts only their costlier sides.
    for predicate in sorted(guarded, key=lambda p: (-min(len(guards[number]) for number, _ in guarded[p]), p)):
        sides = Counter[int]()
        for number, side in guarded[predicate]:
            sides[side] += 0 if number in skipped else costs[number]
        costliest = max(sides, key=lambda side: (sides[side], side))
        skipped.update(number for number, side in guarded[predicate] if side != costliest)
    return skipped
