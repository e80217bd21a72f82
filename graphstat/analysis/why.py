"""Why is this node unclustered? Why are these two apart?"""

from dataclasses import replace

from graphstat.analysis.clusters import DEFAULT_OPTIONS, ClusterOptions, Study, study
from graphstat.dataflow import Dataflow, Dataflows
from graphstat.entry import find_nodes, focus
from graphstat.errors import GraphstatError, shorten, suggestions
from graphstat.model.graph import Graph, TensorRef
from graphstat.xla.clustering import cluster_named
from graphstat.xla.explain import Explanation, explain_cluster, explain_node, explain_pair
from graphstat.xla.work import WorkNode


def explain(
    graph: Graph,
    node: str,
    other: str | None = None,
    options: ClusterOptions = DEFAULT_OPTIONS,
    *,
    function: str | None = None,
    signature: str | None = None,
) -> Explanation:
    """`node` and `other` each name a node, one that the passes add, or a cluster."""
    flows = Dataflows(graph)
    flow, notes = focus(flows, function, signature)
    if function is None and (home := _elsewhere(flows, flow, [node] if other is None else [node, other])):
        flow, notes = home, [f"This is about {f'the function {home.name}' if home.name else 'the main graph'}."]
    studied = study(flows, flow, options)
    first, is_cluster = _find(studied, node)
    if other is not None:
        explanation = explain_pair(studied.work, first, _find(studied, other)[0])
    elif is_cluster and first.cluster:
        explanation = explain_cluster(studied.work, first.cluster)
    else:
        explanation = explain_node(studied.work, first)
    for difference in studied.differences or ():
        if difference.name == first.name:
            notes.append(f"The prediction has {first.name} elsewhere: {difference.predicted or 'unclustered'}.")
    return replace(explanation, notes=(*notes, *studied.clustering.notes))


def _elsewhere(flows: Dataflows, flow: Dataflow, given: list[str]) -> Dataflow | None:
    """The body of those that are nodes of the file, if it is another."""
    everywhere = {node.name for _, nodes in flows.graph.bodies() for node in nodes}
    own = [written for written in given if {written, TensorRef.parse(written).node} & everywhere]
    is_here = all({written, TensorRef.parse(written).node} & flow.index.keys() for written in own)
    return None if is_here else find_nodes(flows, own)[0]


def _find(studied: Study, written: str) -> tuple[WorkNode, bool]:
    """The node or one of the cluster's, and whether it is a cluster that was named."""
    work = studied.work
    nodes = {node.name: node for node in work.nodes}
    for name in (written, TensorRef.parse(written).node):
        while name in work.successor_of:
            name = work.successor_of[name].name
        if name in nodes:
            return nodes[name], False
    clusters = {node.cluster: node for node in reversed(work.nodes) if node.cluster}
    if (cluster := cluster_named(written, clusters)) is not None:
        return clusters[cluster], True
    where = f" in {shorten(work.flow.name)}" if work.flow.name else ""
    hint = suggestions(written, [*nodes, *clusters])
    raise GraphstatError(f"No node or cluster{where} is named {shorten(written)}.{hint}")
