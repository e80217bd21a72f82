"""Write samples/ with TensorFlow."""

import os
import re
import shutil
import tempfile
from pathlib import Path

DUMPS = Path(tempfile.mkdtemp())
os.environ["TF_DUMP_GRAPH_PREFIX"] = str(DUMPS)
os.environ["TF_XLA_FLAGS"] = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_clustering_debug"
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"  # its rewrites depend on the processor

import keras  # noqa: E402 (TensorFlow reads the flags on import)
import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402
from google.protobuf import text_format  # noqa: E402

SAMPLES = Path(__file__).parent.parent / "samples"
v1 = tf.compat.v1


def write(name, graph_def):
    graph_def.ClearField("debug_info")  # it holds local paths
    (SAMPLES / name).write_text(text_format.MessageToString(graph_def))


def sentiment():
    """A Keras export with its variables, which is what most people have. It is untrained."""
    keras.utils.set_random_seed(0)
    words = keras.Input([20], dtype="int32", name="words")
    vectors = keras.layers.Embedding(100, 8, name="embedding")(words)
    state = keras.layers.LSTM(8, name="lstm")(vectors)
    scores = keras.layers.Dense(3, "softmax", name="scores")(state)
    shutil.rmtree(SAMPLES / "sentiment", ignore_errors=True)
    keras.Model(words, scores, name="sentiment").export(SAMPLES / "sentiment", verbose=False)
    shutil.rmtree(SAMPLES / "sentiment/assets")


def transformer():
    """One block, with an open batch and length. It is untrained."""
    keras.utils.set_random_seed(0)
    tokens = keras.Input([None], dtype="int32", name="tokens")
    x = keras.layers.Embedding(32, 8, name="embedding")(tokens)
    x = x + keras.layers.MultiHeadAttention(2, 4, name="attention")(x, x)
    scores = keras.layers.Dense(32, name="scores")(x)
    shutil.rmtree(SAMPLES / "transformer", ignore_errors=True)
    keras.Model(tokens, scores, name="transformer").export(SAMPLES / "transformer", verbose=False)
    shutil.rmtree(SAMPLES / "transformer/assets")


def convnet():
    def weights(name, *shape):
        return tf.Variable(lambda: tf.zeros(shape), name=name)

    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [None, 28, 28, 1], name="images")
        for number, channels in enumerate((8, 16), start=1):
            with tf.name_scope(f"conv{number}"):
                x = tf.nn.conv2d(x, weights("kernel", 3, 3, x.shape[-1], channels), 1, "SAME")
                x = tf.nn.max_pool2d(tf.nn.relu(tf.nn.bias_add(x, weights("bias", channels))), 2, 2, "VALID")
        with tf.name_scope("dense"):
            x = tf.reshape(x, [-1, 7 * 7 * 16]) @ weights("kernel", 7 * 7 * 16, 10) + weights("bias", 10)
        tf.nn.softmax(x, name="probabilities")
    write("convnet.pbtxt", graph.as_graph_def(add_shapes=True))


def convnet_as_tflite():
    """The same model in float and in int8. Its weights are random, as the converter would drop zeros."""
    random = np.random.default_rng(0)
    graph_def = text_format.Parse((SAMPLES / "convnet.pbtxt").read_text(), v1.GraphDef())
    with tf.Graph().as_default() as graph, v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        for op in graph.get_operations():
            if op.type == "VarHandleOp":
                value = random.normal(0, 0.1, tf.TensorShape(op.get_attr("shape")).as_list())
                session.run(tf.raw_ops.AssignVariableOp(resource=op.outputs[0], value=value.astype("float32")))
        ends = [graph.get_tensor_by_name("images:0")], [graph.get_tensor_by_name("probabilities:0")]
        converter = v1.lite.TFLiteConverter.from_session(session, *ends)
    (SAMPLES / "convnet.tflite").write_bytes(converter.convert())
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([random.random((1, 28, 28, 1), "float32")] for _ in range(16))
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    (SAMPLES / "convnet_int8.tflite").write_bytes(converter.convert())


