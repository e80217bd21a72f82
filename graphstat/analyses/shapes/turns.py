"""How many turns a loop takes, where constants or shapes decide that.

Its condition must compare values that each start at a known number and change by a fixed step. One may start where
an earlier loop's ended, which is how a gradient's loop learns its turns.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.ir.attrs import one
from graphstat.ir.polynomial import Count, smallest
from graphstat.ir.sizes import exact, grows, is_negative, not_negative
from graphstat.ops.facts import whole_number
from graphstat.ops.families import ENTERS, EXITS, IDENTITIES, LOOP_CONDS, MERGES, NEXT_ITERATIONS, SWITCHES, WHILES
from graphstat.ops.ops import attr

_HANDS_ON = (
    IDENTITIES
    | ENTERS
    | SWITCHES
    | NEXT_ITERATIONS
    | {"IdentityN", "LoopCond", "Cast", "Squeeze", "StopGradient", "Snapshot"}
)
# Which input must be the larger, and by how much at least.
_COMPARISONS = {"Less": (1, 1), "LessEqual": (1, 0), "Greater": (0, 1), "GreaterEqual": (0, 0)}
_MAX_DEPTH = 12  # of the arithmetic that is followed
_MAX_EARLIER_LOOPS = 3  # in a chain of loops that each start where the last ended


class Progression(NamedTuple):
    """A value that is `start` in the first turn, and `step` more in each after it."""

    start: Count
    step: int


Variables: TypeAlias = Callable[[int], Progression | None]
"""From a node's number to its progression, if it is a loop variable that has one."""


def while_turns(outer: BodyShapes, number: int, depth: int = 0) -> Count | None:
    if (stated := one(attr(outer.flow.nodes[number], "trip_count"), int)) is not None:
        return max(stated, 0)
    if len(outer.callees.get(number, ())) != 2:
        return None
    (condition, body), inputs = outer.callees[number], outer.flow.inputs[number]
    if not (len(condition.flow.arguments) == len(body.flow.arguments) == len(body.flow.returns) == len(inputs)):
        return None

    variables = _while_variables(outer, number, condition, depth)
    return exact(_turns(condition, next(iter(condition.flow.returns), None), variables))


def progression_in_body(outer: BodyShapes, loop: int, output: Output | None) -> Progression | None:
    """Of a tensor in the body of a While node whose turns are known."""
    body = outer.callees[loop][1]
    return _progression(body, output, _while_variables(outer, loop, body, 0))


def _while_variables(outer: BodyShapes, loop: int, callee: BodyShapes, depth: int) -> Variables:
    slots = callee.flow.arguments
    return lambda number: _while_variable(outer, loop, slots.index(number), depth) if number in slots else None


def _while_variable(outer: BodyShapes, loop: int, slot: int, depth: int) -> Progression | None:
    body, start = outer.callees[loop][1], _start(outer, outer.flow.inputs[loop][slot], depth)
    return _variable(start, body, body.flow.arguments[slot], body.flow.returns[slot])


def frame_turns(body: BodyShapes, loop_cond: int, depth: int = 0) -> Count | None:
    """Of a loop of Switch and Merge nodes."""
    return exact(_turns(body, (loop_cond, 0), lambda number: _frame_variable(body, number, depth)))


def _frame_variable(body: BodyShapes, number: int, depth: int) -> Progression | None:
    flow, inputs = body.flow, list(body.flow.data_inputs(number))
    if flow.nodes[number].kind in EXITS:
        value = _start(body, (number, 0), depth)
        return None if value is None else Progression(value, 0)
    if flow.nodes[number].kind not in MERGES or len(inputs) != 2:
        return None
    entering, returning = sorted(inputs, key=lambda output: flow.is_back_edge(output[0], number))
    return _variable(_start(body, entering, depth), body, number, returning)


def _start(body: BodyShapes, output: Output | None, depth: int) -> Count | None:
    """A constant, or the last value of an earlier loop's variable."""
    if (value := _constant(body, output)) is not None or depth >= _MAX_EARLIER_LOOPS:
        return value
    flow = body.flow
    number, port = origin(flow, output) or (None, 0)
    if number is not None and flow.nodes[number].kind in WHILES and port < len(flow.inputs[number]):
        turns = while_turns(body, number, depth + 1)
        variable = None if turns is None else _while_variable(body, number, port, depth + 1)
    elif number is not None and flow.nodes[number].kind in EXITS and (found := _merge_and_condition(flow, number)):
        turns, variable = frame_turns(body, found[1], depth + 1), _frame_variable(body, found[0], depth + 1)
    else:
        return None
    return None if turns is None or variable is None else variable.start + variable.step * turns


