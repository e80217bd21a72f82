"""The layout of TensorFlow's `.golden_summary` files, byte for byte."""

from collections.abc import Mapping

from graphstat.xla.clustering import Clustering, cluster_number, histogram


def golden_lines(clustering: Clustering) -> list[str]:
    lines = [
        f"Clustered nodes: {clustering.clustered_nodes}",
        f"Unclustered nodes: {clustering.unclustered_nodes}",
        f"Number of clusters: {len(clustering.clusters)}",
        "",
    ]
    if clustering.unclustered:
        lines += _block("unclustered", histogram(node.op for node in clustering.unclustered))
    for cluster in clustering.clusters:
        lines += _block(f"cluster {cluster_number(cluster.name) or cluster.name}", cluster.ops)
    return lines


def _block(title: str, ops: Mapping[str, int]) -> list[str]:
    return [f"{title} size {sum(ops.values())}", *(f" {op} {count}" for op, count in ops.items())]
