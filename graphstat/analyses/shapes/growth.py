"""What a While node leaves of a list or a tensor to which it adds as much in each turn."""

from contextlib import suppress

from graphstat.analyses.shapes.engine import BodyShapes, Engine, Facts
from graphstat.analyses.shapes.turns import origin, progression_in_body, while_turns
from graphstat.ir.polynomial import Count, TooComplex, is_at_most, largest, names_in, symbol
from graphstat.ir.sizes import exact, minus, spliced
from graphstat.ops.facts import Fact, ListData
from graphstat.ops.rows import find_row

_SO_FAR = "size so far"  # which is no identifier, so no other size has it


def with_last_sizes(outer: BodyShapes, loop: int, facts: Facts) -> Facts:
    inputs = outer.inputs(loop)
    with suppress(TooComplex):
        if len(facts) == len(inputs) and (turns := while_turns(outer, loop)) is not None:
            return tuple(_grown(outer, loop, slot, turns, inputs[slot], fact) for slot, fact in enumerate(facts))
    return facts


def _grown(outer: BodyShapes, loop: int, slot: int, turns: Count, before: Fact, after: Fact) -> Fact:
    start = exact(before.contents.length) if isinstance(before.contents, ListData) else None
    if start is not None and isinstance(after.contents, ListData) and after.contents.length is None:
        return after._replace(contents=after.contents._replace(length=_last_length(outer, loop, slot, start, turns)))
    if before.shape and after.shape and len(before.shape) == len(after.shape) and after.shape.count(None) == 1:
        axis = after.shape.index(None)
        start = exact(before.shape[axis])
        if start is not None and (step := _added_in_a_turn(outer.callees[loop][1], slot, axis, start)) is not None:
            return after._replace(shape=spliced(after.shape, axis, start + turns * step))
    return after


def _added_in_a_turn(body: BodyShapes, slot: int, axis: int, start: Count) -> Count | None:
    """The body runs once more, with a name for that size."""
    flow, so_far = body.flow, symbol(_SO_FAR, low=int(is_at_most(1, start)))
    arguments = [body.fact((number, 0)) for number in flow.arguments]
    arguments[slot] = Fact(spliced(arguments[slot].shape, axis, so_far))
    turn = Engine(lambda node: find_row(node.kind), lambda call, inputs: None).run(flow, tuple(arguments), {})
    size = next(iter((turn.fact(flow.returns[slot]).shape or ())[axis:]), None)
    step = exact(minus(size, so_far))
    return None if step is None or _SO_FAR in names_in(step) or not is_at_most(0, step) else step


def _last_length(outer: BodyShapes, loop: int, slot: int, start: Count, turns: Count) -> Count | None:
    flow = outer.callees[loop][1].flow
    writer = origin(flow, flow.returns[slot])
    inputs = flow.inputs[writer[0]] if writer else ()
    if not writer or len(inputs) < 2 or origin(flow, inputs[0]) != (flow.arguments[slot], 0):
        return None
    kind = flow.nodes[writer[0]].kind
    if kind == "TensorListPushBack":
        return start + turns
    index = progression_in_body(outer, loop, inputs[1]) if kind == "TensorListSetItem" else None
    if index is None or index.step != 1 or not is_at_most(index.start, start):
        return None
    return largest(start, index.start + turns)