def _merge_and_condition(flow: Dataflow, exit_node: int) -> tuple[int, int] | None:
    """The inputs of the Switch that the value leaves the loop through."""
    inputs = [source for switch, _ in flow.data_inputs(exit_node) for source, _ in flow.data_inputs(switch)]
    return (inputs[0], inputs[1]) if len(inputs) == 2 and flow.nodes[inputs[1]].kind in LOOP_CONDS else None


def _constant(body: BodyShapes, output: Output | None) -> Count | None:
    values = body.fact(output).values
    return exact(whole_number(values[0])) if values and len(values) == 1 else None


def _variable(start: Count | None, body: BodyShapes, current: int, following: Output | None) -> Progression | None:
    """Were the variable to count the turns, its next value would have to be that count plus a constant."""
    change = _progression(body, following, {current: Progression(0, 1)}.get)
    if start is None or change is None or change.step != 1 or not isinstance(change.start, int):
        return None
    return Progression(start, change.start)


def origin(flow: Dataflow, output: Output | None) -> tuple[int, int] | None:
    """Where a value is computed, past the nodes that only hand it on."""
    for _ in flow.nodes:  # a cycle must end too
        if output is None:
            break
        number, port = output[0], output[1] or 0
        op = flow.nodes[number].kind
        slot = port if op == "IdentityN" else 0
        if op not in _HANDS_ON or slot >= len(flow.inputs[number]):
            return number, port
        output = flow.inputs[number][slot]
    return None


def _source(body: BodyShapes, output: Output | None) -> int | None:
    found = origin(body.flow, output)
    return found[0] if found else None


def _progression(body: BodyShapes, output: Output | None, variables: Variables, depth: int = 0) -> Progression | None:
    if (value := _constant(body, output)) is not None:
        return Progression(value, 0)
    number = _source(body, output)
    if number is None or depth > _MAX_DEPTH:
        return None
    op, inputs = body.flow.nodes[number].kind, body.flow.inputs[number]
    if op not in ("Add", "AddV2", "Sub") or len(inputs) != 2:
        return variables(number)
    left, right = (_progression(body, side, variables, depth + 1) for side in inputs)
    sign = -1 if op == "Sub" else 1
    return Progression(left.start + sign * right.start, left.step + sign * right.step) if left and right else None


def _turns(body: BodyShapes, condition: Output | None, variables: Variables, depth: int = 0) -> Count | float | None:
    """For how many turns the condition holds, which may be for ever."""
    if (value := _constant(body, condition)) is not None:
        return None if not isinstance(value, int) else math.inf if value else 0
    number = _source(body, condition)
    if number is None or depth > _MAX_DEPTH or len(body.flow.inputs[number]) != 2:
        return None
    op, inputs = body.flow.nodes[number].kind, body.flow.inputs[number]
    if op == "LogicalAnd":
        first, second = (_turns(body, side, variables, depth + 1) for side in inputs)
        if first is None or second is None:
            return None
        limits = [turns for turns in (first, second) if isinstance(turns, Count)]
        return smallest(*limits) if limits else math.inf
    if op == "NotEqual":
        left, right = (_progression(body, side, variables) for side in inputs)
        return _until_equal(left, right) if left and right else None
    if op not in _COMPARISONS:
        return None
    larger_slot, margin = _COMPARISONS[op]
    larger, smaller = (_progression(body, inputs[slot], variables) for slot in (larger_slot, 1 - larger_slot))
    if larger is None or smaller is None:
        return None
    lead, closing = larger.start - smaller.start - margin, smaller.step - larger.step
    if closing <= 0:
        return 0 if is_negative(lead) else math.inf
    return not_negative(lead // closing + 1)


def _until_equal(one: Progression, other: Progression) -> Count | float:
    gap, closing = other.start - one.start, one.step - other.step
    if not isinstance(gap, int):
        return gap * closing if abs(closing) == 1 and grows(gap * closing) else math.inf
    return 0 if gap == 0 else gap // closing if gap * closing > 0 and gap % closing == 0 else math.inf
