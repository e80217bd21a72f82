"""For bench.py, with TensorFlow. Usage: bench_checkpoint.py write PREFIX MEGABYTES | read PREFIX"""

import sys

import numpy as np
import tensorflow as tf


def write(prefix, megabytes):
    """Half of it is one embedding table, and the rest is kernels of 4 MB."""
    half = int(megabytes) // 2
    table = tf.Variable(tf.random.normal([half * 250, 1000]))
    kernels = [tf.Variable(tf.random.normal([1000, 1000])) for _ in range(half // 4)]
    tf.train.Checkpoint(table=table, kernels=kernels).write(prefix)


def read(prefix):
    """The same statistics that `weights` gives."""
    reader = tf.train.load_checkpoint(prefix)
    for key, dtype in reader.get_variable_to_dtype_map().items():
        if dtype.is_floating:
            values = reader.get_tensor(key)
            print(key, values.min(), values.max(), values.mean(dtype="float64"), values.std(dtype="float64"))
            print((values == 0).sum(), np.isnan(values).sum(), np.isinf(values).sum())


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[1]](*sys.argv[2:])
