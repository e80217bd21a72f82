"""Pairs the recorded clusters of two graphs by their members."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graphstat.analyses.clusters.clustering import Cluster, cluster_order
from graphstat.graph import walks

_OLD, _NEW = 0, 1
# By how many old and new clusters there are, where 2 is two or more.
_CHANGES = {
    (0, 1): "added",
    (1, 0): "removed",
    (1, 1): "changed",
    (1, 2): "split",
    (2, 1): "merged",
    (2, 2): "regrouped",
}


@dataclass(frozen=True, slots=True)
class ClusterChange:
    old: tuple[str, ...]
    new: tuple[str, ...]
    change: str
    """`added`, `removed`, `split`, `merged`, `regrouped`, or `changed` for one that gained or lost nodes."""


def overlaps(old: Sequence[Cluster], new: Sequence[Cluster]) -> Counter[tuple[str, str]]:
    home = {node: cluster.name for cluster in old for node in cluster.nodes}
    return Counter((cluster.name, home[node]) for cluster in new for node in cluster.nodes if node in home)


def cluster_changes(old: Sequence[Cluster], new: Sequence[Cluster]) -> Iterator[ClusterChange]:
    """One for each set of clusters that share nodes with one another."""
    members = {(side, cluster.name): set(cluster.nodes) for side, both in enumerate((old, new)) for cluster in both}
    links = [((_OLD, old_name), (_NEW, new_name)) for new_name, old_name in overlaps(old, new)]
    for linked in walks.components(walks.digraph(members, links)) if members else ():
        olds, news = (sorted((name for s, name in linked if s == side), key=cluster_order) for side in (_OLD, _NEW))
        change = _CHANGES[min(len(olds), 2), min(len(news), 2)]
        if change != "changed" or members[_OLD, olds[0]] != members[_NEW, news[0]]:
            yield ClusterChange(tuple(olds), tuple(news), change)
