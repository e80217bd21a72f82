"""Do the rewrites keep meaning? TensorFlow runs a graph, and what `extract` makes of it in each view.

Usage: compare_rewrites.py COUNT, for that many random graphs, and then the frozen models of example_models.py.
"""

import random
import sys
import tempfile

import numpy as np
import tensorflow as tf
from example_models import MODELS
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import graphstat

v1 = tf.compat.v1
# These draw random numbers, or need a lookup table, real files or variables to write to.
NOT_COMPARABLE = {"sampler", "text", "decode_images", "examples", "training_step"}


def random_value(rng, values, depth):
    """A new [batch, 4] tensor, from earlier ones."""
    x, y, z = (rng.choice(values) for _ in range(3))
    constant = tf.constant(rng.choice([0.0, 1.0, 2.0, 3.0, [1.0] * 4, [0.0] * 4, [[1.0, 2, 3, 4]]]))
    simple = [
        lambda: x + y + z + constant,
        lambda: (x + constant) + (y + tf.reduce_mean(z, 0, keepdims=True)),
        lambda: x * constant - y * x + x * y,
        lambda: x / (constant + 1) - constant,
        lambda: tf.pow(tf.abs(x) + 1, rng.choice([1.0, 2.0, 3.0, 0.5, -0.5])),
        lambda: tf.transpose(tf.transpose(x, [1, 0]), [1, 0]) + tf.transpose(y, [0, 1]),
        lambda: tf.reshape(tf.tile(x, [1, 1]), tf.shape(y)) + tf.reshape(tf.reshape(z, [-1]), [-1, 4]),
        lambda: tf.tensordot(x, tf.cos(tf.reshape(tf.range(16.0), [4, 4])), 1),
        lambda: tf.stack([x], rng.choice([0, -3]))[0] * tf.cast(tf.size(constant), tf.float32),
        lambda: tf.identity_n([x, tf.exp(y)])[0] + tf.stop_gradient(tf.identity(y)),
        lambda: x + tf.add_n(tf.unstack(tf.constant([[1.0, 2, 3, 4], [5, 6, 7, 8]]))) + tf.zeros_like(y),
        lambda: tf.pad(x, [[0, 0], [0, 0]]) + tf.reduce_sum(y, []) + tf.ones_like(constant),
        lambda: with_controls([y, z], lambda: tf.identity(x) + tf.constant(1.0)),
    ]
    # A function is traced more than once, and must come out the same each time.
    first, second, third = (body_from(rng.random(), depth + 1) for _ in range(3))
    test = rng.choice([tf.reduce_sum(x) > 0, tf.reduce_sum(y) < 0, tf.constant(True)])
    nested = [
        lambda: tf.cond(test, lambda: first(x, y), lambda: second(z)),
        lambda: tf.cond(test, lambda: x, lambda: tf.ones([3, 4])),
        lambda: tf.switch_case(tf.cast(test, tf.int32) + 1, [lambda: first(x), lambda: y, lambda: second(y, z)]),
        lambda: loop(rng.randint(0, 3), x, lambda value: third(value, y)),
        lambda: (lambda called: called(x, y) - called(z, x))(tf.function(first, autograph=False)),
        lambda: tf.function(lambda a, b: (a, tf.constant(2.0), second(b)), autograph=False)(x, y)[rng.choice([0, 2])],
    ]
    value = rng.choice(simple + (nested if depth < 2 else []))()
    return tf.ensure_shape(rng.choice([tf.tanh, tf.sin])(value), [None, 4])


def body_from(seed, depth):
    return lambda *values: random_body(seed, [*values], depth)


def with_controls(tensors, build):
    with tf.control_dependencies(tensors):
        return build()


def loop(turns, start, step):
    shapes = [tf.TensorShape([]), tf.TensorShape([None, 4])]
    return tf.while_loop(lambda turn, _: turn < turns, lambda turn, x: (turn + 1, step(x)), (0, start), tuple(shapes))[
        1
    ]


def random_body(seed, values, depth):
    rng = random.Random(seed)
    for _ in range(rng.randint(1, 8 if depth == 0 else 2)):
        values.append(random_value(rng, values, depth))
    return values[-1] + rng.choice(values)


def random_graph(seed):
    """Every third has TF1's control flow."""
    (v1.enable_control_flow_v2 if seed % 3 else v1.disable_control_flow_v2)()
    with tf.Graph().as_default() as graph:
        inputs = [v1.placeholder(tf.float32, [None, 4], name) for name in "ab"]
        output = tf.identity(random_body(seed, [*inputs], 0), "output")
    v1.enable_control_flow_v2()
    return graph.as_graph_def(add_shapes=seed % 2 == 0), inputs, [output]


def frozen_model(name):
    with tempfile.TemporaryDirectory() as folder:
        MODELS[name](folder)
        model = tf.saved_model.load(folder)
        frozen = convert_variables_to_constants_v2(model.signatures["serving_default"], lower_control_flow=False)
    return (
        frozen.graph.as_graph_def(),
        [tensor for tensor in frozen.inputs if tensor.dtype != tf.resource],
        frozen.outputs,
    )


def run(graph_def, feeds, outputs):
    config = v1.ConfigProto()
    # TensorFlow's own rewrites are off, so that they can't hide or make a difference.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    with tf.Graph().as_default() as graph, v1.Session(config=config) as session:
        tf.import_graph_def(graph_def, name="")
        names = {operation.name for operation in graph.get_operations()}
        return session.run(outputs, {name: value for name, value in feeds.items() if name.partition(":")[0] in names})


def differences(graph_def, inputs, outputs):
    """The views whose outputs differ, each with what is wrong. Raises OpError if the graph itself doesn't run."""
    numbers = np.random.default_rng(0)
    feeds = {}
    for tensor in inputs:
        values = numbers.random([3 if size is None else size for size in tensor.shape]) * 2
        is_signed = tensor.name in ("a:0", "b:0")
        feeds[tensor.name] = (values - is_signed).astype(tensor.dtype.as_numpy_dtype)
    names = [tensor.name for tensor in outputs]
    expected = run(graph_def, feeds, names)
    for view in ("model", "optimized"):
        extracted = graphstat.extract(graphstat.load(graph_def), graphstat.Selection(view=view, fetch=names))
        try:
            found = run(v1.GraphDef.FromString(graphstat.to_graph_def(extracted)), feeds, names)
            for one, other in zip(found, expected, strict=True):
                np.testing.assert_allclose(one, other, rtol=1e-3, atol=1e-4, strict=True)
        except (AssertionError, ValueError, tf.errors.OpError) as error:
            yield f"{view}: {' '.join(str(error).split())[:300]}"


def compare(title, names, build):
    ran = wrong = 0
    for name in names:
        try:
            found = list(differences(*build(name)))
        except tf.errors.OpError:
            print(name, "is left out, as TensorFlow can't run the original")
            continue
        ran += 1
        if found:
            wrong += 1
            print(name, *found, sep="\n    ", flush=True)
    print(f"{title}: {ran - wrong} of {ran} give the same outputs in both views", flush=True)
    return wrong


if __name__ == "__main__":
    failures = compare("random graphs", range(int(sys.argv[1])), random_graph)
    failures += compare("frozen models", [name for name in MODELS if name not in NOT_COMPARABLE], frozen_model)
    sys.exit(1 if failures else 0)
