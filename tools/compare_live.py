"""Holds `load` of live models and functions to what TensorFlow and Keras say of them, and to their exports.

With TF_USE_LEGACY_KERAS=1 and tf_keras installed, the models are tf_keras's.
"""

import sys
import tempfile
import traceback
from collections import namedtuple

import numpy as np
import tensorflow as tf

import graphstat

keras = tf.keras
layers = keras.layers
X = np.ones((2, 4), "float32")
TOKENS = tf.TensorSpec([None, None], tf.int32)
TARGETS = ("xla", "cpu", "tflite", "onnx", "tfjs")


class Tagger(keras.Model):
    def __init__(self):
        super().__init__(name="tagger")
        self.embedding = layers.Embedding(50, 8, name="embedding")
        self.shared = layers.Dense(8, activation="gelu", name="shared")
        self.norm = layers.BatchNormalization(name="norm")
        self.dropout = layers.Dropout(0.5)
        self.head = layers.Dense(3, name="head")

    def call(self, tokens, training=False):
        hidden = self.shared(self.shared(self.embedding(tokens)))
        hidden = self.dropout(self.norm(hidden, training=training), training=training)
        return {"tags": self.head(hidden), "hidden": hidden}


class Scale(tf.Module):
    def __init__(self):
        self.first, self.second = tf.Variable([1.0] * 4), tf.Variable([2.0] * 4)

    @tf.function(input_signature=[tf.TensorSpec([None, 4])])
    def apply(self, x):
        return {"scaled": x * self.first + self.second}


def sequential():
    """Of its 35 parameters, 15 are frozen and 6 are moving statistics."""
    steps = [layers.Dense(3, name="base"), layers.BatchNormalization(), layers.Dropout(0.5), layers.Dense(2)]
    model = keras.Sequential([keras.Input([4], name="features"), *steps], name="net")
    steps[0].trainable = False
    return model


def same(found, expected):
    assert found == expected, f"{found} != {expected}"


def refused(words, *args, **kwargs):
    try:
        graphstat.load(*args, **kwargs)
    except graphstat.GraphstatError as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"not refused: {words}")


def ends(graph):
    summary = graphstat.summarize(graph, signature="serving_default")
    return [{row.key: row.shape for row in rows} for rows in (summary.inputs, summary.outputs)]


def by_role(graph):
    totals = {}
    for row in graphstat.read_weights(graph).weights:
        totals[row.role] = totals.get(row.role, 0) + int(np.prod(row.shape))
    return totals


def ops(graph):
    return {node.op for node in graph.nodes}


def sound(graph):
    """It has no fault, every answer can be had, and TensorFlow imports it."""
    same([own for own in graphstat.check(graph) if own.severity == "error"], [])
    assert not graphstat.diff_graphs(graph, graph, weights=True).differs
    assert "<html" in graphstat.html_report(graph)
    graphstat.find_clusters(graph)
    with tf.Graph().as_default():
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(graphstat.to_graph_def(graph)))


def blockers(graph, target):
    return {own.code for own in graphstat.check(graph, target=target) if own.severity == "error"}


def like_its_export(graph, model, *specs, has_table=False):
    sound(graph)
    with tempfile.TemporaryDirectory() as folder:
        archive = keras.export.ExportArchive()
        archive.track(model)
        archive.add_endpoint("serve", lambda *inputs: model(*inputs, training=False), input_signature=list(specs))
        archive.write_out(folder)
        live, saved = graphstat.count_cost(graph), graphstat.count_cost(folder)
        same((live.flops, live.variable_parameters), (saved.flops, model.count_params()))
        same(ends(graph)[1], ends(folder)[1])
        for target in TARGETS:
            same((target, blockers(graph, target)), (target, blockers(folder, target)))
        reloaded = graphstat.load(tf.saved_model.load(folder))
        same(ends(reloaded), ends(folder))
        if not has_table:  # a restored one doesn't say what it holds
            same(graphstat.count_cost(reloaded).flops, saved.flops)
        same(graphstat.count_cost(reloaded).variable_parameters, model.count_params())


def case_sequential():
    model = sequential()
    graph = graphstat.load(model)
    like_its_export(graph, model, tf.TensorSpec([None, 4]))
    same(ends(graph), [{"features": (None, 4)}, {"output_0": (None, 2)}])
    summary = graphstat.summarize(graph)
    same(summary.trainable_parameters, 14)
    same({own.name for own in summary.variables}, {name_of(own) for own in model.weights})
    same(list(ends(graphstat.load(model, X))[0].values()), [(2, 4)])
    same(graphstat.summarize(graphstat.load(model, np.ones((2, 4)))).inputs[0].dtype, "float32")


