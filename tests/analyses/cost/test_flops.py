"""The expected counts are worked out from the formulas in docs/cost.md."""

import fnmatch
import re

import pytest

import graphstat
from graphstat.formats.tensorflow import schema
from graphstat.ops import families, table
from graphstat.ops.ops import op_spec
from graphstat.ops.rows import ROWS
from tests.build import FLOAT, INT32, ROOT, STRING, graph, ints, node, placeholder, shape, unary

FORMULAS = {op: row for op, row in ROWS.items() if row.flops_formula and not op.startswith("Quantized")}
SLIDE = {"strides": [1, 2, 2, 1], "padding": "SAME"}
POOL = {**SLIDE, "ksize": [1, 3, 3, 1]}
IMAGE, KERNEL, RESULT, POOLED = [2, 8, 8, 3], [5, 5, 3, 4], [2, 4, 4, 4], [2, 4, 4, 3]
PIXELS = 2 * 8 * 8 * 3
CONVOLUTION = 2 * (2 * 4 * 4 * 4) * (5 * 5 * 3)
MATRIX, CHANNELS = [7, 3], [3]


def dimension_numbers(name, **axes):
    data = schema.message_class(f"{name}DimensionNumbers")(**axes).SerializeToString()
    return {"dimension_numbers": data.decode()}


NWC = dimension_numbers(
    "Convolution",
    **{"input_spatial_dimensions": [1], "input_feature_dimension": 2},
    **{"output_spatial_dimensions": [1], "output_feature_dimension": 2},
    **{"kernel_spatial_dimensions": [0], "kernel_input_feature_dimension": 1, "kernel_output_feature_dimension": 2},
)
BATCHED_DOT = dimension_numbers(
    "Dot",
    lhs_batch_dimensions=[0],
    rhs_batch_dimensions=[0],
    lhs_contracting_dimensions=[1],
    rhs_contracting_dimensions=[2],
)

