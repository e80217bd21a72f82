"""Counts the operations of a run, and finds which nodes a run of the graph takes in."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from graphstat.calls import runs_functions
from graphstat.cost.flops import FORMULAS, NO_ARITHMETIC, NO_ARITHMETIC_PREFIXES, site_flops
from graphstat.dataflow import Dataflow, Output
from graphstat.registry.families import CASES, IFS, MERGES, NEXT_ITERATIONS, SWITCHES, WHILES
from graphstat.shapes.engine import Body
from graphstat.shapes.site import Site

UNKNOWN_SHAPE, NO_FORMULA, UNKNOWN_OP, NOT_FOLLOWED = "unknown-shape", "no-formula", "unknown-op", "call-not-followed"


def node_flops(body: Body, number: int) -> int | str:
    """Without those of its callees. A string says why they can't be counted."""
    flow = body.flow
    node = flow.nodes[number]
    ports = flow.catalog.ports(node)
    if node.op in FORMULAS:
        site = Site(node, body.inputs(number), ports, len(body.facts[number]), flow.graph, lambda *_: [])
        flops = site_flops(site, body.fact((number, 0)).shape)
        return UNKNOWN_SHAPE if flops is None else flops
    if node.op in NO_ARITHMETIC or node.op.startswith(NO_ARITHMETIC_PREFIXES) or number in body.callees:
        return 0
    if runs_functions(flow.graph, node) or flow.graph.callees(node):
        return NOT_FOLLOWED
    if flow.catalog.spec(node.op) is None:
        return UNKNOWN_OP
    names = [dtype.name or "float" for side in ports for dtype in side.dtypes or ()]
    computes = any(name.startswith(("float", "bfloat", "complex", "qint", "quint")) for name in names)
    return NO_FORMULA if computes or "PyFunc" in node.op else 0


class Step(NamedTuple):
    number: int
    flops: int | str
    callees: list[Body]


class Plan:
    """What runs: each call, each loop body once, and the dearer branch of each conditional."""

    def __init__(self) -> None:
        self.steps: dict[Body, list[Step]] = {}
        """A body comes after those that it calls."""
        self._totals: dict[Body, int] = {}
        self.has_loops = self.has_branches = False

    def add(self, body: Body, numbers: Sequence[int]) -> None:
        steps = [Step(number, node_flops(body, number), self._callees(body, number)) for number in numbers]
        costs = {
            step.number: (0 if isinstance(step.flops, str) else step.flops)
            + sum(map(self._totals.__getitem__, step.callees))
            for step in steps
        }
        ops = {body.flow.nodes[number].op for number in numbers}
        self.has_loops |= not ops.isdisjoint(WHILES | NEXT_ITERATIONS)
        self.has_branches |= not ops.isdisjoint(IFS | CASES)
        skipped = _cheaper_branches(body.flow, costs) if ops & SWITCHES else set()
        self.has_branches |= bool(skipped)
        self.steps[body] = [step for step in steps if step.number not in skipped]
        self._totals[body] = sum(costs[step.number] for step in self.steps[body])

    def _callees(self, body: Body, number: int) -> list[Body]:
        callees = body.callees.get(number, [])
        for callee in callees:
            if callee not in self.steps:
                self.add(callee, range(callee.flow.arguments.start))
        op = body.flow.nodes[number].op
        return [max(callees, key=self._totals.__getitem__)] if callees and (op in IFS or op in CASES) else callees


def _cheaper_branches(flow: Dataflow, costs: dict[int, int]) -> set[int]:
    """The nodes behind Switch nodes that aren't on the dearest side of their predicate."""
    guards: list[frozenset[tuple[Output, int]]] = [frozenset()] * len(flow.nodes)

    def guard(source: int, port: int | None) -> frozenset[tuple[Output, int]]:
        predicate = flow.inputs[source][1:2] if flow.nodes[source].op in SWITCHES and port is not None else None
        if predicate and predicate[0] and flow.nodes[predicate[0][0]].op != "LoopCond":
            return guards[source] | {(predicate[0], port or 0)}
        return guards[source]

    for number in flow.order:
        inputs = {
            guard(*output) for output in flow.inputs[number] if output and not flow.is_back_edge(output[0], number)
        }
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
    # Inner conditionals first, so that an outer branch counts only their dearer sides.
    for predicate in sorted(guarded, key=lambda p: (-min(len(guards[number]) for number, _ in guarded[p]), p)):
        sides = Counter[int]()
        for number, side in guarded[predicate]:
            sides[side] += 0 if number in skipped else costs[number]
        dearest = max(sides, key=lambda side: (sides[side], side))
        skipped.update(number for number, side in guarded[predicate] if side != dearest)
    return skipped
