"""Runs the four passes of TensorFlow's auto-clustering."""

from collections import defaultdict

from graphstat.analyses.clusters.clone_constants import clone_constants
from graphstat.analyses.clusters.clustering import AddedNode, Cluster, Clustering, Unclustered, cluster_order
from graphstat.analyses.clusters.decluster import partially_decluster
from graphstat.analyses.clusters.dynamic_slices import replace_dynamic_slices
from graphstat.analyses.clusters.mark import mark_for_compilation
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.graph.calls import Dataflows


def run_passes(flows: Dataflows, prediction: Prediction, stage: str, min_size: int, *, clone: bool = True) -> None:
    if clone:
        clone_constants(prediction)
    mark_for_compilation(flows, prediction, min_size)
    if stage == "final":
        replace_dynamic_slices(prediction)
        partially_decluster(flows, prediction)


def to_clustering(prediction: Prediction, stage: str) -> Clustering:
    members, cluster_of = defaultdict(list), {}
    unclustered, added = [], []
    for node in prediction.flow.nodes:
        if cluster := prediction.cluster_of.get(node.name):
            members[cluster].append(node)
            cluster_of[node.name] = cluster
        elif node.name not in prediction.implied:
            unclustered.append(Unclustered(node.name, node.op, prediction.exclusions[node.name].reason.value))
        if node.origin and node.origin.added:
            added.append(AddedNode(node.name, node.op, *node.origin.added))
    # A node that was replaced still answers to its name.
    cluster_of |= {old: cluster_of[new] for old, new in prediction.replaced_by.items() if new in cluster_of}
    return Clustering(
        source="predicted",
        clusters=tuple(Cluster.of(name, "xla", members[name]) for name in sorted(members, key=cluster_order)),
        unclustered=tuple(unclustered),
        cluster_of=cluster_of,
        function=prediction.function,
        target=prediction.target,
        stage=stage,
        added_nodes=tuple(added),
    )
