"""TensorFlow starts several turns of a loop at once, so the work that needs no earlier turn's result runs ahead."""

from graphstat.analyses.cost.execution import counted_turns
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.graph.calls import calls
from graphstat.graph.invariants import Invariants
from graphstat.ir.attrs import one
from graphstat.ir.polynomial import Count, smallest
from graphstat.ops.ops import attr
from graphstat.ops.rows import find_row


def turns_at_once(outer: BodyShapes, loop: int, turns: Count | None) -> Count:
    return smallest(counted_turns(turns), one(attr(outer.flow.nodes[loop], "parallel_iterations"), int) or 1)


def waiting_tensors(outer: BodyShapes, loop: int, invariants: Invariants) -> set[tuple[int, int]]:
    """Those of the loop's body that follow from its counters alone, and then wait for the turn before."""
    call, body = calls(outer.flow.graph, outer.flow.nodes[loop])[-1], outer.callees[loop][-1]
    flow = body.flow
    late = set()
    for slot, argument in enumerate(flow.arguments):
        is_counter = body.shape((argument, 0)) == () and "int" in (flow.output_dtype((argument, 0)).name or "")
        if not (is_counter or invariants.is_invariant(call, slot)):
            late.add(argument)
    waiting = set[tuple[int, int]]()
    for number in flow.order:
        inputs = list(flow.data_inputs(number))
        if any(source in late for source, _ in inputs):
            late.add(number)
            if find_row(flow.nodes[number].kind).aliasing.stored_input is None:
                waiting.update(own for own in inputs if own[0] not in late)
    return waiting
