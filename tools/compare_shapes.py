"""Compares inferred shapes with TensorFlow's, on models that no rule was written from and on any given files.

Usage: compare_shapes.py [FILE...]
"""

import sys
from collections import Counter

import keras
import tensorflow as tf
from conformance import fits
from keras import layers
from oracle import read_graph_def

import graphstat


def training(model, *specs):
    def step(*inputs):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(inputs[0] if len(inputs) == 1 else inputs, training=True)))
        optimizer.apply_gradients(
            zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables, strict=True)
        )

    optimizer = keras.optimizers.Adam()
    optimizer.build(model.trainable_variables)
    return step, specs or [tf.TensorSpec(x.shape, x.dtype) for x in model.inputs]


def stack(shape, *parts, dtype="float32"):
    return training(keras.Sequential([keras.Input(shape, dtype=dtype), *parts]))


def with_gradient(function, *shapes):
    def step(*inputs):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            loss = tf.add_n([tf.reduce_sum(tf.abs(part)) for part in tf.nest.flatten(function(*inputs))])
        return [gradient for gradient in tape.gradient(loss, inputs) if gradient is not None]

    return step, [tf.TensorSpec(shape) for shape in shapes]


def audio(wave):
    spectrum = tf.abs(tf.signal.stft(wave, 256, 128))
    mel = tf.tensordot(spectrum, tf.signal.linear_to_mel_weight_matrix(20, 129, 16000), 1)
    return tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(mel)), tf.signal.dct(wave)


def algebra(matrix):
    square = matrix @ tf.linalg.matrix_transpose(matrix) + tf.eye(4)
    parts = tf.linalg.cholesky(square), tf.linalg.svd(matrix), tf.linalg.eigh(square), tf.linalg.solve(square, matrix)
    return parts, tf.linalg.logdet(square), tf.linalg.trace(square), tf.norm(matrix, axis=-1), tf.linalg.pinv(matrix)


def arrays(x):
    picked = tf.boolean_mask(x, x[:, 0, 0] > 0), tf.gather(x, tf.argsort(x[..., 0]), batch_dims=1), tf.sort(x)
    moved = tf.repeat(x, 2, axis=1), tf.roll(x, 1, 1), tf.tile(x, [1, 2, 1]), tf.meshgrid(x[0, 0], x[0, 1])
    looped = tf.map_fn(tf.tanh, x), tf.scan(tf.add, x), tf.vectorized_map(tf.nn.softmax, x)
    return (
        picked,
        moved,
        looped,
        tf.nn.moments(x, [1]),
        tf.math.cumprod(x),
        tf.reduce_prod(x, 1),
        tf.reduce_logsumexp(x),
    )


def pictures(x):
    resized = tf.image.resize_with_pad(x, 20, 30), tf.image.central_crop(x, 0.5), tf.image.rot90(x)
    return resized, tf.image.ssim(x, x, 1.0), tf.image.sobel_edges(x), tf.image.per_image_standardization(x)


def text(lines):
    words = tf.strings.split(tf.strings.lower(lines))
    ids = tf.strings.to_hash_bucket_fast(words, 9)
    bag = tf.nn.safe_embedding_lookup_sparse(tf.ones([9, 4]), ids.to_sparse())
    return bag, ids.to_tensor(shape=[None, 8]), tf.strings.ngrams(words, 2), tf.strings.unicode_decode(lines, "UTF-8")


def models():
    for name in ("EfficientNetB0", "ConvNeXtTiny", "DenseNet121", "InceptionV3", "MobileNetV3Small", "Xception"):
        yield name, training(getattr(keras.applications, name)(weights=None))
    yield (
        "GRU",
        stack([None], layers.Embedding(9, 8), layers.GRU(6, return_sequences=True), layers.SimpleRNN(4), dtype="int32"),
    )
    yield "ConvLSTM", stack([5, 8, 8, 2], layers.ConvLSTM2D(4, 3), layers.UpSampling2D(), layers.GroupNormalization(2))
    yield "Conv3D", stack([8, 8, 8, 2], layers.Conv3D(4, 3), layers.MaxPool3D(), layers.Conv3DTranspose(2, 3, 2))
    yield (
        "Conv1D",
        stack([None, 4], layers.Conv1D(4, 3, padding="causal", dilation_rate=2), layers.SeparableConv1D(2, 3)),
    )
    yield (
        "augmented",
        stack([16, 16, 3], layers.RandomFlip(), layers.RandomRotation(0.1), layers.RandomCrop(8, 8), layers.Dense(2)),
    )
    yield "audio", with_gradient(audio, [None, 4000])
    yield "algebra", with_gradient(algebra, [None, 4, 3])
    yield "arrays", with_gradient(arrays, [None, 5, 6])
    yield "arrays of known size", with_gradient(arrays, [2, 5, 6])
    yield "pictures", with_gradient(pictures, [None, 32, 32, 3])
    yield "text", (text, [tf.TensorSpec([None], tf.string)])


def shapes_in(graph):
    tensors = (tensor for op in graph.get_operations() for tensor in op.outputs)
    return {tensor.name: None if tensor.shape.rank is None else tensor.shape.as_list() for tensor in tensors}


def compare(name, graph_def, traced, totals):
    with tf.Graph().as_default() as imported:
        try:
            tf.import_graph_def(graph_def, name="")
        except (ValueError, TypeError, tf.errors.OpError):
            return
    answer = graphstat.list_shapes(graphstat.load(graph_def))
    rows = {row.name: row for row in answer.tensors if row.function is None}
    short, wrong = [], []
    for tensor, expected in shapes_in(imported).items():
        is_specific, disagrees = fits(rows[tensor].shape, expected)
        if disagrees or fits(rows[tensor].shape, traced.get(tensor))[1]:
            wrong.append((rows[tensor], expected, traced.get(tensor)))
        elif not is_specific:
            short.append((rows[tensor], expected))
    totals.update(graphs=1, tensors=len(rows), short=len(short), wrong=len(wrong), findings=len(answer.findings))
    if short or wrong or answer.findings:
        print(
            f"{name}: {len(short)} less specific, {len(wrong)} wrong",
            *short[:2],
            *wrong[:2],
            *answer.findings[:2],
            sep="\n  ",
        )


if __name__ == "__main__":
    totals = Counter()
    for name, (function, specs) in models():
        graph = tf.function(function, autograph=False).get_concrete_function(*specs).graph
        compare(name, graph.as_graph_def(), shapes_in(graph), totals)
    print("models:", dict(totals))
    totals = Counter()
    for path in sys.argv[1:]:
        if graph_def := read_graph_def(path):
            compare(path, graph_def, {}, totals)
    print("files:", dict(totals))
