"""Checkpoints as people have them. TensorFlow 2.22 saved or reads each of cases/."""

import random
import shutil
from pathlib import Path

import pytest

import graphstat

CASES = Path(__file__).with_name("cases")
CHECKPOINTS = Path(__file__).with_name("checkpoints")


def ranges(source):
    return {row.name: (row.min, row.max) for row in graphstat.read_weights(source).weights}


def put(prefix, step):
    """The bias is zero at step 1, and goes up to 0.5 at step 2."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    for file in (CHECKPOINTS / "training").glob(f"ckpt-{step}.*"):
        shutil.copy(file, f"{prefix}{file.suffix}")


def step_in(folder, state):
    (folder / "checkpoint").write_text(state, encoding="utf-8")
    return {0: 1, 0.5: 2}[ranges(folder)["net/dense/bias"][1]]


@pytest.mark.parametrize(
    ("written", "latest"),
    [
        (r'"monday\'s"', "monday's"),
        (r'"\303\251t\303\251"', "été"),
        ("'best/' 'model'", "best/model"),
        ('"best/model"', "best/model"),
        (r'"best\\model"', "best/model"),
        ('"../beside/model"', "../beside/model"),
        ('"/gone/run/best/model"', "best/model"),
        ('"/gone/renamed/best/model"', "best/model"),
        ('"gs://bucket/run/best/model"', "best/model"),
        (r'"C:\\runs\\run\\best\\model"', "best/model"),
    ],
)
def test_the_state_file_names_the_latest(tmp_path, written, latest):
    folder = tmp_path / "run"
    put(folder / "model", 1)
    put(folder / latest, 2)
    others = 'all_model_checkpoint_paths: "model"\r\n# model_checkpoint_path: "model"\r\n'
    assert step_in(folder, f"\ufeff{others}model_checkpoint_path: {written}\r\nlast_preserved_timestamp: 1.5") == 2


@pytest.mark.parametrize("written", ["best/model", "/gone/run/best/model"])
def test_a_stale_checkpoint_does_not_stand_in_for_a_missing_one(tmp_path, written):
    put(tmp_path / "run/model", 1)
    with pytest.raises(
        graphstat.GraphstatError, match=r"best/model, which is missing. To read another, name it: model"
    ):
        step_in(tmp_path / "run", f'model_checkpoint_path: "{written}"')


def test_a_path_that_exists_is_followed_unless_the_folder_has_a_copy(tmp_path):
    put(tmp_path / "original/model", 2)
    put(tmp_path / "run/model", 1)
    assert step_in(tmp_path / "run", f'model_checkpoint_path: "{tmp_path.as_posix()}/original/model"') == 2
    put(tmp_path / "run/model", 2)
    assert str(tmp_path / "run/model") in graphstat.read_weights(tmp_path / "run").notes[0]


@pytest.mark.parametrize("state", ["", 'model_checkpoint_path: "model'])
def test_a_broken_state_file_is_named(tmp_path, state):
    put(tmp_path / "model", 1)
    with pytest.raises(graphstat.GraphstatError, match=r"checkpoint: .* Give the checkpoint's prefix"):
        step_in(tmp_path, state)


@pytest.mark.parametrize("name", ["", "/", "/.index", "/.data-00000-of-00001"])
def test_an_empty_prefix(name):
    assert ranges(f"{CASES / 'unnamed'}{name}") == {"w": (1, 4)}


def test_a_name_is_not_escaped_as_its_key_is():
    assert list(ranges(CASES / "dotted")) == ["layers/block.1/kernel"]


def test_an_index_that_is_compressed():
    found = ranges(CASES / "snappy")
    assert (len(found), found["layer_4/kernel"]) == (4, (-12, 8))


def test_some_slices_of_a_tensor():
    found = graphstat.read_weights(CASES / "half")
    table = next(row for row in found.weights if row.name == "table")
    assert (table.shape[0], table.elements) == (8, 4 * table.shape[1])
    assert [(row.severity, row.code, row.name) for row in found.problems] == [("warning", "partial", "table")]


@pytest.mark.parametrize("name", ["", "checkpoint", "model", "model-00001-of-00002", "model-?????-of-00002"])
def test_every_way_to_name_a_v1_checkpoint(name):
    assert ranges(CHECKPOINTS / "v1" / name) == ranges(CHECKPOINTS / "whole")


def test_a_v1_checkpoint_that_is_damaged_or_lacks_a_shard(tmp_path):
    folder = Path(shutil.copytree(CHECKPOINTS / "v1", tmp_path / "copy"))
    shard = folder / "model-00000-of-00002"
    data = shard.read_bytes()
    for position in random.Random(0).sample(range(len(data) - 100), 30):
        shard.write_bytes(data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :])
        with pytest.raises(graphstat.GraphstatError, match="00000-of-00002: is damaged"):
            ranges(folder)
    shard.unlink()
    with pytest.raises(graphstat.GraphstatError, match="00000-of-00002: is missing"):
        ranges(folder)
