"""TensorFlow wrote the checkpoints, and its reader and numpy gave the answers: see tools/make_checkpoints.py."""

import contextlib
import json
import math
import random
import shutil
import statistics
import struct
from pathlib import Path

import pytest

import graphstat
from tests.build import FLOAT, SAMPLES, floats, graph, ints, node, tensor

CHECKPOINTS = Path(__file__).with_name("checkpoints")
ANSWERS = json.loads((CHECKPOINTS / "answers.json").read_text())


def by_name(source, **options):
    return {row.name: row for row in graphstat.read_weights(source, **options).weights}


@pytest.fixture
def copy(tmp_path):
    return lambda folder: Path(shutil.copytree(folder, tmp_path / "copy"))


@pytest.mark.parametrize("prefix", ANSWERS)
def test_statistics_are_those_of_tensorflow_and_numpy(prefix):
    rows = {row.key: row for row in graphstat.read_weights(CHECKPOINTS / prefix).weights if row.dtype != "string"}
    assert rows.keys() == ANSWERS[prefix].keys()
    for key, expected in ANSWERS[prefix].items():
        for field, value in expected.items():
            assert getattr(rows[key], field) == (pytest.approx(value, rel=1e-12) if isinstance(value, float) else value)


@pytest.mark.parametrize("name", ["", "checkpoint", "ckpt-2", "ckpt-2.index", "ckpt-2.data-00000-of-00001"])
def test_every_way_to_name_a_checkpoint(name):
    assert by_name(CHECKPOINTS / "training" / name)["net/dense/bias"].max == 0.5


def test_names_and_roles_of_a_saved_model():
    rows = by_name(SAMPLES / "sentiment")
    assert sum(row.elements for row in rows.values() if row.role == "trainable") == 1371
    kernel = rows["lstm/lstm_cell/kernel"]
    assert (kernel.shape, kernel.bytes) == ((8, 32), 8 * 32 * 4) and kernel.key.endswith("VARIABLE_VALUE")
    assert by_name(SAMPLES / "sentiment/variables") == by_name(graphstat.load(SAMPLES / "sentiment")) == rows


def test_roles_come_from_the_meta_file_or_are_guessed():
    roles = {name: row.role for name, row in by_name(CHECKPOINTS / "by_rows/model.meta").items()}
    assert [roles[name] for name in ("embedding/table", "dense/scale", "dense/bias/Momentum")] == [
        "trainable",
        "other",
        "optimizer",
    ]
    assert graphstat.read_weights(CHECKPOINTS / "by_rows/model").notes == ()
    guessed = graphstat.read_weights(CHECKPOINTS / "training/ckpt-2", by="role")
    # 3 by 2 weights and 2 biases. Adam has two moments for each, a step and a rate.
    assert {row.group: row.elements for row in guessed.totals} == {"trainable": 8, "optimizer": 18, "other": 1}
    assert "guessed" in guessed.notes[0]


def test_problems_are_named_and_set_the_exit_code(cli):
    result = cli("weights", CHECKPOINTS / "dtypes", "--json")
    found = {(row["severity"], row["code"], row["name"]) for row in result.json["problems"]}
    errors = {("error", "nan", "blown"), ("error", "infinity", "blown")}
    assert (result.code, found) == (
        1,
        errors | {("warning", "float16-overflow", "blown"), ("warning", "all-zero", "dead")},
    )
    assert cli("weights", CHECKPOINTS / "dtypes", "--name", "dead").code == 0
    words = next(row for row in result.json["weights"] if row["name"] == "words")
    assert (words["shape"], words["zeros"], words["mean"]) == ([2], None, None)


def test_an_infinite_constant_is_only_a_warning(cli, saved):
    result = cli("weights", saved(floats("mask", [2], "float_val: [0, -inf]")))
    assert result.code == 0 and "Infinity in 1 of its 2 values" in result.out


