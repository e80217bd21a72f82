"""Verdicts that take more than an op's name, and their remedies. Each is that of the real tool on a like function."""

import pytest

import graphstat
from tests.build import FLOAT, INT32, call, dtype, floats, func, function, graph, ints, node, placeholder, tensor, unary
from tests.commands.test_check_targets import X, found

BFLOAT16 = dtype("BFLOAT16")
IMAGE = placeholder("x", [1, 4, 4, 4])
WINDOW = {"strides": [1, 1, 1, 1], "padding": "SAME"}


def number(name, value):
    return floats(name, [], f"float_val: {value}")


def cast(name, source, old, new):
    return node(name, "Cast", source, SrcT=old, DstT=new)


def remedies(target, *parts):
    return " ".join(own.remedy for own in graphstat.check(graph(*parts), target=target) if own.severity == "error")


HALF = number("half", 0.5), unary("halved", "Mul", "x", "half")
ERF = number("one", 1), unary("erf", "Erf", "scaled"), unary("term", "AddV2", "one", "erf")
EXACT = number("root", 2**0.5), unary("scaled", "RealDiv", "x", "root")
PRODUCT = unary("y", "Mul", "halved", "term")


@pytest.mark.parametrize(
    ("parts", "converts"),
    [
        ([*EXACT, PRODUCT], True),
        ([number("two", 2), unary("root", "Sqrt", "two"), EXACT[1], PRODUCT], True),
        ([number("two", 2), unary("r", "Rsqrt", "two"), unary("scaled", "Mul", "r", "x"), PRODUCT], True),
        ([number("root", 1.41421), EXACT[1], PRODUCT], False),
        ([*EXACT, unary("y", "Mul", "term", "halved")], False),
        ([*EXACT, unary("inner", "Mul", "half", "term"), unary("y", "Mul", "x", "inner")], False),
        ([unary("t", "Tanh", "x"), EXACT[0], unary("scaled", "RealDiv", "t", "root"), PRODUCT], False),
        ([*EXACT, PRODUCT, unary("z", "AddV2", "y", "scaled")], False),
        ([*EXACT, PRODUCT, unary("again", "Mul", "half", "x"), unary("z", "AddV2", "y", "again")], False),
    ],
)
def test_tflite_finds_gelu_in_one_spelling(parts, converts):
    assert found("tflite", X, *HALF, *ERF, *parts) == (set() if converts else {("select-tf-op", "Erf")})


def test_tflite_moves_bfloat16_and_computes_nothing_in_it():
    def around(*step):
        return X, cast("low", "x", FLOAT, BFLOAT16), *step, cast("y", "step", BFLOAT16, FLOAT)

    flat = ints("size", [-1]), node("step", "Reshape", "low", "size", T=BFLOAT16)
    assert found("tflite", *around(*flat)) == set()
    assert found("tflite", *around(node("step", "Relu", "low", T=BFLOAT16))) == {("select-tf-op", "Relu")}


@pytest.mark.parametrize(
    ("high", "attrs", "expected"),
    [
        (number("high", 1), {}, set()),
        (number("high", 1), {"num_bits": 4}, {"changes-result"}),
        (number("high", 0), {"signed_input": False}, {"unsupported-attr"}),
        (placeholder("high", []), {}, {"unsupported-attr"}),
    ],
)
def test_onnx_takes_a_constant_range(high, attrs, expected):
    quantizer = unary("y", "QuantizeAndDequantizeV4", "x", "low", "high", range_given=True, **attrs)
    assert {code for code, _ in found("onnx", X, number("low", -1), high, quantizer)} == expected


@pytest.mark.parametrize(("adjoint", "expected"), [(False, set()), (True, {("unsupported-attr", "BatchMatMulV3")})])
def test_converters_multiply_integers(adjoint, expected):
    int8 = dtype("INT8")
    product = node("y", "BatchMatMulV3", "x", "x", Ta=int8, Tb=int8, Tout=INT32, adj_y=adjoint)
    assert found("onnx", placeholder("x", [4, 4], int8), product) == expected
    assert found("tflite", placeholder("x", [4, 4], int8), product) == set()


@pytest.mark.parametrize(("sigma", "expected"), [(0, set()), (0.5, {"changes-result"}), (1, {"unsupported-attr"})])
def test_onnx_has_no_soft_suppression(sigma, expected):
    fed = placeholder("boxes", [9, 4]), placeholder("scores", [9]), ints("most", 3), number("low", 0.5)
    suppression = unary("y", "NonMaxSuppressionV5", "boxes", "scores", "most", "low", "low", "sigma")
    assert {code for code, _ in found("onnx", *fed, number("sigma", sigma), suppression)} == expected


@pytest.mark.parametrize("name", ["INT8", "UINT8", "INT16", "UINT32", "BFLOAT16", "INT64", "HALF", "DOUBLE"])
def test_tfjs_has_weights_of_few_dtypes(name):
    stored = node("w", "Const", dtype=dtype(name), value=tensor(name, [8]))
    rows = placeholder("ids", [4], INT32), ints("axis", 0)
    gather = node("y", "GatherV2", "w", "ids", "axis", Tparams=dtype(name), Tindices=INT32, Taxis=INT32)
    is_converted = name in ("INT64", "HALF", "DOUBLE")
    assert found("tfjs", stored, *rows, gather) == (set() if is_converted else {("unsupported-type", "GatherV2")})
    assert found("tfjs", X, stored, cast("wide", "w", dtype(name), FLOAT), unary("y", "Mul", "x", "wide")) == set()


