"""The verdicts follow those of the real tools on the like functions of tools/target_functions.txt."""

import pytest

import graphstat
from tests.build import (
    BOOL,
    FLOAT,
    INT32,
    SAMPLES,
    STRING,
    call,
    floats,
    func,
    function,
    graph,
    ints,
    node,
    placeholder,
    unary,
)

X = placeholder("x", [4, 8])


def found(target, *parts, **options):
    findings = graphstat.check(graph(*parts), target=target, **options)
    return {(own.code, own.op) for own in findings if own.code != "lowest-opset"}


def random_int(name):
    bounds = ints("none", []), ints("low", 0), ints("high", 2)
    return *bounds, node(name, "RandomUniformInt", "none", "low", "high", T=INT32, Tout=INT32)


def test_xla_takes_what_auto_clustering_leaves_out():
    noise = ints("size", [4, 8]), node("noise", "RandomUniform", "size", T=INT32, dtype=FLOAT)
    checked = unary("checked", "CheckNumerics", "x", message="x")
    assert found("xla", X, *noise, checked, unary("y", "AddV2", "checked", "noise")) == set()


def test_xla_needs_a_kernel_even_in_a_branch():
    text = unary("text", "AsString", "a"), node("back", "StringToNumber", "text:output:0", out_type=FLOAT)
    branches = function("f", {"a": FLOAT}, {"back:output:0": FLOAT}, *text), function("g", {"a": FLOAT}, {"a": FLOAT})
    choice = node(
        "y", "If", "p", "x", Tcond=BOOL, Tin=[FLOAT], Tout=[FLOAT], then_branch=func("f"), else_branch=func("g")
    )
    expected = {("unsupported-op", "AsString"), ("unsupported-op", "StringToNumber")}
    assert found("xla", X, placeholder("p", [], BOOL), choice, *branches) == expected


@pytest.mark.parametrize(
    ("axis", "expected"),
    [
        ([ints("axis", 1)], set()),
        ([placeholder("axis", [], INT32)], {("recompiles", "Sum")}),
        (random_int("axis"), {("not-constant", "Sum")}),
    ],
)
def test_xla_must_know_an_axis(axis, expected):
    assert found("xla", X, *axis, unary("y", "Sum", "x", "axis")) == expected


def test_xla_compiles_again_for_each_shape():
    parts = placeholder("x", [None, 8]), unary("y", "Tanh", "x")
    assert found("xla", *parts) == {("recompiles", "Placeholder")}
    assert found("xla", *parts, shape_options=graphstat.ShapeOptions(batch=2)) == set()


@pytest.mark.parametrize(("op", "expected"), [("ConcatV2", {("loop-shape", "While")}), ("AddV2", set())])
def test_a_loop_value_keeps_its_shape_under_xla(op, expected):
    joins = op == "ConcatV2"
    step = unary("b", op, "a", "a", "axis:output:0", N=2) if joins else unary("b", op, "a", "a")
    body = function(
        "body", {"p": BOOL, "a": FLOAT}, {"p": BOOL, "b:output:0" if joins else "b:z:0": FLOAT}, ints("axis", 0), step
    )
    cond = function("cond", {"p": BOOL, "a": FLOAT}, {"p": BOOL})
    loop = node("loop", "While", "go", "x", T=[BOOL, FLOAT], cond=func("cond"), body=func("body"))
    assert found("xla", X, placeholder("go", [], BOOL), loop, unary("y", "Identity", "loop:1"), body, cond) == expected


def test_a_custom_op_is_beyond_the_rules_for_xla_and_lacking_in_a_converter():
    assert found("xla", X, unary("y", "MyOp", "x")) == {("not-examined", "MyOp")}
    assert found("onnx", X, unary("y", "MyOp", "x")) == {("unsupported-op", "MyOp")}


def test_devices():
    text = X, unary("y", "AsString", "x")
    assert (found("cpu", *text), found("gpu", *text)) == (set(), {("cpu-fallback", "AsString")})
    recurrent = *(placeholder(name) for name in "xhcw"), unary("y", "CudnnRNN", *"xhcw")
    assert (found("cpu", *recurrent), found("gpu", *recurrent)) == ({("unsupported-op", "CudnnRNN")}, set())
    assert [(own.severity, own.code) for own in graphstat.check(graph(*recurrent))] == [("warning", "no-cpu-kernel")]


def test_tflite_tells_select_ops_from_those_that_nothing_runs():
    parts = placeholder("x", [4, 4]), unary("inverse", "MatrixInverse", "x"), unary("y", "MatrixSquareRoot", "inverse")
    assert found("tflite", *parts) == {("select-tf-op", "MatrixInverse"), ("unsupported-op", "MatrixSquareRoot")}


@pytest.mark.parametrize("target", ["tflite", "onnx"])
def test_what_a_converter_folds_is_no_blocker(target):
    rest = unary("root", "MatrixSquareRoot", "w"), unary("y", "MatMul", "x", "root")
    assert found(target, X, floats("w", [8, 8], "float_val: 1"), *rest) == set()
    assert found(target, X, placeholder("w", [8, 8]), *rest) == {("unsupported-op", "MatrixSquareRoot")}


