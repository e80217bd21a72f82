"""What is left between the clusters."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from graphstat.analyses.clusters.clustering import LeftOut
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Reason
from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow


class Surroundings(NamedTuple):
    """The nodes that lead to a cluster, and those that a cluster leads to, within one turn of any loop."""

    before: set[str]
    after: set[str]

    @classmethod
    def of(cls, flow: Dataflow, cluster_of: Mapping[str, str]) -> "Surroundings":
        clustered = [number for number, node in enumerate(flow.nodes) if node.name in cluster_of]
        reached = (walk(flow.forward_digraph, clustered) for walk in (walks.ancestors, walks.descendants))
        return cls(*({flow.nodes[number].name for number in numbers} for numbers in reached))

    def is_between(self, name: str) -> bool:
        return name in self.before and name in self.after


def group_left_out(prediction: Prediction, surroundings: Surroundings) -> tuple[LeftOut, ...]:
    """Those that split clusters come first. Among them, a group that is merely too small comes after the causes."""
    groups = defaultdict(list)
    for node in prediction.flow.nodes:
        if node.name in prediction.exclusions and node.name not in prediction.implied:
            groups[prediction.exclusions[node.name].reason.value, node.op].append(node.name)
    rows = []
    for (reason, op), names in groups.items():
        between = list(filter(surroundings.is_between, names))
        rows.append(LeftOut(reason, op, len(names), len(between), (between or names)[0]))

    def rank(row: LeftOut) -> tuple[object, ...]:
        return not row.between_clusters, row.reason == Reason.TOO_SMALL, -row.between_clusters, -row.nodes, row.op

    return tuple(sorted(rows, key=rank))
