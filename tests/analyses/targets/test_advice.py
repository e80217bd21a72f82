"""An op that a target lacks gets the advice for its kind."""

import pytest

import graphstat
from graphstat import DType
from graphstat.analyses.targets.advice import _ADVICE
from tests import build
from tests.analyses.shapes.one_op import Op

FLOAT, INT = DType("float32"), DType("int32")
LIBRARY = f"library {{ {build.function('f', {'a': build.FLOAT}, {'a': build.FLOAT})} }}"
POOL = {"T": FLOAT, "ksize": (1,) * 5, "strides": (1,) * 5, "padding": b"SAME"}
SEGMENTS = {"T": FLOAT, "Tindices": INT}
CASES = [
    ("onnx", "Erfc", {"T": FLOAT}, "1 - tf.math.erf(x)"),
    ("tflite", "Erfc", {"T": FLOAT}, "compute it in float32"),
    ("tflite", "PrintV2", {}, "Remove tf.print"),
    ("tflite", "StringLower", {}, "Prepare the text"),
    ("tflite", "LookupTableExportV2", {"Tkeys": INT, "Tvalues": INT}, "Look up outside"),
    ("tflite", "DecodeJpeg", {}, "plain tensors"),
    ("tflite", "PyFunc", {"token": b"f", "Tin": (FLOAT,), "Tout": (FLOAT,)}, "with TensorFlow ops"),
    ("tflite", "ResizeArea", {"T": FLOAT}, "bilinear method, without antialias."),
    ("xla", "ResizeBicubicGrad", {"T": FLOAT}, "tf.repeat"),
    ("tflite", "SegmentMean", SEGMENTS, "unsorted_segment_sum"),
    ("tflite", "SegmentProd", SEGMENTS, "unsorted_segment_prod"),
    ("tflite", "SegmentMin", SEGMENTS, "unsorted_segment_min"),
    ("tflite", "SegmentMax", SEGMENTS, "unsorted_segment_max"),
    ("cpu", "CudnnRNN", {"T": FLOAT}, "use_cudnn=False"),
    ("tflite", "IteratorToStringHandle", {}, "input pipeline"),
    ("tflite", "Case", {"Tin": (FLOAT,), "Tout": (FLOAT,), "branches": (Op.function("f"),) * 2}, "nested tf.cond"),
    ("xla", "Switch", {"T": FLOAT}, "TF2's control flow"),
    ("onnx", "Bucketize", {"T": FLOAT, "boundaries": (0.5,)}, "Compare with the boundaries"),
    ("onnx", "BroadcastGradientArgs", {}, "fixed input shapes"),
    ("tflite", "AvgPool3DGrad", POOL, "tf.custom_gradient"),
    ("tflite", "ResourceApplyAdadelta", {"T": FLOAT}, "with assign"),
    ("tflite", "TruncatedNormal", {"T": INT, "dtype": FLOAT}, "random numbers in as an input"),
]


def remedy(target, op, attrs):
    findings = graphstat.check(graphstat.load((Op(op, attrs).text() + LIBRARY).encode()), target=target)
    return next(own.remedy for own in findings if own.op == op and own.severity == "error")


@pytest.mark.parametrize(("target", "op", "attrs", "words"), CASES, ids=[case[1] for case in CASES])
def test_the_advice_fits_the_op(target, op, attrs, words):
    assert words in remedy(target, op, attrs)


def test_every_advice_is_given():
    assert {remedy(*case[:3]) for case in CASES} == {own.text for own in _ADVICE}
