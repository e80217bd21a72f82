"""Each verdict is that of the full-integer converter on a like function of tools/target_functions_int8.txt."""

import math

import pytest

import graphstat
from tests.build import BOOL, FLOAT, INT32, STRING, dtype, func, function, graph, ints, node, placeholder, unary
from tests.commands.test_check_targets import X, found
from tests.commands.test_target_verdicts import cast, number

TARGET = "tflite-int8"
HALF = dtype("HALF")


def in_float(*parts):
    findings = found(TARGET, X, *parts)
    assert {code for code, _ in findings} <= {"stays-float"}
    return {op for _, op in findings}


def test_an_op_without_an_int8_kernel_is_a_warning_for_each_layer():
    steps = unary("a/first", "Sin", "x"), unary("a/second", "Sin", "a/first"), unary("b/third", "Sin", "a/second")
    findings = graphstat.check(graph(X, *steps, unary("y", "Tanh", "b/third")), target=TARGET)
    assert [(own.severity, own.code, own.op, own.scope, own.nodes) for own in findings] == [
        ("warning", "stays-float", "Sin", "a", 2),
        ("warning", "stays-float", "Sin", "b", 1),
    ]


def test_the_warning_names_the_tflite_op_and_fails_only_if_strict(cli, saved):
    path = saved(X, unary("y", "Square", "x"))
    result = cli("check", path, "--for", TARGET)
    assert result.code == 0
    assert "TFLite's SQUARE" in result.out
    assert "x * x" in result.out
    assert cli("check", path, "--for", TARGET, "--strict").code == 1


def test_what_tflite_lacks_is_an_error_with_the_same_advice():
    model = graph(X, unary("y", "Erfc", "x"))
    (plain,), (quantized,) = (graphstat.check(model, target=target) for target in ("tflite", TARGET))
    assert (quantized.severity, quantized.code, quantized.remedy) == ("error", plain.code, plain.remedy)


def test_constants_and_integers_leave_nothing_in_float():
    assert in_float(number("two", 2), unary("sine", "Sin", "two"), unary("y", "Mul", "x", "sine")) == set()
    assert in_float(placeholder("i", [4], INT32), node("y", "Neg", "i", T=INT32)) == set()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (INT32, FLOAT, {"Cast"}),
        (BOOL, FLOAT, {"Cast"}),
        (FLOAT, INT32, set()),
        (FLOAT, FLOAT, set()),
        (FLOAT, dtype("BFLOAT16"), {"Cast"}),
    ],
)
def test_a_cast_to_float_stays(old, new, expected):
    assert in_float(placeholder("a", [4], old), cast("y", "a", old, new)) == expected


@pytest.mark.parametrize(("exponent", "stays"), [(2, False), (0.5, False), (-0.5, False), (3, True), (-1, True)])
def test_some_powers_become_other_ops(exponent, stays):
    assert bool(in_float(number("n", exponent), unary("y", "Pow", "x", "n"))) == stays


@pytest.mark.parametrize(("op", "expected"), [("Sub", set()), ("AddV2", {"Square"})])
def test_the_square_of_a_difference_is_one_op(op, expected):
    assert in_float(number("one", 1), unary("d", op, "x", "one"), unary("y", "Square", "d")) == expected


def test_a_negation_goes_only_if_all_its_readers_absorb_it():
    parts = unary("n", "Neg", "x"), unary("t", "Tanh", "x"), unary("y", "AddV2", "t", "n")
    assert in_float(*parts) == set()
    assert in_float(*parts, unary("z", "Exp", "n")) == {"Neg"}


def normalized(axis=1, epsilon=1e-12, factors=("x", "scale")):
    total = ints("axis", axis), unary("square", "Square", "x"), unary("sum", "Sum", "square", "axis", keep_dims=True)
    floor = number("epsilon", epsilon), unary("floor", "Maximum", "sum", "epsilon")
    return *total, *floor, unary("scale", "Rsqrt", "floor"), unary("y", "Mul", *factors)


def test_l2_normalization_is_one_op_along_the_last_axis():
    assert in_float(*normalized()) == set()
    assert in_float(*normalized(axis=0)) == {"Square"}
    assert in_float(*normalized(epsilon=0.1)) == {"Square"}
    assert in_float(*normalized(factors=("scale", "x"))) == {"Square"}
    assert in_float(*normalized(), unary("z", "Relu", "y")) == {"Square"}


