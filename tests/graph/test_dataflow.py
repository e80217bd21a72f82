import graphstat
from graphstat.graph.calls import Dataflows
from tests.build import FLOAT, case, function, graph, node, placeholder, unary


def test_parallel_edges_keep_their_ports():
    edges = graphstat.to_networkx(case("two-ports-one-producer"))
    assert edges.number_of_edges() == 7
    assert [(edge["port"], edge["slot"]) for edge in edges["cut"]["join"].values()] == [(1, 0), (0, 1)]


def test_control_and_back_edges_are_marked():
    edges = graphstat.to_networkx(case("while-loop-cycle")).edges(data=True)
    assert [(a, b) for a, b, edge in edges if edge["back_edge"]] == [("loop/next", "loop/merge")]
    assert {b for _, b, edge in edges if edge["control"]} == {"loop/stop", "loop/one"}


def test_a_loop_is_no_cycle_and_its_depth_ends():
    flow = Dataflows(case("while-loop-cycle"))[None]
    # start, in, merge, stop, less, cond, switch, body, one, add, next
    assert (flow.cycles, max(flow.depths)) == ([], 11)


def test_a_true_cycle_is_found_and_every_node_is_still_ordered():
    flow = Dataflows(graph(unary("after", "Neg", "a"), unary("a", "Neg", "b"), unary("b", "Neg", "a")))[None]
    assert (flow.cycles, sorted(flow.order)) == ([[1, 2]], [0, 1, 2])


def test_a_named_output_becomes_a_flat_port():
    edges = graphstat.to_networkx(case("named-output-refs"), "best")
    assert edges["top"]["pick"][0]["port"] == 1
    assert edges.nodes["a"]["op"] == "_Arg"


def test_a_list_output_shifts_the_ports_after_it():
    body = node("p", "ParseExample", Nsparse=2, Ndense=1, sparse_types=[FLOAT, FLOAT], Tdense=[FLOAT])
    flow = Dataflows(graph(function("f", {}, {"p:dense_values:0": FLOAT, "p:sparse_values:1": FLOAT}, body)))["f"]
    assert flow.returns == [(0, 6), (0, 3)]


def test_the_port_of_an_unknown_op_is_unknown():
    assert Dataflows(graph(function("f", {}, {"a:out:0": FLOAT}, node("a", "Acme"))))["f"].returns == [(0, None)]


def test_an_argument_and_a_node_may_share_a_name():
    flow = Dataflows(graph(function("f", {"x": FLOAT}, {"x:y:0": FLOAT}, unary("x", "Neg", "x"))))["f"]
    assert (flow.inputs[0], flow.returns) == ([(1, 0)], [(0, 0)])


def test_missing_inputs_keep_their_slots():
    flow = Dataflows(graph(placeholder("x"), unary("y", "AddV2", "gone:1", "x", "^lost")))[None]
    assert (flow.inputs[1], flow.missing) == ([None, (0, 0)], [(1, "gone:1"), (1, "^lost")])


def test_an_absurd_number_of_outputs_is_not_expanded():
    assert len(Dataflows(graph(unary("s", "Unpack", num=2**40)))[None].output_dtypes(0)) == 1
