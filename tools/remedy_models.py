"""Exports one side of a remedy's pair, with its inputs and what it computes from them in TensorFlow."""

import pickle
import re
from pathlib import Path
from unittest.mock import patch

import keras
import numpy as np
import tensorflow as tf
from target_models import _STATE, INPUTS, _after, _loop, example_input
from tensorflow.python.ops import gen_state_ops

v1 = tf.compat.v1
_MAKERS = _STATE | {
    "table": lambda: tf.Variable(tf.reshape(tf.range(400.0) / 400, [50, 8])),  # whose rows differ
    "mutable_table": lambda: tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, 3),
}


class _Layers:
    """keras.layers, but a layer is made only once for all the traces."""

    def __init__(self):
        self.made = {}

    def __getattr__(self, kind):
        def make(*arguments, **options):
            if kind not in self.made:
                with tf.init_scope():  # as a lookup makes its table at once
                    self.made[kind] = getattr(keras.layers, kind)(*arguments, **options)
            return self.made[kind]

        return make


def _gradient(function, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x)


def _with_gradient(function, gradient):
    @tf.custom_gradient
    def wrapped(x):
        y = function(x)
        return y, lambda dy: gradient(y, dy)

    return wrapped


def _weight_gradients(layer, x):
    with tf.GradientTape() as tape:
        y = layer(x)
    return tf.concat([tf.reshape(own, [-1]) for own in tape.gradient(y, layer.trainable_variables)], 0)


def _block(x):
    """Enough ops for a cluster."""
    return tf.sin(tf.cos(x * x + x) * x) + x


def _oldest_variable(value):
    """With the op Variable, as TensorFlow wrote it before 1.0."""
    with patch.object(gen_state_ops, "variable_v2", gen_state_ops.variable):
        return v1.Variable(value, use_resource=False)


def _on_cpu(function, x):
    with tf.device("CPU"):
        return function(x)


def _outside_xla(function, x):
    if tf.executing_eagerly():
        return function(x)
    with tf.xla.experimental.jit_scope(False):
        return function(x)


_HELPERS = {"tf": tf, "np": np, "loop": _loop, "after": _after, "block": _block}
_HELPERS |= {"on_cpu": _on_cpu, "outside_xla": _outside_xla, "oldest_variable": _oldest_variable}
_HELPERS |= {"gradient": _gradient, "with_gradient": _with_gradient, "weight_gradients": _weight_gradients}


def _inputs():
    """Each one's spec and value."""
    specs = {name: tf.TensorSpec(*INPUTS[name], name=name) for name in INPUTS}
    inputs = {name: (spec, example_input(spec)) for name, spec in specs.items()}
    example = tf.train.Example()
    example.features.feature["x"].float_list.value.extend(range(8))
    jpeg = tf.io.encode_jpeg(tf.cast(inputs["image"][1][0] * 255, tf.uint8))
    return inputs | {
        "examples": (tf.TensorSpec([1], tf.string, "examples"), tf.constant([example.SerializeToString()])),
        "jpeg": (tf.TensorSpec([], tf.string, "jpeg"), jpeg),
        "unranked": (tf.TensorSpec(None, tf.float32, "unranked"), inputs["x"][1]),
    }


def _names_in(expression):
    return set(re.findall(r"(?<![\w.\"])\w+(?![\w=\"])", expression))


def _scope(expression):
    keras.utils.set_random_seed(0)
    state = {name: make() for name, make in _MAKERS.items() if name in _names_in(expression)}
    return _HELPERS | state | {"layers": _Layers()}


def export(expression, folder, feed, options):
    inputs = _inputs()
    examples = {name: value for name, (_, value) in inputs.items()}
    for name, outside in feed.items():
        value = eval(outside, _scope(outside) | examples)
        shape = [None if axis in options.get("open_axes", ()) else size for axis, size in enumerate(value.shape)]
        inputs[name] = tf.TensorSpec(shape, value.dtype, name), value
    specs = {name: spec for name, (spec, _) in inputs.items() if name in _names_in(expression)}
    values = {name: inputs[name][1] for name in specs}
    result = (_export_tf1 if options.get("tf1") else _export_tf2)(expression, folder, specs, values, options)
    arrays = {name: np.asarray(value.numpy(), value.dtype.as_numpy_dtype) for name, value in values.items()}
    Path(folder, "values").write_bytes(pickle.dumps((arrays, np.asarray(result))))


def _export_tf2(expression, folder, specs, values, options):
    scope = _scope(expression)

    @tf.function(input_signature=list(specs.values()), autograph=False)
    def serve(*inputs):
        return {"y": tf.convert_to_tensor(eval(expression, scope | dict(zip(specs, inputs, strict=True))))}

    serve.get_concrete_function()  # which builds the layers
    archive = keras.export.ExportArchive()  # as model.export does
    module = tf.Module()
    module.state = [scope[name] for name in _MAKERS if name in scope]
    archive.track(module)
    for layer in scope["layers"].made.values():
        archive.track(layer)
    archive.add_endpoint("serving_default", serve)
    archive.write_out(folder, verbose=False)
    tf.config.run_functions_eagerly(True)  # so that a function that can't compile has a result too
    try:
        return tf.convert_to_tensor(eval(expression, scope | values))
    finally:
        tf.config.run_functions_eagerly(False)


def _export_tf1(expression, folder, specs, values, options):
    if not options.get("control_flow_v2"):
        v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            inputs = {name: v1.placeholder(spec.dtype, spec.shape, name) for name, spec in specs.items()}
            y = eval(expression, _HELPERS | inputs)
            session.run(v1.global_variables_initializer())
            v1.saved_model.simple_save(session, folder, inputs, {"y": y})
            return session.run(y, {inputs[name]: value.numpy() for name, value in values.items()})
    finally:
        v1.enable_control_flow_v2()


def exported_values(folder):
    """The inputs, and the result."""
    return pickle.loads(Path(folder, "values").read_bytes())
