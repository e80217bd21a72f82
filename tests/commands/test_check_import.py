"""Faults for which TensorFlow's importer refuses a graph, and odd graphs that it takes. See `make compare-damaged`."""

import pytest

import graphstat
from tests.build import (
    FLOAT,
    INT32,
    INT64,
    STRING,
    Raw,
    call,
    dtype,
    floats,
    function,
    graph,
    node,
    placeholder,
    tensor,
    text_of,
    unary,
)

X, ONE = placeholder("x", [3, 2]), {"a": FLOAT}


def found(*parts):
    return [(finding.severity, finding.code, finding.node) for finding in graphstat.check(graph(X, *parts))]


@pytest.mark.parametrize(
    ("versions", "is_refused"),
    [("min_consumer: 2475", True), ("bad_consumers: [7, 2474]", True), ("min_consumer: 2474 bad_consumers: 7", False)],
)
def test_versions(versions, is_refused):
    findings = graphstat.check(graphstat.load(text_of(X).replace("producer: 1200", versions).encode()))
    assert [finding.code for finding in findings] == ["wrong-version"] * is_refused


@pytest.mark.parametrize("device", ["/gpu0", "/device:GPU", "/device:GPU:x", "/cpu:0/gpu:0", "/task:one"])
def test_a_malformed_device(device):
    assert found(unary("y", "Tanh", "x", device=device)) == [("error", "malformed-device", "y")]


@pytest.mark.parametrize(
    "device", ["gpu:0", "/CPU:0/", "/job:w/replica:0/task:1/device:XLA_GPU:0", "/device:GPU:*", "/job:ps"]
)
def test_a_device_that_the_importer_takes(device):
    assert found(unary("y", "Tanh", "x", device=device)) == []


def test_channels_first_on_a_cpu():
    pool = {"ksize": [1] * 4, "strides": [1] * 4, "padding": "SAME", "data_format": "NCHW"}
    parts = {device: unary("y", "MaxPool", "image", device=device, **pool) for device in ("/cpu:0", "/gpu:0")}
    assert found(placeholder("image"), parts["/cpu:0"]) == [("warning", "layout-on-cpu", "y")]
    assert found(placeholder("image"), parts["/gpu:0"]) == []


TANH = unary("t", "Tanh", "a")


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([call("y", "f", "x", Tout=[INT32]), function("f", ONE, {"t:y:0": INT32}, TANH)], ("function-signature", None)),
        ([call("y", "f", "x"), function("f", ONE, {"t:y:0": FLOAT, "a": FLOAT}, TANH)], ("call-signature", "y")),
        ([call("y", "f", "x"), function("f", ONE, {"t": FLOAT}, TANH)], ("missing-return", None)),
        (
            [call("y", "f", "x"), function("f", ONE, {"u:y:0": FLOAT}, TANH, unary("u", "Exp", "t"))],
            ("missing-input", "u"),
        ),
    ],
)
def test_a_function_that_does_not_fit(parts, expected):
    assert found(*parts) == [("error", *expected)]


def shape_of_y(*parts):
    return next(row.shape for row in graphstat.list_shapes(graph(X, *parts)).tensors if row.name == "y:0")


def test_an_output_name_alone_is_the_whole_list():
    body = unary("rows", "Unpack", "a", num=3), unary("total", "AddN", "rows:output", N=3)
    parts = call("y", "f", "x"), function("f", ONE, {"total:sum:0": FLOAT}, *body)
    assert (found(*parts), shape_of_y(*parts)) == ([], (2,))


def test_an_argument_may_be_a_list():
    terms = {"terms": Raw('type: DT_FLOAT number_attr: "N"')}
    stack = function("stack", terms, {"p:output:0": FLOAT}, unary("p", "Pack", "terms", N=Raw('placeholder: "N"')))
    parts = node("y", "stack", "x", "x", N=2), stack.replace("output_arg", 'attr { name: "N" type: "int" } output_arg')
    assert (found(*parts), shape_of_y(*parts)) == ([], (2, 3, 2))
    assert graphstat.show_node(graph(X, *parts), "p", view="model").inputs[1].name == "x:0"


def test_the_remedy_for_an_assigned_constant_is_no_cast():
    (finding,) = graphstat.check(graph(X, floats("mean", [3, 2]), unary("update", "AssignSub", "mean", "x")))
    assert (finding.code, "Freezing" in finding.remedy, "Cast" in finding.remedy) == ("input-dtype", True, False)


def test_many_nodes_that_are_placed_with_one_lost_node_are_one_finding():
    (finding,) = graphstat.check(graph(X, *(unary(f"n{n}", "Tanh", "x", _class=["loc:@gone"]) for n in range(7))))
    assert finding.node == "n0" and "7 nodes" in finding.message


@pytest.mark.parametrize("path", ["", "cache"])
def test_ops_that_touch_a_file_only_if_given_one(path):
    name = node("name", "Const", dtype=STRING, value=tensor("STRING", [], f'string_val: "{path}"'))
    cached = node("cached", "CacheDataset", "data", "name", output_types=[FLOAT], output_shapes=[Raw("shape {}")])
    counts = {"num_true": 1, "num_sampled": 1, "unique": False, "range_max": 5}
    sampler = node("sampler", "FixedUnigramCandidateSampler", "ids", vocab_file=path, **counts)
    inputs = placeholder("data", [], dtype("VARIANT")), placeholder("ids", [1, 1], INT64)
    assert [name for *_, name in found(*inputs, name, cached, sampler)] == (["cached", "sampler"] if path else [])


def test_nodes_that_claim_millions_of_outputs_are_refused_quickly():
    model = graph(X, *(unary(f"u{n}", "Unpack", "x", num=100_000 - n) for n in range(100)))
    with pytest.raises(graphstat.GraphstatError, match="the limit is 500,000"):
        graphstat.list_shapes(model)
