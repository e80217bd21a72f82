from graphstat import Node
from graphstat.graph.calls import Dataflows
from graphstat.graph.edit import Editor, in_order
from tests.build import FLOAT, case, function, graph, placeholder, unary


def main(*parts):
    return Dataflows(graph(*parts))[None]


def written(flow):
    """Also checks that the edges which the editor hands over are those that its nodes spell."""
    resolved = Dataflows(flow.graph)[None]
    assert list(map(list, flow.inputs)) == list(map(list, resolved.inputs))
    assert list(map(list, flow.controls)) == list(map(list, resolved.controls))
    return {node.name: node.inputs for node in flow.nodes}


def test_a_copy_gets_a_new_name_and_remembers_its_origin():
    flow = main(placeholder("x"), unary("a", "Neg", "x"), unary("a/copy", "Neg", "a"))
    editor = Editor(flow)
    second = editor.copy(editor.copy(1, "/copy", "first pass"), "/again", "second pass")
    editor.set_source(2, 0, second)
    edited = editor.finish()
    assert written(edited) == {
        "x": (),
        "a": ("x",),
        "a/copy": ("a/copy_1/again",),
        "a/copy_1": ("x",),
        "a/copy_1/again": ("x",),
    }
    assert edited.nodes[second].origin == ("a", None, ("a", "second pass"))
    assert flow.nodes[2].inputs == ("a",)


def test_a_replaced_node_hands_over_its_ports_and_its_control_edges():
    editor = Editor(main(unary("old", "Unpack", num=2), unary("user", "Neg", "old:1", "^old")))
    editor.replace_node(0, editor.add(Node("new", "Split", (), "", {"num_split": 2}), editor.origin(0)))
    assert written(in_order(editor.finish())) == {"new": (), "user": ("new:1", "^new")}


def test_a_node_that_takes_the_place_of_another_keeps_its_consumers():
    editor = Editor(main(placeholder("x"), unary("a", "Neg", "x"), unary("b", "Neg", "a")))
    editor.put(1, Node("fed", "Placeholder", (), "", {}))
    editor.remove([0])
    assert written(editor.finish()) == {"fed": (), "b": ("fed",)}


def test_an_edited_function_is_a_main_graph_with_flat_ports():
    edited = Editor(Dataflows(case("named-output-refs"))["best"]).finish_as_graph()
    assert edited.function is None
    assert written(edited)["pick"] == ("top:1",)


def test_nodes_are_put_in_order():
    flow = Dataflows(graph(function("f", {"a": FLOAT}, {}, unary("c", "Neg", "b:y:0"), unary("b", "Neg", "a"))))["f"]
    assert list(written(in_order(flow))) == ["a", "b", "c"]
