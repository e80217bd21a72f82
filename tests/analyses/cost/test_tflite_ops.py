"""The shapes and formulas of TFLite's own ops. Each result is stated with open sizes, so its rule has to give them."""

import numpy as np
import pytest

import graphstat
from graphstat.formats.tflite.kinds import common_form
from graphstat.ops.rows import find_row
from tests.tflite_build import BUILTINS, model, op, subgraph, tensor

X = None  # an input that is left out, or a size that is open


def run(code, operands, results, **options):
    """An operand is the shape of an input, or a list of the integers of a constant."""
    tensors = [
        tensor(f"in{n}", own) if isinstance(own, tuple) else tensor(f"in{n}", values=np.array(own, "int32"))
        for n, own in enumerate(operands)
        if own is not None
    ]
    tensors += [tensor(f"out{n}", own) for n, own in enumerate(results)]
    inputs = [None if own is None else f"in{n}" for n, own in enumerate(operands)]
    outputs = [f"out{n}" for n in range(len(results))]
    graph = graphstat.load(model(subgraph(tensors, [op(code, inputs, outputs, **options)])))
    shapes = {row.name: row.shape for row in graphstat.list_shapes(graph).tensors}
    cost = graphstat.count_cost(graph)
    return [shapes[name] for name in outputs], cost.multiply_adds, None if cost.uncounted else cost.flops


def lstm(inputs, cells, outputs=None, has_input_gate=True):
    """The 17 weights of one direction. `outputs` is the size of a projection."""
    gates = [has_input_gate, True, True, True]
    on_input = [(cells, inputs) if own else X for own in gates]
    on_state = [(cells, outputs or cells) if own else X for own in gates]
    return [*on_input, *on_state, X, X, X, *[(cells,)] * 4, (outputs, cells) if outputs else X, X]


