"""Groups nodes by cluster, and what is unclustered by where it lies."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence

from graphstat.analyses.clusters.clustering import Clustering
from graphstat.analyses.clusters.detail import Surroundings
from graphstat.analyses.clusters.reasons import Reason
from graphstat.commands.draw.scopes import Group
from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow


def group_by_cluster(
    flow: Dataflow, numbers: Sequence[int], clustering: Clustering, surroundings: Surroundings, boxes: int
) -> list[Group]:
    cluster_of = {n: name for n, node in enumerate(flow.nodes) if (name := clustering.cluster_of.get(node.name))}
    by_title: dict[str, list[int]] = defaultdict(list)
    between = []
    for number in numbers:
        name = flow.nodes[number].name
        if number in cluster_of:
            by_title[cluster_of[number]].append(number)
        elif surroundings.is_between(name):
            between.append(number)
        else:
            by_title[f"unclustered, {_place(name, surroundings)}" if cluster_of else "unclustered"].append(number)
    reasons = {row.name: Reason(row.reason) for row in clustering.unclustered if row.reason}
    obstacles = _by_neighbours(flow, between, cluster_of)
    if len(by_title) + len(obstacles) > boxes:
        by_reason = defaultdict(list)
        for number in between:
            by_reason[reasons.get(flow.nodes[number].name)].append(number)
        obstacles = list(by_reason.values())
    groups = [Group(title, members) for title, members in by_title.items()]
    for members in obstacles:
        counts = Counter(reasons[name] for n in members if (name := flow.nodes[n].name) in reasons)
        causes = sorted(counts, key=lambda reason: (reason is Reason.TOO_SMALL, -counts[reason]))
        title = flow.nodes[members[0]].name if len(members) == 1 else "between clusters"
        groups.append(Group(title, members, is_obstacle=True, remark="; ".join(reason.label for reason in causes[:2])))
    return groups


def _place(name: str, surroundings: Surroundings) -> str:
    if name in surroundings.before:
        return "before the clusters"
    return "after the clusters" if name in surroundings.after else "elsewhere"


def _by_neighbours(flow: Dataflow, between: list[int], cluster_of: Mapping[int, str]) -> list[list[int]]:
    """Connected pieces, with those together that have the same clusters before and after them."""
    inside = set(between)
    edges = [(source, number) for number in between for source in flow.predecessors[number] if source in inside]
    pieces: dict[Hashable, list[int]] = defaultdict(list)
    for piece in walks.components(walks.digraph(between, edges)):
        before = frozenset(cluster_of.get(other) for number in piece for other in flow.predecessors[number])
        after = frozenset(cluster_of.get(other) for number in piece for other in flow.successors[number])
        pieces[before - {None}, after - {None}] += sorted(piece)
    return list(pieces.values())
