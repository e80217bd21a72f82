"""The expected counts are worked out from the formulas in docs/cost.md."""

import pytest

import graphstat
from graphstat.cost.flops import FORMULAS
from graphstat.registry.ops import op_spec
from tests.build import FLOAT, INT32, graph, ints, node, placeholder, shape, unary

SLIDE = {"strides": [1, 2, 2, 1], "padding": "SAME"}
POOL = {**SLIDE, "ksize": [1, 3, 3, 1]}
IMAGE, KERNEL, RESULT, POOLED = [2, 8, 8, 3], [5, 5, 3, 4], [2, 4, 4, 4], [2, 4, 4, 3]
PIXELS = 2 * 8 * 8 * 3
CONVOLUTION = 2 * (2 * 4 * 4 * 4) * (5 * 5 * 3)
MATRIX, CHANNELS = [7, 3], [3]

# An input is a shape, or as a tuple the values of an integer vector, or a number.
CASES = [
    ("Conv2D", [IMAGE, KERNEL], SLIDE, CONVOLUTION),
    ("Conv2D", [[2, 3, 8, 8], KERNEL], {**SLIDE, "strides": [1, 1, 2, 2], "data_format": "NCHW"}, CONVOLUTION),
    ("Conv2D", [[2, 8, 8, 6], KERNEL], SLIDE, CONVOLUTION),  # two groups
    ("Conv2DBackpropInput", [tuple(IMAGE), KERNEL, RESULT], SLIDE, CONVOLUTION),
    ("Conv2DBackpropFilter", [IMAGE, tuple(KERNEL), RESULT], SLIDE, CONVOLUTION),
    ("DepthwiseConv2dNative", [IMAGE, KERNEL], SLIDE, 2 * (2 * 4 * 4 * 12) * 25),
    ("_FusedConv2D", [IMAGE, KERNEL, [4]], {**SLIDE, "TArgs": [FLOAT], "fused_ops": ["BiasAdd"]}, CONVOLUTION + 128),
    ("MatMul", [[3, 2], [3, 5]], {"transpose_a": True}, 2 * 2 * 3 * 5),
    ("MatMul", [[2, None], [3, 5]], {}, 2 * 2 * 3 * 5),
    ("_FusedMatMul", [[2, 3], [3, 5], [5]], {"num_args": 1, "fused_ops": ["BiasAdd", "Relu"]}, 60 + 2 * 10),
    ("BatchMatMulV2", [[7, 2, 3], [3, 5]], {}, 2 * 7 * 2 * 3 * 5),
    ("SparseTensorDenseMatMul", [[11, 2], [11], (7, 3), [3, 5]], {}, 2 * 11 * 5),
    ("Einsum", [[7, 2, 3], [3, 5]], {"N": 2, "equation": "...ab,bc->...ac"}, 2 * 7 * 2 * 3 * 5),
    ("Einsum", [[7], [5]], {"N": 2, "equation": "a,b->ab"}, 35),
    ("Einsum", [MATRIX], {"N": 1, "equation": "ab->a"}, 21 - 7),
    ("Einsum", [MATRIX], {"N": 1, "equation": "ab->ba"}, 0),
    ("AddV2", [[2, 1], [3]], {}, 6),
    ("BiasAdd", [MATRIX, CHANNELS], {}, 21),
    ("Rsqrt", [MATRIX], {}, 42),
    ("AssignAddVariableOp", ["variable", MATRIX], {"dtype": FLOAT}, 21),
    ("AddN", [[2, 3]] * 3, {"N": 3}, 12),
    ("_UnaryOpsComposition", [MATRIX], {"op_names": ["Exp", "Neg", "Tanh"]}, 63),
    ("Sum", [[2, 3], (1,)], {}, 4),
    ("Sum", [[2, 0], (1,)], {}, 0),
    ("Mean", [[2, 3], (1,)], {}, 6),
    ("SparseSegmentSum", [MATRIX, [5], [None]], {}, 5 * 3),
    ("TensorScatterAdd", [MATRIX, [2, 1], [2, 3]], {}, 6),
    ("EuclideanNorm", [MATRIX, (1,)], {}, 42),
    ("L2Loss", [MATRIX], {}, 62),
    ("L2Loss", [[0]], {}, 0),
    ("Softmax", [[2, 3]], {}, 30),
    ("SoftmaxCrossEntropyWithLogits", [MATRIX, MATRIX], {}, 8 * 21),
    ("FusedBatchNorm", [IMAGE, *[CHANNELS] * 4], {"is_training": False}, 2 * PIXELS),
    ("FusedBatchNorm", [IMAGE, *[CHANNELS] * 4], {"is_training": True}, 6 * PIXELS),
    ("FusedBatchNormGrad", [IMAGE, IMAGE, *[CHANNELS] * 3], {}, 9 * PIXELS),
    ("BatchNormWithGlobalNormalization", [IMAGE, *[CHANNELS] * 4], {}, 2 * PIXELS),
    ("MaxPool", [IMAGE], POOL, 9 * 96),
    ("MaxPoolV2", [IMAGE, (1, 3, 3, 1), (1, 2, 2, 1)], {"padding": "SAME"}, 9 * 96),
    ("MaxPoolGrad", [IMAGE, POOLED, POOLED], POOL, 9 * 96),
    ("AvgPoolGrad", [tuple(IMAGE), POOLED], POOL, 9 * 96),
    ("ResizeBilinear", [IMAGE, (4, 4)], {}, 9 * 96),
    ("FFT", [[3, 8]], {}, 3 * 5 * 8 * 3),
    ("FFT2D", [[3, 8, 2]], {}, 3 * 5 * 16 * 4),
    ("RFFT", [[3, 8], (8,)], {}, 3 * 60),
    ("Transpose", [[2, 3], (1, 0)], {}, 0),
]
OPTIMIZER_STEPS = {"GradientDescent": 2, "Momentum": 4, "KerasMomentum": 4, "Adagrad": 6, "AdagradV2": 7}
OPTIMIZER_STEPS |= {"RMSProp": 11, "Adam": 12}


def source(name, given):
    if given == "variable":
        return node(name, "VarHandleOp", dtype=FLOAT, shape=shape(MATRIX))
    return ints(name, list(given)) if isinstance(given, tuple) else placeholder(name, given)


def flops_of(op, inputs, attrs):
    names = [f"x{slot}" for slot in range(len(inputs))]
    cost = graphstat.count_cost(graph(*map(source, names, inputs), unary("y", op, *names, **attrs)))
    assert cost.uncounted == ()
    return cost.flops


@pytest.mark.parametrize(("op", "inputs", "attrs", "expected"), CASES)
def test_formulas(op, inputs, attrs, expected):
    assert flops_of(op, inputs, attrs) == expected


@pytest.mark.parametrize("op", [op for op in FORMULAS if "Apply" in op and op_spec(op)])
def test_an_optimizer_counts_the_elements_of_its_gradient(op):
    inputs = [[2, 3] if arg.name in ("grad", "delta") else None for arg in op_spec(op).inputs]
    assert flops_of(op, inputs, {"Tindices": INT32}) == 6 * OPTIMIZER_STEPS[op.partition("Apply")[2]]


def test_every_formula_has_a_case():
    tested = {FORMULAS.get(op) for op, *_ in CASES}
    assert [op for op, formula in FORMULAS.items() if formula not in tested and "Apply" not in op] == []
