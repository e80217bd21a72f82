"""Write tests/analyses/weights/checkpoints/ with TensorFlow, and what its own reader and numpy say of each tensor."""

import json
import shutil
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

FOLDER = Path(__file__).parent.parent / "tests/analyses/weights/checkpoints"
DTYPES = "float16 bfloat16 float32 float64 float8_e4m3fn int8 uint8 int32 int64 uint64 bool complex64"
v1 = tf.compat.v1


def partitioned(name, axis, version=2):
    """As TF1 saves: two shards, a variable in three partitions, an optimizer's slots, and a .meta file."""
    (FOLDER / name).mkdir(parents=True)
    values = np.random.default_rng(0).normal(size=(6, 9)).astype("float32")
    with tf.Graph().as_default(), v1.Session(config=v1.ConfigProto(device_count={"CPU": 2})) as session:
        partitioner = v1.fixed_size_partitioner(3, axis) if axis is not None else None
        shape = values.shape if partitioner else None
        table = v1.get_variable("embedding/table", shape, initializer=tf.constant(values), partitioner=partitioner)
        with tf.device("/cpu:1"):
            bias = v1.get_variable("dense/bias", initializer=[1.0, 0.0, -2.0])
            v1.get_variable("dense/scale", initializer=2.0, trainable=False)
        v1.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum(table) + tf.reduce_sum(bias))
        session.run(v1.global_variables_initializer())
        saver = v1.train.Saver(sharded=True, save_relative_paths=True, write_version=version)
        prefix = saver.save(session, str(FOLDER / name / "model"), write_meta_graph=False)
        if axis == 0:
            meta = saver.export_meta_graph()
            meta.meta_info_def.ClearField("stripped_op_list")
            (FOLDER / name / "model.meta").write_bytes(meta.SerializeToString(deterministic=True))
    return Path(prefix)


def dtypes():
    values = np.random.default_rng(1).uniform(0, 9, size=(5, 4)).round(1) * [1, 0, 1, 1]
    variables = {own: tf.Variable(values.astype(tf.as_dtype(own).as_numpy_dtype), name=own) for own in DTYPES.split()}
    variables["words"] = tf.Variable(["a", "bc"], name="words")
    variables["empty"] = tf.Variable(tf.zeros([0, 3]), name="empty")
    variables["blown"] = tf.Variable([[1.0, np.nan], [np.inf, 7e4]], name="blown")
    variables["dead"] = tf.Variable(tf.zeros([2, 2]))  # with no name but its attribute's
    return Path(tf.train.Checkpoint(**variables).write(str(FOLDER / "dtypes/model")))


def training():
    """As a training loop saves, with a state file that names the latest."""
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(2, name="dense")], name="net")
    optimizer = keras.optimizers.Adam()
    optimizer.build(model.trainable_variables)
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(model=model, optimizer=optimizer), FOLDER / "training", 2)
    manager.save()
    model.layers[0].bias.assign([0.5, -0.25])
    manager.save()
    (FOLDER / "training/checkpoint").write_text('model_checkpoint_path: "/elsewhere/training/ckpt-2"\n')
    return FOLDER / "training/ckpt-2"


def fine_tuning():
    """With a frozen layer, an optimizer under another name, a vocabulary and the state of a dataset's iterator."""
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(4, name="base"), keras.layers.Dense(2, name="head")])
    model.layers[0].trainable = False
    solver = keras.optimizers.SGD(momentum=0.9, name="solver")
    solver.build(model.trainable_variables)
    others = {"words": tf.Variable(["cat", "", "d" * 200], name="words"), "data": iter(tf.data.Dataset.range(3))}
    tf.train.Checkpoint(net=model, solver=solver, **others).write(str(FOLDER / "fine_tuning/model"))
    others["words"].assign(["cow", "", "d" * 200])
    tf.train.Checkpoint(net=model, solver=solver, **others).write(str(FOLDER / "fine_tuning/later"))


def statistics(prefix):
    reader = tf.train.load_checkpoint(str(prefix))
    for key, dtype in sorted(reader.get_variable_to_dtype_map().items()):
        if dtype != tf.string:
            tensor = tf.raw_ops.RestoreV2(prefix=str(prefix), tensor_names=[key], shape_and_slices=[""], dtypes=[dtype])
            array = np.asarray(tensor[0])
            values = (np.abs(array.astype("complex128")) if dtype.is_complex else array).astype("float64")
            finite = values[np.isfinite(values)]
            own = {
                name: float(getattr(finite, name)()) if finite.size else None for name in ("min", "max", "mean", "std")
            }
            counts = {"zeros": values == 0, "nan": np.isnan(values), "inf": np.isinf(values)}
            yield key, own | {name: int(flags.sum()) for name, flags in counts.items()} | {"dtype": dtype.name}


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    fine_tuning()
    layouts = [("whole", None), ("by_rows", 0), ("by_columns", 1), ("v1", 1, 1)]
    prefixes = [*(partitioned(*layout) for layout in layouts), dtypes(), training()]
    answers = {prefix.relative_to(FOLDER).as_posix(): dict(statistics(prefix)) for prefix in prefixes}
    (FOLDER / "answers.json").write_text(json.dumps(answers) + "\n")
