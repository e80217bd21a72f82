import random

import networkx
import pytest

from graphstat.analyses.clusters.contraction import OrderedGraph
from graphstat.graph import walks

CHAIN = walks.digraph("abcde", ["ab", "bc", "cd"])


def random_dag(rng, size):
    order = rng.sample(range(size), size)
    return [(order[first], order[second]) for second in range(size) for first in range(second) if rng.random() < 0.2]


def test_reachability_counts_hops_and_includes_the_start():
    assert walks.descendants(CHAIN, "b") == set("bcd")
    assert walks.ancestors(CHAIN, "d", hops=2) == set("bcd")
    assert walks.ancestors(walks.without(CHAIN, edges=[("b", "c")]), "d") == set("cd")


def test_paths_and_components():
    assert (walks.shortest_path(CHAIN, "a", "dc"), walks.shortest_path(CHAIN, "d", "a")) == (list("abc"), [])
    assert walks.components(CHAIN) == [set("abcd"), {"e"}]
    assert walks.spanning_edges([(1, 2), (3, 2), (1, 3), (3, 4)]) == [(1, 2), (3, 2), (3, 4)]


def test_each_cycle_is_a_shortest_one_through_its_first_vertex():
    edges = [(0, 1), (1, 2), (2, 3), (3, 0), (1, 0), (3, 4), (4, 4), (4, 5)]
    assert walks.cycles(walks.digraph(range(6), edges)) == [[0, 1], [4]]


@pytest.mark.parametrize("seed", range(20))
def test_the_order_is_that_of_networkx(seed):
    graph = walks.digraph(range(30), random_dag(random.Random(seed), 30))
    order = walks.topological_order([list(graph.predecessors(vertex)) for vertex in graph])
    assert order == list(networkx.lexicographical_topological_sort(graph))


@pytest.mark.parametrize("seed", range(20))
def test_contraction_refuses_just_the_edges_that_would_make_a_cycle(seed):
    rng = random.Random(seed)
    edges = random_dag(rng, 25)
    ordered, plain = OrderedGraph(range(25)), walks.digraph(range(25), edges)
    assert all(ordered.add_edge(*edge) for edge in edges)
    assert not any(ordered.add_edge(target, source) for source, target in edges)
    for _ in range(20):
        source, target = rng.choice(sorted(plain.edges))
        has_detour = networkx.has_path(walks.without(plain, edges=[(source, target)]), source, target)
        kept = ordered.contract(source, target)
        assert (kept is None) == has_detour
        if kept is not None:
            plain = networkx.contracted_nodes(plain, kept, source + target - kept, self_loops=False)
        position = {vertex: place for place, vertex in enumerate(ordered.order())}
        assert all(position[first] < position[second] for first, second in plain.edges)
