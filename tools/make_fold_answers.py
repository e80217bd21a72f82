"""Records the shapes and values that TensorFlow's kernels give for awkward constants."""

import json
from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format

from tests.analyses.shapes.awkward_values import DRAWS, OPS, graph_of

ANSWERS = Path(__file__).parent.parent / "tests/analyses/shapes/fold_answers.jsonl"


def results(session, node):
    """None where TensorFlow refuses, as it does to divide an integer by zero."""
    try:
        return [[value.shape, value.ravel().tolist()] for value in session.run(node.outputs)]
    except tf.errors.InvalidArgumentError:
        return None


def answers(op):
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(text_format.Parse(graph_of(op), tf.compat.v1.GraphDef()), name="")
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.compat.v1.Session(graph=graph, config=config) as session:
        return [results(session, graph.get_operation_by_name(f"{op}_{number}")) for number in range(DRAWS)]


if __name__ == "__main__":
    ANSWERS.write_text("".join(json.dumps([op, answers(op)], separators=(",", ":")) + "\n" for op in OPS))
