"""Which bodies run on a device's own kernels."""

from collections.abc import Sequence

from graphstat.graph.calls import Dataflows, calls, must_compile_callee
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import text
from graphstat.ir.graph import Function, Graph, Node


def placed_bodies(flows: Dataflows, roots: Sequence[Dataflow], device: str) -> list[Dataflow]:
    """The roots and what they call. XLA compiles a function that jit_compile=True has marked, so that is left out."""
    bodies, seen = list(roots), set(roots)
    for body in bodies if flows.graph.all_functions else ():  # which grow
        callees = (callee for node in body.body for callee in _callees(flows, node, device))
        fresh = dict.fromkeys(callee for callee in callees if callee not in seen)
        seen.update(fresh)
        bodies += fresh
    return bodies


def _callees(flows: Dataflows, node: Node, device: str) -> list[Dataflow]:
    graph = flows.graph
    if not (names := graph.callees(node)) or must_compile_callee(graph, node):
        return []
    if called := calls(graph, node):
        return [flows.called(own._replace(function=implementation_on(graph, own.function, device))) for own in called]
    return [flows[name] for name in names]


def implementation_on(graph: Graph, function: Function, device: str) -> Function:
    """Of functions with the same api_implements, such as the two forms of a tf_keras LSTM, a device runs its own."""
    interface = function.attrs.get("api_implements")
    if interface is None or _preferred_device(function) in (device, None):
        return function
    forms = [own for own in graph.functions if own.attrs.get("api_implements") == interface]
    preferred = [own for own in forms if _preferred_device(own) == device]
    return next((own for own in preferred if _role(own) == _role(function)), next(iter(preferred), function))


def _preferred_device(function: Function) -> str | None:
    return text(function.attrs.get("api_preferred_device"))


def _role(function: Function) -> tuple[bool, bool]:
    """For training, each form also has a forward and a backward function, which name each other."""
    return "backward_function_name" in function.attrs, "forward_function_name" in function.attrs
