"""Holds `peak_bytes` to the peak of TensorFlow's CPU allocator, on the models of example_models.py."""

import os
import sys

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
os.environ["TF_CPU_ALLOCATOR_USE_BFC"] = "true"  # the default one keeps no counts

import numpy as np
import tensorflow as tf
from example_models import MODELS
from refusals import BUILD, in_processes

import graphstat

BATCH, OTHER_SIZES = 64, 48


def ratio(name):
    """None if some size can't be known."""
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    folder = BUILD / "models" / name
    model = tf.saved_model.load(folder)
    signature = model.signatures["serving_default"]
    specs = signature.structured_input_signature[1]
    shapes = {
        key: [size or (OTHER_SIZES if axis else BATCH) for axis, size in enumerate(spec.shape)]
        for key, spec in specs.items()
    }
    cost = graphstat.count_cost(folder, options=graphstat.ShapeOptions(inputs=shapes))
    if cost.peak_is_lower_bound:
        return None
    inputs = {key: tf.cast(np.ones(shapes[key]), spec.dtype) for key, spec in specs.items()}
    signature(**inputs)
    tf.config.experimental.reset_memory_stats("CPU:0")
    before = tf.config.experimental.get_memory_info("CPU:0")["current"]
    signature(**inputs)
    return cost.peak_bytes / (tf.config.experimental.get_memory_info("CPU:0")["peak"] - before)


def export(name):
    if not (BUILD / "models" / name / "saved_model.pb").exists():
        MODELS[name](str(BUILD / "models" / name))


def main():
    in_processes(export, list(MODELS))
    ratios = dict(zip(MODELS, in_processes(ratio, list(MODELS)), strict=True))
    for name, own in ratios.items():
        print(f"{name:16} {'a lower bound' if own is None else f'{own:.2f}'}")
    known = [own for own in ratios.values() if own is not None]
    close = sum(1 / 1.5 <= own <= 1.5 for own in known)
    print(f"{close} of {len(known)} are within a factor of 1.5 of the allocator's peak")
    return int(close < 0.8 * len(known))


if __name__ == "__main__":
    sys.exit(main())
