"""The parts of a model that a target's rules don't reach. A verdict of yes would be a guess there."""

from collections.abc import Iterator
from itertools import chain

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.analyses.shapes.infer import MAX_CALL_DEPTH
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.site import Obstacle
from graphstat.errors import shorten
from graphstat.graph import walks
from graphstat.graph.calls import Dataflows, calls, runs_functions
from graphstat.graph.dataflow import Dataflow
from graphstat.ops.families import WHILES
from graphstat.ops.ops import op_spec
from graphstat.ops.support import support

NOT_EXAMINED = "not-examined"
_BY_ITSELF = "Check what it calls with --function, and try the real tool."


def gaps(model: Model, facts: str) -> Iterator[Obstacle]:
    """`facts` names the target's table, which may have ops that TensorFlow lacks."""
    for body in walks.breadth_first([model.body], lambda caller: chain(*caller.callees.values())):
        yield from (own for own in unknown_ops(body.flow) if support(facts, own.op).since is None)
        yield from unfollowed_calls(model.flows, body)
        yield from _other_functions(model.flows, body)


def unknown_ops(flow: Dataflow) -> Iterator[Obstacle]:
    unknown = {op for op in flow.ops if op_spec(op) is None and op not in flow.graph.function_by_name}
    for number in flow.numbers_of(unknown):
        message = f"{shorten(flow.nodes[number].op)} isn't an op of TensorFlow's own, so its kernels are unknown."
        yield Obstacle(NOT_EXAMINED, flow, number, message)


def unfollowed_calls(flows: Dataflows, body: BodyShapes) -> Iterator[Obstacle]:
    """Those at which shape inference met one of its limits, other than that for recursion."""
    for number, followed in _callers(flows, body):
        node = body.flow.nodes[number]
        if not runs_functions(flows.graph, node) or _fits_no_op(body.flow, number):
            continue
        if len(followed) < len(calls(flows.graph, node)) and not _is_recursive(flows, body.flow, number):
            message = f"What this {shorten(node.op)} runs is nested over {MAX_CALL_DEPTH} deep, which is the limit."
            yield Obstacle(NOT_EXAMINED, body.flow, number, message, _BY_ITSELF)
        elif node.op not in WHILES and any(_has_lost_shapes(body, number, callee) for callee in followed):
            message = "Calls multiply so much that this one was followed without its arguments' shapes."
            yield Obstacle(NOT_EXAMINED, body.flow, number, message, _BY_ITSELF)


def _other_functions(flows: Dataflows, body: BodyShapes) -> Iterator[Obstacle]:
    for number, followed in _callers(flows, body):
        node = body.flow.nodes[number]
        if {callee.flow.name for callee in followed}.issuperset(flows.graph.callees(node)):
            continue
        if _is_recursive(flows, body.flow, number):
            message = f"This {shorten(node.op)} is recursive, and recursion isn't followed."
            yield Obstacle(NOT_EXAMINED, body.flow, number, message)
        elif not runs_functions(flows.graph, node):
            message = f"The functions of {shorten(node.op)} aren't followed."
            yield Obstacle(NOT_EXAMINED, body.flow, number, message, _BY_ITSELF)


def _callers(flows: Dataflows, body: BodyShapes) -> Iterator[tuple[int, list[BodyShapes]]]:
    """Each node that names a function, and the runs that inference made of it."""
    for number, node in enumerate(body.flow.body if flows.graph.all_functions else ()):
        if flows.graph.callees(node):
            yield number, body.callees.get(number, [])


def _fits_no_op(flow: Dataflow, number: int) -> bool:
    """Which is a fault of its own."""
    wanted = flow.operations[number].ports.inputs.dtypes
    return wanted is not None and len(wanted) != len(flow.inputs[number])


def _is_recursive(flows: Dataflows, flow: Dataflow, number: int) -> bool:
    return flow.name in flows.reachable_functions([flow.nodes[number]])


def _has_lost_shapes(caller: BodyShapes, number: int, callee: BodyShapes) -> bool:
    pairs = zip(reversed(caller.inputs(number)), reversed(callee.flow.arguments), strict=False)
    return any(given.shape is not None and callee.fact((argument, 0)).shape is None for given, argument in pairs)
