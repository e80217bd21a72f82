"""Compares predictions with TensorFlow's passes: every node's name, cluster and cluster number, at both stages.

Usage: TARGET=gpu|cpu compare_xla.py COUNT [FILE...], for that many random graphs and then the files.
"""

import sys

import xla_oracle  # isort: skip
import tensorflow as tf
from google.protobuf import text_format
from oracle import read_graph_def

import graphstat
from graphstat.analyses.clusters.devices import place
from tests.analyses.clusters.random_graphs import predicted, random_graph

TARGET = xla_oracle.TARGET


def random_graph_def(seed):
    return text_format.Parse(random_graph(seed, TARGET), tf.compat.v1.GraphDef())


def placed_graph_def(path):
    """A plain GraphDef file with every node on one of the oracle's devices, or None."""
    if (graph_def := read_graph_def(path)) is None:
        return None
    for proto, node in zip(graph_def.node, graphstat.load(graph_def).nodes, strict=True):
        proto.device = str(place(node, TARGET)._replace(task="/job:localhost/replica:0/task:0"))
        for mark in ("_XlaCluster", "_XlaAlreadyClustered"):
            proto.attr.pop(mark, None)
    return graph_def


def compare(title, graph_defs):
    agreed = total = 0
    for name, graph_def in graph_defs:
        if graph_def is None or (expected := xla_oracle.clusters(graph_def)) is None:
            continue
        total += 1
        try:
            found = predicted(graphstat.load(graph_def), TARGET)
        except graphstat.GraphstatError as error:
            print(f"{name}: {error}")
            continue
        agreed += found == expected
        for stage in expected:
            if wrong := sorted(set(found[stage]) ^ set(expected[stage])):
                print(f"{name}: at {stage}, {len(wrong)} differ, such as {wrong[:4]}")
                break
    print(f"{TARGET}, {title}: {agreed} of the {total} that TensorFlow accepts agree")


if __name__ == "__main__":
    count, *paths = sys.argv[1:]
    compare("random graphs", ((seed, random_graph_def(seed)) for seed in range(int(count))))
    if paths:
        compare("files", ((path, placed_graph_def(path)) for path in paths))
