"""What `check --for` says of fixed sizes, against real exports with them. tools/sized_models.py has the models."""

import json
from functools import cache

import pytest

import graphstat
from graphstat.commands.check import targets
from graphstat.ops.remedies import remedies
from tests.build import FLOAT, INT32, ROOT, graph, ints, node, placeholder, unary

FOLDER = ROOT / "tests/analyses/targets/sized_exports"
VERDICTS = list(map(json.loads, (FOLDER / "verdicts.jsonl").read_text().splitlines()))
REFUSED = [(row["model"], row["target"]) for row in VERDICTS if not row["fixed"] and not row["passes"]]
# TensorFlow's optimizer can tell how [1, ?, 4] broadcasts with [1, 1, 4]. graphstat asks for the length too.
TOO_CAUTIOUS = [("product_gradient", {"batch": 1})]


def file_of(model):
    return FOLDER / f"{model}.pb.gz"


load = cache(lambda model: graphstat.load(file_of(model)))


def errors(model, target, sizes=None):
    findings = graphstat.check(load(model), target=target, shape_options=graphstat.ShapeOptions(sizes=sizes or {}))
    return [own for own in findings if own.severity == "error"]


@pytest.mark.parametrize("row", VERDICTS, ids=lambda row: f"{row['model']} {row['target']} {' '.join(row['fixed'])}")
def test_given_sizes_get_the_verdict_of_a_real_export_with_them(row):
    expected = row["passes"] and (row["model"], row["fixed"]) not in TOO_CAUTIOUS
    assert (not errors(row["model"], row["target"], row["fixed"])) == expected


@pytest.mark.parametrize(("model", "target"), REFUSED)
def test_a_whole_cure_is_offered_just_where_a_real_export_passes(model, target):
    passing = [row["fixed"] for row in VERDICTS if (row["model"], row["target"]) == (model, target) and row["passes"]]
    cures = [own.cured_by for own in errors(model, target)]
    assert cures and all(cures) == bool(passing)
    if passing:
        assert all(cure in passing for cure in cures)
        fewer = [sizes for sizes in passing if len(sizes) < len(cures[0])]
        assert all((model, sizes) in TOO_CAUTIOUS for sizes in fewer)


def test_the_text_has_options_that_work_as_they_are(cli):
    result = cli("check", file_of("stft"), "--for", "onnx")
    sentence = result.out.splitlines()[1]
    options = sentence.removeprefix("Checked again with ").partition(":")[0].split()
    assert result.code == 1 and sentence.endswith("cures RFFT, and leaves no error.")
    assert options == ["--size", "batch=1", "--size", "x_1=128"]
    assert cli("check", file_of("stft"), "--for", "onnx", *options).code == 0


def test_it_says_what_remains(cli):
    arguments = "check", file_of("lstm_then_erf"), "--for", "tflite"
    assert "cures TensorListReserve, and leaves 1 error (Erf)." in cli(*arguments).out
    cures = {own["op"]: own["cured_by"] for own in cli(*arguments, "--json").json["findings"]}
    assert cures == {"TensorListReserve": {"batch": 1}, "Erf": None}


def test_a_size_that_is_given_is_kept_and_not_suggested():
    assert [own.cured_by for own in errors("stft", "onnx", {"batch": 3})] == [{"x_1": 128}]


def test_a_size_that_the_data_decides_has_no_cure_and_no_such_remedy(cli):
    result = cli("check", file_of("rows_of_data"), "--for", "tflite")
    assert "Checked again with --size batch=1: fixed sizes don't cure TensorListReserve." in result.err
    assert "cures" not in result.out and "Export with" not in result.out


def test_the_remedy_is_not_a_fixed_batch_where_another_size_is_the_cure():
    assert [own.remedy for own in errors("map", "tflite")] == [remedies()["fixed-shapes"].text]


def test_sizes_that_bring_another_error_are_no_cure():
    """The index is fine for TFLite with a batch of 1, but the second row is then missing."""
    bounds = ints("begin", [0, 0, 0]), ints("end", [0, 0, 0]), ints("strides", [1, 1, 1])
    masks = {"begin_mask": 5, "end_mask": 5, "new_axis_mask": 2}
    index = node("y", "StridedSlice", "x", "begin", "end", "strides", T=FLOAT, Index=INT32, **masks)
    model = placeholder("x", [None, None]), *bounds, index
    row = node("row", "StridedSlice", "x", "one", "two", "one", T=FLOAT, Index=INT32, shrink_axis_mask=1)
    second_row = ints("one", [1]), ints("two", [2]), row, unary("z", "Neg", "row")
    assert [own.cured_by for own in graphstat.check(graph(*model), target="tflite")] == [{"batch": 1}]
    (found,) = graphstat.check(graph(*model, *second_row), target="tflite")
    assert found.cured_by != {"batch": 1}


@pytest.mark.parametrize(("model", "target", "checks"), [("gelu", "onnx", 1), ("lstm", "xla", 1), ("gru", "tflite", 2)])
def test_it_checks_again_only_what_may_depend_on_a_size(model, target, checks, monkeypatch):
    runs, check = [], targets._of_models
    monkeypatch.setattr(targets, "_of_models", lambda *arguments: runs.append(1) or check(*arguments))
    graphstat.check(load(model), target=target)
    assert len(runs) == checks
