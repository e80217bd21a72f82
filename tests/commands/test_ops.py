import pytest

from graphstat import GraphstatError, Selection, count_ops
from tests.build import INT32, case, graph, node, sample, unary


def counts(answer):
    return [(row.op, row.count) for row in answer.ops]


def test_each_body_counts_once_by_count_and_then_name():
    answer = count_ops(case("ops-inside-functions"))
    assert counts(answer) == [
        ("PartitionedCall", 2),
        ("MatMul", 1),
        ("Placeholder", 1),
        ("StatefulPartitionedCall", 1),
        ("Tanh", 1),
    ]
    assert (answer.ops[1].in_graph, answer.ops[1].in_functions) == (0, 1)


def test_reachable_leaves_out_functions_that_nothing_calls():
    assert "Tanh" not in dict(counts(count_ops(case("ops-inside-functions"), Selection(reachable=True))))


def test_one_function():
    assert counts(count_ops(case("ops-inside-functions"), Selection(function="inner"))) == [("MatMul", 1)]
    with pytest.raises(GraphstatError, match="Did you mean inner"):
        count_ops(case("ops-inside-functions"), Selection(function="iner"))


@pytest.mark.parametrize(
    ("options", "groups"),
    [
        ({"by": "scope"}, {"a": 2, None: 1}),
        ({"by": "scope", "depth": 2}, {"a/b": 1, "a": 1, None: 1}),
        ({"by": "device"}, {"/cpu:0": 1, None: 2}),
        ({"by": "dtype"}, {"float32": 1, "int32": 1, None: 1}),
        ({"by": "function"}, {None: 3}),
    ],
)
def test_groups(options, groups):
    three = graph(unary("a/b/c", "Neg", device="/cpu:0"), unary("a/d", "Neg", T=INT32), node("e", "Neg"))
    assert {row.group: row.count for row in count_ops(three, **options).ops} == groups


def test_by_cluster():
    rows = count_ops(sample("scorer_marked.pbtxt"), by="cluster").ops
    assert {row.group for row in rows if row.op == "MatMul"} == {"cluster_0", "cluster_1"}


def test_offenders():
    loaded = case("ops-inside-functions")
    allowed = ["Placeholder", "PartitionedCall", "StatefulPartitionedCall", "MatMul"]
    assert [(o.op, o.example, o.function) for o in count_ops(loaded, allow=allowed).offenders] == [
        ("Tanh", "t", "spare")
    ]
    assert [o.op for o in count_ops(loaded, deny=["MatMul"]).offenders] == ["MatMul"]
    assert "Matmul" in count_ops(loaded, deny=["Matmul"]).notes[0]
    assert count_ops(loaded).offenders is None
