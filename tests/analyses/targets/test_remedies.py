"""Each remedy is held to what the real tools made of its pairs."""

import base64
import json
import lzma
from contextlib import suppress

import pytest

import graphstat
from graphstat import DType
from graphstat.ops.remedies import UNTESTED, remedies
from tests.analyses.shapes.one_op import Op
from tests.analyses.targets.remedy_pairs import PAIRS, RESULTS
from tests.build import graph, node

RECORDED = json.loads(lzma.decompress(RESULTS.read_bytes()))
RUNS = {f"{pair.name}, {target}": (pair, target) for pair in PAIRS for target in pair.targets}
FLOAT = DType("float32")


def advice_of_why(model, options):
    target = "cpu" if options.get("cpu_global_jit", True) else "gpu"
    clustering = graphstat.ClusterOptions(target=target, min_size=options.get("min_size", 4))
    advice = {own.advice for own in graphstat.rank_blockers(model, clustering).blockers}
    for own in graphstat.list_nodes(model, graphstat.Selection(view="model")).nodes:
        with suppress(graphstat.GraphstatError):
            advice.add(graphstat.explain(model, own.name, options=clustering).advice)
    return " ".join(filter(None, advice))


def findings(name, side):
    pair, target = RUNS[name]
    return graphstat.check(model_of(name, side), target=target, opset=pair.options(side).get("opset"))


def model_of(name, side):
    file = RECORDED[name]["files"][side]
    return graphstat.load(base64.b64decode(file) if RUNS[name][1] == "micro" else file.encode())


def offered(name, side):
    pair, target = RUNS[name]
    if target == "clusters":
        return advice_of_why(model_of(name, side), pair.options(side))
    return " ".join(own.remedy for own in findings(name, side))


def test_tf2onnx_may_rebuild_a_tf1_loop_with_its_arrays():
    """It converts this one."""
    found = graphstat.check(model_of("tf2-control-flow 1, tflite", "before"), target="onnx")
    assert {own.code for own in found} == {"unsure", "lowest-opset"}


def test_select_tf_ops_are_not_offered_for_full_integers(cli, tmp_path):
    """The converter has to run the model, and has no Flex delegate."""
    path = tmp_path / "saved_model.pbtxt"
    path.write_text(RECORDED["select-tf-ops 1, tflite"]["files"]["before"])
    assert "SELECT_TF_OPS" in cli("check", path, "--for", "tflite").out
    assert "SELECT_TF_OPS" not in cli("check", path, "--for", "tflite-int8").out


def test_every_remedy_was_run_on_each_of_its_targets():
    rows = {(name, target) for name, row in remedies().items() if row.is_known for target in row.targets}
    assert rows == {(pair.row, target) for pair, target in RUNS.values()}
    assert RECORDED.keys() == RUNS.keys()


@pytest.mark.parametrize("name", RUNS)
def test_a_remedy_is_offered_before_the_change_and_not_after(name):
    pair, target = RUNS[name]
    text, options = remedies()[pair.row].text, pair.options("after")
    assert RECORDED[name]["before"] != "works"
    assert RECORDED[name]["after"] == ("converts" if "select_tf_ops" in options else "works")
    assert text in offered(name, "before")
    if options.keys() & {"select_tf_ops", "skip_op_check"}:
        return  # it is the same file, and graphstat has no such option
    assert text not in offered(name, "after")
    if target != "clusters":
        assert [own.message for own in findings(name, "after") if own.severity == "error"] == []


def remedy_of(target, op, **attrs):
    found = graphstat.check(graphstat.load(Op(op, attrs).text().encode()), target=target)
    return next(own.remedy for own in found if own.op == op and own.severity == "error")


def test_a_remedy_is_not_offered_where_it_was_not_tried():
    assert remedy_of("cpu", "CudnnRNN", T=FLOAT) == UNTESTED
    assert remedy_of("onnx", "SegmentMean", T=DType("complex64"), Tindices=DType("int32")) == UNTESTED


@pytest.mark.parametrize("op", ["MaxPoolGrad", "ResourceApplyGradientDescent", "TPUReplicatedInput"])
def test_it_says_so_where_none_is_known(op):
    assert remedy_of("onnx", op, T=FLOAT).startswith("None is known")


@pytest.mark.parametrize("target", ["xla", "gpu", "tflite", "onnx"])
def test_none_is_known_for_a_custom_op(target):
    (found, *_) = graphstat.check(graph(node("y", "MyOwnDataset")), target=target)
    assert found.remedy == remedies()["custom-op"].text
