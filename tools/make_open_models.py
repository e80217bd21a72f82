"""Records the graphs of open_models.py, and what TensorFlow does when it runs each at three sizes."""

import gzip
import json
import math
import os
import re
import shutil
import tempfile
from pathlib import Path

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"  # it renames and fuses ops

import keras
import numpy as np
import tensorflow as tf
from open_models import MODELS
from tensorflow.core.protobuf import saved_model_pb2

FOLDER = Path(__file__).parent.parent / "tests/analyses/shapes/open_models"
v1 = tf.compat.v1


def multiply_adds(node, inputs, output):
    """Of one run of a node, from the shapes of its tensors."""
    if "MatMul" in node.op:
        is_transposed = node.attr["transpose_a"].b or node.attr["adj_x"].b
        return math.prod(output) * inputs[0][-2 if is_transposed else -1]
    if "BackpropInput" in node.op:
        return math.prod(inputs[2]) * math.prod(inputs[1][:-1])
    if "Conv" in node.op:
        return math.prod(output) * math.prod(inputs[1][: -2 if "Depthwise" in node.op else -1])
    operands = node.attr["equation"].s.decode().partition("->")[0].split(",")
    sizes = {}
    for letters, shape in zip(operands, inputs, strict=True):
        sizes |= zip(letters, shape, strict=True)
    return math.prod(sizes.values())


def executed_multiply_adds(trace):
    """A trace has the outputs of each node that ran, in each turn of a loop. A product has one shape in them all."""
    nodes = {node.name: node for graph in trace.partition_graphs for node in graph.node}
    steps = [step for device in trace.step_stats.dev_stats for step in device.node_stats if step.output]
    shapes = {
        f"{step.node_name}:{output.slot}".removesuffix(":0"): [dim.size for dim in output.tensor_description.shape.dim]
        for step in steps
        for output in step.output
    }
    ran = [nodes[step.node_name] for step in steps if step.node_name in nodes]
    return sum(
        multiply_adds(node, [shapes[name] for name in node.input if name[0] != "^"], shapes[node.name])
        for node in ran
        if re.search("MatMul|Conv[23]D|Depthwise|Einsum", node.op)
    )


def run(folder, inputs):
    """The exported graph, without the optimizer."""
    config = v1.ConfigProto()
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    config.graph_options.optimizer_options.do_function_inlining = True  # so that the trace names each node
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    options, trace = v1.RunOptions(trace_level=v1.RunOptions.FULL_TRACE, output_partition_graphs=True), v1.RunMetadata()
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        signature = v1.saved_model.load(session, ["serve"], folder).signature_def["serving_default"]
        fetches = {key: tensor.name for key, tensor in sorted(signature.outputs.items())}
        feeds = {signature.inputs[key].name: array for key, array in inputs.items()}
        outputs = session.run(fetches, feeds, options, trace)
    return {
        "inputs": {key: array.shape for key, array in inputs.items()},
        "outputs": {key: array.shape for key, array in outputs.items()},
        "multiply_adds": executed_multiply_adds(trace),
    }


def example(key, written, values):
    dtype, *sizes = written.split()
    shape = [eval(size, dict(values)) for size in sizes]
    if key == "splits":
        return np.arange(*shape) * values["length"]
    return np.full(shape, values["length"] if key == "lengths" else 1, dtype)


def spec(key, written):
    dtype, *sizes = written.split()
    return tf.TensorSpec([int(size) if size.isdigit() else None for size in sizes], dtype, key)


def export(call, specs, folder):
    def function(*inputs):
        return {f"output_{number}": own for number, own in enumerate(tf.nest.flatten(call(*inputs)))}

    traced = tf.function(function).get_concrete_function(*specs)
    module = tf.Module()
    module.weights = list(traced.variables)
    tf.saved_model.save(module, folder, traced)


def graph_only(folder):
    """Without the variables' values, and what restores Python's objects."""
    message = saved_model_pb2.SavedModel.FromString(Path(folder, "saved_model.pb").read_bytes())
    (meta,) = message.meta_graphs
    meta.ClearField("object_graph_def")
    meta.meta_info_def.ClearField("stripped_op_list")
    meta.graph_def.ClearField("debug_info")  # it holds local paths
    return gzip.compress(message.SerializeToString(deterministic=True), mtime=0)


def record(name, model, destination):
    keras.backend.clear_session()
    call = model.build()
    points = [{size: values[number] for size, values in model.sizes.items()} for number in range(3)]
    with tempfile.TemporaryDirectory() as folder:
        export(call, [spec(key, own) for key, own in model.inputs.items()], folder)
        (destination / f"{name}.pb.gz").write_bytes(graph_only(folder))
        return [run(folder, {key: example(key, own, point) for key, own in model.inputs.items()}) for point in points]


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    lines = [json.dumps([name, record(name, model, FOLDER)]) + "\n" for name, model in MODELS.items()]
    (FOLDER / "answers.jsonl").write_text("".join(lines))