@pytest.mark.parametrize(("factor", "expected"), [(math.sqrt(2 / math.pi), set()), (0.79788, {"Pow"})])
def test_approximate_gelu_needs_its_exact_constant(factor, expected):
    values = {"three": 3, "small": 0.044715, "factor": factor, "one": 1, "half": 0.5}
    cubic = unary("cube", "Pow", "x", "three"), unary("a", "Mul", "small", "cube"), unary("b", "AddV2", "x", "a")
    term = unary("c", "Mul", "factor", "b"), unary("d", "Tanh", "c"), unary("term", "AddV2", "one", "d")
    product = unary("halved", "Mul", "half", "x"), unary("y", "Mul", "halved", "term")
    assert in_float(*(number(*own) for own in values.items()), *cubic, *term, *product) == expected


@pytest.mark.parametrize(("port", "expected"), [(0, set()), (1, {"TopKV2"})])
def test_top_k_stays_if_only_its_indices_are_read(port, expected):
    reader = node("y", "Identity", f"top:{port}", T=(FLOAT, INT32)[port])
    assert in_float(ints("k", 2), unary("top", "TopKV2", "x", "k"), reader) == expected


def test_a_split_with_an_unread_part_stays():
    split = ints("axis", 1), unary("parts", "Split", "axis", "x", num_split=2)
    assert found(TARGET, X, *split, unary("y", "Mul", "parts:0", "parts:1")) == set()
    assert found(TARGET, X, *split, unary("y", "Tanh", "parts:0")) == {("stays-float", "Split")}


def test_float16_is_not_quantized_and_some_ops_fail_on_it():
    half = placeholder("h", [4], HALF)
    assert found(TARGET, half, ints("size", [2, 2]), node("y", "Reshape", "h", "size", T=HALF)) == {
        ("stays-float", "Reshape")
    }
    assert found("tflite", half, node("y", "Tanh", "h", T=HALF)) == set()
    assert found(TARGET, half, node("y", "Tanh", "h", T=HALF)) == {("unsupported-type", "Tanh")}


@pytest.mark.parametrize(("length", "expected"), [(8, set()), (6, {("unsupported-shape", "RFFT")})])
def test_calibration_needs_a_power_of_two_for_an_fft(length, expected):
    assert found(TARGET, placeholder("a", [4, length]), ints("n", [length]), node("y", "RFFT", "a", "n")) == expected


@pytest.mark.parametrize(("shape", "expected"), [([1], set()), ([None], {("unsure", "Placeholder")})])
def test_calibration_takes_one_string(shape, expected):
    assert found(TARGET, placeholder("s", shape, STRING), node("y", "Identity", "s", T=STRING)) == expected


def loop(outer, step=("a", "b")):
    """Its body adds two of the state `a` and of `b`, which it hands on unchanged."""
    both = {"a": FLOAT, "b": FLOAT}
    compare = number("limit", 9), unary("less", "Less", "a", "limit:output:0")
    return (
        placeholder("start", []),
        outer,
        node("y", "StatelessWhile", "start", "outer", T=[FLOAT, FLOAT], cond=func("f"), body=func("g")),
        function("f", both, {"less:z:0": BOOL}, *compare),
        function("g", both, {"sum:z:0": FLOAT, "b": FLOAT}, unary("sum", "AddV2", *step)),
    )


def test_calibration_crashes_on_a_loop_that_reads_floats_from_outside():
    assert found("tflite", *loop(placeholder("outer", []))) == set()
    assert found(TARGET, *loop(placeholder("outer", []))) == {("unsupported-op", "StatelessWhile")}
    assert found(TARGET, *loop(number("outer", 2))) == set()
    assert found(TARGET, *loop(placeholder("outer", []), step=("a", "a"))) == set()


def test_the_dataset_decides_for_a_branch():
    branch = function("f", {"a": FLOAT}, {"t:y:0": FLOAT}, unary("t", "Tanh", "a"))
    choice = node(
        "y", "If", "p", "x", Tcond=BOOL, Tin=[FLOAT], Tout=[FLOAT], then_branch=func("f"), else_branch=func("f")
    )
    assert found(TARGET, X, placeholder("p", [], BOOL), choice, branch) == {("unsure", "If")}
