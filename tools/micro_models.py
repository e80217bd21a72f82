"""Converts small models to .tflite files, for compare_micro.py. Usage: micro_models.py SET FOLDER"""

import contextlib
import io
import random
import sys
import tempfile
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops
from target_models import export, expressions
from tensorflow.lite.python.convert_phase import ConverterError

ACTIVATIONS = ("relu", "relu6", "tanh", "sigmoid", "hard_swish", "leaky_relu", "elu", "swish", "softmax", None, None)
INTEGER_OPS = {
    "int8": tf.lite.OpsSet.TFLITE_BUILTINS_INT8,
    "int16": tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8,
}


def squeeze_and_excite(x):
    means = layers.GlobalAveragePooling2D(keepdims=True)(x)
    return x * layers.Dense(x.shape[-1], activation="sigmoid")(means)


# Each takes a tensor and a width.
ON_IMAGES = (
    lambda x, n: layers.Conv2D(n, 3, padding="same")(x),
    lambda x, n: layers.BatchNormalization()(layers.Conv2D(n, 3, strides=2, padding="same")(x)),
    lambda x, n: layers.Conv2D(n, 3, dilation_rate=2, padding="same")(x),
    lambda x, n: layers.SeparableConv2D(n, 3, padding="same")(x),
    lambda x, n: layers.DepthwiseConv2D(3)(layers.ZeroPadding2D()(x)),
    lambda x, n: layers.Conv2DTranspose(n, 2, strides=2)(x),
    lambda x, n: layers.MaxPooling2D(padding="same")(x),
    lambda x, n: layers.AveragePooling2D(2, padding="same")(x),
    lambda x, n: layers.UpSampling2D()(x),
    lambda x, n: layers.UpSampling2D(interpolation="bilinear")(x),
    lambda x, n: x + layers.Conv2D(x.shape[-1], 1)(layers.Conv2D(n, 1, activation="relu")(x)),
    lambda x, n: layers.Concatenate()([layers.Conv2D(n, size, padding="same")(x) for size in (1, 3, 5)]),
    lambda x, n: squeeze_and_excite(x),
    lambda x, n: layers.PReLU(shared_axes=(1, 2), alpha_initializer="uniform")(x),
    lambda x, n: layers.Permute((2, 1, 3))(x),
    lambda x, n: ops.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)), "symmetric"),
)
ON_SEQUENCES = (
    lambda x, n: layers.Conv1D(n, 3, padding="same")(x),
    lambda x, n: layers.Conv1D(n, 2, dilation_rate=2, padding="causal")(x),
    lambda x, n: layers.MaxPooling1D(padding="same")(x),
    lambda x, n: layers.Dense(n)(x),
    lambda x, n: layers.LayerNormalization()(x),
    lambda x, n: x + layers.MultiHeadAttention(2, n)(x, x),
    lambda x, n: layers.GRU(n, return_sequences=True, unroll=True)(x[:, :3]),
    lambda x, n: layers.SimpleRNN(n, return_sequences=True, unroll=True)(x[:, :4]),
    lambda x, n: layers.Dense(n, activation="gelu")(x),
    lambda x, n: layers.UnitNormalization()(x),
    lambda x, n: ops.log(ops.square(x) + 1),
    lambda x, n: ops.maximum(*ops.split(layers.Dense(2 * n)(x), 2, axis=-1)),
)
TO_VECTORS = (
    lambda x: layers.Flatten()(x),
    lambda x: ops.mean(x, axis=tuple(range(1, len(x.shape) - 1))),
    lambda x: ops.max(x, axis=tuple(range(1, len(x.shape) - 1))),
)


def random_model(seed):
    choose = random.Random(seed).choice
    keras.utils.set_random_seed(seed)
    size = choose((8, 12, 16, 24))
    shape, blocks = choose((((size, size, 3), ON_IMAGES), ((size * 2, 6), ON_SEQUENCES)))
    x = first = keras.Input(shape, batch_size=choose((1, 1, None)))
    for _ in range(choose((2, 3, 4))):
        x = layers.Activation(choose(ACTIVATIONS))(choose(blocks)(x, choose((4, 8, 12, 20))))
    return keras.Model(first, layers.Dense(5, activation="softmax")(choose(TO_VECTORS)(x)))


def converted(saved_model, shape, scheme):
    """Ops without an integer kernel stay in float."""
    converter = tf.lite.TFLiteConverter.from_saved_model(saved_model)
    if scheme in INTEGER_OPS:
        samples = np.random.default_rng(0).normal(size=(3, 1, 1, *shape)).astype("float32")
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: map(list, samples)
        converter.target_spec.supported_ops = [INTEGER_OPS[scheme], tf.lite.OpsSet.TFLITE_BUILTINS]
    return converter.convert()


def keras_models(seeds):
    for seed in seeds:
        model = random_model(seed)
        yield seed, model.export, model.input_shape[1:], ("float", *INTEGER_OPS)


def functions(file, step):
    for number, expression in list(enumerate(expressions(file)))[::step]:
        yield number, partial(export, expression), None, ("float",)


SETS = {
    "keras": keras_models(range(40)),
    "keras_held_out": keras_models(range(1000, 1040)),
    "functions": functions("target_functions.txt", 2),
    "functions_held_out": functions("target_functions_held_out.txt", 1),
}


def main(chosen, folder):
    """What the converter refuses is left out."""
    for name, save, shape, schemes in SETS[chosen]:
        with tempfile.TemporaryDirectory() as saved_model, contextlib.redirect_stdout(io.StringIO()):
            save(saved_model)
            for scheme in schemes:
                with contextlib.suppress(ConverterError, RuntimeError):
                    content = converted(saved_model, shape, scheme)
                    Path(folder, f"{name}.{scheme}.tflite").write_bytes(content)


if __name__ == "__main__":
    main(*sys.argv[1:])
