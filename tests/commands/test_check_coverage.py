"""check says yes only for what it examined."""

from dataclasses import replace

import pytest

import graphstat
from graphstat.analyses.targets import TARGETS
from graphstat.commands import check
from graphstat.ir.graph import SavedFunction, Signature, SignatureTensor
from graphstat.program import Program
from tests.build import BOOL, FLOAT, INT32, SAMPLES, call, func, function, graph, ints, node, placeholder, unary

X, P = placeholder("x", [4, 4]), placeholder("p", [], BOOL)
ARGUMENTS = {"q": BOOL, "a": FLOAT}
KEEP = function("keep", ARGUMENTS, {"a": FLOAT})


def choice(name, branch, test="p", value="x", picks=None):
    branches = {"then_branch": func(branch), "else_branch": func("keep")}
    return node(
        name, "StatelessIf", picks or test, test, value, Tcond=BOOL, Tin=[BOOL, FLOAT], Tout=[FLOAT], **branches
    )


def with_branch(*nodes):
    return graph(X, P, choice("y", "branch"), KEEP, function("branch", ARGUMENTS, {"b:y:0": FLOAT}, *nodes))


def nested(depth):
    levels = [
        function(f"f{n}", ARGUMENTS, {"c:output:0": FLOAT}, choice("c", f"f{n + 1}", "q", "a")) for n in range(depth)
    ]
    return graph(X, P, choice("y", "f0"), KEEP, *levels, function(f"f{depth}", ARGUMENTS, {"a": FLOAT}))


def errors(model, target, **options):
    return {own.code for own in graphstat.check(model, target=target, **options) if own.severity == "error"}


@pytest.mark.parametrize("target", [None, "xla", "tflite", "onnx", "tfjs"])
def test_what_lies_too_deep_fails(target):
    assert errors(nested(5), target) == set()
    assert "not-examined" in errors(nested(70), target)


def test_kernels_are_found_at_any_depth():
    assert errors(nested(70), "cpu") == set()


@pytest.mark.parametrize("target", TARGETS)
def test_a_fault_in_a_branch_stops_every_target(target):
    assert errors(with_branch(unary("b", "Tanh", "a")), target) == set()
    assert "missing-input" in errors(with_branch(unary("b", "Tanh", "absent")), target)
    assert "missing-function" in errors(with_branch(call("c", "absent", "a"), unary("b", "Tanh", "c:output:0")), target)
    assert errors(with_branch(unary("c", "MyOp", "a"), unary("b", "Tanh", "c:output:0")), target)


def test_the_callees_of_a_chosen_function_count():
    outer = function("outer", {"a": FLOAT}, {"c:output:0": FLOAT}, call("c", "inner", "a"))
    inner = function("inner", {"a": FLOAT}, {"b:y:0": FLOAT}, unary("b", "Tanh", "absent"))
    assert "missing-input" in errors(graph(X, call("y", "outer", "x"), outer, inner), "xla", function="outer")


def test_only_a_branch_that_is_ruled_out_may_be_for_other_shapes():
    reshape = (
        ints("size", [3]),
        unary("r", "Reshape", "a", "size:output:0", Tshape=INT32),
        unary("b", "Tanh", "r:output:0"),
    )
    parts = X, P, KEEP, function("branch", ARGUMENTS, {"b:y:0": FLOAT}, *reshape)
    never = ints("one", 1), node("never", "Less", "one", "one", T=INT32)
    assert errors(graph(*parts, choice("y", "branch")), "xla") == {"shape-contradiction"}
    assert errors(graph(*parts, *never, choice("y", "branch", picks="never")), "xla") == set()


@pytest.mark.parametrize("target", TARGETS)
def test_a_model_whose_calls_cannot_be_inlined_fails(target):
    again = function("again", {"a": FLOAT}, {"c:output:0": FLOAT}, call("c", "again", "a"))
    assert errors(graph(X, call("y", "again", "x"), again), target) == {"not-examined"}


def test_recursion_through_a_branch_imports_and_is_not_followed():
    again = function("again", ARGUMENTS, {"c:output:0": FLOAT}, choice("c", "again", "q", "a"))
    model = graph(X, P, choice("y", "again"), KEEP, again)
    assert [errors(model, target) for target in (None, "cpu", "xla")] == [set(), set(), {"not-examined"}]


def test_a_function_that_an_op_is_given_is_not_passed_unseen():
    loop = node("y", "XlaWhile", "x", T=[FLOAT], cond=func("f"), body=func("f"))
    assert errors(graph(X, loop, function("f", {"a": FLOAT}, {"a": FLOAT})), "xla") == {"not-examined"}


def test_a_custom_op_in_a_marked_function_fails_on_a_cpu():
    step = function("step", {"a": FLOAT}, {"b:y:0": FLOAT}, unary("b", "MyOp", "a"))
    assert errors(graph(X, call("y", "step", "x", _XlaMustCompile=True), step), "cpu") == {"not-examined"}


