"""The fusions of a compiled module are its clusters."""

from graphstat.analyses.clusters.clustering import Cluster, Clustering, Unclustered, cluster_order
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.formats.dump_names import compiled_file
from graphstat.graph import walks
from graphstat.graph.calls import Dataflows, calls
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.selection import Part
from graphstat.ir.graph import Function, Graph, Node
from graphstat.ops.families import FUSION


def read_fusions(flows: Dataflows, flow: Dataflow) -> Clustering:
    """Of the body and all that it runs. A function that an op applies to scalars is a part of that op."""
    graph = flows.graph

    def called(name: str | None) -> list[str]:
        return [call.function.name for node in flows[name].nodes for call in calls(graph, node)]

    bodies = {name: _instructions(graph, flows[name].function) for name in walks.breadth_first([flow.name], called)}
    clusters, names = [], dict[str | None, dict[str, str]]()
    for body, nodes in bodies.items():
        for node in (node for node in nodes if node.kind == FUSION):
            for call in calls(graph, node):
                clusters.append(Cluster.of(node.name, "fusion", bodies[call.function.name], call.function.name))
                names.setdefault(body, {})[node.name] = node.name
    fused = {cluster.function for cluster in clusters}
    unclustered = [
        Unclustered(node.name, node.op, function=None if body == flow.name else body)
        for body, nodes in bodies.items()
        for node in nodes
        if not (body in fused or node.name in names.get(body, ()))
    ]
    return Clustering(
        source="recorded",
        clusters=tuple(sorted(clusters, key=lambda cluster: cluster_order(cluster.name))),
        unclustered=tuple(unclustered),
        cluster_of=names.pop(flow.name, {}),
        cluster_of_inner=names,
        function=flow.name,
        diagnostics=() if clusters else (_why_none(graph),),
    )


def _instructions(graph: Graph, function: Function | None) -> list[Node]:
    return Part.whole(graph, function).operators


def _why_none(graph: Graph) -> Diagnostic:
    compiled = compiled_file(graph.file)
    if compiled == graph.file or any(node.kind == FUSION for _, nodes in graph.bodies() for node in nodes):
        return diagnostic("nothing-fused")
    return diagnostic("not-fused-yet", compiled) if compiled else diagnostic("no-fusions")