@pytest.mark.parametrize(("depth", "expected"), [(4, set()), (2, {("unsupported-shape", "Conv2D")})])
def test_tfjs_has_no_groups(depth, expected):
    assert found("tfjs", IMAGE, floats("w", [3, 3, depth, 4]), unary("y", "Conv2D", "x", "w", **WINDOW)) == expected


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (cast("y", "x", FLOAT, BFLOAT16), "unsupported-type"),
        (unary("y", "MaxPool", "x", ksize=[1, 1, 2, 2], data_format="NCHW", **WINDOW), "unsupported-attr"),
        (unary("y", "Einsum", "x", "x", N=2, equation="...d,...d->..."), "unsupported-attr"),
    ],
)
def test_what_converts_and_fails_in_tfjs(step, code):
    assert [own for own, _ in found("tfjs", IMAGE, step)] == [code]


def test_the_calls_that_a_converter_does_not_inline():
    step = function("step", {"a": FLOAT}, {"b:y:0": FLOAT}, unary("b", "Tanh", "a"))
    assert found("tfjs", X, call("y", "step", "x", _XlaMustCompile=True), step) == {
        ("unsupported-op", "PartitionedCall")
    }
    assert found("tflite", X, call("y", "step", "x", _XlaMustCompile=True, _noinline=True), step) == set()
    assert found("onnx", X, call("y", "step", "x", _noinline=True), step) == set()
    assert found("tflite", X, call("y", "step", "x", _noinline=True), step) == {("unsupported-op", "PartitionedCall")}


def test_xla_compiles_a_marked_function_for_a_cpu():
    shuffle = unary("b", "DepthToSpace", "a", block_size=2, data_format="NCHW")
    step = function("step", {"a": FLOAT}, {"b:output:0": FLOAT}, shuffle)
    assert found("cpu", IMAGE, call("y", "step", "x", _XlaMustCompile=True), step) == set()
    assert found("cpu", IMAGE, call("y", "step", "x"), step) == {("unsupported-attr", "DepthToSpace")}


def test_what_a_cpu_runs_only_with_onednn():
    convolution = IMAGE, floats("w", [3, 3, 4, 4]), unary("y", "Conv2D", "x", "w", data_format="NCHW", **WINDOW)
    assert (found("cpu", *convolution), found("gpu", *convolution)) == ({("layout-on-cpu", "Conv2D")}, set())
    dilated = unary("y", "Conv3D", "x", "w", strides=[1] * 5, padding="SAME", dilations=[1, 2, 2, 2, 1])
    assert found("cpu", placeholder("x"), placeholder("w"), dilated) == {("needs-onednn", "Conv3D")}


def form(name, device, op, *inputs):
    marks = {"api_implements": "lstm", "api_preferred_device": device}
    attrs = " ".join(f'attr {{ key: "{key}" value {{ s: "{value}" }} }}' for key, value in marks.items())
    result = f"b:{'y' if op == 'Tanh' else 'output'}:0"
    return function(name, {"a": FLOAT}, {result: FLOAT}, unary("b", op, *inputs)).replace(
        "signature", f"{attrs} signature"
    )


@pytest.mark.parametrize("called", ["standard", "cudnn"])
def test_a_cpu_runs_its_own_form_of_an_lstm(called):
    model = (
        placeholder("x"),
        call("y", called, "x"),
        form("standard", "CPU", "Tanh", "a"),
        form("cudnn", "GPU", "CudnnRNN", *"aaaa"),
    )
    assert graphstat.check(graph(*model)) == ()
    assert found("cpu", *model) == set()
    assert [own.code for own in graphstat.check(graph(*model), function="cudnn")] == ["no-cpu-kernel"]


def test_a_form_for_a_gpu_with_no_other_needs_one():
    model = placeholder("x"), call("y", "cudnn", "x"), form("cudnn", "GPU", "CudnnRNN", *"aaaa")
    assert [own.code for own in graphstat.check(graph(*model))] == ["no-cpu-kernel"]
    assert found("cpu", *model) == {("unsupported-op", "CudnnRNN")}


def test_the_remedy_for_gelu_fits_the_target():
    onnx, tflite = (remedies(target, X, unary("y", "Erfc", "x")) for target in ("onnx", "tflite"))
    assert "tf.math.erf(" in onnx and "tf.nn.gelu" not in onnx
    assert "tf.tanh(" in tflite and "tf.math.erf(" not in tflite


def test_the_remedy_for_a_gradient_leaves_something_to_train():
    parts = IMAGE, ints("size", [2, 2]), unary("y", "ResizeNearestNeighborGrad", "x", "size")
    assert "tf.repeat" in remedies("xla", *parts)
    assert remedies("onnx", *parts).startswith("None is known that keeps the training step")


def test_the_remedy_for_a_loop_in_a_gradient_is_not_to_rewrite_it():
    step = node("next", "AddV2", "n", "n", T=INT32), unary("gradients/add_grad/Sum", "Sum", "a", "n")
    state = {"n": INT32, "a": FLOAT}
    body = function("body", state, {"next:z:0": INT32, "gradients/add_grad/Sum:output:0": FLOAT}, *step)
    loop = node("loop", "While", "start", "x", T=[INT32, FLOAT], cond=func("cond"), body=func("body"))
    parts = placeholder("x"), ints("start", 1), loop, body, function("cond", state, {"n": INT32})
    assert "jit_compile=True" in remedies("xla", *parts)


@pytest.mark.parametrize(("name", "words"), [("DOUBLE", "float32"), ("COMPLEX64", "SELECT_TF_OPS")])
def test_the_remedy_for_a_dtype_keeps_the_values(name, words):
    assert words in remedies("tflite", placeholder("x", [4], dtype(name)), node("y", "Tanh", "x", T=dtype(name)))
