"""Puts a SavedModel through a real tool and runs what comes out. Each function gives the output `y`, or raises."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import onnx
import onnxruntime
import real_int8
import real_targets
import tensorflow as tf
from tensorflow.python.eager import context
from tflite_micro.python.tflite_micro import runtime as micro

_QUANTIZE_ALL = {"quantize": "all"}
_WITH_TFJS = {"NODE_PATH": f"{sys.prefix}/node_modules"}


class CannotRunHereError(Exception):
    """It converts, and Python has no runtime for the result."""


def _loaded(folder):
    model = tf.saved_model.load(folder)
    return lambda inputs: model.signatures["serving_default"](**inputs)["y"]


def _tensors(inputs):
    return {name: tf.constant(value) for name, value in inputs.items()}


def on_cpu(folder, inputs, options):
    return _loaded(folder)(_tensors(inputs))


def with_xla(folder, inputs, options):
    compiled = tf.function(_loaded(folder), jit_compile=True)
    if options.get("compiles_once"):
        specs = tf.saved_model.load(folder).signatures["serving_default"].structured_input_signature[1]
        others = {name: tf.ones([size or 7 for size in spec.shape], spec.dtype) for name, spec in specs.items()}
        programs = (compiled.experimental_get_compiler_ir(own)("hlo") for own in (_tensors(inputs), others))
        layouts = {program.splitlines()[0].partition(",")[2] for program in programs}
        assert len(layouts) == 1, "Another batch size compiles another program."
    return compiled(_tensors(inputs))


def auto_clustered(folder, inputs, options):
    """It must be one cluster. TensorFlow reads its flags once, so this takes a process of its own."""
    flags = [f"--tf_xla_min_cluster_size={options.get('min_size', 4)}", "--tf_xla_auto_jit=2"]
    flags += ["--tf_xla_cpu_global_jit"] if options.get("cpu_global_jit", True) else []
    os.environ["TF_XLA_FLAGS"] = " ".join(flags)
    function, tensors = tf.function(_loaded(folder)), _tensors(inputs)
    context.enable_run_metadata()
    result = function(tensors)
    graphs = (graph for own in context.export_run_metadata().function_graphs for graph in own.partition_graphs)
    clusters = sum(_is_compiled(node) for graph in graphs for node in graph.node)
    assert clusters == 1, f"It has {clusters} clusters."
    return result


def _is_compiled(node):
    return node.op == "_XlaCompile" or ("_XlaMustCompile" in node.attr and node.attr["_XlaMustCompile"].b)


def tflite_file(folder, inputs, options):
    converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=["serving_default"])
    ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
    if options.get("quantize"):
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if options.get("quantize") == "all":
        ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.representative_dataset = lambda: [_with_byte_strings(inputs)]
    if options.get("select_tf_ops"):
        ops.append(tf.lite.OpsSet.SELECT_TF_OPS)
        converter._experimental_lower_tensor_list_ops = False
    converter.target_spec.supported_ops = ops
    return converter.convert()


def _with_byte_strings(inputs):
    return {name: value.astype(bytes) if value.dtype == object else value for name, value in inputs.items()}


def _interpreted(content, inputs):
    try:
        return tf.lite.Interpreter(model_content=content).get_signature_runner()(**_with_byte_strings(inputs))["y"]
    except RuntimeError as error:
        if "Flex delegate" in str(error):
            raise CannotRunHereError from None
        raise


def with_tflite(folder, inputs, options):
    return _interpreted(tflite_file(folder, inputs, options), inputs)


def with_int8(folder, inputs, options):
    content = tflite_file(folder, inputs, options | _QUANTIZE_ALL)
    if options.get("no_floats"):
        real_int8._require_integers(content)
    return _interpreted(content, inputs)


def with_micro(folder, inputs, options):
    content = tflite_file(folder, inputs, options)
    Path(folder, "model.tflite").write_bytes(content)
    interpreter = micro.Interpreter.from_bytes(content, arena_size=2**20)
    (value,) = inputs.values()
    interpreter.set_input(value, 0)
    interpreter.invoke()
    return interpreter.get_output(0)


def with_onnx(folder, inputs, options):
    opset = options.get("opset", real_targets.NEWEST_OPSET)
    model = real_targets._run_tf2onnx(opset, "--saved-model", folder, "--signature_def", "serving_default")
    onnx.checker.check_model(model)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    texts = {name: value.astype(str) for name, value in inputs.items() if value.dtype == object}
    return session.run(None, {own.name: (inputs | texts)[own.name] for own in session.get_inputs()})[0]


def with_tfjs(folder, inputs, options):
    # The converter imports these for other kinds of model.
    for unused in ("tensorflow_decision_forests", "tensorflow_hub", "tf_keras", "jax", "jax.experimental"):
        sys.modules.setdefault(unused, MagicMock())
    from tensorflowjs.converters import convert_tf_saved_model

    with tempfile.TemporaryDirectory() as converted:
        convert_tf_saved_model(folder, converted, skip_op_check=options.get("skip_op_check", False))
        given = json.dumps({name: value.tolist() for name, value in inputs.items()}, default=bytes.decode)
        command = ["node", Path(__file__).with_name("run_tfjs.cjs"), converted, given]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | _WITH_TFJS)
    assert done.returncode == 0, done.stderr
    return np.array(json.loads(done.stdout))


TOOLS = {
    "xla": with_xla,
    "cpu": on_cpu,
    "clusters": auto_clustered,
    "tflite": with_tflite,
    "tflite-int8": with_int8,
    "micro": with_micro,
    "onnx": with_onnx,
    "tfjs": with_tfjs,
}
