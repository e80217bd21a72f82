"""Folds nodes by cluster, and what is unclustered by where it lies."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from graphstat.dataflow import Dataflow, reach
from graphstat.drawing.scopes import Fold
from graphstat.xla.clustering import Clustering
from graphstat.xla.reasons import Reason


def fold_by_cluster(flow: Dataflow, numbers: Sequence[int], clustering: Clustering, boxes: int) -> list[Fold]:
    cluster_of = {n: name for n, node in enumerate(flow.nodes) if (name := clustering.cluster_of.get(node.name))}
    after, before = reach(cluster_of, flow.successors), reach(cluster_of, flow.predecessors)
    groups: dict[str, list[int]] = defaultdict(list)
    between = []
    for number in numbers:
        if number in cluster_of:
            groups[cluster_of[number]].append(number)
        elif number in after and number in before:
            between.append(number)
        else:
            place = (
                "before the clusters" if number in before else "after the clusters" if number in after else "elsewhere"
            )
            groups[f"unclustered, {place}" if cluster_of else "unclustered"].append(number)
    reasons = {row.name: Reason(row.reason) for row in clustering.unclustered if row.reason}
    obstacles = _by_neighbours(flow, between, cluster_of)
    if len(groups) + len(obstacles) > boxes:
        by_reason = defaultdict(list)
        for number in between:
            by_reason[reasons.get(flow.nodes[number].name)].append(number)
        obstacles = list(by_reason.values())
    folds = [Fold(title, members) for title, members in groups.items()]
    for members in obstacles:
        counts = Counter(reasons[name] for n in members if (name := flow.nodes[n].name) in reasons)
        causes = sorted(counts, key=lambda reason: (reason is Reason.TOO_SMALL, -counts[reason]))
        title = flow.nodes[members[0]].name if len(members) == 1 else "between clusters"
        folds.append(Fold(title, members, is_obstacle=True, remark="; ".join(reason.label for reason in causes[:2])))
    return folds


def _by_neighbours(flow: Dataflow, between: list[int], cluster_of: dict[int, str]) -> list[list[int]]:
    """Connected pieces, with those together that have the same clusters before and after them."""
    unseen = set(between)
    neighbours = [
        [o for o in (*flow.predecessors[n], *flow.successors[n]) if o in unseen] if n in unseen else []
        for n in range(len(flow.nodes))
    ]
    pieces: dict[Hashable, list[int]] = defaultdict(list)
    for start in between:
        if start in unseen:
            piece = reach([start], neighbours)
            unseen -= piece
            sides = (flow.predecessors, flow.successors)
            key = tuple(frozenset(cluster_of[o] for n in piece for o in edges[n] if o in cluster_of) for edges in sides)
            pieces[key] += sorted(piece)
    return list(pieces.values())
