"""Functions that take attrs from their caller, result types that a file states, and bodies nested in nodes."""

from dataclasses import replace

import graphstat
from graphstat import DType, Graph, Node, Shape
from graphstat.ir.graph import TensorType
from tests.build import FLOAT, INT32, STRING, Raw, function, graph, node, placeholder, shape, unary

OF_T = 'type_attr: "T"'


def generic(name, *nodes, attrs='attr { name: "T" type: "type" }'):
    text = function(name, {"a": OF_T}, {"out:output:0": OF_T}, *nodes)
    return text.replace(f'name: "{name}"', f'name: "{name}" {attrs}', 1)


def attr_ref(name):
    return Raw(f'placeholder: "{name}"')


def test_each_call_fills_in_its_own_attrs_or_their_defaults():
    attrs = 'attr { name: "T" type: "type" } attr { name: "axis" type: "int" default_value { i: 1 } }'
    stack = generic("stack", node("out", "Pack", "a", "a", N=2, T=attr_ref("T"), axis=attr_ref("axis")), attrs=attrs)
    calls = unary("first", "stack", "x", axis=0), unary("default", "stack", "x")
    shapes = {row.name: row.shape for row in graphstat.list_shapes(graph(placeholder("x", [5]), *calls, stack)).tensors}
    assert (shapes["first:0"], shapes["default:0"]) == ((2, 5), (5, 2))


def test_a_type_reaches_the_arguments_and_the_calls_inside():
    inner = generic("inner", node("out", "Identity", "a", T=attr_ref("T")))
    passed_on = Raw('func { name: "inner" attr { key: "T" value { placeholder: "T" } } }')
    outer = generic("outer", node("out", "PartitionedCall", "a", f=passed_on, Tin=[FLOAT], Tout=[FLOAT]))
    for dtype, reason in ((INT32, "too-small"), (STRING, "uncompilable-function")):
        model = graph(placeholder("x", dtype=dtype), node("it", "outer", "x", T=dtype), inner, outer)
        assert graphstat.explain(model, "it", view="file").reason == reason


def test_stated_result_types_serve_for_an_op_that_nobody_knows():
    results = TensorType(DType("int8"), Shape((2, None))), TensorType(DType("float32"), Shape((4,)))
    (relu,) = graph(unary("y", "Relu", "x:1")).nodes
    model = Graph((Node("x", "acme.make", (), "", {}, result_types=results), relu))
    assert [(row.name, row.dtype, row.shape, row.source) for row in graphstat.list_shapes(model).tensors] == [
        ("x:0", "int8", (2, None), "recorded"),
        ("x:1", "float32", (4,), "recorded"),
        ("y:0", "float32", (4,), "inferred"),
    ]


def test_a_nested_body_is_counted_found_and_reached_like_a_function():
    inside = node("w", "VarHandleOp", dtype=FLOAT, shape=shape([3]))
    outer, inner = graph(function("outer", {}, {}, node("if", "acme.if")), function("inner", {}, {}, inside)).functions
    outer = replace(outer, nodes=(replace(outer.nodes[0], regions=(inner,)),))
    model = Graph((Node("loop", "acme.while", (), "", {}, regions=(outer,)),))
    assert {row.op: row.in_functions for row in graphstat.count_ops(model).ops} == {
        "acme.while": 0,
        "acme.if": 1,
        "VarHandleOp": 1,
    }
    assert graphstat.show_node(model, "w").function == "inner"
    assert [(row.function.name, row.depth) for row in graphstat.list_functions(model).tree] == [
        ("outer", 0),
        ("inner", 1),
    ]
    assert graphstat.count_cost(model, graphstat.Selection(view="file")).variable_parameters == 3
