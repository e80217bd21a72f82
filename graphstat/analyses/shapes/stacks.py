"""A TF1 gradient loop pops what the forward loop pushed. No edge joins the two: they only share a stack."""

from collections import defaultdict
from functools import reduce

from graphstat.analyses.shapes.engine import Adjustment, BodyShapes
from graphstat.graph.dataflow import Dataflow
from graphstat.ops.facts import Fact
from graphstat.ops.families import ENTERS, IDENTITIES, STACK_POPS, STACK_PUSHES, SWITCHES


def popped_shapes(body: BodyShapes) -> dict[int, Adjustment]:
    """For a second run of the body: each pop gives what holds for all that was pushed on its stack."""
    flow, pushed = body.flow, defaultdict[int, list[Fact]](list)
    if flow.cycles:
        return {}
    for push in flow.numbers_of(STACK_PUSHES):
        pushed[_stack_of(flow, push)] += body.inputs(push)[1:2]
    stacks = {pop: _stack_of(flow, pop) for pop in flow.numbers_of(STACK_POPS)}
    return {pop: _giving(reduce(Fact.relax, pushed[stack])) for pop, stack in stacks.items() if pushed[stack]}


def _giving(fact: Fact) -> Adjustment:
    return lambda body, number, recorded: (fact,) if fact.shape is not None else recorded


def _stack_of(flow: Dataflow, number: int) -> int:
    handle = next(flow.data_inputs(number), (number, 0))
    return flow.behind(handle, ENTERS | IDENTITIES | SWITCHES)[0]