def convnet_as_mlir():
    """The same model at a batch size of 1, in the tf dialect and as StableHLO. Its weights are arguments."""
    shapes = [1, 28, 28, 1], [3, 3, 1, 8], [8], [3, 3, 8, 16], [16], [784, 10], [10]

    def convnet(x, kernel1, bias1, kernel2, bias2, kernel3, bias3):
        for kernel, bias in ((kernel1, bias1), (kernel2, bias2)):
            x = tf.nn.max_pool2d(tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, kernel, 1, "SAME"), bias)), 2, 2, "VALID")
        return tf.nn.softmax(tf.reshape(x, [-1, 784]) @ kernel3 + bias3)

    inputs = [tf.zeros(shape) for shape in shapes]
    traced = tf.function(convnet).get_concrete_function(*inputs)
    (SAMPLES / "convnet_tf.mlir").write_text(tf.mlir.experimental.convert_function(traced))
    compiled = tf.function(convnet, jit_compile=True).experimental_get_compiler_ir(*inputs)(stage="stablehlo")
    (SAMPLES / "convnet_stablehlo.mlir").write_text(re.sub(r"(?m)^#loc.*\n| loc\(.*?\)(?=[,)]|$)", "", compiled))


def clustered_dump():
    """A model that takes a detour through strings, which XLA can't compile."""
    first, second = tf.Variable(tf.ones([4, 8])), tf.Variable(tf.ones([8, 2]))

    @tf.function(input_signature=[tf.TensorSpec([None, 4])])
    def score(x):
        hidden = tf.tanh(tf.square(x) @ first)
        rounded = tf.strings.to_number(tf.as_string(hidden, precision=2))
        return tf.nn.softmax(tf.exp(rounded + hidden) @ second)

    score(tf.ones([3, 4]))
    for stage, name in (
        ("before_mark_for_compilation", "scorer.pbtxt"),
        ("mark_for_compilation", "scorer_marked.pbtxt"),
    ):
        dumps = (path.read_text() for path in sorted(DUMPS.glob(f"{stage}*.pbtxt")) if "annotated" not in path.name)
        write(name, text_format.Parse(next(text for text in dumps if '"AsString"' in text), v1.GraphDef()))


def functional_while():
    @tf.function(input_signature=[tf.TensorSpec([None, 3], name="x")], autograph=False)
    def repeat(x):
        return tf.while_loop(lambda turn, _: turn < 5, lambda turn, value: (turn + 1, tf.tanh(value)), (0, x))[1]

    write("while_loop.pbtxt", repeat.get_concrete_function().graph.as_graph_def())


def saved_model():
    """Two MetaGraphs. The second is for serving, and has two signatures."""
    folder = SAMPLES / "saved_model"
    shutil.rmtree(folder, ignore_errors=True)
    builder = v1.saved_model.Builder(str(folder))
    describe = v1.saved_model.predict_signature_def
    for tag in ("train", "serve"):
        with tf.Graph().as_default(), v1.Session() as session:
            features = v1.placeholder(tf.float32, [None, 3], name="features")
            embedding = tf.nn.relu(features @ tf.constant([[1.0, 2], [3, 4], [5, 6]], name="weights"), name="embedding")
            scores = tf.nn.softmax(embedding, name="scores")
            if tag == "train":
                tf.reduce_mean(tf.square(scores - v1.placeholder(tf.float32, [None, 2], name="labels")), name="loss")
                builder.add_meta_graph_and_variables(session, [tag])
            else:
                signatures = {
                    "serving_default": describe({"features": features}, {"scores": scores}),
                    "embed": describe({"features": features}, {"embedding": embedding}),
                }
                builder.add_meta_graph([tag], signatures)
    builder.save()
    shutil.rmtree(folder / "variables")


if __name__ == "__main__":
    for make in (convnet, clustered_dump, functional_while, saved_model, sentiment, convnet_as_mlir, transformer):
        make()
    convnet_as_tflite()
    shutil.rmtree(DUMPS)