# An input is a shape, or as a tuple the values of an integer vector, or a number.
CASES = [
    ("Conv2D", [IMAGE, KERNEL], SLIDE, CONVOLUTION),
    ("Conv2D", [[2, 3, 8, 8], KERNEL], {**SLIDE, "strides": [1, 1, 2, 2], "data_format": "NCHW"}, CONVOLUTION),
    ("Conv2D", [[2, 8, 8, 6], KERNEL], SLIDE, CONVOLUTION),  # two groups
    ("Conv2DBackpropInput", [tuple(IMAGE), KERNEL, RESULT], SLIDE, CONVOLUTION),
    ("Conv2DBackpropFilter", [IMAGE, tuple(KERNEL), RESULT], SLIDE, CONVOLUTION),
    ("DepthwiseConv2dNative", [IMAGE, KERNEL], SLIDE, 2 * (2 * 4 * 4 * 12) * 25),
    ("_FusedConv2D", [IMAGE, KERNEL, [4]], {**SLIDE, "TArgs": [FLOAT], "fused_ops": ["BiasAdd"]}, CONVOLUTION + 128),
    ("FusedPadConv2D", [IMAGE, None, KERNEL], {**SLIDE, "_output_shapes": [shape(RESULT)]}, CONVOLUTION),
    (
        "FusedResizeAndPadConv2D",
        [[2, 4, 4, 3], (8, 8), None, KERNEL],
        {**SLIDE, "_output_shapes": [shape(RESULT)]},
        CONVOLUTION + 9 * PIXELS,
    ),
    ("QuantizedConv2D", [IMAGE, KERNEL, *[[]] * 4], SLIDE, CONVOLUTION),
    ("QuantizedConv2DWithBiasAndReluAndRequantize", [IMAGE, KERNEL, [4], *[[]] * 6], SLIDE, CONVOLUTION + 2 * 128),
    ("QuantizedDepthwiseConv2D", [IMAGE, KERNEL, *[[]] * 4], SLIDE, 2 * (2 * 4 * 4 * 12) * 25),
    ("QuantizedMaxPool", [IMAGE, [], []], POOL, 9 * 2 * 4 * 4 * 3),
    ("QuantizedAdd", [MATRIX, CHANNELS, *[[]] * 4], {}, 21),
    ("QuantizedMatMulWithBias", [[2, 3], [3, 5], [5], *[[]] * 4], {}, 60 + 10),
    ("_MklNativeFusedMatMul", [[2, 3], [3, 5], [5]], {"num_args": 1, "fused_ops": ["BiasAdd"]}, 60 + 10),
    ("UniformQuantizedDotHybrid", [[2, 3], [3, 5], [], []], {}, 60),
    (
        "UniformQuantizedConvolutionHybrid",
        [[2, 3, 8, 8], [4, 3, 5, 5], [], []],
        {"padding": "SAME", "window_strides": [2, 2]},
        CONVOLUTION,
    ),
    # Along 9, with one of padding on each side and a window of 3 that is dilated to 5, a stride of 2 has 4 places.
    ("XlaConvV2", [[2, 9, 3], [3, 3, 4], (2,), (1, 1), (1,), (2,), (1,)], NWC, 2 * (2 * 4 * 4) * (3 * 3)),
    ("XlaDotV2", [[7, 3, 2], [7, 5, 3]], BATCHED_DOT, 2 * 7 * 2 * 3 * 5),
    ("LSTMBlockCell", [[2, 3], [2, 4], [2, 4], *[None] * 5], {}, 2 * (2 * 7 * 16 + 14 * 4)),
    ("BlockLSTM", [[], [5, 2, 3], *[None] * 6, [16]], {"use_peephole": True}, 5 * 2 * (2 * 7 * 16 + 20 * 4)),
    ("GRUBlockCell", [[2, 3], [2, 4], *[None] * 4], {}, 2 * (2 * 7 * 12 + 11 * 4)),
    # Two layers in two directions. The second takes 8 inputs.
    (
        "CudnnRNN",
        [[5, 2, 3], [4, 2, 4], [4, 2, 4], None],
        {"direction": "bidirectional"},
        5 * 2 * 2 * ((2 * 7 * 16 + 14 * 4) + (2 * 12 * 16 + 14 * 4)),
    ),
    *(
        ("CudnnRNN", [[5, 2, 3], [1, 2, 4], [1, 2, 4], None], {"rnn_mode": mode}, 5 * 2 * (2 * 7 * 4 + 3 * 4))
        for mode in ("rnn_relu", "rnn_tanh")
    ),
    ("Dilation2D", [IMAGE, [3, 3, 3]], {**SLIDE, "rates": [1, 1, 1, 1]}, 2 * 9 * 2 * 4 * 4 * 3),
    ("LRN", [IMAGE], {"depth_radius": 2}, (2 * 5 + 3) * PIXELS),
    ("Invert", [MATRIX], {}, 21),
    ("SparseDenseCwiseMul", [[11, 2], [11], [2], CHANNELS], {}, 11),
    ("TensorScatterSub", [MATRIX, [2, 1], [2, 3]], {}, 6),
    ("SegmentSumV2", [MATRIX, [7], []], {}, 21),
    ("Cholesky", [[2, 6, 6]], {}, 2 * 72),
    ("MatrixDeterminant", [[6, 6]], {}, 144),
    ("MatrixInverse", [[6, 6]], {}, 432),
    ("MatrixSolve", [[6, 6], [6, 2]], {}, 144 + 2 * 36 * 2),
    ("MatrixTriangularSolve", [[6, 6], [6, 2]], {}, 36 * 2),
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


@pytest.mark.parametrize("op", sorted(op for op in FORMULAS if "Apply" in op and op_spec(op)))
def test_an_optimizer_counts_the_elements_of_its_gradient(op):
    inputs = [[2, 3] if arg.name in ("grad", "delta") else None for arg in op_spec(op).inputs]
    assert flops_of(op, inputs, {"Tindices": INT32}) == 6 * OPTIMIZER_STEPS[op.partition("Apply")[2]]


def test_every_formula_has_a_case():
    def code(formula):
        return getattr(formula, "func", formula).__code__

    tested = {code(FORMULAS[op].flops or FORMULAS[op].multiply_adds) for op, *_ in CASES if op in FORMULAS}
    untested = [op for op, row in FORMULAS.items() if code(row.flops or row.multiply_adds) not in tested]
    assert [op for op in untested if op_spec(op) and "Apply" not in op] == []


def test_the_docs_name_the_ops_that_have_a_formula_and_no_others():
    rows = re.findall(r"(?m)^\| ([^|]*) \|", (ROOT / "docs/cost.md").read_text().partition("## Formulas")[2])
    ops = table.lines("ops").keys() | {"Prelu", "FusedDepthwiseConv2dNative"}
    matches = {pattern: set(fnmatch.filter(ops, pattern)) for pattern in re.findall(r"`(\S+)`", " ".join(rows))}
    assert [pattern for pattern, found in matches.items() if not found] == []
    elementwise = families.UNARY_MATH | families.BINARY_MATH | families.GRADIENT_MATH
    assert elementwise.union(*matches.values()) == FORMULAS.keys() & ops


@pytest.mark.parametrize(
    ("op", "attrs", "reason"),
    [
        ("Unique", {"T": INT32}, "no-formula"),
        ("SparseMatrixSoftmax", {"type": FLOAT}, "no-formula"),
        ("XlaCallModule", {"Tin": [INT32], "Tout": [INT32]}, "call-not-followed"),
        ("FakeQuantWithMinMaxArgs", {}, None),
        ("StringToNumber", {}, None),
        ("StringLower", {"T": STRING}, None),
    ],
)
def test_an_op_with_no_formula_is_free_or_listed(op, attrs, reason):
    cost = graphstat.count_cost(graph(placeholder("x", [4]), node("y", op, "x", **attrs)))
    assert ([row.reason for row in cost.uncounted], cost.flops) == (([reason], None) if reason else ([], 0))


def test_a_tensor_that_cannot_exist_has_no_cost():
    assert graphstat.count_cost(graph(placeholder("x", [2**62] * 250), unary("y", "Relu", "x"))).flops is None
