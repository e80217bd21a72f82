"""Lays a file's marks over a prediction, so that the prediction's reasons explain them."""

from collections import Counter
from dataclasses import dataclass

from graphstat.xla.clustering import Clustering
from graphstat.xla.reasons import Reason, Verdict
from graphstat.xla.work import WorkGraph


@dataclass(frozen=True, slots=True)
class Difference:
    """A node that the prediction puts elsewhere than the file does."""

    name: str
    recorded: str | None
    predicted: str | None
    """The recorded cluster that its predicted one matches, `a cluster of its own`, or None for unclustered."""


def adopt_marks(work: WorkGraph, recorded: Clustering) -> tuple[Difference, ...]:
    """Clusters are matched by their members, the largest overlaps first."""
    nodes = [node for node in work.nodes if not node.is_implied]
    overlaps = Counter((node.cluster, recorded.cluster_of.get(node.name)) for node in nodes)
    matches: dict[str | None, str | None] = {None: None}
    taken: set[str | None] = {None}
    for (predicted, marked), _ in overlaps.most_common():
        if predicted not in matches and marked not in taken:
            matches[predicted] = marked
            taken.add(marked)
    differences = []
    for node in nodes:
        marked, expected = recorded.cluster_of.get(node.name), matches.get(node.cluster, "a cluster of its own")
        if marked != expected:
            differences.append(Difference(node.name, marked, expected))
        node.cluster = marked
        node.verdict = None if marked else node.verdict or Verdict(Reason.DIFFERS, "it would be in a cluster")
    return tuple(differences)
