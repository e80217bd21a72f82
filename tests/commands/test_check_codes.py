"""Each code of a finding comes from some file. Those of a fault by itself are in test_check.py."""

import pytest

from graphstat.commands.check import risks
from graphstat.commands.findings import CODES
from tests.build import (
    CASES,
    FLOAT,
    INT32,
    call,
    dtype,
    floats,
    func,
    function,
    ints,
    node,
    placeholder,
    text_of,
    unary,
)
from tests.commands.test_check import FAULTS, ONE, X
from tests.commands.test_check_targets import random_int
from tests.commands.test_micro import unary_model
from tests.commands.test_sizes import with_positions
from tests.mlir_texts import DEVICE, LOOP

KEEP = function("f", ONE, {"a": FLOAT})
IMAGE = placeholder("image", [1, 8, 8, 3])
WINDOW = {"ksize": [1, 1, 1, 3], "strides": [1, 1, 1, 3], "padding": "VALID"}
CUMSUM = ints("axis", 0), unary("y", "Cumsum", "x", "axis")
GROWS = (
    node("y", "While", "x", T=[FLOAT], cond=func("f"), body=func("g")),
    KEEP,
    function("g", ONE, {"c:output:0": FLOAT}, ints("n", 0), unary("c", "ConcatV2", "a", "a", "n:output:0", N=2)),
)
DILATED = unary("y", "Conv3D", "any", "any", strides=[1] * 5, padding="SAME", dilations=[1, 2, 2, 2, 1])
UNCOMPILABLE = function("f", ONE, {"m:output:0": FLOAT}, unary("m", "AsString", "a"))
# The options, and the file or the parts of a graph beside X.
SOURCES = {
    "unreadable": ("", b"colour: 1"),
    "wrong-version": ("", text_of(X).replace("1200", "-1").encode()),
    "dangling-signature": ("", (CASES / "saved-model-text.pbtxt").read_bytes().replace(b':0"', b'_gone:0"')),
    "sharding-rank": ("", DEVICE.encode()),
    "uneven-sharding": ("", LOOP.encode()),
    "function-signature": ("", [call("y", "f", "x", Tout=[INT32]), function("f", ONE, {"a": INT32})]),
    "call-signature": ("", [call("y", "f", "x", Tout=[INT32]), KEEP]),
    "malformed-device": ("", [unary("y", "Tanh", "x", device="/gpu0")]),
    "layout-on-cpu": ("", [IMAGE, unary("y", "AvgPool", "image", device="/cpu:0", data_format="NCHW", **WINDOW)]),
    "near-size-limit": ("", [floats("k", [3000], f"float_val: {[*range(3000)]}")]),
    "overrun-table": ("--size x_1=17", text_of(*with_positions(16)).encode()),
    "no-cpu-kernel": ("", [placeholder("any"), unary("y", "CudnnRNN", *["any"] * 4)]),
    "must-compile": ("", [call("y", "f", "x", _XlaMustCompile=True), UNCOMPILABLE]),
    "not-examined": ("--for xla", [node("y", "MyOp", "x")]),
    "unsupported-op": ("--for xla", [unary("y", "AsString", "x")]),
    "unsupported-type": ("--for tfjs", [node("y", "Cast", "x", SrcT=FLOAT, DstT=dtype("INT16"))]),
    "unsupported-attr": ("--for tfjs", [unary("y", "Einsum", "x", N=1, equation="...i->...")]),
    "unsupported-shape": ("--for onnx", [placeholder("any"), unary("y", "Tanh", "any")]),
    "not-constant": ("--for xla", [*random_int("axis"), unary("y", "Sum", "x", "axis")]),
    "loop-shape": ("--for xla", GROWS),
    "changes-result": ("--for tfjs", [IMAGE, unary("y", "MaxPool", "image", **WINDOW)]),
    "select-tf-op": ("--for tflite", [unary("y", "Erf", "x")]),
    "needs-newer-opset": ("--for onnx --opset 10", CUMSUM),
    "lowest-opset": ("--for onnx", CUMSUM),
    "stays-float": ("--for tflite-int8", [unary("y", "Sin", "x")]),
    "cpu-fallback": ("--for gpu", [unary("y", "AsString", "x")]),
    "needs-onednn": ("--for cpu", [placeholder("any"), DILATED]),
    "recompiles": ("--for xla", [placeholder("any"), unary("y", "Tanh", "any")]),
    "unsure": ("--for tflite", [unary("y", "Merge", "x", "x", N=2)]),
    "fails-to-run": ("--for micro", unary_model("SQRT", "int8", 0.5)),
    "resolver": ("--for micro", unary_model("TANH")),
}


@pytest.mark.parametrize("code", sorted(CODES.keys() - FAULTS.keys()))
def test_every_code_is_found(cli, saved, monkeypatch, code):
    monkeypatch.setattr(risks, "_NEAR", 10_000)
    options, source = SOURCES[code]
    path = saved(source) if isinstance(source, bytes) else saved(X, *source)
    rows = cli("check", path, path, "--json", *options.split()).json["findings"]
    assert (code, CODES[code][0]) in [(row["code"], row["severity"]) for row in rows]
