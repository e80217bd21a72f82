import re

import pytest

import graphstat
from graphstat.commands.check import risks
from graphstat.commands.findings import CODES
from tests.build import (
    CASES,
    FLOAT,
    INT32,
    ROOT,
    SAMPLES,
    STRING,
    call,
    case,
    dtype,
    floats,
    func,
    function,
    graph,
    node,
    placeholder,
    shape,
    unary,
)

X = placeholder("x", [2, 3])
ONE = {"a": FLOAT}
BROKEN = function("f", ONE, {"t:y:0": FLOAT}, unary("t", "Tanh", "gone"))
FAULTS = {
    "duplicate-name": [X],
    "invalid-name": [placeholder("a b")],
    "missing-op": [node("y", "")],
    "missing-input": [unary("y", "Relu", "x", "^gone")],
    "missing-port": [unary("y", "Relu", "x:1")],
    "input-order": [unary("y", "Relu", "^x", "x")],
    "cycle": [unary("y", "Relu", "z"), unary("z", "Relu", "y")],
    "input-count": [unary("y", "AddN", "x", N=2)],
    "input-dtype": [unary("y", "Relu", "x", T=INT32)],
    "missing-attr": [node("y", "Relu", "x")],
    "invalid-attr": [unary("y", "BiasAddGrad", "x", data_format="HWNC")],
    "removed-op": [unary("y", "TopK", "x", k=1)],
    "missing-function": [call("y", "gone", "x")],
    "duplicate-function": [function("Relu", ONE, {"a": FLOAT})],
    "missing-return": [call("y", "f", "x"), function("f", ONE, {"gone:y:0": FLOAT})],
    "malformed-attr": [placeholder("y", [-5])],
    "shape-contradiction": [unary("y", "MatMul", "x", "x")],
    "recorded-shape-contradiction": [unary("y", "Relu", "x", _output_shapes=[shape([7])])],
    "dangling-colocation": [unary("y", "Relu", "x", _class=["loc:@gone"])],
    "unknown-op": [node("y", "MyOp", "x")],
    "touches-files": [placeholder("name", [], STRING), node("y", "ReadFile", "name")],
    "runs-python": [node("y", "PyFunc", token="f", Tin=[], Tout=[])],
    "older-internal-op": [unary("y", "_FusedMatMul", "x", "x", transpose_b=True)],
    "unknown-attr": [unary("y", "Relu", "x", newer=1)],
}


@pytest.mark.parametrize("code", FAULTS)
def test_each_fault_gives_its_code_and_no_other(cli, saved, code):
    path = saved(X, *FAULTS[code])
    result, severity = cli("check", path, "--json"), CODES[code][0]
    assert [(row["code"], row["severity"], row["file"]) for row in result.json["findings"]] == [
        (code, severity, str(path))
    ]
    assert (result.code, cli("check", path, "--strict").code) == (severity == "error", severity != "info")
    assert "file" not in result.json


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ([unary("y", "AddN", "x", N="one")], "must be of kind int"),
        ([unary("y", "AddN", N=0)], "must be at least 1"),
        ([unary("y", "AvgPool", "x", ksize=[1] * 3, strides=[1] * 4, padding="SAME")], "a length of at least 4"),
        ([placeholder("y", dtype=dtype("FLOAT_REF"))], "can't be a reference type"),
        ([placeholder("y", _handle_shapes=[shape([])], _handle_dtypes=[FLOAT, FLOAT])], "differ in length"),
        ([node("y", "__inference_step_7", "x")], "which the file lacks"),
        ([call("y", "f", "x", Tout=[INT32]), function("f", ONE, {"a": FLOAT})], "result 0 is int32 here"),
        ([function("f", ONE, {"a": FLOAT}), function("f", ONE, {})], "Different functions are named f"),
        ([placeholder("s", [], STRING), node("y", "PrintV2", "s", output_stream="file://log")], "write files"),
    ],
)
def test_other_ways_to_a_fault(parts, words):
    assert any(words in finding.message for finding in graphstat.check(graph(X, *parts)))


@pytest.mark.parametrize(("second", "codes"), [("g", []), ("h", ["duplicate-function"])])
def test_a_function_has_one_gradient(second, codes):
    functions = "".join(function(name, ONE, {"a": FLOAT}) for name in "fgh")
    gradients = "".join(f'gradient {{ function_name: "f" gradient_func: "{name}" }} ' for name in ("g", second))
    assert [finding.code for finding in graphstat.check(graph(X, functions + gradients))] == codes


