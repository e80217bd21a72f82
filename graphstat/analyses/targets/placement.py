"""Which bodies run on a device's own kernels."""

from collections.abc import Iterator, Sequence

from graphstat.graph import walks
from graphstat.graph.calls import Dataflows, calls, must_compile_callee
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import text
from graphstat.ir.graph import Function, Graph


def placed_bodies(flows: Dataflows, roots: Sequence[Dataflow], device: str) -> list[Dataflow]:
    """The roots and what they call. XLA compiles a function that jit_compile=True has marked, so that is left out."""
    return list(walks.breadth_first(roots, lambda body: _callees(flows, body, device)))


def _callees(flows: Dataflows, body: Dataflow, device: str) -> Iterator[Dataflow]:
    graph = flows.graph
    callers = (node for node in body.body if graph.callees(node) and not must_compile_callee(graph, node))
    for node in callers:
        forms = [own._replace(function=implementation_on(graph, own.function, device)) for own in calls(graph, node)]
        yield from [flows.called(own) for own in forms] or [flows[name] for name in graph.callees(node)]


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
