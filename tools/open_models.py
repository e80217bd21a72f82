"""Tiny models of many families, each with open sizes. make_open_models.py records them."""

from typing import Any, NamedTuple

import tensorflow as tf
from keras import layers


class Model(NamedTuple):
    build: Any
    """Gives the function to export."""
    inputs: dict[str, str]
    """Each as a dtype, then an expression for each size."""
    sizes: dict[str, tuple[int, int, int]]


MODELS = {}
SIZES = {"batch": (1, 3, 2), "length": (9, 20, 37), "past": (4, 1, 30), "target": (5, 2, 11), "samples": (64, 99, 400)}
SIZES |= {"height": (17, 32, 45), "width": (24, 19, 40), "frames": (5, 8, 11)}
SEQUENCE, IDS, IMAGE = "float32 batch length 4", "int32 batch length", "float32 batch height width 3"


def model(sizes=(), **inputs):
    def register(build):
        MODELS[build.__name__] = Model(build, inputs, SIZES | dict(sizes))

    return register


def chain(*steps):
    def apply(x):
        for step in steps:
            x = step(x)
        return x

    return apply


def heads(x, count):
    return tf.transpose(tf.reshape(x, [tf.shape(x)[0], -1, count, x.shape[-1] // count]), [0, 2, 1, 3])


def joined(x, width):
    return tf.reshape(tf.transpose(x, [0, 2, 1, 3]), [tf.shape(x)[0], -1, width])


def attend(query, key, value, bias=0.0):
    return tf.nn.softmax(tf.matmul(query, key, transpose_b=True) + bias) @ value


# Attention.


@model(ids=IDS, mask="int32 batch past+length", keys="float32 batch 2 past 4", values="float32 batch 2 past 4")
def cached_decoder():
    """With rotary positions and grouped heads."""
    embed, to_query, to_key, scores = layers.Embedding(9, 8), layers.Dense(16), layers.Dense(8), layers.Dense(9)

    def call(ids, mask, keys, values):
        x, past, length = embed(ids), tf.shape(keys)[2], tf.shape(ids)[1]
        positions = tf.range(past, past + length)
        angles = tf.cast(positions, tf.float32)[:, None] * [1.0, 0.1, 1.0, 0.1]

        def rotated(own):
            first, second = tf.split(own, 2, -1)
            return own * tf.cos(angles) + tf.concat([-second, first], -1) * tf.sin(angles)

        keys = tf.concat([keys, rotated(heads(to_key(x), 2))], 2)
        values = tf.concat([values, heads(x, 2)], 2)
        is_seen = (positions[:, None] >= tf.range(past + length)) & (mask[:, None, None, :] > 0)
        shared = [tf.repeat(own, 2, axis=1) for own in (keys, values)]
        mixed = attend(rotated(heads(to_query(x), 4)), *shared, tf.where(is_seen, 0.0, -1e9))
        return scores(joined(mixed, 16))[:, -1], keys, values

    return call


@model(ids=IDS, mask="float32 batch past+length", keys="float32 batch past 4")
def sliced_positions():
    """The new tokens' positions are what the cache leaves of the mask. Only some lengths take attention."""
    embed = layers.Embedding(9, 4)

    def call(ids, mask, keys):
        x = embed(ids) + tf.cumsum(mask, 1)[:, tf.shape(keys)[1] :, None]
        keys = tf.concat([keys, x], 1)
        return tf.cond(tf.shape(x)[1] > 9, lambda: attend(x, keys, keys), lambda: x)

    return call


@model(cache="float32 2 batch past 8", token="int32 batch 1")
def sliding_cache():
    embed = layers.Embedding(9, 8)

    def call(cache, token):
        x = embed(token)
        cache = tf.concat([cache, tf.stack([x, x])], 2)[:, :, -16:]
        return attend(x, *tf.unstack(cache)), cache

    return call


@model(source=IDS, target="int32 batch target")
def encoder_decoder():
    embed, scores = layers.Embedding(9, 8, mask_zero=True), layers.Dense(9)
    encode, decode, cross = (layers.MultiHeadAttention(2, 4) for _ in range(3))
    grouped, table = layers.GroupQueryAttention(4, 4, 2), tf.Variable(tf.ones([64, 8]))

    def call(source, target):
        x, y = embed(source), embed(target)
        x = encode(x, x) + table[: tf.shape(source)[1]]
        return scores(cross(decode(y, y, use_causal_mask=True), grouped(x, x)))

    return call


@model(x=SEQUENCE)
def relative_positions():
    project = layers.Dense(4)

    def call(x):
        batch, length = tf.shape(x)[0], tf.shape(x)[1]
        distances = tf.range(tf.cast(length - 1, tf.float32), -tf.cast(length, tf.float32), -1.0)
        scores = tf.einsum("bld,rd->blr", x, project(distances[:, None]))
        shifted = tf.reshape(tf.pad(scores, [[0, 0], [0, 0], [1, 0]]), [batch, -1, length])[:, 1:]
        return attend(x, x, x, tf.reshape(shifted, tf.shape(scores))[:, :, :length])

    return call


@model(x=SEQUENCE)
def chunked_attention():
    project = layers.Dense(4)

    def call(x):
        length = tf.shape(x)[1]
        chunks = tf.reshape(tf.pad(x, [[0, 0], [0, -length % 8], [0, 0]]), [tf.shape(x)[0], -1, 8, 4])
        context = tf.concat([tf.pad(chunks, [[0, 0], [1, 0], [0, 0], [0, 0]])[:, :-1], chunks], 2)
        return project(tf.reshape(attend(chunks, context, context), [tf.shape(x)[0], -1, 4])[:, :length])

    return call


@model(x=IMAGE)
def shifted_windows():
    embed, merge = layers.Conv2D(4, 2, 2), layers.Dense(8)

    def call(x):
        x = embed(x)
        _, height, width, _ = tf.unstack(tf.shape(x))
        x = tf.pad(x, [[0, 0], [0, (4 - height % 4) % 4], [0, (4 - width % 4) % 4], [0, 0]])
        _, rows, columns, _ = tf.unstack(tf.shape(x))
        x = tf.reshape(tf.roll(x, [-2, -2], [1, 2]), [-1, rows // 4, 4, columns // 4, 4, 4])
        windows = tf.reshape(tf.transpose(x, [0, 1, 3, 2, 4, 5]), [-1, 16, 4])
        x = tf.reshape(attend(windows, windows, windows), [-1, rows // 4, columns // 4, 4, 4, 4])
        x = tf.reshape(tf.transpose(x, [0, 1, 3, 2, 4, 5]), [-1, rows, columns, 4])[:, :height, :width]
        x = tf.pad(x, [[0, 0], [0, height % 2], [0, width % 2], [0, 0]])
        return merge(tf.concat([x[:, row::2, column::2] for row in (0, 1) for column in (0, 1)], -1))

    return call


@model(x=IMAGE)
def patch_embedding():
    embed, attention, grid = layers.Dense(4), layers.MultiHeadAttention(1, 4), tf.Variable(tf.ones([1, 3, 3, 4]))

    def call(x):
        patches = tf.image.extract_patches(x, [1, 4, 4, 1], [1, 4, 4, 1], [1] * 4, "VALID")
        x = embed(patches) + tf.image.resize(grid, tf.shape(patches)[1:3])
        x = tf.concat([tf.zeros([tf.shape(x)[0], 1, 4]), tf.reshape(x, [tf.shape(x)[0], -1, 4])], 1)
        return attention(x, x)

    return call


# Convolutions.


@model(x="float32 batch samples 1")
def conv1d():
    return chain(
        layers.Conv1D(2, 5, 3),
        layers.Conv1D(2, 3, dilation_rate=4, padding="causal"),
        layers.Conv1D(2, 3, dilation_rate=2),
        layers.SeparableConv1D(3, 3, 2, "same"),
        layers.AveragePooling1D(2),
        layers.Conv1DTranspose(2, 4, 3),
        layers.UpSampling1D(2),
        layers.Cropping1D((1, 2)),
    )


@model(x=IMAGE)
def conv2d():
    return chain(
        layers.ZeroPadding2D(((0, 1), (2, 1))),
        layers.Conv2D(4, 3, 2),
        layers.DepthwiseConv2D(3, dilation_rate=2, padding="same"),
        layers.Conv2D(4, (3, 1), dilation_rate=(3, 1), padding="same"),
        layers.MaxPooling2D(3, 2, "same"),
        layers.Conv2DTranspose(4, 3, 2, "same"),
        layers.Conv2DTranspose(4, 3, (2, 1)),
        lambda x: tf.nn.depth_to_space(x, 2),
    )


@model(x="float32 batch frames height width 1")
def conv3d():
    return chain(
        layers.Conv3D(2, 3, (1, 2, 2)), layers.MaxPooling3D(2, padding="same"), layers.Conv3DTranspose(1, 2, 2)
    )


@model({"height": (8, 20, 36), "width": (12, 8, 48)}, x=IMAGE)
def unet():
    down, up = [layers.Conv2D(2, 3, padding="same") for _ in range(4)], layers.Conv2DTranspose(2, 2, 2)
    pool, double = layers.MaxPooling2D(), layers.UpSampling2D()

    def call(x):
        first = down[0](x)
        second = down[1](pool(first))
        x = down[2](tf.concat([up(pool(second)), second], -1))
        return down[3](tf.concat([double(x), first], -1))

    return call


@model(x=IMAGE)
def resized():
    convolutions = [layers.Conv2D(2, 3, stride, "same") for stride in (2, 2, 1, 1, 1)]

    def call(x):
        fine = convolutions[0](x)
        merged = convolutions[2](fine + tf.image.resize(convolutions[1](fine), tf.shape(fine)[1:3], "nearest"))
        size = tf.cast(tf.shape(x)[1:3], tf.float32)
        scaled = convolutions[3](tf.image.resize(x, tf.cast(size * 0.8, tf.int32)))
        halved = tf.image.resize(x, tf.cast(tf.round(size * 0.5), tf.int32))
        return merged, scaled, halved, convolutions[4](tf.image.resize(x, tf.cast(tf.math.ceil(size / 3), tf.int32)))

    return call


@model({"height": (12, 12, 12), "width": (12, 12, 12)}, x=IMAGE)
def flattened():
    """Its kernel allows only a few sizes."""
    convolution, kernel = layers.Conv2D(2, 3, 2), tf.Variable(tf.ones([50, 3]))
    return lambda x: tf.reshape(convolution(x), [tf.shape(x)[0], -1]) @ kernel


@model(x="uint8 height width 3")
def single_image():
    convolution, crop = layers.Conv2D(2, 3), layers.Conv2D(2, 3, 2)

    def call(x):
        x = tf.cast(x, tf.float32)
        padded = tf.image.resize_with_crop_or_pad(x, 20, 20)
        return tf.squeeze(convolution(x[None])), crop(padded[None]), crop(tf.image.central_crop(x, 0.5)[None])

    return call


@model(x=IMAGE)
def letterboxed():
    convolution = layers.Conv2D(2, 3)
    return lambda x: convolution(tf.image.resize_with_pad(x, 16, 16))


@model(x="float32 batch samples")
def spectrogram():
    mel, convolution, dense = tf.Variable(tf.ones([17, 4])), layers.Conv1D(2, 3, 2, "same"), layers.Dense(2)

    def call(x):
        spectrum = tf.signal.stft(x, 20, 8)
        features = convolution(tf.tensordot(tf.abs(spectrum), mel, 1))
        return features, dense(tf.signal.frame(x, 10, 4, pad_end=True)), tf.signal.inverse_stft(spectrum, 20, 8)

    return call


@model(x="float32 samples")
def waveform():
    """It is padded to a least length and to whole hops, then cut into patches of frames."""
    dense = layers.Dense(2)

    def call(x):
        beyond = tf.maximum(tf.shape(x)[0], 80) - 80
        hops = tf.cast(tf.math.ceil(tf.cast(beyond, tf.float32) / 40.0), tf.int32)
        x = tf.pad(x, [[0, tf.maximum(0, 80 - tf.shape(x)[0]) + 40 * hops - beyond]])
        return dense(tf.signal.frame(tf.signal.frame(x, 8, 4), 19, 10, axis=0))

    return call


# Loops and branches.


@model(ids=IDS)
def recurrent():
    return chain(
        layers.Embedding(9, 4, mask_zero=True),
        layers.Bidirectional(layers.LSTM(3, return_sequences=True)),
        layers.GRU(2, return_sequences=True),
    )


@model(x="float32 batch frames 8 8 1")
def video():
    return layers.ConvLSTM2D(2, 3, 2, return_sequences=True)


@model(x=SEQUENCE)
def time_distributed():
    return chain(layers.Conv1D(3, 3, 2), layers.TimeDistributed(layers.Dense(2)), layers.SimpleRNN(2))


@model(x=SEQUENCE)
def mapped():
    kernel = tf.Variable(tf.eye(4))

    def call(x):
        each = tf.map_fn(lambda own: attend(own, own, own), x)
        running = tf.scan(lambda state, own: state @ kernel + own, tf.transpose(x, [1, 0, 2]))
        return each, running, tf.foldl(lambda state, own: state @ kernel + own, x)

    return call


@model(x="float32 length batch 4", state="float32 batch 4")
def time_major():
    kernel = tf.Variable(tf.eye(4))
    return lambda x, state: tf.scan(lambda before, own: tf.tanh(before @ kernel + own), x, state)


@model(x=SEQUENCE)
def strided_loop():
    kernel = tf.Variable(tf.eye(4))

    def call(x):
        def step(start, rows):
            return start + 3, rows.write(start // 3, x[:, start] @ kernel)

        rows = tf.TensorArray(tf.float32, (tf.shape(x)[1] + 2) // 3)
        return tf.while_loop(lambda start, _: start < tf.shape(x)[1], step, (0, rows))[1].stack()

    return call


@model(x=SEQUENCE)
def growing_list():
    kernel = tf.Variable(tf.eye(4))

    def call(x):
        def step(turn, rows):
            return turn + 1, rows.write(turn, x[:, turn] @ kernel)

        rows = tf.TensorArray(tf.float32, 0, dynamic_size=True)
        return tf.while_loop(lambda turn, _: turn < tf.shape(x)[1], step, (0, rows))[1].stack() @ kernel

    return call


@model(x=SEQUENCE)
def growing_tensor():
    kernel = tf.Variable(tf.eye(4))

    def call(x):
        def step(turn, rows):
            return turn + 1, tf.concat([rows, rows[:, -1][:, None] @ kernel], 1)

        shapes = tf.TensorShape([]), tf.TensorShape([None, None, 4])
        return tf.while_loop(lambda turn, _: turn < tf.shape(x)[1], step, (2, x), shapes)[1] @ kernel

    return call


@model(x=SEQUENCE)
def cases():
    kernel = tf.Variable(tf.eye(4))
    return lambda x: tf.switch_case(tf.shape(x)[1] % 3, [lambda: x, lambda: x[:, 1:] @ kernel, lambda: x[:, 2:]])


@model(x=SEQUENCE)
def conditional():
    """One branch is chosen by data, and is the costlier. The others are chosen by a size."""
    kernel = tf.Variable(tf.eye(4))

    def call(x):
        x = tf.cond(tf.reduce_min(x) > 0, lambda: attend(x, x, x), lambda: x)
        odd = tf.shape(x)[1] % 2
        x = tf.cond(odd > 0, lambda: tf.pad(x, [[0, 0], [0, odd], [0, 0]]), lambda: x)
        return tf.cond(tf.shape(x)[1] > 16, lambda: x[:, :16], lambda: x) @ kernel

    return call


# Sizes that depend on data.


@model(values="int32 batch*length", splits="int64 batch+1")
def ragged():
    embed, each, pooled = layers.Embedding(9, 4), layers.Dense(3), layers.Dense(2)

    def call(values, splits):
        rows = tf.RaggedTensor.from_row_splits(each(embed(values)), splits)
        return pooled(tf.reduce_mean(rows, 1)), rows.flat_values

    return call


@model(values="int32 batch*length", lengths="int64 batch")
def padded_ragged():
    embed, dense = layers.Embedding(9, 4), layers.Dense(2)
    return lambda values, lengths: dense(tf.RaggedTensor.from_row_lengths(embed(values), lengths).to_tensor())


@model(x=SEQUENCE, keep="bool batch length")
def masked():
    each, kept = layers.Dense(3), layers.Dense(2)
    return lambda x, keep: kept(tf.boolean_mask(each(x), keep))


@model(nodes="float32 length 4", edges="int32 samples 2")
def message_passing():
    message, update = layers.Dense(3), layers.Dense(2)

    def call(nodes, edges):
        messages = message(tf.gather(nodes, edges[:, 0]))
        return update(tf.math.unsorted_segment_sum(messages, edges[:, 1], tf.shape(nodes)[0]))

    return call


@model(queries="float32 batch 4", items="float32 length 4")
def retrieval():
    project = layers.Dense(4)

    def call(queries, items):
        scores = tf.matmul(project(queries), items, transpose_b=True)
        return scores, tf.math.top_k(scores, tf.minimum(10, tf.shape(items)[0])).indices

    return call
