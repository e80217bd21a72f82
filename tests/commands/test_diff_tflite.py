import numpy as np
import pytest

import graphstat
from tests.build import SAMPLES
from tests.tflite_build import model, op, subgraph, tensor


def dense(weight_scales=(0.5, 0.25), output_scale=1.0):
    tensors = [
        tensor("x", [1, 4], "int8", scale=0.5),
        tensor("w", values=np.ones((2, 4), "int8"), scale=list(weight_scales)),
        tensor("y", [1, 2], "int8", scale=output_scale),
    ]
    return model(subgraph(tensors, [op("FULLY_CONNECTED", ["x", "w", None], ["y"])]))


@pytest.mark.parametrize(("change", "name"), [({"output_scale": 2.0}, "y"), ({"weight_scales": (0.5, 0.75)}, "w")])
def test_another_scale_is_a_difference(change, name):
    old = graphstat.load(dense())
    assert not graphstat.diff_graphs(old, graphstat.load(dense())).changed
    assert [own.name for own in graphstat.diff_graphs(old, graphstat.load(dense(**change))).changed] == [name]


def test_a_model_and_its_conversion_are_compared_by_their_ends_and_totals(cli):
    result = cli("diff", SAMPLES / "convnet.pbtxt", SAMPLES / "convnet_int8.tflite", "--json").json
    totals = {row["measure"]: (row["old"], row["new"]) for row in result["totals"]}
    products = 28 * 28 * 8 * 9 + 14 * 14 * 16 * 9 * 8 + 784 * 10
    weights, biases = 8 * 9 + 16 * 9 * 8 + 784 * 10, 8 + 16 + 10
    assert totals["multiply_adds"] == (products, products)
    new_shape = 2 * 4  # of the reshape
    assert totals["bytes"] == (4 * (weights + biases) + new_shape, weights + 4 * biases + new_shape)
    assert [(row["field"], row["new"]) for row in result["changed"]] == [
        ("input:dtype", "int8"),
        ("output:dtype", "int8"),
    ]
    assert not (result["added"] or result["removed"] or result["ops"])


@pytest.mark.parametrize(("limit", "code"), [("bytes=-50%", 0), ("bytes=-90%", 1)])
def test_the_bytes_can_be_limited(cli, limit, code):
    assert cli("diff", SAMPLES / "convnet.pbtxt", SAMPLES / "convnet_int8.tflite", "--limit", limit).code == code
