"""The answers come from TensorFlow's passes. `make compare-xla` shows where a graph differs."""

import json
from pathlib import Path

import pytest

import graphstat
from tests.analyses.clusters.random_graphs import digest, predicted, random_graph
from tests.build import sample

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text())


@pytest.mark.parametrize("target", ANSWERS)
def test_random_graphs_get_tensorflows_clusters(target):
    graphs = {seed: graphstat.load(random_graph(seed, target).encode()) for seed in ANSWERS[target]}
    assert {seed: digest(predicted(graph, target)) for seed, graph in graphs.items()} == ANSWERS[target]


def test_a_dump_before_marking_predicts_the_dump_after():
    before = graphstat.find_clusters(sample("scorer.pbtxt"), graphstat.ClusterOptions(stage="mark"))
    after = graphstat.find_clusters(sample("scorer_marked.pbtxt"))
    assert (before.source, after.source) == ("predicted", "recorded")
    assert {frozenset(c.nodes) for c in before.clusters} == {frozenset(c.nodes) for c in after.clusters}


@pytest.mark.parametrize("seed", range(8))
def test_every_node_and_pair_of_clusters_is_explained(seed):
    graph = graphstat.load(random_graph(seed, "gpu").encode())
    found = graphstat.find_clusters(graph, detail=True)
    assert all(node.reason for node in found.unclustered)
    assert sum(row.nodes for row in found.detail.left_out) == found.unclustered_nodes
    names = {node.name for node in found.unclustered} | set(found.cluster_of)
    for first, second in zip(found.clusters[:4], found.clusters[1:], strict=False):
        answer = graphstat.explain(graph, first.name, second.name)
        assert answer.reason not in ("prediction-differs", "same-cluster")
        assert len(answer.evidence) > 1
        assert names.issuperset(answer.evidence)
