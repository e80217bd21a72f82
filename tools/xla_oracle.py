"""TensorFlow's own auto-clustering passes, run on imaginary devices. Import this before TensorFlow."""

import os
import tempfile
from pathlib import Path

# TensorFlow reads its flags once, so a process has one target.
TARGET = os.environ.get("TARGET", "gpu")
os.environ["TF_XLA_FLAGS"] = "--tf_xla_cpu_global_jit" if TARGET == "cpu" else ""

import native  # noqa: E402
import tensorflow as tf  # noqa: E402

STAGES = {
    "mark": ("CloneConstantsForBetterClusteringPass", "ClusterScopingPass", "MarkForCompilationPass"),
    "final": ("IncreaseDynamismForAutoJitPass", "PartiallyDeclusterPass"),
}
_library = native.load("xla_oracle.cc")


def clusters(graph_def):
    """For each stage, each node's name and cluster. None if TensorFlow refuses the graph."""
    answers = {}
    with tempfile.NamedTemporaryFile() as file:
        path = Path(file.name)
        path.write_bytes(graph_def.SerializeToString())
        _library.restart_numbering()
        for stage, passes in STAGES.items():
            if any(_library.run_pass(name.encode(), file.name.encode()) for name in passes):
                return None
            nodes = tf.compat.v1.GraphDef.FromString(path.read_bytes()).node
            answers[stage] = sorted((n.name, n.attr["_XlaCluster"].s.decode()) for n in nodes)
    return answers
