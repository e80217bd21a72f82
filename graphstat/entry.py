"""Where to start in a graph: a signature and what it needs, or a node that the user names."""

from collections.abc import Sequence
from dataclasses import replace

from graphstat.calls import calls, reachable_functions
from graphstat.dataflow import Dataflow, Dataflows, reach
from graphstat.errors import GraphstatError, shorten, suggestions
from graphstat.model.graph import Graph, Node, Signature, TensorRef
from graphstat.registry.families import (
    ARGUMENTS,
    CONSTANTS,
    IDENTITIES,
    PARTITIONED_CALLS,
    PLACEHOLDERS,
    SAVER_FUNCTIONS,
    VARIABLES,
)

_AROUND_A_CALL = (
    PLACEHOLDERS | ARGUMENTS | CONSTANTS | VARIABLES | IDENTITIES | {"NoOp", "HashTableV2", "MutableHashTableV2"}
)


def find_signature(graph: Graph, key: str) -> Signature:
    for signature in graph.signatures:
        if signature.key == key:
            return signature
    known = shorten(", ".join(signature.key for signature in graph.signatures), 300)
    raise GraphstatError(f"No signature is named {shorten(key)}. The file has {known or 'none'}.")


def public_signatures(graph: Graph) -> list[Signature]:
    """The default one first."""
    return sorted((s for s in graph.signatures if not s.is_internal), key=lambda s: s.key != "serving_default")


def default_signature(graph: Graph) -> Signature | None:
    return next((signature for signature in public_signatures(graph) if signature.outputs), None)


def needed_by(main: Dataflow, signature: Signature, *, stop_at_inputs: bool = True) -> set[int]:
    inputs, outputs = (
        {main.index[name] for tensor in tensors if (name := TensorRef.parse(tensor.name).node) in main.index}
        for tensors in (signature.inputs, signature.outputs)
    )
    return reach(outputs, main.predecessors, stops=inputs if stop_at_inputs else ())


def _nodes_behind(main: Dataflow, signature: Signature) -> tuple[Node, ...]:
    """They make a graph with no missing input."""
    return tuple(main.nodes[number] for number in sorted(needed_by(main, signature, stop_at_inputs=False)))


def focus(flows: Dataflows, function: str | None, signature: str | None) -> tuple[Dataflow, list[str]]:
    """The one body that a command about structure looks at, and a note if the user didn't name it."""
    graph = flows.graph
    chosen = default_signature(graph) if signature is None else find_signature(graph, signature)
    if function is not None or chosen is None:
        return flows[function], []
    main = flows[None]
    nodes = _nodes_behind(main, chosen)
    if name := _only_callee(graph, nodes):
        return flows[name], [f"Signature {chosen.key} is one call, so this is its function, {name}."]
    if len(nodes) in (0, len(main.nodes)):
        return main, []
    note = f"These are the {len(nodes):,} of {len(main.nodes):,} nodes that signature {chosen.key} needs."
    return Dataflow(replace(graph, nodes=nodes), None, flows.catalog), [note]


def behind_calls(flow: Dataflow) -> list[str]:
    """A note that names the function to look at, if most of the work is in functions."""
    called = [flow.graph.function_by_name[name] for name in sorted(reachable_functions(flow.graph, flow.nodes))]
    called = [function for function in called if not function.name.startswith(SAVER_FUNCTIONS)]
    if sum(len(function.nodes) for function in called) <= flow.arguments.start:
        return []
    largest = max(called, key=lambda function: len(function.nodes))
    return [f"Most ops are behind calls, and a call is one node here. Try --function {largest.name}"]


def past_wrappers(flows: Dataflows, flow: Dataflow) -> Dataflow:
    """The first body under this one that is more than one call."""
    seen = {flow.name}
    while (name := _only_callee(flows.graph, flow.nodes)) and name not in seen:
        seen.add(name)
        flow = flows[name]
    return flow


def _only_callee(graph: Graph, nodes: Sequence[Node]) -> str | None:
    work = [node for node in nodes if node.op not in _AROUND_A_CALL]
    is_one_call = len(work) == 1 and (work[0].op in PARTITIONED_CALLS or work[0].op in graph.function_by_name)
    return called[0].function.name if is_one_call and (called := calls(graph, work[0])) else None


def narrow(graph: Graph, signature: str | None) -> Graph:
    """Only the nodes that the signature needs, and the functions that they call."""
    if signature is None:
        return graph
    chosen = find_signature(graph, signature)
    nodes = _nodes_behind(Dataflows(graph)[None], chosen)
    called = reachable_functions(graph, nodes)
    functions = tuple(function for function in graph.functions if function.name in called)
    return replace(graph, nodes=nodes, functions=functions, signatures=(chosen,))


def find_node(flows: Dataflows, written: str, function: str | None = None) -> tuple[Dataflow, int]:
    """`x`, `x:0` or `^x`: in the function if one is given, else in the main graph or the one function that has it."""
    names = (written, TensorRef.parse(written).node)
    flow = flows[function]
    if function is None and not any(name in flow.index for name in names):
        holders = [f.name for f in flows.graph.functions if any(node.name in names for node in f.nodes + f.arguments)]
        if len(holders) > 1:
            raise GraphstatError(
                f"{len(holders)} functions have a node named {shorten(written)}. "
                f"Pick one with --function: {shorten(', '.join(holders), 400)}"
            )
        flow = flows[holders[0]] if holders else flow
    for name in names:
        if name in flow.index:
            return flow, flow.index[name]
    everywhere = (node.name for _, nodes in flows.graph.bodies() for node in nodes)
    known = flow.index if function is not None else dict.fromkeys(everywhere)
    raise GraphstatError(f"No node is named {shorten(written)}.{suggestions(names[1], known)}")


def find_nodes(flows: Dataflows, written: Sequence[str], function: str | None = None) -> tuple[Dataflow, list[int]]:
    """Several nodes, in the one body that has them all."""
    if function is None:
        spellings = [{name, TensorRef.parse(name).node} for name in written]
        if not all(names & flows[None].index.keys() for names in spellings):
            bodies = ((f.name, {node.name for node in f.nodes + f.arguments}) for f in flows.graph.functions)
            holders = [name for name, own in bodies if all(names & own for names in spellings)]
            function = holders[0] if len(holders) == 1 else None
    found = [find_node(flows, name, function) for name in written]
    if len(homes := sorted({shorten(flow.name or "the main graph") for flow, _ in found})) > 1:
        raise GraphstatError(f"Edges stay within one body, but those nodes are in {' and '.join(homes)}.")
    return found[0][0], [number for _, number in found]
