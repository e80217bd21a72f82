"""Builds the model view and the optimized view of a file. docs/views.md says what each is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphstat.errors import shorten
from graphstat.graph.calls import Dataflows, find_function
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.lookup import find_nodes, name_among
from graphstat.graph.signatures import default_signature, find_signature
from graphstat.model.graph import Fate, Function, Graph, SavedFunction, Signature, TensorRef
from graphstat.options import Selection
from graphstat.rewrites.inline import inline_calls
from graphstat.rewrites.inputs import calling, feed
from graphstat.rewrites.prune import drop_lost_colocations, prune

_LIKELIEST_FUNCTIONS = ("__call__", "serve", "call", "_default_save_signature")
_PRUNED = Fate("pruned")


class Start(NamedTuple):
    """The part of the file that a view is made from."""

    flow: Dataflow
    outputs: tuple[str, ...]
    """Names of nodes."""
    signature: Signature | None
    needs: str
    """Such as "signature serve needs". Empty if it is the whole main graph."""


class View(NamedTuple):
    name: str
    graph: Graph
    start: Start
    file: Dataflows

    @property
    def notes(self) -> list[str]:
        what = f"what {self.start.needs}" if self.start.needs else "the whole main graph"
        how = ", as TensorFlow's optimizer leaves it" if self.name == "optimized" else ""
        advice = " Name others with --fetch." if self.start.needs.startswith("the likely") else ""
        return [f"This is {what}{how}.{advice}"] if self.start.needs or how else []


def find_start(flows: Dataflows, selection: Selection, likely_outputs: Callable[[], Sequence[str]]) -> Start:
    """A function if one is named. Else a signature, else a saved function, else the likely outputs."""
    graph, flow = flows.graph, flows[None]
    key, function = selection.signature, selection.function
    signature = default_signature(graph) if key is None else find_signature(graph, key)
    saved = _saved_function(graph, function) if function is not None or signature is None else None
    if saved:
        flow, signature = calling(flows, saved)
        needs = f"the function {shorten(saved.path)} needs" + ("" if function else ", as the file has no signature")
    elif signature:
        flow, signature = _fed(flow, signature)
        needs = f"signature {shorten(signature.key)} needs"
    else:
        needs = ""
    names = [tensor.name for tensor in signature.outputs] if signature else [] if selection.fetch else likely_outputs()
    outputs = tuple(dict.fromkeys(TensorRef.parse(name).node for name in names))
    if selection.fetch:
        flow, outputs = _fetched(flows, flow, outputs, selection.fetch)
        needs = f"{_listed(outputs)} need{'s' * (len(outputs) == 1)}"
    elif not any(name in flow.index for name in outputs):
        return Start(
            flow, tuple(node.name for node, own in zip(flow.nodes, flow.successors, strict=True) if not own), None, ""
        )
    pruned = prune(flow, outputs)
    if not needs and pruned is not flow:
        needs = (
            f"the likely output {_listed(outputs)} needs"
            if len(outputs) == 1
            else f"the likely outputs {_listed(outputs)} need"
        )
    return Start(pruned, outputs, signature, needs)


def _saved_function(graph: Graph, name: str | None) -> SavedFunction | None:
    functions = [saved for saved in graph.saved_functions if saved.name in graph.function_by_name]
    if name is not None:
        captures = next((saved.captures for saved in functions if saved.name == name), ())
        return SavedFunction(name, find_function(graph, name).name, captures)
    likeliest = [saved for path in _LIKELIEST_FUNCTIONS for saved in functions if saved.path == path]
    public = [saved for saved in functions if "._" not in f".{saved.path}".replace(".__call__", "")]
    if not graph.nodes and graph.functions:  # a library on its own
        called = {callee for function in graph.functions for node in function.nodes for callee in graph.callees(node)}
        outermost = max(graph.functions, key=lambda function: (function.name not in called, len(function.nodes)))
        return SavedFunction(outermost.name, outermost.name, ())
    return next(iter([*likeliest, *public]), None)


def _fed(flow: Dataflow, signature: Signature) -> tuple[Dataflow, Signature]:
    outputs = [flow.resolve(tensor.name) for tensor in signature.inputs]
    flow, names = feed(
        flow, {output: tensor.shape for output, tensor in zip(outputs, signature.inputs, strict=True) if output}
    )
    inputs = [
        replace(t, name=f"{names[output]}:0") for output, t in zip(outputs, signature.inputs, strict=True) if output
    ]
    return flow, replace(signature, inputs=tuple(inputs))


def _fetched(
    flows: Dataflows, flow: Dataflow, outputs: Sequence[str], fetch: Sequence[str]
) -> tuple[Dataflow, tuple[str, ...]]:
    """A node inside a function is found once the calls are inlined."""
    if not all(name_among(written, flow.index) is not None for written in fetch):
        flow = inline_calls(flows, prune(flow, outputs) if outputs else flow, outputs)
    flow, numbers = find_nodes(Dataflows(replace(flow.graph, functions=())), fetch)
    return Dataflow(replace(flows.graph, nodes=flow.body, fates=flow.graph.fates), None, flows.catalog), tuple(
        dict.fromkeys(flow.nodes[number].name for number in numbers)
    )


def _listed(names: Sequence[str]) -> str:
    more = [f"{len(names) - 2:,} more"] if len(names) > 3 else names[2:]
    *others, last = map(shorten, [*names[:2], *more])
    return f"{', '.join(others)} and {last}" if others else last


def model_view(flows: Dataflows, start: Start) -> View:
    flow = prune(inline_calls(flows, start.flow, start.outputs), start.outputs)
    functions: dict[str, Function | None] = {}
    pending = list(flows.count_calls(flow.nodes))
    for name in pending:
        if name in functions:
            continue
        body = flows[name]
        if body.function and not (body.function.spec.attrs or body.missing or body.cycles):
            body = drop_lost_colocations(prune(inline_calls(flows, body), ()))
        functions[name] = body.function
        pending += flows.count_calls(body.nodes)
    return _view("model", flows, flow, {name: own for name, own in functions.items() if own}, start)


def optimized_view(flows: Dataflows, start: Start, *, with_values_only: bool = False) -> View:
    from graphstat.rewrites.optimize import optimize  # slow to import

    flow = start.flow
    if not (flow.missing or flow.cycles):  # TensorFlow refuses such a graph, and the prediction says why
        flow = optimize(flows, flow, start.outputs, with_values_only=with_values_only)
    functions = {name: flows.graph.function_by_name[name] for name in flows.reachable_functions(flow.nodes)}
    return _view("optimized", flows, flow, functions, start)


def _view(name: str, flows: Dataflows, flow: Dataflow, functions: Mapping[str, Function], start: Start) -> View:
    file, flow = flows.graph, drop_lost_colocations(flow)
    kept = tuple(functions[own] for own in dict.fromkeys(each.name for each in file.functions) if own in functions)
    present = {*flow.index, *(node.name for function in kept for node in function.nodes)}
    fates = {node.name: _PRUNED for _, nodes in file.bodies() for node in nodes if node.name not in present}
    fates |= {own: fate for own, fate in flow.graph.fates.items() if own not in present or fate.reason == "folded"}
    signatures = []
    if signature := start.signature:
        inputs, outputs = (
            [t for t in side if TensorRef.parse(t.name).node in flow.index]
            for side in (signature.inputs, signature.outputs)
        )
        signatures.append(Signature(signature.key, tuple(inputs), tuple(outputs)))
    graph = replace(file, nodes=flow.body, functions=kept, signatures=tuple(signatures), fates=fates)
    return View(name, graph, start, flows)
