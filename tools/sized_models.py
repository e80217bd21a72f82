"""Models whose verdict may depend on their open sizes. After a change to one, delete build/sized.sqlite."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf
from keras import Sequential, layers

VALUES = {"batch": 1, "length": 128}
"""Those that graphstat suggests."""
_SEQUENCES = ("batch", "length", 4)


class Model(NamedTuple):
    build: Callable[[], Callable]
    targets: tuple[str, ...]
    shape: tuple[int | str, ...] = _SEQUENCES
    dtype: str = "float32"


def _training_step(*stack):
    model = Sequential(stack)

    def step(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(x, training=True)))
        weights = model.trainable_variables
        for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
            weight.assign_sub(0.1 * tf.convert_to_tensor(gradient))
        return loss

    return step


def _gradient(function):
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
        return tape.gradient(y, x)

    return gradient


def _growing_loop(x):
    def turn(count, rows):
        return count + 1, tf.concat([rows, x], 1)

    shapes = [tf.TensorShape([]), tf.TensorShape([None, None, 4])]
    return tf.while_loop(lambda count, _: count < 3, turn, [0, x], shape_invariants=shapes)[1]


def _halving_loop(x):
    return tf.while_loop(lambda y: tf.reduce_sum(y) > 1, lambda y: [y * y * 0.5], [x], maximum_iterations=5)[0]


def _rows_of_data(x):
    kept = tf.boolean_mask(x, x[:, 0] > 0)
    return tf.map_fn(tf.sin, tf.transpose(kept))


def _masked_lstm():
    return Sequential([layers.Embedding(9, 4, mask_zero=True), layers.LSTM(3)])


def _self_attention():
    attention = layers.MultiHeadAttention(2, 2)
    return lambda x: attention(x, x, use_causal_mask=True)


def _lstm_then_erf():
    lstm = layers.LSTM(3)
    return lambda x: tf.math.erf(lstm(x))


MODELS = {
    "lstm": Model(lambda: layers.LSTM(3), ("tflite", "onnx", "xla")),
    "gru": Model(lambda: layers.GRU(3, return_sequences=True), ("tflite",)),
    "simple_rnn": Model(lambda: layers.SimpleRNN(3), ("tflite",), ("batch", 5, 4)),
    "bidirectional": Model(lambda: layers.Bidirectional(layers.LSTM(3, return_sequences=True)), ("tflite",)),
    "stacked": Model(lambda: Sequential([layers.GRU(3, return_sequences=True), layers.LSTM(2)]), ("tflite",)),
    "masked_lstm": Model(_masked_lstm, ("tflite", "onnx"), ("batch", "length"), "int32"),
    "conv_lstm": Model(lambda: layers.ConvLSTM1D(2, 3), ("tflite",), ("batch", "length", 6, 2)),
    "lstm_then_erf": Model(_lstm_then_erf, ("tflite",)),
    "lstm_step": Model(lambda: _training_step(layers.LSTM(3), layers.Dense(1)), ("xla", "tflite")),
    "gru_step": Model(lambda: _training_step(layers.GRU(3, return_sequences=True), layers.Dense(1)), ("xla",)),
    "simple_rnn_step": Model(lambda: _training_step(layers.SimpleRNN(3)), ("xla",)),
    "bidirectional_step": Model(lambda: _training_step(layers.Bidirectional(layers.LSTM(3))), ("xla",)),
    "masked_lstm_step": Model(lambda: _training_step(_masked_lstm()), ("xla",), ("batch", "length"), "int32"),
    "stacked_step": Model(lambda: _training_step(layers.LSTM(3, return_sequences=True), layers.GRU(2)), ("xla",)),
    "embedding_step": Model(
        lambda: _training_step(layers.Embedding(9, 4), layers.LSTM(3)), ("xla",), ("batch", "length"), "int32"
    ),
    "scan_gradient": Model(lambda: _gradient(lambda x: tf.scan(tf.multiply, x)), ("xla",)),
    "lstm_then_pooling": Model(
        lambda: Sequential([layers.LSTM(3, return_sequences=True), layers.Dense(2), layers.GlobalMaxPooling1D()]),
        ("tflite",),
    ),
    "attention": Model(_self_attention, ("tflite", "onnx")),
    "loop_gradient": Model(lambda: _gradient(_halving_loop), ("xla",)),
    "product_gradient": Model(lambda: _gradient(lambda x: x * tf.reduce_sum(x, 1, True)), ("onnx", "tflite")),
    "concat_gradient": Model(lambda: _gradient(lambda x: tf.concat([x, tf.sin(x)], 1)), ("onnx", "tflite")),
    "shape_n": Model(lambda: lambda x: tf.reshape(x, tf.shape_n([x, -x])[1]), ("onnx",)),
    "growing_loop": Model(lambda: _growing_loop, ("xla",)),
    "map": Model(lambda: lambda x: tf.map_fn(tf.sin, x), ("tflite",)),
    "scan": Model(lambda: lambda x: tf.scan(tf.add, tf.transpose(x, [1, 0, 2])), ("tflite",)),
    "rows_of_data": Model(lambda: _rows_of_data, ("tflite",), ("batch", 4)),
    "new_axis": Model(lambda: lambda x: x[:, None, :, :], ("tflite",)),
    "fft": Model(lambda: lambda x: tf.abs(tf.signal.rfft(x)), ("onnx", "tflite"), ("batch", "length")),
    "stft": Model(lambda: lambda x: tf.abs(tf.signal.stft(x, 4, 2)), ("onnx", "tflite"), ("batch", "length")),
    "patches": Model(
        lambda: lambda x: tf.image.extract_patches(x, [1, 2, 2, 1], [1, 2, 2, 1], [1] * 4, "SAME"),
        ("onnx",),
        ("batch", "length", 6, 3),
    ),
    "grouped": Model(lambda: layers.Conv1D(4, 3, groups=2), ("onnx",), ("batch", 8, 4)),
    "gelu": Model(lambda: Sequential([layers.Dense(4, "gelu") for _ in range(3)]), ("onnx",), ("batch", 4)),
}
