"""Runs the four passes of TensorFlow's auto-clustering."""

from collections import defaultdict

from graphstat.dataflow import Dataflow, Dataflows
from graphstat.xla.clone_constants import clone_constants
from graphstat.xla.clustering import AddedNode, Cluster, Clustering, Unclustered, cluster_order, histogram
from graphstat.xla.decluster import partially_decluster
from graphstat.xla.dynamic_slices import rewrite_dynamic_slices
from graphstat.xla.mark import mark_for_compilation
from graphstat.xla.work import WorkGraph


def run_passes(
    flows: Dataflows, flow: Dataflow, target: str, stage: str, min_size: int, *, clone: bool = True
) -> WorkGraph:
    work = WorkGraph(flow, target)
    if clone:
        clone_constants(work)
    mark_for_compilation(flows, work, min_size)
    if stage == "final":
        rewrite_dynamic_slices(work)
        partially_decluster(flows, work)
    return work


def to_clustering(work: WorkGraph, stage: str) -> Clustering:
    nodes = [node for node in work.nodes if not node.is_implied]
    members = defaultdict(list)
    for node in nodes:
        if node.cluster:
            members[node.cluster].append(node)
    named = {node.name: node for node in nodes} | work.successor_of
    return Clustering(
        source="predicted",
        clusters=tuple(
            Cluster(name, "xla", tuple(n.name for n in members[name]), histogram(n.op for n in members[name]))
            for name in sorted(members, key=cluster_order)
        ),
        unclustered=tuple(Unclustered(node.name, node.op, node.verdict.reason.value) for node in nodes if node.verdict),
        cluster_of={name: node.cluster for name, node in named.items() if node.cluster},
        function=work.flow.name,
        target=work.target,
        stage=stage,
        added_nodes=tuple(AddedNode(n.name, n.op, n.origin, n.added_by) for n in nodes if n.origin and n.added_by),
    )