@pytest.mark.parametrize(("factor", "expected"), [(0.70710678, set()), (0.7, {("unsupported-op", "Erfc")})])
def test_tflite_has_erfc_only_in_gelu(factor, expected):
    constants = floats("factor", [], f"float_val: {factor}"), floats("half", [], "float_val: 0.5")
    inner = unary("minus", "Neg", "x"), unary("scaled", "Mul", "minus", "factor"), unary("erfc", "Erfc", "scaled")
    outer = unary("halved", "Mul", "half", "x"), unary("y", "Mul", "halved", "erfc")
    assert found("tflite", X, *constants, *inner, *outer) == expected


def test_a_keras_lstm_needs_a_fixed_batch_for_tflite():
    (finding,) = graphstat.check(SAMPLES / "sentiment", target="tflite")
    assert (finding.code, finding.op, finding.scope) == ("select-tf-op", "TensorListReserve", "sentiment/lstm")
    assert graphstat.check(SAMPLES / "sentiment", target="tflite", shape_options=graphstat.ShapeOptions(batch=1)) == ()


def test_onnx_names_the_lowest_opset():
    parts = X, ints("axis", 0), unary("y", "Cumsum", "x", "axis")  # ONNX has had CumSum since opset 11
    (lowest,) = graphstat.check(graph(*parts), target="onnx")
    assert (lowest.severity, lowest.op) == ("info", "Cumsum") and "Opset 11 " in lowest.message
    assert found("onnx", *parts, opset=10) == {("needs-newer-opset", "Cumsum")}
    assert found("onnx", *parts, opset=11) == set()


def test_tfjs_goes_by_op_names():
    assert found("tfjs", X, unary("t", "Tanh", "x"), unary("y", "Digamma", "t")) == {("unsupported-op", "Digamma")}


def test_one_finding_stands_for_all_nodes_of_an_op(cli, saved):
    path = saved(X, unary("first/a", "Digamma", "x"), unary("second/b", "Digamma", "first/a"))
    result = cli("check", path, "--for", "onnx", "--json")
    error = result.json["findings"][0]
    assert (result.code, result.json["errors"], result.json["view"]) == (1, 1, "model")
    assert [error[key] for key in ("target", "op", "nodes", "node", "scope")] == [
        "onnx",
        "Digamma",
        2,
        "first/a",
        "first",
    ]
    assert "tf2onnx 1.17" in result.json["notes"][-1]


def test_strings_get_advice_that_fits():
    parts = placeholder("x", [4], STRING), node("y", "Equal", "x", "x", T=STRING)
    assert all("strings" in own.remedy for own in graphstat.check(graph(*parts), target="xla"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--for", "coreml"], "tflite"),
        (["--opset", "13"], "--for onnx"),
        (["--for", "xla", "--for", "onnx"], "one target"),
        (["--for", "onnx", "--opset", "3"], "7 to 18"),
    ],
)
def test_bad_usage(cli, options, words):
    result = cli("check", SAMPLES / "sentiment", *options)
    assert result.code == 2 and words in result.err


def marked(op, *others):
    noise = ints("size", [4, 8]), node("noise", "RandomUniform", "size:output:0", T=INT32, dtype=FLOAT)
    work = unary("sum", "AddV2", "a", "noise:output:0"), unary("last", op, "sum:z:0")
    body = function("step", {"a": FLOAT}, {f"last:{'y' if op == 'Tanh' else 'output'}:0": FLOAT}, *noise, *work)
    return graph(X, call("y", "step", "x", _XlaMustCompile=True), body, *others)


def test_a_marked_function_that_compiles_is_one_cluster():
    model = marked("Tanh")
    (cluster,) = graphstat.find_clusters(model).clusters
    assert (cluster.name, cluster.ops) == ("step", {"AddV2": 1, "Const": 1, "RandomUniform": 1, "Tanh": 1})
    assert [graphstat.explain(model, name).reason for name in ("y", "noise")] == ["clustered", "clustered"]
    assert graphstat.explain(model, "y", view="file").reason == "must-compile"
    assert graphstat.check(model) == ()
    assert [own.code for own in graphstat.check(model, target="onnx")][:1] == ["unsupported-op"]


def test_a_marked_function_joins_neither_its_arguments_nor_its_neighbours():
    after = [unary(f"after{n}", "Tanh", f"after{n - 1}" if n else "y") for n in range(4)]
    model = marked("Tanh", *after)
    answer = graphstat.explain(model, "y", "after0")
    assert answer.reason == "must-compile" and "compiled whole and by itself" in answer.message
    assert graphstat.explain(model, "a", function="step").reason == "graph-boundary"


def test_a_marked_function_that_fails_is_blamed_for_the_right_op():
    model = marked("MatrixLogarithm")
    assert graphstat.find_clusters(model).clusters == ()
    assert "the model fails" in graphstat.find_clusters(model).notes[-1]
    for name, reason in (("y", "uncompilable-function"), ("noise", "in-uncompilable-function")):
        answer = graphstat.explain(model, name)
        assert answer.reason == reason and "MatrixLogarithm has no XLA kernel" in answer.message
    for options, severity in (({}, "warning"), ({"view": "model"}, "warning"), ({"target": "gpu"}, "error")):
        faults = [own for own in graphstat.check(model, **options) if own.code == "must-compile"]
        assert [(own.severity, own.node) for own in faults] == [(severity, "last")]
