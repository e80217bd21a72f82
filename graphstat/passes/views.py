"""Builds the model view and the optimized view of a file. docs/views.md says what each is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import shorten
from graphstat.formats.containers import container_of
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.lookup import find_nodes, name_among
from graphstat.graph.signatures import default_signature, find_signature
from graphstat.ir.graph import Function, Graph, Node, Rewrite, SavedFunction, Signature, TensorRef
from graphstat.options import Selection
from graphstat.passes.entry import other_functions, saved_function
from graphstat.passes.inline import inline_calls, multiplying_functions
from graphstat.passes.inputs import as_main_graph, calling, feed
from graphstat.passes.prune import drop_lost_colocations, prune

_PRUNED = Rewrite("pruned")


class Start(NamedTuple):
    """The part of the file that a view is made from."""

    flow: Dataflow
    outputs: tuple[str, ...]
    """Names of nodes."""
    signature: Signature | None
    diagnostics: tuple[Diagnostic, ...] = ()
    """Which part it is. None if it is the whole main graph."""


class View(NamedTuple):
    name: str
    graph: Graph
    start: Start
    file: Dataflows
    keeps_calls: bool = False

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        how = [diagnostic("optimized")] if self.name == "optimized" else []
        how += [diagnostic("calls-multiply")] if self.keeps_calls else []
        return *self.start.diagnostics, *how


def find_start(flows: Dataflows, selection: Selection, likely_outputs: Callable[[], Sequence[str]]) -> Start:
    """A function if one is named. Else a signature, else a saved function, else the likely outputs."""
    graph, key, function = flows.graph, selection.signature, selection.function
    signature = default_signature(graph) if key is None else find_signature(graph, key)
    saved = saved_function(graph, function) if function is not None or signature is None else None
    if saved:
        start = _from_function(flows, saved, is_chosen=function is not None)
    elif signature:
        flow, signature = _fed(flows[None], signature)
        which = () if signature.is_implied else (diagnostic("signature", signature.key),)
        start = Start(flow, _nodes_of(signature), signature, which)
    else:
        start = Start(flows[None], () if selection.fetch else tuple(dict.fromkeys(likely_outputs())), None)
    flow, outputs = start.flow, start.outputs
    if selection.fetch:
        flow, outputs = _fetched(flows, flow, outputs, selection.fetch)
        return Start(prune(flow, outputs), outputs, start.signature, (diagnostic("fetched", _listed(outputs)),))
    if not any(name in flow.index for name in outputs):
        ends = tuple(node.name for node, own in zip(flow.nodes, flow.successors, strict=True) if not own)
        return Start(flow, ends, None)
    pruned = prune(flow, outputs)
    if start.signature or pruned is flow:
        return start._replace(flow=pruned)
    return Start(pruned, outputs, None, (diagnostic("likely-outputs", _listed(outputs)),))


def _from_function(flows: Dataflows, saved: SavedFunction, *, is_chosen: bool) -> Start:
    graph = flows.graph
    is_called = container_of(graph).holds_graph_def  # else its functions stand alone, and list their side effects
    flow, signature = (calling if is_called else as_main_graph)(flows, saved)
    effects = () if is_called else graph.function_by_name[saved.name].control_returns
    diagnostics = [diagnostic("function-needs", saved.path)]
    diagnostics += [diagnostic("no-signature")] if is_called and not is_chosen else []
    if others := [] if is_chosen else other_functions(graph, saved):
        diagnostics.append(diagnostic("other-functions", _listed(others, "or")))
    return Start(flow, tuple(dict.fromkeys([*_nodes_of(signature), *effects])), signature, tuple(diagnostics))


def _nodes_of(signature: Signature) -> tuple[str, ...]:
    outputs = (TensorRef.parse(tensor.name).node for tensor in signature.outputs)
    return tuple(dict.fromkeys([*outputs, *signature.targets]))


def _fed(flow: Dataflow, signature: Signature) -> tuple[Dataflow, Signature]:
    fed = [(output, tensor) for tensor in signature.inputs if (output := flow.resolve(tensor.name))]
    flow, names = feed(flow, {output: tensor.shape for output, tensor in fed})
    inputs = [replace(tensor, name=f"{names[output]}:0") for output, tensor in fed]
    return flow, replace(signature, inputs=tuple(inputs))


def _fetched(
    flows: Dataflows, flow: Dataflow, outputs: Sequence[str], fetch: Sequence[str]
) -> tuple[Dataflow, tuple[str, ...]]:
    """A node inside a function is found once the calls are inlined."""
    if not all(name_among(written, flow.index) is not None for written in fetch):
        flow = inline_calls(flows, prune(flow, outputs) if outputs else flow, outputs)
    flow, numbers = find_nodes(Dataflows(replace(flow.graph, functions=())), fetch)
    graph = replace(flows.graph, nodes=flow.body, rewrites=flow.graph.rewrites)
    return Dataflow(graph, None, flows.catalog), tuple(dict.fromkeys(flow.nodes[number].name for number in numbers))


def _listed(names: Sequence[str], last_joint: str = "and") -> str:
    more = [f"{len(names) - 2:,} more"] if len(names) > 3 else names[2:]
    *others, last = map(shorten, [*names[:2], *more])
    return f"{', '.join(others)} {last_joint} {last}" if others else last


def model_view(flows: Dataflows, start: Start) -> View:
    shared = multiplying_functions(flows, start.flow)
    flow = prune(inline_calls(flows, start.flow, start.outputs, shared), start.outputs)
    functions: dict[str, Function] = {}
    pending = list(flows.count_calls(flow.nodes))
    for name in pending:
        body = flows[name]
        if name in functions or body.function is None:
            continue
        if not (body.function.spec.attrs or body.missing or body.cycles):
            body = drop_lost_colocations(prune(inline_calls(flows, body, (), shared), ()))
        functions[name] = body.function or flows.graph.function_by_name[name]
        pending += flows.count_calls(body.nodes)
    return _view("model", flows, flow, functions, start)._replace(keeps_calls=bool(shared))


def _with_regions(nodes: tuple[Node, ...], bodies: Mapping[str, Function]) -> tuple[Node, ...]:
    """Each with its regions as they were rewritten."""
    return tuple(
        replace(node, regions=tuple(_rewritten(own.name, bodies) for own in node.regions)) if node.regions else node
        for node in nodes
    )


def _rewritten(name: str, bodies: Mapping[str, Function]) -> Function:
    return replace(bodies[name], nodes=_with_regions(bodies[name].nodes, bodies))


def optimized_view(flows: Dataflows, start: Start, *, with_values_only: bool = False) -> View:
    from graphstat.passes.optimize import optimize  # slow to import

    flow = start.flow
    if not (flow.missing or flow.cycles):  # TensorFlow refuses such a graph, and the prediction says why
        flow = optimize(flows, flow, start.outputs, with_values_only=with_values_only)
    functions = {name: flows.graph.function_by_name[name] for name in flows.reachable_functions(flow.nodes)}
    return _view("optimized", flows, flow, functions, start)


def _view(name: str, flows: Dataflows, flow: Dataflow, functions: Mapping[str, Function], start: Start) -> View:
    file, flow = flows.graph, drop_lost_colocations(flow)
    library = dict.fromkeys(function.name for function in file.functions)
    kept = tuple(_rewritten(own, functions) for own in library if own in functions)
    present = {*flow.index, *(node.name for function in functions.values() for node in function.nodes)}
    rewrites = {node.name: _PRUNED for _, nodes in file.bodies() for node in nodes if node.name not in present}
    recorded = flow.graph.rewrites.items()
    rewrites |= {own: rewrite for own, rewrite in recorded if own not in present or rewrite.reason == "folded"}
    signatures = []
    if signature := start.signature:
        sides = signature.inputs, signature.outputs
        inputs, outputs = (tuple(t for t in side if TensorRef.parse(t.name).node in flow.index) for side in sides)
        signatures.append(replace(signature, inputs=inputs, outputs=outputs))
    body = _with_regions(flow.body, functions)
    graph = replace(file, nodes=body, functions=kept, signatures=tuple(signatures), rewrites=rewrites)
    return View(name, graph, start, flows)
