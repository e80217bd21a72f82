"""Exports the lines of a file of functions as SavedModels, and says what to feed them."""

import re
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

INPUTS = {
    "x": ([4, 8], tf.float32),
    "batch": ([None, 8], tf.float32),
    "square": ([4, 4], tf.float32),
    "sequence": ([None, None, 8], tf.float32),
    "fixed_sequence": ([1, 5, 8], tf.float32),
    "image": ([1, 8, 8, 3], tf.float32),
    "images": ([None, 8, 8, 3], tf.float32),
    "any_images": ([None, None, None, 3], tf.float32),
    "half": ([4, 8], tf.float16),
    "brain": ([4, 8], tf.bfloat16),
    "double": ([4, 8], tf.float64),
    "z": ([4, 8], tf.complex64),
    "i": ([4, 8], tf.int32),
    "ids": ([4], tf.int32),
    "k": ([], tf.int32),
    "long": ([4, 8], tf.int64),
    "byte": ([4, 8], tf.uint8),
    "flags": ([4, 8], tf.bool),
    "words": ([4], tf.string),
}
_STATE = {
    "w": lambda: tf.Variable(tf.eye(8) + 0.1),
    "table": lambda: tf.Variable(tf.ones([50, 8])),
    "kernel": lambda: tf.Variable(tf.ones([3, 3, 3, 3])),
    "count": lambda: tf.Variable(0.0),
    "vocabulary": lambda: tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], np.array([1])), -1),
}


def expressions(file):
    return [line for line in Path(__file__).with_name(file).read_text().splitlines() if line[:1] not in "#"]


def export(expression, folder):
    used = set(re.findall(r"(?<![\w.\"])\w+(?![\w=\"])", expression))
    specs = [tf.TensorSpec(*INPUTS[name], name=name) for name in INPUTS if name in used]
    names = {"tf": tf, "layers": keras.layers, "loop": _loop, "after": _after}
    if expression.startswith("layers."):
        inputs = {spec.name: keras.Input(batch_shape=spec.shape, dtype=spec.dtype.name) for spec in specs}
        keras.Model(list(inputs.values()), eval(expression, names | inputs)).export(folder, verbose=False)
        return
    module = tf.Module()
    module.state = {name: make() for name, make in _STATE.items() if name in used}

    @tf.function(input_signature=specs, autograph=False)
    def serve(*inputs):
        given = {spec.name: tensor for spec, tensor in zip(specs, inputs, strict=True)}
        return tf.convert_to_tensor(eval(expression, names | dict(module.state) | given))

    tf.saved_model.save(module, folder, signatures=serve)


def _loop(turns, step, state):
    loose = tf.TensorShape(None) if isinstance(state, tf.TensorArray) else tf.TensorShape([None] * state.shape.rank)
    arguments = lambda n, _: n < turns, lambda n, own: (n + 1, step(n, own)), (0, state)
    try:
        return tf.while_loop(*arguments)[1]
    except ValueError:  # its shape changes
        return tf.while_loop(*arguments, shape_invariants=(tf.TensorShape([]), loose))[1]


def _after(check, tensor):
    with tf.control_dependencies([check] if check is not None else []):
        return tensor * 2


def example_input(spec):
    """Values that every function takes: small indices, positive numbers, and a square that is positive definite."""
    shape = [4 if size is None else size for size in spec.shape]
    if spec.name == "any_images":  # large enough for a window
        shape = [4, 8, 8, 3]
    places = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    if spec.dtype == tf.string:
        return tf.fill(shape, "a b")
    if spec.dtype.is_integer or spec.dtype.is_bool:
        return tf.cast((places + 2) % 4, spec.dtype)
    return tf.cast(np.eye(4) + 0.1 if shape == [4, 4] else 0.1 + places * 7 % 9 / 10, spec.dtype)
