"""What the integers of a quantized MLIR constant stand for."""

import numpy as np
import pytest

import graphstat


def constant(element, storage, values):
    kind = f"tensor<2x2x!quant.uniform<{element}>>"
    text = f'%0 = "tfl.pseudo_qconst"() {{value = dense<{values}> : tensor<2x2x{storage}>}} : () -> {kind}\n'
    (node,) = graphstat.load(text.encode()).nodes
    return node.attrs["value"]


@pytest.mark.parametrize(
    ("element", "storage", "values", "expected"),
    [
        ("i8:f32, 0.5:-1", "i8", "[[1, 2], [3, -4]]", [1, 1.5, 2, -1.5]),
        ("u8<1:255>:f32, 2.5E-1:128", "i8", "-124", [1, 1, 1, 1]),  # the bits of 132
        ("i8<-127:127>:f32:0, {0.5, 2.0:1}", "i8", "[[1, 2], [3, -4]]", [0.5, 1, 4, -10]),
        ("i4:f32:1, {0.5, 2.0}", "i4", "-3", [-1.5, -6, -1.5, -6]),
        ("i8:f32:{0:1, 1:2}, {{0.5}, {2.0:1}}", "i8", "3", [1.5, 1.5, 4, 4]),
    ],
)
def test_the_type_of_the_result_has_the_scales(element, storage, values, expected):
    assert np.concatenate(list(constant(element, storage, values).arrays())).tolist() == expected


@pytest.mark.parametrize("element", ["i8:f32:1, {1.0, 2.0, 3.0}", "i8:f32:2, {1.0, 2.0}", "i16:f32, 1.0"])
def test_scales_that_do_not_fit_are_not_applied(element):
    assert constant(element, "i8", "1").quantization is None
