import itertools
import random
from pathlib import Path

import numpy as np
import pytest

import graphstat
from graphstat.analyses.weights.stored import Stored
from graphstat.commands.diff.weight_changes import WeightChange, weight_changes
from graphstat.ir import arrays
from graphstat.ir.pieces import Piece
from graphstat.ir.tensor import Tensor
from graphstat.ir.weight import Weight
from tests.build import floats, graph

CHECKPOINTS = Path(__file__).with_name("checkpoints")


def cut_up(array, rng, *, keep=slice(None)):
    """Along any of its axes, and in chunks that end anywhere."""
    cuts = [sorted({0, size, *rng.sample(range(size), rng.randrange(3))}) for size in array.shape]
    pieces = []
    for spans in itertools.product(*map(itertools.pairwise, cuts)):
        part = array[tuple(slice(*span) for span in spans)]
        chunks = [own.tobytes() for own in np.array_split(part.ravel(), rng.randint(1, part.size))]
        pieces.append(Piece(tuple(start for start, _ in spans), part.shape, chunks.__iter__))
    return Stored([Weight("w", "trainable", Tensor("float32", array.shape, tuple(pieces[keep])))])


@pytest.mark.parametrize("seed", range(30))
def test_partitions_make_no_difference(seed, monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK", 50)
    rng, array = random.Random(seed), np.arange(5 * 4 * 6, dtype=np.float32).reshape(5, 4, 6)
    assert weight_changes(cut_up(array, rng), cut_up(array, rng), None) == ([], [])
    changed = array.copy()
    changed.flat[rng.randrange(array.size)] += 0.5
    assert weight_changes(cut_up(array, rng), cut_up(changed, rng), None)[0] == [WeightChange("w", "values", 0.5)]


def test_a_tensor_that_lacks_slices_is_compared_only_with_the_same_slices():
    array = np.zeros((5, 4, 6), np.float32)
    whole, partial = (cut_up(array, random.Random(0), keep=keep) for keep in (slice(None), slice(1)))
    assert weight_changes(partial, partial, None)[0] == []
    assert weight_changes(whole, partial, None)[0] == [WeightChange("w", "partitions", is_unread=True)]


@pytest.mark.parametrize("layout", ["by_rows", "by_columns", "v1"])
def test_tensorflows_partitions(cli, layout):
    assert cli("diff", CHECKPOINTS / "whole", CHECKPOINTS / layout, "--weights").code == 0


def test_strings_are_compared(cli):
    result = cli("diff", *(CHECKPOINTS / "fine_tuning" / name for name in ("model", "later")), "--weights", "--json")
    assert [(row["name"], row["change"]) for row in result.json["weights"]] == [("words", "values")]


@pytest.mark.parametrize(
    ("dims", "written", "expected"),
    [
        ([4], "float_val: [nan, inf, 1, 2]", ("values", 0, 0, False)),
        ([4], "float_val: [1, -inf, nan, inf]", ("values", 1, 1, False)),
        ([5], "float_val: [nan, nan, 1]", ("shape", 1, 0, False)),
        ([4], 'tensor_content: "<stripped 16 bytes>"', ("unread", 0, 0, True)),
    ],
)
def test_a_row_tells_new_faults_from_old_ones(dims, written, expected):
    old, new = graph(floats("w", [4], "float_val: [nan, inf, 1]")), graph(floats("w", dims, written))
    (row,) = graphstat.diff_graphs(old, new, weights=True).weights
    assert (row.change, row.new_nan, row.new_inf, row.is_unread) == expected


def test_an_added_weight_with_nan_is_a_fault_and_an_added_mask_is_not():
    kept, added = (
        floats("b", []),
        [floats("w", [2], "float_val: [1, nan]"), floats("mask", [2], "float_val: [0, -inf]")],
    )
    rows = graphstat.diff_graphs(graph(kept), graph(kept, *added), weights=True).weights
    assert [(row.name, row.is_fault) for row in rows] == [("w", True), ("mask", False)]
