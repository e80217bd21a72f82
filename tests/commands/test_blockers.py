"""A stage is four ops, which is the least that makes a cluster."""

import graphstat
from graphstat.commands import blockers
from tests.build import BOOL, FLOAT, INT32, dtype, graph, node, placeholder, sample, text_of, unary

ON_CPU = graphstat.ClusterOptions(target="cpu")


def stage(name, source):
    names = [f"{name}/a", f"{name}/b", f"{name}/c", name]
    return [unary(own, "Tanh", before) for own, before in zip(names, [source, *names], strict=False)]


def through_text(scope, source):
    return [
        unary(f"{scope}/text", "AsString", source),
        node(f"{scope}/out", "StringToNumber", f"{scope}/text", out_type=FLOAT),
    ]


def python(scope, *inputs):
    return node(f"{scope}/out", "PyFunc", *inputs, token=scope, Tin=[FLOAT], Tout=[FLOAT])


def chain(count):
    parts = [placeholder("x", [2]), *through_text("edge", "x"), *stage("s0", "edge/out")]
    for n in range(count):
        parts += [*through_text(f"middle{n}", f"s{n}"), *stage(f"s{n + 1}", f"middle{n}/out")]
    return parts


def ranked(*parts):
    return graphstat.rank_blockers(graph(*parts), ON_CPU, view="file")


def gains(answer):
    return {own.scope: own.clusters_without for own in answer.blockers}


def test_adjoining_nodes_are_one_blocker_and_the_best_comes_first():
    answer = ranked(*chain(1))
    best, at_edge = answer.blockers
    assert (answer.clusters, answer.clusters_without_any) == (2, 1)
    assert (best.nodes, best.ops) == (("middle0/text", "middle0/out"), ("AsString", "StringToNumber"))
    assert (best.reason, best.clusters_without, best.is_at_edge) == ("no-xla-kernel", 1, False)
    assert (at_edge.scope, at_edge.clusters_without, at_edge.is_at_edge) == ("edge", 2, True)


def test_two_blockers_side_by_side_gain_only_together():
    sides = [*through_text("left", "first"), *through_text("right", "first")]
    joined = unary("sum", "AddV2", "left/out", "right/out")
    answer = ranked(placeholder("x", [2]), *stage("first", "x"), *sides, joined, *stage("last", "sum"))
    assert gains(answer) == {"left": 2, "right": 2}
    assert [kind.clusters_without for kind in answer.kinds] == [1]


def test_the_order_of_side_effects_goes_with_the_blocker():
    """Without the second call nothing waits for the first, so the right side joins the start."""
    left = [*stage("start", "x"), python("left", "start"), *stage("left_end", "left/out")]
    right = [python("right", "start", "^left/out"), *stage("right_end", "right/out")]
    answer = ranked(placeholder("x", [2]), *left, *right)
    assert (answer.clusters, gains(answer)["right"]) == (3, 2)


def test_a_loop_is_one_blocker():
    answer = graphstat.rank_blockers(sample("sentiment"))
    (loop,) = answer.blockers
    assert answer.clusters > 1
    assert (loop.reason, loop.scope, loop.clusters_without) == ("control-flow", "sentiment/lstm/while", 1)


def test_a_conditional_is_one_blocker():
    branches = [unary("if/switch", "Switch", "first", "p"), *stage("yes", "if/switch:1"), *stage("no", "if/switch")]
    merge = unary("if/merge", "Merge", "yes", "no", N=2)
    inputs = [placeholder("x", [2]), placeholder("p", [], BOOL)]
    answer = ranked(*inputs, *stage("first", "x"), *branches, merge, *stage("last", "if/merge"))
    assert (answer.clusters, gains(answer)) == (4, {"if": 1})


def test_a_shared_table_does_not_join_two_blockers():
    table = node("table", "HashTableV2", key_dtype=INT32, value_dtype=dtype("FLOAT"))
    finds = [node(f"{side}/out", "LookupTableFindV2", "table", "k", "x", Tin=INT32, Tout=FLOAT) for side in "ab"]
    answer = ranked(placeholder("x", []), placeholder("k", [2], INT32), table, *finds)
    assert set(gains(answer)) == {"a", "b"}


def test_a_large_graph_says_how_many_were_not_tried(monkeypatch):
    monkeypatch.setattr(blockers, "BUDGET", 0)
    answer = ranked(*chain(9))
    tried = blockers.MIN_TRIES - 1  # one goes to all of them at once
    assert [own.clusters_without for own in answer.blockers] == [9] * tried + [None] * (10 - tried)
    assert any(f"{10 - tried} of the 10 blockers" in note for note in answer.notes)


def test_equal_blockers_share_a_row(cli, saved):
    file = saved(text_of(*chain(3)).encode())
    (row,) = [line for line in cli("why", file, "--target", "cpu").out.splitlines() if "like it" in line]
    assert "and 3 like it" in row
    assert "all 4: 4 clusters become 1; this one: 3" in row
    keys = {"nodes", "ops", "scope", "reason", "clusters_without", "advice"}
    assert [set(own) for own in cli("why", file, "--json").json["blockers"]] == [keys] * 4
