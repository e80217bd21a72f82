"""Models of many kinds, exported as people export them, for compare_runs.py. Each function writes a folder."""

import keras
import tensorflow as tf
from keras import layers

MODELS = {}


def from_keras(build):
    MODELS[build.__name__] = lambda folder: build().export(folder, verbose=False)


def from_function(*specs):
    """The function gets a Module with the variables `small` and `table`, and then its inputs."""

    def register(function):
        def export(folder):
            module = tf.Module()
            module.small, module.table = tf.Variable(tf.ones([8, 8])), tf.Variable(tf.ones([50, 8]))
            module.serve = tf.function(lambda *inputs: function(module, *inputs), input_signature=specs)
            tf.saved_model.save(module, folder, signatures=module.serve)

        MODELS[function.__name__] = export

    return register


def chain(shape, *steps, dtype="float32"):
    return keras.Sequential([keras.Input(shape, dtype=dtype), *steps])


def application(name, size):
    MODELS[name] = lambda folder: getattr(keras.applications, name)(
        weights=None, input_shape=(size, size, 3), classes=10
    ).export(folder, verbose=False)


for name, size in (("DenseNet121", 32), ("MobileNetV2", 32), ("EfficientNetB0", 32), ("ConvNeXtTiny", 32)):
    application(name, size)


@from_keras
def perceptron():
    return chain([20], layers.Dense(16, "gelu"), layers.Dropout(0.1), layers.LayerNormalization(), layers.Dense(1))


@from_keras
def gru():
    steps = layers.Embedding(50, 8, mask_zero=True), layers.Bidirectional(layers.GRU(6)), layers.Dense(2, "softmax")
    return chain([None], *steps, dtype="int32")


@from_keras
def simple_rnn():
    return chain([12, 4], layers.SimpleRNN(6, return_sequences=True), layers.TimeDistributed(layers.Dense(3)))


@from_keras
def conv_lstm():
    return chain([4, 8, 8, 2], layers.ConvLSTM2D(3, 3), layers.Flatten(), layers.Dense(2))


@from_keras
def audio():
    steps = layers.Conv1D(8, 5, dilation_rate=2, padding="causal"), layers.GroupNormalization(2), layers.PReLU()
    return chain([64, 2], *steps, layers.MaxPooling1D(), layers.SeparableConv1D(4, 3), layers.GlobalMaxPooling1D())


@from_keras
def autoencoder():
    down = layers.Resizing(16, 16), layers.Rescaling(1 / 255), layers.Conv2D(4, 3, 2, "same", activation="swish")
    return chain([None, None, 3], *down, layers.UpSampling2D(), layers.Conv2DTranspose(3, 3), layers.Cropping2D(1))


@from_keras
def attention():
    tokens = keras.Input([None], dtype="int32")
    x = layers.Embedding(50, 16)(tokens)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x, use_causal_mask=True))
        x = x + layers.Dense(16)(layers.Dense(32, "relu")(x))
    return keras.Model(tokens, layers.Dense(50)(x))


@from_keras
def text():
    words = layers.TextVectorization(output_sequence_length=8, vocabulary=["a", "b", "c"])
    steps = words, layers.Embedding(6, 4), layers.GlobalAveragePooling1D(), layers.Dense(4, "relu"), layers.Dense(1)
    return chain([1], *steps, dtype="string")


@from_keras
def two_towers():
    user, item = keras.Input([1], dtype="int64"), keras.Input([6])
    left = layers.Flatten()(layers.Embedding(20, 4)(layers.Hashing(20)(user)))
    right = layers.UnitNormalization()(layers.Dense(4, "tanh")(layers.BatchNormalization()(item)))
    return keras.Model([user, item], [layers.Dot(1)([left, right]), layers.Dense(3, "softmax")(right)])


@from_function(tf.TensorSpec([None, 8]), tf.TensorSpec([], tf.int32))
def branches(module, x, choice):
    x = tf.cond(choice > 0, lambda: tf.nn.relu(x @ module.small + 1) * 2, lambda: tf.exp(-x))
    ways = [lambda: tf.nn.softmax(tf.tanh(x @ module.small) / 3), lambda: x**2, lambda: x]
    return tf.math.l2_normalize(tf.switch_case(choice, ways), 1)


@from_function(tf.TensorSpec([None], tf.int32))
def sampler(module, tokens):
    for _ in tf.range(5):
        logits = tf.matmul(tf.tanh(tf.gather(module.table, tokens) @ module.small), module.table, transpose_b=True)
        tokens = tf.random.categorical(tf.nn.log_softmax(logits / 0.7), 1, tf.int32)[:, 0]
    return tokens


@from_function(tf.TensorSpec([None], tf.string))
def decode_images(module, files):
    def decode(file):
        return tf.image.per_image_standardization(tf.image.resize(tf.io.decode_jpeg(file, 3), [8, 8]))

    images = tf.map_fn(decode, files, fn_output_signature=tf.float32)
    return tf.nn.top_k(tf.nn.softmax(tf.reduce_mean(images, [1, 3]) @ module.small), 2).indices


@from_function(tf.TensorSpec([None, 4]), tf.TensorSpec([None, 8]))
def detector(module, boxes, features):
    scores = tf.reduce_max(tf.sigmoid(features @ module.small), 1)
    centres, sizes = tf.split(boxes, 2, 1)
    corners = tf.clip_by_value(tf.concat([centres - tf.exp(sizes) / 2, centres + tf.exp(sizes) / 2], 1), 0, 1)
    kept = tf.image.non_max_suppression(corners, scores, 5)
    return tf.gather(corners, kept) * 224, tf.boolean_mask(scores, scores > 0.5)


@from_function(tf.TensorSpec([None], tf.string))
def examples(module, serialized):
    wanted = {"age": tf.io.FixedLenFeature([8], tf.float32), "tags": tf.io.VarLenFeature(tf.int64)}
    parsed = tf.io.parse_example(serialized, wanted)
    tags = tf.nn.safe_embedding_lookup_sparse(module.table, parsed["tags"])
    return tf.sigmoid(tf.math.log(1 + parsed["age"]) @ module.small + tags)


@from_function(tf.TensorSpec([None, 400]))
def spectrum(module, wave):
    power = tf.abs(tf.signal.stft(wave, 64, 32, pad_end=True)) ** 2
    mel = tf.tensordot(power, tf.signal.linear_to_mel_weight_matrix(8, 33), 1)
    return tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(mel + 1e-6)) @ module.small


@from_function(tf.TensorSpec([None, 8]))
def nested_calls(module, x):
    block = tf.function(lambda y: tf.nn.elu(y @ module.small + y))
    compiled = tf.function(lambda y: tf.reduce_sum(tf.square(y - tf.reduce_mean(y)), 1), jit_compile=True)
    tf.debugging.assert_non_negative(x)
    return tf.sqrt(compiled(block(block(x)))) + tf.reduce_sum(block(x), 1)


@from_function(tf.TensorSpec([None, 8]), tf.TensorSpec([None], tf.int32))
def training_step(module, x, labels):
    with tf.GradientTape() as tape:
        logits = tf.matmul(tf.nn.relu(x @ module.small), module.table, transpose_b=True)
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
    for variable, gradient in zip(module.variables, tape.gradient(loss, module.variables), strict=True):
        variable.assign_sub(0.1 * gradient)
    return loss
