"""A model as TF2 saves it: each signature calls a wrapper, which calls the function that does the work."""

from dataclasses import replace

import graphstat
from graphstat import Selection
from graphstat.ir.graph import Signature, SignatureTensor
from tests.build import FLOAT, call, function, graph, node, placeholder, unary

ONE = {"a": FLOAT}


def saved_model(broken_input="a"):
    parts = [
        *(
            placeholder("x", [None, 2]),
            call("y", "wrapper", "x"),
            placeholder("other", [None]),
            call("z", "aside", "other"),
        ),
        function("wrapper", ONE, {"c:output:0": FLOAT}, call("c", "work", "a"), node("n", "NoOp", "^c")),
        function("work", ONE, {"u:y:0": FLOAT}, unary("t", "Tanh", "a"), unary("u", "Exp", "t:y:0")),
        function("aside", ONE, {"t:y:0": FLOAT}, unary("t", "Sin", broken_input)),
    ]
    signatures = (
        Signature(key, *((SignatureTensor(name, f"{name}:0", "float32", None),) for name in names))
        for key, names in (("serving_default", "xy"), ("aside", ("other", "z")))
    )
    return replace(graph(*parts), signatures=tuple(signatures))


def test_every_question_can_be_narrowed_to_a_signature():
    model, broken = saved_model(), saved_model("gone")
    assert graphstat.show_node(model, "t", signature="aside").op == "Sin"
    assert graphstat.find_path(model, "a", "t", signature="aside").function == "aside"
    assert [row.name for row in graphstat.list_functions(model, signature="aside").functions if row.reachable] == [
        "aside"
    ]
    for key, is_touched in (("serving_default", False), ("aside", True)):
        assert bool(graphstat.check(broken, signature=key)) == is_touched
        assert graphstat.diff_graphs(model, broken, signature=key).differs == is_touched
    assert graphstat.list_nodes(model, Selection(function="work", signature="aside")).notes == ("No node matches.",)


def test_cost_names_only_the_inputs_that_it_counts():
    assert [size.dimensions for size in graphstat.count_cost(saved_model()).sizes] == [("x:0",)]


def test_in_the_file_view_draw_looks_past_the_wrapper_and_clusters_names_it():
    assert [box.title for box in graphstat.draw(saved_model(), Selection(view="file")).boxes] == ["a", "t", "u"]
    assert graphstat.find_clusters(saved_model(), view="file").function == "wrapper"


def test_two_nodes_say_which_function_is_meant():
    assert graphstat.explain(saved_model(), "t", "u", view="file").evidence == ("t", "u")