def test_every_fault_at_once():
    codes = sorted(FAULTS.keys() - {"duplicate-function"})  # that one would redefine the others' op
    parts = [part.replace('"y"', f'"{code}"') for code in codes for part in FAULTS[code]]
    assert sorted(finding.code for finding in graphstat.check(graph(X, *parts))) == codes


def test_a_fault_in_a_function_is_an_error_only_where_tensorflow_looks_on_import():
    choice = node(
        "c", "If", "x", "x", Tcond=FLOAT, Tin=[FLOAT], Tout=[FLOAT], then_branch=func("f"), else_branch=func("f")
    )
    for caller, severity in (([call("c", "f", "x")], "error"), ([choice], "warning"), ([], "warning")):
        assert [(f.severity, f.function, f.node) for f in graphstat.check(graph(X, *caller, BROKEN))] == [
            (severity, "f", "t")
        ]


def test_a_reference_may_be_read_as_a_value_but_not_the_other_way():
    variable = node("v", "VariableV2", dtype=FLOAT, shape=shape([2, 3]))
    assert graphstat.check(graph(X, variable, unary("y", "Assign", "v", "v"))) == ()
    assert [f.code for f in graphstat.check(graph(X, unary("y", "Assign", "x", "x")))] == ["input-dtype"]


def test_the_index_of_a_named_output_may_be_left_out():
    body = function("f", ONE, {"u:y": FLOAT}, unary("t", "Tanh", "a"), unary("u", "Tanh", "t:y"))
    assert graphstat.check(graph(X, call("c", "f", "x"), body)) == ()


def test_only_values_in_the_file_count_towards_the_size_limit(monkeypatch):
    monkeypatch.setattr(risks, "_NEAR", 1000)
    assert graphstat.check(graph(floats("k", [300], "float_val: 1"))) == ()
    assert [f.code for f in graphstat.check(graph(floats("k", [300], f"float_val: {[*range(300)]}")))] == [
        "near-size-limit"
    ]


def test_a_signature_that_names_no_node():
    text = (CASES / "saved-model-text.pbtxt").read_bytes()
    assert graphstat.check(graphstat.load(text)) == ()
    assert {f.code for f in graphstat.check(graphstat.load(text.replace(b':0"', b'_gone:0"')))} == {
        "dangling-signature"
    }


def test_the_cases():
    def found(name):
        return [(finding.severity, finding.node) for finding in graphstat.check(case(name))]

    assert [severity for severity, _ in found("output-shapes-not-list")] == ["error", "error"]
    assert found("while-loop-cycle") == []
    assert found("stale-output-shapes") == [("error", "y")]
    assert found("dangling-colocation") == [("warning", "y")]
    assert "pruned" in graphstat.check(case("dangling-colocation"))[0].message
    unknown = [f.message for f in graphstat.check(case("custom-op-unknown-attr")) if f.severity == "warning"]
    assert unknown == [f"TensorFlow 2.22 has no op {op}." for op in ("AcmeShuffle", "Acme>Blend")]


@pytest.mark.parametrize("path", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_what_tensorflow_wrote_is_clean(path):
    assert graphstat.check(graphstat.load(path)) == ()


def test_an_unreadable_file_stops_no_other(cli, saved):
    result = cli("check", CASES / "label-map.pbtxt", saved(X, X), "--json")
    assert (result.code, [row["code"] for row in result.json["findings"]]) == (2, ["unreadable", "duplicate-name"])


def test_the_docs_list_every_code():
    text = (ROOT / "docs/check.md").read_text() + (ROOT / "docs/targets.md").read_text()
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \| (\w+) \|", text)
    assert dict(rows) == {code: severity for code, (severity, _) in CODES.items()}


def test_a_saver_is_a_risk_only_if_the_model_runs_it():
    names = [placeholder(f"save/{name}", dtype=STRING) for name in "abc"]
    restore = node("save/RestoreV2", "RestoreV2", "save/a", "save/b", "save/c", dtypes=[FLOAT])
    assert not graphstat.check(graph(*names, restore))
    (risk,) = graphstat.check(graph(*names, restore, unary("y", "Tanh", "save/RestoreV2")))
    assert (risk.code, risk.node) == ("touches-files", "save/RestoreV2")
