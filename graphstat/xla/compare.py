"""Lays a file's marks over a prediction, so that the prediction's reasons explain them."""

from collections import Counter
from dataclasses import dataclass

from graphstat.xla.clustering import Clustering, match_clusters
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
    nodes = [node for node in work.nodes if not node.is_implied]
    marks = recorded.cluster_of
    matches = match_clusters(Counter((n.cluster, marks[n.name]) for n in nodes if n.cluster and n.name in marks))
    differences = []
    for node in nodes:
        marked, expected = marks.get(node.name), node.cluster and matches.get(node.cluster, "a cluster of its own")
        if marked != expected:
            differences.append(Difference(node.name, marked, expected))
        node.cluster = marked
        node.verdict = None if marked else node.verdict or Verdict(Reason.DIFFERS, "it would be in a cluster")
    return tuple(differences)