def test_a_tool_imports_the_whole_main_graph():
    model = graph(X, unary("y", "Tanh", "x"), unary("stray", "Tanh", "absent"))
    assert blocked(model, "onnx", fetch=["y"]) == [("missing-input", ())]


def signed(parts, exported=(), **ends):
    """Each signature has one input and one output. `exported` are the keys of a TF2 model, in order."""

    def described(key, name):
        return (SignatureTensor(key, f"{name}:0", "float32", (None, None)),)

    signatures = tuple(Signature(key, described(f"{a}_key", a), described("out", b)) for key, (a, b) in ends.items())
    wrappers = [function(key, {"a": FLOAT}, {"b:y:0": FLOAT}, unary("b", "Tanh", "a")) for key in exported]
    saved = tuple(SavedFunction(f"signatures.{key}", key, ()) for key in exported)
    return replace(graph(*parts, *wrappers), signatures=signatures, saved_functions=saved)


def blocked(model, target, shapes=None, **selection):
    shape_options = graphstat.ShapeOptions(inputs=shapes or {})
    findings = graphstat.check(model, target=target, shape_options=shape_options, **selection)
    return [(own.op or own.code, own.signatures) for own in findings if own.severity == "error"]


TWO_WAYS = X, unary("y", "Tanh", "x"), unary("root", "MatrixSquareRoot", "x")
ENDS = {"serving_default": ("x", "y"), "other": ("x", "root")}


@pytest.mark.parametrize(
    ("target", "exported", "is_taken"),
    [
        ("tflite", ["serving_default", "other"], True),
        ("xla", ["serving_default", "other"], True),
        ("tfjs", ["other", "serving_default"], False),
        ("onnx", ["serving_default", "other"], False),
        ("onnx", ["other", "serving_default"], True),
        ("onnx", [], True),
    ],
)
def test_every_signature_that_the_tool_takes_is_examined(target, exported, is_taken):
    model = signed(TWO_WAYS, exported, **ENDS)
    assert blocked(model, target) == [("MatrixSquareRoot", ("other",))] * is_taken
    assert blocked(model, target, signature="serving_default") == []


def test_a_signature_that_is_left_out_is_named():
    _, notes = check.examine(Program(signed(TWO_WAYS, **ENDS)), "tfjs", None)
    assert "other" in notes[-1].in_words()


def test_the_two_signatures_of_a_keras_model_share_their_findings(cli):
    (finding,) = cli("check", SAMPLES / "sentiment", "--for", "tflite", "--json").json["findings"]
    assert finding["signatures"] == ["serving_default", "serve"]


def test_a_shape_goes_to_the_signature_that_has_the_input():
    parts = X, unary("y", "Tanh", "x"), placeholder("z", [None, None]), unary("product", "MatMul", "z", "z")
    model = signed(parts, serving_default=("x", "y"), other=("z", "product"))
    assert blocked(model, "tflite", {"x_key": [4, 4], "z_key": [3, 3]}) == []
    assert blocked(model, "tflite", {"z_key": [2, 3]}) == [("shape-contradiction", ("other",))]
    with pytest.raises(graphstat.GraphstatError, match="absent"):
        blocked(model, "tflite", {"absent": [1]})


def test_a_signature_whose_output_is_missing_fails():
    model = signed([X, unary("y", "Tanh", "x")], serving_default=("x", "y"), other=("x", "absent"))
    assert blocked(model, "xla") == [("dangling-signature", ("other",))]


def test_a_signature_that_returns_nothing_is_examined_by_its_function():
    step = function("step", {"a": FLOAT}, {}, node("print", "PrintV2", "t:output:0"), unary("t", "AsString", "a"))
    step = step.rstrip().removesuffix("}") + ' control_ret { key: "p" value: "print" } }\n'
    model = signed([X, unary("y", "Tanh", "x"), step], serving_default=("x", "y"))
    model = replace(
        model,
        signatures=(*model.signatures, Signature("train", (), ())),
        saved_functions=(SavedFunction("signatures.train", "step", ()),),
    )
    assert ("PrintV2", ("train",)) in blocked(model, "xla")


def test_mlir_finds_a_missing_callee_and_says_what_it_skips(cli, tmp_path):
    path = tmp_path / "model.mlir"
    path.write_text(
        """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
          %0 = func.call @absent(%x) : (tensor<4xf32>) -> tensor<4xf32>
          return %0 : tensor<4xf32>
        }
        """
    )
    result = cli("check", path, "--json")
    assert (result.code, [own["code"] for own in result.json["findings"]]) == (1, ["missing-function"])
    assert "attrs are not" in result.json["notes"][-1]
    path.write_text(path.read_text() + "func.func private @absent(tensor<4xf32>) -> tensor<4xf32>\n")
    assert cli("check", path).code == 0