def test_the_last_value_of_a_constant_repeats_without_being_spelled_out():
    count = 10**12
    rows = by_name(graph(floats("w", [count], "float_val: [0, 2]"), ints("axis", 1)), histograms=True)
    assert (rows["w"].zeros, rows["w"].max, rows["w"].role, rows["axis"].mean) == (1, 2, "constant", 1)
    assert rows["w"].std == pytest.approx(2 * math.sqrt(count - 1) / count)
    assert rows["w"].histogram == (1, *[0] * 10, count - 1)


def test_a_tensor_of_many_chunks_with_a_large_mean():
    rng = random.Random(0)
    values = [1e6 + rng.randrange(8) / 8 for _ in range(100_000)]  # exact in float32
    content = "".join(f"\\{byte:o}" for byte in struct.pack(f"<{len(values)}f", *values))
    constant = node("w", "Const", dtype=FLOAT, value=tensor("FLOAT", [len(values)], f'tensor_content: "{content}"'))
    row = by_name(graph(constant))["w"]
    assert (row.mean, row.std) == pytest.approx((statistics.fmean(values), statistics.pstdev(values)), rel=1e-10)


def test_totals_add_up():
    found = graphstat.read_weights(SAMPLES / "sentiment", by="scope")
    assert {row.group for row in found.totals} >= {"embedding", "lstm", "scores"}
    for field in ("elements", "bytes", "zeros"):
        assert sum(getattr(row, field) for row in found.totals) == sum(getattr(row, field) for row in found.weights)


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


@pytest.mark.parametrize("file", ["model.data-00001-of-00002", "model.index"])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (None, "is missing"),
        (lambda data: data[:-3], "is cut off"),
        (lambda data: flipped(data, 9), "checksum"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS pointer"),
    ],
)
def test_a_bad_file_is_named(cli, copy, file, change, words):
    path = copy(CHECKPOINTS / "whole") / file
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    result = cli("weights", path.with_name("model"))
    assert (result.code, result.out) == (2, "") and f"{path}: " in result.err and words in result.err


def test_no_changed_byte_is_misread(copy):
    folder = copy(CHECKPOINTS / "training")
    good = graphstat.read_weights(folder)
    for path in sorted(folder.glob("ckpt-2.*")):
        data = path.read_bytes()
        for position in random.Random(0).sample(range(len(data)), 100):
            path.write_bytes(flipped(data, position))
            with contextlib.suppress(graphstat.GraphstatError):
                assert graphstat.read_weights(folder) == good
        path.write_bytes(data)


def test_a_saved_model_without_its_variables_is_refused(cli, copy):
    folder = copy(SAMPLES / "sentiment")
    shutil.rmtree(folder / "variables")
    result = cli("weights", folder)
    assert result.code == 2 and "variables.index: is missing" in result.err


def test_a_graph_says_where_its_variables_are(cli):
    result = cli("weights", SAMPLES / "convnet.pbtxt")
    assert result.code == 1 and "checkpoint's prefix" in result.out


def test_tfjs_shards(cli, tmp_path):
    value = {"tensor": {"dtype": "DT_FLOAT", "tensorShape": {"dim": [{"size": "4"}]}}}
    constant = {"name": "w", "op": "Const", "attr": {"dtype": {"type": "DT_FLOAT"}, "value": value}}
    entry = {"name": "w", "dtype": "float32", "shape": [4], "quantization": {"dtype": "uint8", "scale": 0.5, "min": -1}}
    manifest = [{"paths": ["a.bin", "b.bin"], "weights": [entry]}]
    (tmp_path / "model.json").write_text(
        json.dumps({"modelTopology": {"node": [constant]}, "weightsManifest": manifest})
    )
    (tmp_path / "a.bin").write_bytes(bytes([0, 2, 4]))
    assert "b.bin is missing" in cli("weights", tmp_path).err
    (tmp_path / "b.bin").write_bytes(bytes([6]))
    row = by_name(tmp_path)["w"]
    assert (row.min, row.max, row.mean, row.zeros) == (-1, 2, 0.5, 1)


def test_a_prefix_without_its_step_gets_the_steps(cli):
    assert "ckpt-1, ckpt-2" in cli("weights", CHECKPOINTS / "training/ckpt").err