def name_of(variable):
    return getattr(variable, "path", variable.name).partition(":")[0]


def case_functional_with_dicts():
    inputs = {"right": keras.Input([5], name="right"), "Left": keras.Input([4], name="Left")}
    outputs = {"z": layers.Dense(2)(inputs["right"]), "a": layers.Dense(3)(inputs["Left"])}
    model = keras.Model(inputs, outputs)
    graph = graphstat.load(model)
    same(ends(graph), [{"Left": (None, 4), "right": (None, 5)}, {"a": (None, 3), "z": (None, 2)}])
    like_its_export(graph, model, {key: tf.TensorSpec(own.shape, name=key) for key, own in inputs.items()})


def case_functional_with_lists():
    inputs = [keras.Input([6, 4], name="Second"), keras.Input([3], name="first")]
    model = keras.Model(inputs, [layers.LSTM(3)(inputs[0]) + inputs[1], layers.Dense(1)(inputs[1])])
    graph = graphstat.load(model)
    same(ends(graph)[0], {"Second": (None, 6, 4), "first": (None, 3)})
    like_its_export(graph, model, [tf.TensorSpec(own.shape) for own in inputs])


def case_subclassed():
    model = Tagger()
    refused("load(model, example)", model)
    graph = graphstat.load(model, TOKENS)
    same(ends(graph), [{"tokens": (None, None)}, {"hidden": (None, None, 8), "tags": (None, None, 3)}])
    same([size.name for size in graphstat.count_cost(graph).sizes], ["batch", "tokens_1"])
    like_its_export(graph, model, TOKENS)
    assert "AssignVariableOp" not in ops(graph)
    assert ops(graphstat.load(model, TOKENS, training=True)) & {"AssignVariableOp", "AssignSubVariableOp"}
    for example in (np.ones((2, 5), "int32"), tf.ones((2, 5), tf.int32)):
        same(ends(graphstat.load(model, example))[0], {"tokens": (2, 5)})
    refused("can't trace", model, TOKENS, TOKENS, TOKENS)


def case_values_in_memory():
    model = Tagger()
    before = graphstat.load(model, TOKENS)
    model.head.bias.assign([1.0, 2.0, 6.0])
    after = graphstat.load(model, TOKENS)
    for graph, mean in ((before, 0), (after, 3), (model, 3)):
        means = {row.name: row.mean for row in graphstat.read_weights(graph).weights}
        same((means[name_of(model.head.bias)], means[name_of(model.shared.bias)]), (mean, 0))
    same([own.name for own in graphstat.diff_graphs(before, after, weights=True).weights], [name_of(model.head.bias)])


def case_layers_that_share_short_names():
    class Towers(keras.Model):
        def __init__(self):
            super().__init__()
            self.dense, self.recurrent = layers.Dense(2), layers.GRU(3)

        def call(self, inputs):
            return {"left": self.dense(inputs["features"]), "right": self.recurrent(inputs["steps"])}

    model, example = Towers(), {"steps": tf.TensorSpec([None, None, 3]), "features": X}
    for graph in (graphstat.load(model, example), graphstat.load(tf.function(lambda x: model(x)), example)):
        same(ends(graph)[0], {"features": (2, 4), "steps": (None, None, 3)})
        expected = {name_of(own): tuple(own.shape) for own in model.weights}
        same({own.name: own.shape for own in graphstat.summarize(graph).variables}, expected)
        weights = graphstat.read_weights(graph).weights
        same({own.name: own.shape for own in weights if own.role == "trainable"}, expected)


def case_layer():
    layer = layers.MultiHeadAttention(2, 4)
    graph = graphstat.load(layer, tf.ones((1, 3, 8)), tf.ones((1, 5, 8)))
    same(ends(graph)[0], {"query": (1, 3, 8), "value": (1, 5, 8)})
    same(graphstat.count_cost(graph).variable_parameters, layer.count_params())


def case_training_step():
    for returns_loss in (True, False):
        training_step(returns_loss)


