"""Finds the node that a user names: as `x`, `x:0` or `^x`, in the main graph or in the one function that has it."""

from collections.abc import Collection, Iterable, Sequence

from graphstat.errors import GraphstatError, shorten, suggestions
from graphstat.graph.calls import Dataflows, find_function
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.signatures import Needed
from graphstat.ir.graph import Graph, Rewrite, TensorRef

# These codes are stable, as `why` gives them. docs/views.md lists them.
REWRITES = {
    "pruned": "doesn't run, as the outputs don't need it",
    "renamed": "shares its name with other nodes, so each is named after its call",
    "inlined": "is a call, and its function's nodes have taken its place",
    "lowered": "has become Switch and Merge nodes around the nodes of its functions",
    "folded": "is computed before the run, and folded into a constant",
    "merged": "repeats the work of another node, and is merged into that",
    "simplified": "isn't needed once the arithmetic around it is simplified",
    "bypassed": "only hands on its input or its turn, and is bypassed",
    "unread": "gives a result that nothing reads, and is dropped",
}


def name_among(written: str, names: Collection[str]) -> str | None:
    return next((name for name in (written, TensorRef.parse(written).node) if name in names), None)


def find_nodes(
    flows: Dataflows, written: Sequence[str], function: str | None = None, needed: Needed | None = None
) -> tuple[Dataflow, list[int]]:
    """The one body that has them all, and their numbers there. With `needed`, only among what a signature needs."""
    bodies = _names_by_body(flows, needed)
    written = [holder_of(flows, one) for one in written]
    written = [_in_view(flows.graph, one, bodies.values()) for one in written]
    if function is not None:
        find_function(flows.graph, function)
        if needed:
            needed.require_call(function)
        bodies = {function: bodies[function]}
    holders = [body for body, names in bodies.items() if all(name_among(one, names) is not None for one in written)]
    if flows.graph.entry_function in holders and None not in holders:  # every function has a %0
        holders = [flows.graph.entry_function]
    if None in holders or len(holders) == 1:
        bodies = {holders[0]: bodies[holders[0]]}
    found = [_find(one, bodies) for one in written]
    homes = sorted({shorten(body or "the main graph") for body, _ in found})
    if len(homes) > 1:
        raise GraphstatError(f"Edges stay within one body, but those nodes are in {' and '.join(homes)}.")
    flow = flows[found[0][0]]
    return flow, [flow.index[name] for _, name in found]


def holder_of(flows: Dataflows, written: str) -> str:
    """Where a format names its tensors, a tensor's name stands for the node that gives it."""
    typed = (node for _, nodes in flows.graph.bodies() if nodes and nodes[0].result_types for node in nodes)
    named = (node.name for node in typed if any(own.name == written for own in node.result_types or ()))
    return next(named, written)


def rewrite_of(graph: Graph, written: str) -> tuple[str, Rewrite] | None:
    """For a node of the file that a view's rewrites changed: its name, and what they did. A successor is a last one."""
    name = name_among(written, graph.rewrites)
    if name is None:
        return None
    rewrite = last = graph.rewrites[name]
    # What became of the first of several namesakes says more.
    if rewrite.reason == "renamed" and rewrite.successor in graph.rewrites:
        rewrite = last = graph.rewrites[rewrite.successor or ""]
    for _ in graph.rewrites:  # a name may be used again, so the chain could be a circle
        if last.successor not in graph.rewrites or graph.rewrites[last.successor or ""].reason == "folded":
            break
        last = graph.rewrites[last.successor or ""]
    return name, rewrite._replace(successor=last.successor)


def rewrite_in_words(name: str, rewrite: Rewrite) -> str:
    onward = f" See {shorten(rewrite.successor)}." if rewrite.successor else ""
    return f"{shorten(name)} {REWRITES[rewrite.reason]}.{onward}"


def _in_view(graph: Graph, written: str, bodies: Iterable[Collection[str]]) -> str:
    """The node that stands for this one of the file."""
    found = rewrite_of(graph, written)
    if found is None or any(name_among(written, names) is not None for names in bodies):
        return written
    if found[1].successor is None:
        raise GraphstatError(f"{rewrite_in_words(*found)} Try --view file.")
    return found[1].successor


def _names_by_body(flows: Dataflows, needed: Needed | None) -> dict[str | None, Collection[str]]:
    graph = flows.graph
    main = graph.nodes if needed is None else [graph.nodes[number] for number in sorted(needed.nodes)]
    bodies: dict[str | None, Collection[str]] = {None: dict.fromkeys(node.name for node in main)}
    for function in graph.all_functions:
        if needed is None or function.name in needed.functions:
            bodies.setdefault(function.name, dict.fromkeys(node.name for node in function.nodes + function.arguments))
    return bodies


def _find(written: str, bodies: dict[str | None, Collection[str]]) -> tuple[str | None, str]:
    found = [(body, name) for body, names in bodies.items() if (name := name_among(written, names)) is not None]
    if not found:
        known = (name for names in bodies.values() for name in names)
        hint = suggestions(TensorRef.parse(written).node, known)
        raise GraphstatError(f"No node is named {shorten(written)}.{hint}")
    if len(found) > 1 and found[0][0] is not None:
        functions = shorten(", ".join(str(body) for body, _ in found), 400)
        problem = f"{len(found)} functions have a node named {shorten(written)}."
        raise GraphstatError(f"{problem} Pick one with --function: {functions}")
    return found[0]