STEPS = {"stride_h": 2, "stride_w": 1}
TANH = {"fused_activation_function": "TANH"}
RNN = [(4, 3), (4, 4), (4,), (2, 4)]
# The operands, the options, the shape of the result, the multiply-adds, and the other FLOPs.
CASES = [
    ("CONV_2D", [(2, 9, 8, 3), (4, 3, 2, 3), (4,)], {"padding": "SAME", **STEPS}, (2, 5, 8, 4), 320 * 18, 320),
    ("CONV_2D", [(1, 9, 8, 6), (4, 3, 2, 3), X], {"padding": "VALID", **STEPS}, (1, 4, 7, 4), 112 * 18, 0),
    (
        "CONV_2D",
        [(1, 9, 8, 3), (4, 3, 2, 3)],
        {"padding": "VALID", "dilation_h_factor": 2, "fused_activation_function": "RELU6", **STEPS},
        (1, 3, 7, 4),
        84 * 18,
        84,
    ),
    ("DEPTHWISE_CONV_2D", [(1, 4, 4, 3), (1, 3, 3, 6), (6,)], {"padding": "SAME", **STEPS}, (1, 2, 4, 6), 48 * 9, 48),
    ("CONV_3D", [(1, 4, 4, 4, 2), (2, 2, 2, 2, 5)], {"padding": "VALID", "stride_d": 2}, (1, 2, 3, 3, 5), 90 * 16, 0),
    ("TRANSPOSE_CONV", [[1, 8, 4, 5], (5, 3, 3, 2), (1, 4, 4, 2), (5,)], STEPS, (1, 8, 4, 5), 32 * 45, 160),
    ("CONV_3D_TRANSPOSE", [[1, 4, 2, 2, 5], (2, 1, 1, 5, 3), (1, 2, 2, 2, 3)], {}, (1, 4, 2, 2, 5), 24 * 10, 0),
    ("FULLY_CONNECTED", [(2, 5, 3), (4, 3), (4,)], {}, (10, 4), 120, 40),
    ("FULLY_CONNECTED", [(2, 5, 3), (4, 3), X], {"keep_num_dims": True}, (2, 5, 4), 120, 0),
    ("BATCH_MATMUL", [(2, 3, 5), (4, 3)], {"adj_x": True, "adj_y": True}, (2, 5, 4), 120, 0),
    (
        "MAX_POOL_2D",
        [(1, 6, 6, 2)],
        {"padding": "VALID", "filter_height": 2, "filter_width": 3, **STEPS},
        (1, 3, 4, 2),
        0,
        24 * 6,
    ),
    ("L2_NORMALIZATION", [(2, 5)], {}, (2, 5), 0, 30),
    ("LOCAL_RESPONSE_NORMALIZATION", [(1, 2, 2, 5)], {"radius": 2}, (1, 2, 2, 5), 0, (2 * 5 + 3) * 20),
    ("REDUCE_WINDOW", [(7, 6), (), [2, 3], [2, 1], [2, 1]], {}, (3, 4), 0, 12 * 6),
    ("EMBEDDING_LOOKUP_SPARSE", [(5,), (5, 2), [3, 9], (5,), (20, 4)], {}, (3, 4), 0, 2 * 5 * 4),
    ("UNSORTED_SEGMENT_PROD", [(5, 2), (5,), 3], {}, (3, 2), 0, 10),
    ("GATHER", [(5, 6, 7), (2, 3)], {"axis": 1}, (5, 2, 3, 7), 0, 0),
    ("GATHER", [(5, 6, 7), (5, 3)], {"axis": 1, "batch_dims": 1}, (5, 3, 7), 0, 0),
    ("EMBEDDING_LOOKUP", [(3,), (9, 4)], {}, (3, 4), 0, 0),
    ("HASHTABLE_FIND", [(1,), (2, 3), ()], {}, (2, 3), 0, 0),
    ("DENSIFY", [(2, 3)], {}, (2, 3), 0, 0),
    ("FAKE_QUANT", [(2, 3)], {}, (2, 3), 0, 0),
    ("DILATE", [(3, 2), [2, 3], ()], {}, (5, 4), 0, 0),
    ("BITCAST", [(3, 4)], {}, (3,), 0, 0),
    ("CONCATENATION", [(2, 3), (2, 4)], {"axis": -1}, (2, 7), 0, 0),
    ("STABLEHLO_ADD", [(2, 3), (2, 3)], {}, (2, 3), 0, 6),
    ("STABLEHLO_TRANSPOSE", [(2, 3)], {"permutation": [1, 0]}, (3, 2), 0, 0),
    ("STABLEHLO_CONCATENATE", [(2, 3), (2, 4)], {"dimension": 1}, (2, 7), 0, 0),
    ("STABLEHLO_SLICE", [(9,)], {"start_indices": [1], "limit_indices": [8], "strides": [2]}, (4,), 0, 0),
    (
        "STABLEHLO_PAD",
        [(3,), ()],
        {"edge_padding_low": [1], "edge_padding_high": [2], "interior_padding": [1]},
        (8,),
        0,
        0,
    ),
    (
        "STABLEHLO_DOT_GENERAL",
        [(2, 5, 3), (2, 3, 4)],
        {
            **{"lhs_batching_dimensions": [0], "rhs_batching_dimensions": [0]},
            **{"lhs_contracting_dimensions": [2], "rhs_contracting_dimensions": [1]},
        },
        (2, 5, 4),
        120,
        0,
    ),
    (
        "STABLEHLO_CONVOLUTION",
        [(1, 8, 3), (3, 3, 4)],
        {
            **{"window_strides": [2], "padding": [1, 1], "feature_group_count": 1, "batch_group_count": 1},
            **{"input_feature_dimension": 2, "input_spatial_dimensions": [1]},
            **{"kernel_input_feature_dimension": 1, "kernel_output_feature_dimension": 2},
            **{"kernel_spatial_dimensions": [0], "output_feature_dimension": 2, "output_spatial_dimensions": [1]},
        },
        (1, 4, 4),
        16 * 9,
        0,
    ),
]


@pytest.mark.parametrize(("code", "operands", "options", "shape", "products", "others"), CASES)
def test_an_op(code, operands, options, shape, products, others):
    assert run(code, operands, [[X] * len(shape)], **options) == ([shape], products, 2 * products + others)


# As above, for 2 examples of 3 numbers, and 5 steps where there is a sequence.
RECURRENT = [
    ("LSTM", [(2, 3), *lstm(3, 4)], (2, 4), 2 * 16 * 7, 2 * 4 * 14),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", [(2, 5, 3), *lstm(3, 4)], (2, 5, 4), 10 * 16 * 7, 10 * 4 * 14),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", [(2, 5, 3), *lstm(3, 4, X, False)], (2, 5, 4), 10 * 12 * 7, 10 * 4 * 14),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", [(2, 5, 3), *lstm(3, 4, 2)], (2, 5, 2), 10 * (16 * 5 + 8), 10 * (4 * 13 + 2)),
    ("RNN", [(2, 3), *RNN], (2, 4), 2 * 4 * 7, 2 * 4 * 3),
    ("UNIDIRECTIONAL_SEQUENCE_RNN", [(2, 5, 3), *RNN], (2, 5, 4), 10 * 4 * 7, 10 * 4 * 3),
    ("SVDF", [(2, 3), (8, 3), (8, 10), (4,), (2, 80)], (2, 4), 2 * 8 * (3 + 10), 2 * (8 + 4)),
]


