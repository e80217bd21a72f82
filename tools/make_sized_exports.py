"""Exports models with each choice of their open sizes fixed, and records what the real tools say of each export.

Only the export in which all are open is kept. graphstat has to tell the other verdicts from that one.
"""

import gzip
import json
import shutil
import tempfile
from functools import cache, partial
from itertools import combinations
from pathlib import Path

import keras
import real_targets
import tensorflow as tf
from refusals import Refusals, in_processes
from sized_models import MODELS, VALUES
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

FOLDER = Path(__file__).parent.parent / "tests/analyses/targets/sized_exports"


def export(model, fixed, folder):
    keras.backend.clear_session()
    shape = [fixed.get(size) if isinstance(size, str) else size for size in model.shape]
    call = model.build()
    serve = tf.function(lambda x: {"y": call(x)}, input_signature=[tf.TensorSpec(shape, model.dtype, "x")])
    module = tf.Module()
    module.weights = list(serve.get_concrete_function().variables)
    tf.saved_model.save(module, folder, serve)


def graph_only(folder):
    message = SavedModel.FromString(Path(folder, "saved_model.pb").read_bytes())
    message.meta_graphs[0].meta_info_def.ClearField("stripped_op_list")
    message.meta_graphs[0].graph_def.ClearField("debug_info")  # it holds local paths
    return gzip.compress(message.SerializeToString(deterministic=True), mtime=0)


def verdicts(name, fixed):
    model, refusals = MODELS[name], Refusals("sized")
    with tempfile.TemporaryDirectory() as folder:
        exported = cache(partial(export, model, fixed, folder))

        def attempt(target):
            exported()
            real_targets.TOOLS[target](folder)

        if not fixed:
            exported()
            (FOLDER / f"{name}.pb.gz").write_bytes(graph_only(folder))
        for target in model.targets:
            error = refusals.of(f"{name} {model.shape} {fixed} {target}".encode(), partial(attempt, target))
            assert not error.startswith(real_targets.CannotRunError.__name__), error
            yield {"model": name, "target": target, "fixed": by_axis(model, fixed), "passes": not error}


def by_axis(model, fixed):
    """Under the names that graphstat gives the sizes."""
    return {f"x_{axis}" if axis else "batch": fixed[size] for axis, size in enumerate(model.shape) if size in fixed}


def record(name):
    names = [size for size in MODELS[name].shape if isinstance(size, str)]
    choices = [chosen for count in range(len(names) + 1) for chosen in combinations(names, count)]
    return [row for chosen in choices for row in verdicts(name, {size: VALUES[size] for size in chosen})]


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    rows = [row for own in in_processes(record, list(MODELS)) for row in own]
    (FOLDER / "verdicts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
