"""Asks TensorFlow to read a graph, to infer the shapes of its node named `op`, and to run that node."""

import gzip
import json
import os
import signal
from pathlib import Path

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from google.protobuf.message import DecodeError

import graphstat

v1 = tf.compat.v1


def read_graph_def(path):
    """A plain GraphDef file, as TensorFlow reads it. None for any other."""
    data, graph_def = Path(path).read_bytes(), v1.GraphDef()
    try:
        is_plain = graphstat.load(data).container == "graphdef"
        data = gzip.decompress(data) if path.endswith(".gz") else data
        graph_def.ParseFromString(data) if b"\x12" in data else text_format.Parse(data, graph_def)
    except (graphstat.GraphstatError, text_format.ParseError, DecodeError):
        return None
    return graph_def if is_plain else None


def imported(text):
    with tf.Graph().as_default() as graph:
        try:
            tf.import_graph_def(text_format.Parse(text, v1.GraphDef()), name="")
        except (ValueError, TypeError, tf.errors.OpError):
            return None
    return graph


def import_shapes(text):
    """None if TensorFlow refuses the graph."""
    graph = imported(text)
    outputs = graph and graph.get_operation_by_name("op").outputs
    return graph and [None if tensor.shape.rank is None else tuple(tensor.shape.as_list()) for tensor in outputs]


def run(text):
    """With ones for every placeholder, and with the values if there is none. None if it can't run like that."""
    graph = imported(text)
    if graph is None or any(
        op.op_def.is_stateful and ("Random" not in op.type or "Queue" in op.type) for op in graph.get_operations()
    ):
        return None
    try:
        with graph.as_default(), v1.Session() as session:
            inputs = [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]
            ones = {x: np.full(x.shape, b"1" if x.dtype == tf.string else 1, x.dtype.as_numpy_dtype) for x in inputs}
            results = list(map(np.asarray, session.run(graph.get_operation_by_name("op").outputs, ones)))
    except (ValueError, TypeError, KeyError, tf.errors.OpError):
        return None
    is_fixed = not inputs and "Random" not in graph.get_operation_by_name("op").type
    return [
        {"shape": r.shape} | ({"values": r.ravel().tolist()} if is_fixed and r.dtype.kind in "ifb" else {})
        for r in results
    ]


def isolated(job):
    """The job's result, as JSON carries it, from a process of its own: some ops abort or hang on odd input."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.close(2)
            signal.alarm(10)
            os.write(writing, json.dumps(job()).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return json.loads(answer or "null")
