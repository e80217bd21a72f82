"""Pairs the recorded clusters of two graphs by their members."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graphstat.xla.clustering import Cluster, cluster_order, match_clusters


@dataclass(frozen=True, slots=True)
class ClusterChange:
    old: tuple[str, ...]
    new: tuple[str, ...]
    change: str
    """`added`, `removed`, `split`, `merged`, `regrouped`, or `changed` for one that gained or lost nodes."""


def _overlaps(old: Sequence[Cluster], new: Sequence[Cluster]) -> Counter[tuple[str, str]]:
    home = {node: cluster.name for cluster in old for node in cluster.nodes}
    return Counter((cluster.name, home[node]) for cluster in new for node in cluster.nodes if node in home)


def old_names(old: Sequence[Cluster], new: Sequence[Cluster]) -> dict[str, str]:
    return match_clusters(_overlaps(old, new))


def cluster_changes(old: Sequence[Cluster], new: Sequence[Cluster]) -> Iterator[ClusterChange]:
    """One for each set of clusters that share nodes with one another."""
    members = {(side, c.name): set(c.nodes) for side, clusters in enumerate((old, new)) for c in clusters}
    links = defaultdict(list)
    for new_name, old_name in _overlaps(old, new):
        links[0, old_name].append((1, new_name))
        links[1, new_name].append((0, old_name))
    seen = set()
    for start in members:
        if start in seen:
            continue
        seen.add(start)
        tangle = [start]
        for cluster in tangle:
            fresh = [other for other in links[cluster] if other not in seen]
            seen.update(fresh)
            tangle += fresh
        olds, news = (tuple(sorted((name for s, name in tangle if s == side), key=cluster_order)) for side in (0, 1))
        if len(tangle) != 2 or members[tangle[0]] != members[tangle[1]]:
            kinds = {(0, 1): "added", (1, 0): "removed", (1, 1): "changed", (1, 2): "split", (2, 1): "merged"}
            yield ClusterChange(olds, news, kinds.get((min(len(olds), 2), min(len(news), 2)), "regrouped"))