def training_step(returns_loss):
    model, optimizer = sequential(), keras.optimizers.Adam(name="solver")

    @tf.function
    def step(x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model(x, training=True) - y) ** 2)
        gradients = tape.gradient(loss, model.trainable_variables)
        optimizer.apply_gradients(zip(gradients, model.trainable_variables, strict=True))
        return loss if returns_loss else None

    refused("not been called", step)
    graph = graphstat.load(step, X, tf.ones((2, 2)))
    sound(graph)
    same(int(optimizer.iterations.numpy()), 0)
    summary, roles = graphstat.summarize(graph), by_role(graph)
    same((summary.trainable_parameters, roles["trainable"]), (14, 14))
    same((summary.optimizer_parameters, roles["optimizer"]), (2 * 14 + 2, 2 * 14 + 2))
    same(graphstat.count_cost(graph).variable_parameters, summary.variable_parameters)
    step(X, tf.ones((2, 2)))
    assert graphstat.diff_graphs(graph, graphstat.load(step), weights=True).weights


def case_structures():
    pair = namedtuple("pair", "second first")

    @tf.function
    def function(named, listed, ragged, flag, *, z, a):
        return {"z": pair(named["y"] + 1, z), "a": [listed[0], None, a if flag else z]}, ragged.values

    named = {"y": tf.ones(1), "x": tf.ones(2)}
    ragged = tf.ragged.constant([[1] * 7, [2]])
    graph = graphstat.load(function, named, [tf.ones(4)], ragged, True, z=tf.ones(5), a=tf.ones(6))
    inputs, outputs = ends(graph)
    same(inputs, {"y": (1,), "x": (2,), "listed_0": (4,), "ragged": (None,), "ragged_1": (3,), "z": (5,), "a": (6,)})
    same(outputs, {"0_a_0": (4,), "0_a_2": (6,), "0_z_second": (1,), "0_z_first": (5,), "output_4": (None,)})


def case_traces():
    table = tf.random.normal([4, 100])
    function = tf.function(lambda x: x @ table)
    function(X)
    graph = graphstat.load(function)
    sound(graph)
    same(graphstat.count_cost(graph).constant_elements, 400)
    same([row.max for row in graphstat.read_weights(graph).weights], [float(np.max(table))])
    function(X[:1])
    refused("2 traces", function)
    refused("a second argument", function.get_concrete_function(X), X)
    same(ends(graphstat.load(lambda x: x @ table, X)), ends(graph))
    same(ends(graphstat.load(tf.function(lambda: table + 1))), [{}, {"output_0": (4, 100)}])


def case_module():
    module = Scale()
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder)
        loaded = tf.saved_model.load(folder)
        for source in (module, module.apply, loaded, loaded.apply):
            graph = graphstat.load(source)
            sound(graph)
            same(ends(graph), ends(folder))
            same(sorted(row.mean for row in graphstat.read_weights(graph).weights), [1, 2])
            same(graphstat.count_cost(graph).variable_parameters, 8)
    refused("a method", tf.Module())


def case_module_around_keras():
    class Served(tf.Module):
        def __init__(self):
            self.model = sequential()

        def __call__(self, x):
            return self.model(x)

    module = Served()
    refused("examples of its arguments", module)
    graph = graphstat.load(module, X)
    same(graphstat.count_cost(graph).variable_parameters, 35)
    same([by_role(own)["trainable"] for own in (graph, module)], [14, 14])


def case_lookup_table():
    steps = [layers.StringLookup(vocabulary=["a", "b"]), layers.Embedding(3, 2)]
    model = keras.Sequential([keras.Input([1], dtype="string", name="word"), *steps])
    graph = graphstat.load(model)
    same(ends(graph)[0], {"word": (None, 1)})
    like_its_export(graph, model, tf.TensorSpec([None, 1], tf.string), has_table=True)


def case_adapted_vocabulary():
    words = layers.TextVectorization(output_sequence_length=4)
    words.adapt(["a b", "b c"])
    model = keras.Sequential([keras.Input([1], dtype="string"), words, layers.Embedding(5, 2)])
    graph = graphstat.load(model)
    sound(graph)
    same((graphstat.count_cost(graph).variable_parameters, by_role(graph)["trainable"]), (10, 10))


def case_mixed_precision():
    model = keras.Sequential([keras.Input([4]), layers.Dense(3, dtype="mixed_float16")])
    graph = graphstat.load(model)
    like_its_export(graph, model, tf.TensorSpec([None, 4]))
    same({row.dtype for row in graphstat.read_weights(graph).weights}, {"float32"})


def main():
    cases = {name: case for name, case in globals().items() if name.startswith("case_")}
    failed = 0
    for name, case in cases.items():
        try:
            case()
        except Exception:
            failed += 1
            print(f"FAILED {name}\n{traceback.format_exc()}")
    print(f"{len(cases) - failed} of {len(cases)} cases agree")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
