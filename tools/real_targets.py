"""The verdicts of the real compiler and converters. Each function raises the tool's own error if it refuses."""

import logging
import sys
import tempfile
from importlib.metadata import version

import onnx
import tensorflow as tf
import tf2onnx
from target_models import example_input
from tensorflow.lite.python import convert as tflite

NEWEST_OPSET = 18
VERSIONS = dict.fromkeys(("xla", "tflite"), f"TensorFlow {tf.__version__}") | {"onnx": f"tf2onnx {version('tf2onnx')}"}
logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)


class CannotRunError(Exception):
    """Even without XLA, so there is no verdict."""


def compile_with_xla(folder):
    model = tf.saved_model.load(folder)
    signature = model.signatures["serving_default"]
    inputs = {key: example_input(spec) for key, spec in signature.structured_input_signature[1].items()}
    try:
        tf.function(lambda: signature(**inputs))()
    except (tf.errors.OpError, ValueError) as error:
        raise CannotRunError(str(error)) from None
    tf.function(lambda given: signature(**given), jit_compile=True)(inputs)


def convert_to_tflite(folder):
    tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=["serving_default"]).convert()


def convert_to_onnx(folder, opset=NEWEST_OPSET):
    onnx.checker.check_model(_run_tf2onnx(opset, "--saved-model", folder, "--signature_def", "serving_default"))


def _run_tf2onnx(opset, *source):
    """Through its command line, as its Python functions go on after an op that fails to convert."""
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        sys.argv = ["tf2onnx", *source, "--opset", str(opset), "--output", file.name]
        tf2onnx.convert.main()
        return onnx.load(file.name)


def graph_to_tflite(graph, outputs):
    inputs = [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]
    tflite.convert_graphdef(graph.as_graph_def(), inputs, outputs, enable_mlir_converter=True)


def graph_to_onnx(graph, outputs, opset):
    inputs = ",".join(op.outputs[0].name for op in graph.get_operations() if op.type == "Placeholder")
    names = ",".join(tensor.name for tensor in outputs)
    with tempfile.NamedTemporaryFile(suffix=".pb", buffering=0) as file:
        file.write(graph.as_graph_def().SerializeToString())
        model = _run_tf2onnx(opset, "--graphdef", file.name, "--inputs", inputs, "--outputs", names)
    for output in model.graph.output:  # the checker wants a rank, which is no matter of the op's
        output.type.tensor_type.shape.SetInParent()
    onnx.checker.check_model(model)


TOOLS = {"xla": compile_with_xla, "tflite": convert_to_tflite, "onnx": convert_to_onnx}
