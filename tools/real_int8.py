"""The verdict of TFLite's full-integer converter. Each function raises its error, or StaysFloatError."""

import numpy as np
import tensorflow as tf
from real_targets import CannotRunError
from target_models import example_input
from tensorflow.lite.python import schema_py_generated as schema

_BUILTINS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
_FLOATS = {code for name, code in vars(schema.TensorType).items() if "FLOAT" in name}
# These compute nothing themselves. The ops of a body are counted where they are.
_HAND_ON = {"DEQUANTIZE", "WHILE", "IF", "READ_VARIABLE"}


class StaysFloatError(Exception):
    """It converts. The message lists the TFLite ops that still give floats."""


def float_ops_in(error):
    """Of an error as Refusals keeps it. None if the converter refused."""
    kind, _, ops = error.partition(": ")
    return ops.split() if kind in ("", StaysFloatError.__name__) else None


def convert_saved_model(folder):
    model = tf.saved_model.load(folder)
    signature = model.signatures["serving_default"]
    inputs = {key: example_input(spec) for key, spec in signature.structured_input_signature[1].items()}
    converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=["serving_default"])
    try:
        flatbuffer = _quantized(converter, {key: _sample(tensor) for key, tensor in inputs.items()})
    except Exception:
        _require_run(signature, inputs)
        raise
    _require_integers(flatbuffer)


def convert_graph(graph, outputs, values):
    """`values` has an array for each placeholder."""
    inputs = [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]
    converter = tf.compat.v1.lite.TFLiteConverter(graph.as_graph_def(), inputs, outputs)
    _require_integers(_quantized(converter, values))


def _sample(tensor):
    """With no two floats alike, as in real data: the converter quantizes more where ranges happen to be equal."""
    values = tensor.numpy()
    if tensor.dtype == tf.string:
        return values.astype(bytes)
    if tensor.dtype == tf.float32:
        return values * np.random.default_rng(0).uniform(0.5, 1, values.shape).astype(np.float32)
    return values


def _quantized(converter, sample):
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.representative_dataset = lambda: [sample]
    return converter.convert()


def _require_run(signature, inputs):
    """The converter runs the model on the sample, and a sample that doesn't fit says nothing of the model."""
    try:
        signature(**inputs)
    except (tf.errors.OpError, ValueError) as error:
        raise CannotRunError(str(error)) from None


def _require_integers(flatbuffer):
    model = schema.ModelT.InitFromPackedBuf(flatbuffer, 0)
    names = [_BUILTINS[max(own.builtinCode, own.deprecatedBuiltinCode)] for own in model.operatorCodes]
    ops = {
        names[operator.opcodeIndex]
        for subgraph in model.subgraphs
        for operator in subgraph.operators or ()
        if operator.outputs is not None and any(subgraph.tensors[own].type in _FLOATS for own in operator.outputs)
    }
    if ops := ops - _HAND_ON:
        raise StaysFloatError(" ".join(sorted(ops)))
