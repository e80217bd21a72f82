"""The custom form of an op says what its generic form does."""

import pytest

import graphstat
from graphstat.formats.mlir import custom, result_types

T, CONTROL = "tensor<2xf32>", "!tf_executor.control"
RESULTS = [
    (f"%r:3 = tf_executor.Switch %x, %p : {T}", [T, T, CONTROL]),
    (f"%r:4 = tf_executor._SwitchN %x, %p of 3 : {T}", [T, T, T, CONTROL]),
    (f"%r:3 = tf_executor.Merge %x, %x : {T}", [T, "tensor<i32>", CONTROL]),
    (f"%r:3 = tf_executor.NextIteration.Source : {T}", [T, "!tf_executor.token", CONTROL]),
    ("%r = tf_executor.ControlTrigger %p", [CONTROL]),
    (f'%r:2 = tf_executor.Enter %x frame "f" : {T}', [T, CONTROL]),
    (f"%r:2 = tf_executor.Exit %x : {T}", [T, CONTROL]),
    ("%r:2 = tf_executor.LoopCond %p : tensor<i1>", ["tensor<i1>", CONTROL]),
    ('%r = tfg.get_result(%x) "y" : 0', ["!tf_type.tensor"]),
    (f"%r = tensor.dim %x, %p : {T}", ["index"]),
    (f"%r = tensor.extract %x[%p] : {T}", ["f32"]),
    ("%r = arith.cmpi slt, %p, %p : index", ["i1"]),
    (f"%r = arith.cmpf olt, %x, %x : {T}", ["tensor<2xi1>"]),
    (f"%r = tensor.cast %x : {T} to tensor<?xf32>", ["tensor<?xf32>"]),
    (f"%r = builtin.unrealized_conversion_cast to {T}", [T]),
    (f"%r:2 = shape.split_at %x : {T} -> {T}, index", [T, "index"]),
    (f"%r = func.constant @main : ({T}) -> ({T})", [f"({T}) -> ({T})"]),
]
ENTER = f'%r:2 = tf_executor.Enter %x constant frame "f" parallel_iterations 4 : {T}'
NAMED = f'%r, %c = tfg.Neg(%x) device("/cpu:0") assigned_device("/gpu:0") name("n") : ({T}) -> ({T})'
ATTRS = [
    (ENTER, {"is_constant": True, "frame_name": b"f", "parallel_iterations": 4}),
    (f"%r:4 = tf_executor._SwitchN %x, %p of 3 : {T}", {"num_outs": 3}),
    (NAMED, {"_mlir_device": b"/cpu:0", "_mlir_assigned_device": b"/gpu:0", "_mlir_name": b"n"}),
    (f"%r = stablehlo.slice %x [0:2:2] : ({T}) -> tensor<1xf32>", {"limit_indices": (2,), "strides": (2,)}),
    (f"%r = stablehlo.get_tuple_element %x[1] : (tuple<{T}, {T}>) -> {T}", {"index": (1,)}),
    (f"%r = stablehlo.custom_call @blend(%x) : ({T}) -> {T}", {"call_target_name": b"blend"}),
    (f"%r = arith.cmpf olt, %x, %x : {T}", {"predicate": b"olt"}),
    *(
        (f"%r = stablehlo.compare {own}, %x, %x : ({T}, {T}) -> tensor<2xi1>", {"comparison_direction": own.encode()})
        for own in ("EQ", "NE", "LT", "LE", "GT", "GE")
    ),
]


def read(line):
    text = f"func.func @main(%x: {T}, %p: tensor<i1>) {{\n  {line}\n  return\n}}\n"
    nodes = [node for _, nodes in graphstat.load(text.encode()).bodies() for node in nodes]
    return next(node for node in nodes if node.op.partition(".")[0] != "func" or node.op == "func.constant")


@pytest.mark.parametrize(("line", "types"), RESULTS)
def test_the_types_of_the_results(line, types):
    assert [own.written for own in read(line).result_types] == types


@pytest.mark.parametrize(("line", "attrs"), ATTRS)
def test_the_attrs(line, attrs):
    assert {key: read(line).attrs.get(key) for key in attrs} == attrs


def test_every_row_has_a_case():
    assert {read(line).op for line, _ in RESULTS} >= result_types._UNSAID.keys()
    keywords = {*custom._KEYWORDS.values(), *custom._KEYWORDS_IN_PARENTHESES.values()}
    assert {key for _, attrs in ATTRS for key in attrs} >= keywords
