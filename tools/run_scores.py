"""How alike a model's predicted clusters are to those of a real run. Names differ, so clusters compare by their ops."""

from collections import Counter
from statistics import mean
from typing import NamedTuple

import graphstat

IDLE = {"Const", "Identity", "IdentityN", "NoOp"}


class Score(NamedTuple):
    overlap: float
    predicted: int
    real: int

    def __str__(self):
        return f"overlap {self.overlap:.3f}, {self.predicted} clusters for {self.real}"


def working_ops(clustering):
    return [Counter({op: n for op, n in cluster.ops.items() if op not in IDLE}) for cluster in clustering.clusters]


def score(model, dump):
    """Clusters are paired, the most alike first. The overlap is the ops that pairs share, over the larger total."""
    ours = working_ops(graphstat.find_clusters(graphstat.load(model), graphstat.ClusterOptions(target="cpu")))
    real = working_ops(graphstat.find_clusters(graphstat.load(dump)))
    pairs = [((a & b).total(), -(a | b).total(), i, j) for i, a in enumerate(ours) for j, b in enumerate(real)]
    shared, ours_paired, real_paired = 0, set(), set()
    for both, _, i, j in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
        if i not in ours_paired and j not in real_paired:
            shared += both
            ours_paired.add(i)
            real_paired.add(j)
    total = max(sum(map(Counter.total, ours)), sum(map(Counter.total, real)))
    return Score(shared / total if total else 1.0, len(ours), len(real))


def are_good(scores):
    overlaps, right = [own.overlap for own in scores], sum(own.predicted == own.real for own in scores)
    print(f"overlap: mean {mean(overlaps):.3f}, lowest {min(overlaps):.3f}; right count: {right} of {len(scores)}")
    return mean(overlaps) >= 0.95 and min(overlaps) >= 0.8 and right >= 0.9 * len(scores)
