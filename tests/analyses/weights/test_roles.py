"""The counts are Keras's own, or follow from the layers' sizes."""

from pathlib import Path

import pytest

import graphstat
from graphstat.ops.variable_names import optimizer_names
from tests.build import FLOAT, node, placeholder, shape, text_of, unary

CASES = Path(__file__).with_name("cases")
CHECKPOINTS = Path(__file__).with_name("checkpoints")


def by_role(source):
    totals = {row.group: row.elements for row in graphstat.read_weights(source, by="role").totals}
    return totals.get("trainable", 0), totals.get("optimizer", 0)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (CASES / "frozen_base", (42, 0)),
        (CASES / "stateful_rnn", (74, 0)),
        (CASES / "train_step", (212, 2 * 212 + 2)),  # Adam's two moments, its step and its rate
        (CHECKPOINTS / "by_rows/model.meta", (6 * 9 + 3, 6 * 9 + 3)),
    ],
)
def test_summary_and_weights_agree(path, expected):
    summary = graphstat.summarize(path)
    assert by_role(path) == (summary.trainable_parameters, summary.optimizer_parameters) == expected
    assert not graphstat.read_weights(path).problems


def test_an_optimizer_is_known_whatever_holds_it():
    assert by_role(CASES / "slots") == (212, 2 * 212 + 2)
    assert by_role(CHECKPOINTS / "fine_tuning/model") == (4 * 2 + 2, 4 * 2 + 2 + 2)


def test_of_a_bare_checkpoint_only_floats_and_complex_numbers_are_guessed_to_be_trained():
    rows = graphstat.read_weights(CHECKPOINTS / "dtypes/model").weights
    roles = {row.dtype: row.role for row in rows}
    assert {roles[own] for own in ("float16", "bfloat16", "float32", "float64", "complex64")} == {"trainable"}
    assert {roles[own] for own in ("int8", "int32", "int64", "bool", "string")} == {"other"}


def test_the_statistics_of_a_batch_norm_are_guessed_not_to_be_trained():
    rows = graphstat.read_weights(CASES / "negative_variance/variables/variables").weights
    roles = {row.name.rpartition("/")[2]: row.role for row in rows}
    assert [roles[name] for name in ("gamma", "moving_mean", "moving_variance")] == ["trainable", "other", "other"]


def test_a_tf1_optimizer_with_a_name_of_its_own(tmp_path):
    for file in (CHECKPOINTS / "whole").glob("model.*"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    sizes = {"dense/bias": [3], "embedding/table": [6, 9]}
    variables = [node(name, "VariableV2", dtype=FLOAT, shape=shape(dims)) for name, dims in sizes.items()]
    update = unary("step", "ApplyMomentum", "dense/bias", "embedding/table", "x", "x", "x")
    (tmp_path / "model.meta").write_text(f"graph_def {{ {text_of(placeholder('x'), *variables, update)} }}")
    roles = {row.name: row.role for row in graphstat.read_weights(tmp_path / "model.meta").weights}
    assert [roles[name] for name in (*sizes, "dense/scale")] == ["trainable", "optimizer", "other"]


def test_a_step_counter_in_a_models_scope_makes_no_optimizer_of_it():
    state = {"iteration", "learning_rate", "AdamW/m/model/kernel", "v/model/kernel", "model/kernel/Momentum"}
    assert optimizer_names([*state, "model/iteration", "model/kernel", "adapter/kernel", "m/bias"]) == state


def test_a_variable_counts_in_its_layers_scope_and_a_slot_in_its_optimizers():
    rows = graphstat.count_cost(CASES / "train_step", by="scope").costs
    assert {row.group: row.parameters for row in rows if row.parameters} == {"net": 212, "adam": 2 * 212 + 2}