@pytest.mark.parametrize(("code", "operands", "shape", "products", "others"), RECURRENT)
def test_a_recurrent_op(code, operands, shape, products, others):
    stated = [*[X] * (len(shape) - 1), shape[-1]]
    assert run(code, operands, [stated], **TANH) == ([shape], products, 2 * products + others)


def test_a_basic_lstm_has_one_matrix():
    operands, results = [(2, 3), (2, 4), (16, 7), (16,), (2, 4)], [[X, 4], [X, 4], [X, 7], [X, 16]]
    found = run("LSTM", operands, results, kernel_type="BASIC", **TANH)
    assert found == ([(2, 4), (2, 4), (2, 7), (2, 16)], 2 * 112, 4 * 112 + 8 * 14)


@pytest.mark.parametrize("widths", [[4, 6], [10]])
def test_both_directions_count_whether_or_not_they_are_merged(widths):
    results, shapes = [[X, X, own] for own in widths], [(2, 5, own) for own in widths]
    products = 10 * (16 * 7 + 24 * 9)
    found = run("BIDIRECTIONAL_SEQUENCE_LSTM", [(2, 5, 3), *lstm(3, 4), *lstm(3, 6)], results)
    assert found == (shapes, products, 2 * products + 100 * 13)
    products = 10 * (4 * 7 + 6 * 9)
    found = run("BIDIRECTIONAL_SEQUENCE_RNN", [(2, 5, 3), *RNN, (6, 3), (6, 6), (6,), (2, 6)], results)
    assert found == (shapes, products, 2 * products + 100 * 2)


def test_ops_with_several_results():
    assert run("HASHTABLE_LOOKUP", [(3,), (9,), (9, 4)], [[X, X], [X]]) == ([(3, 4), (3,)], 0, 0)
    assert run("NON_MAX_SUPPRESSION_V4", [(9, 4), (9,), 3, (), ()], [[X], []])[0] == [(3,), ()]
    assert run("NON_MAX_SUPPRESSION_V5", [(9, 4), (9,), 3, (), (), ()], [[X], [X], []])[0] == [(3,), (3,), ()]


def test_sizes_are_followed_through_the_ops_that_flatten_an_einsum():
    def vector(name, length, values=None):
        return tensor(name, [length], "int32", values)

    tensors = [tensor("x", [X, X, 4]), vector("sizes", 3), vector("order", 3, [1, 0, 2]), vector("picked", 3)]
    tensors += [vector("ids", 3, [0, 0, 1]), tensor("two", [], "int32", 2), vector("flat", 2), tensor("y", [X, X])]
    steps = [
        op("SHAPE", ["x"], ["sizes"]),
        op("GATHER", ["sizes", "order"], ["picked"], axis=0),
        op("UNSORTED_SEGMENT_PROD", ["picked", "ids", "two"], ["flat"]),
        op("RESHAPE", ["x", "flat"], ["y"]),
    ]
    found = graphstat.summarize(model(subgraph(tensors, steps))).outputs[0].dims
    assert tuple(found) == ("batch*x_1", 4)


def test_only_these_builtins_are_uncounted():
    """They sort, hash or draw numbers, or stand for other ops. The cost of a call is that of its subgraphs."""
    uncounted = """BUCKETIZE LSH_PROJECTION MULTINOMIAL NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 RANDOM_UNIFORM
        RANDOM_STANDARD_NORMAL TOPK_V2 UNIQUE CUSTOM DELEGATE PLACEHOLDER_FOR_GREATER_OP_CODES CALL IF WHILE"""
    rows = {name: find_row(common_form(name.lower(), {}, ()).kind) for name in BUILTINS if "STABLEHLO" not in name}
    assert {name for name, row in rows.items() if not (row.is_free or row.flops_formula)} == set(uncounted.split())
