"""A one-op model for each of TensorFlow Lite Micro's builtin kernels, from which its needs are found."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from real_micro import SCALE, Op, Operand, model_of

# These stand for types. The first three are tried in every combination, and the others follow from them.
FIRST, SECOND, RESULT, BIAS, CELL = "first", "second", "result", "bias", "cell"
_FOLLOWERS = {BIAS: {"qint8": "qint32", "qint16": "qint64"}, CELL: {"qint8": "qint16", "qint16": "qint16"}}
# The scale and zero point that the converter gives some results, by the op and the types of its input and result.
_UNIT_INT16 = {("qint16", "qint16"): (1 / 32768, 0)}
FIXED_RESULTS = {
    "SOFTMAX": {("qint8", "qint8"): (1 / 256, -128), ("qint8", "qint16"): (1 / 65536, -32768), **_UNIT_INT16},
    "LOGISTIC": {("qint8", "qint8"): (1 / 256, -128), **_UNIT_INT16},
    "TANH": {("qint8", "qint8"): (1 / 128, 0), **_UNIT_INT16},
    "L2_NORMALIZATION": {("qint8", "qint8"): (1 / 128, 0), **_UNIT_INT16},
    "LOG_SOFTMAX": {("qint8", "qint8"): (16 / 256, 127)},
}


class Probe(NamedTuple):
    inputs: list
    """None for one that is left out."""
    outputs: list
    options: tuple = ()
    other_options: Mapping = MappingProxyType({})
    """Values to try, one at a time."""
    other_outputs: list | None = None
    """With those, if they differ."""
    has_any_rank: bool = False

    @property
    def operands(self):
        return [*filter(None, self.inputs), *self.outputs]

    def model(self, op):
        """With a scale for each type that is yet to be chosen."""
        operands = [own._replace(type="qint8") if is_open(own) else own for own in self.operands]
        numbers = iter(range(len(operands)))
        inputs, outputs = [next(numbers) if own else -1 for own in self.inputs], list(numbers)
        fed = [n for n in inputs if n >= 0 and operands[n].values is None and not operands[n].is_state]
        return model_of(operands, [Op(op, inputs, outputs, self.options)], fed, outputs)


def is_open(operand):
    return operand.type in (FIRST, SECOND, RESULT, *_FOLLOWERS)


def type_of(operand, chosen):
    if operand.type in _FOLLOWERS:
        return _FOLLOWERS[operand.type].get(chosen[FIRST], "float32")
    return chosen[operand.type]


def first(*shape):
    return Operand(FIRST, shape)


def second(*shape):
    return Operand(SECOND, shape)


def result(*shape):
    return Operand(RESULT, shape)


def weights(*shape):
    return Operand(SECOND, shape, 0)


def bias(size):
    return Operand(BIAS, (size,), 0, scale=SCALE**2)


def indices(*values):
    return Operand("int32", (len(values),), values)


def index(value):
    return Operand("int32", (), value)


def pairs(count):
    return Operand("int32", (count, 2), 0)


_UNARY = """ABS CAST CEIL COS DEQUANTIZE ELU EXP FLOOR HARD_SWISH LOG LOGICAL_NOT LOGISTIC LOG_SOFTMAX NEG QUANTIZE RELU
    RELU6 ROUND SIN SQRT SQUARE TANH ZEROS_LIKE"""
_BINARY = """ADD_N EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM
    NOT_EQUAL PRELU SQUARED_DIFFERENCE"""
_POSITIVE = 0x0101010101010101  # in every type
_ACTIVATION = {"fusedActivationFunction": 1}


def _of_any_rank(rank):
    lead = (1,) * (rank - 1)
    x, y, out, reduced = first(*lead, 6), second(*lead, 6), result(*lead, 6), result(*lead, 1)
    zeros, ones, last = indices(*[0] * rank), indices(*[1] * rank), rank - 1
    sizes, halves = indices(*lead, 6), [result(*lead, 3)] * 2
    rows = dict.fromkeys(_UNARY.split(), Probe([x], [out]))
    rows |= dict.fromkeys(_BINARY.split(), Probe([x, y], [out]))
    rows |= {op: Probe([x, y], [out], (op.title(), {})) for op in ("ADD", "SUB", "MUL")}
    divisor = y._replace(values=_POSITIVE)
    rows |= dict.fromkeys(("FLOOR_DIV", "FLOOR_MOD"), Probe([x, divisor], [out]))
    for op in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_ALL"):
        rows[op] = Probe([x, indices(last)], [reduced], ("Reducer", {"keepDims": True}))
    rows |= {
        "ARG_MAX": Probe([x, index(last)], [result(*lead)], ("ArgMax", {})),
        "ARG_MIN": Probe([x, index(last)], [result(*lead)], ("ArgMin", {})),
        "BATCH_MATMUL": Probe([x, second(*lead[1:], 6, 6)], [out], ("BatchMatMul", {})),
        "BROADCAST_TO": Probe([first(*lead, 1), sizes], [out]),
        "CONCATENATION": Probe([x, y], [result(*lead, 12)], ("Concatenation", {"axis": last}), _ACTIVATION),
        "CUMSUM": Probe([x, index(last)], [out], ("Cumsum", {})),
        "DIV": Probe([x, divisor], [out], ("Div", {})),
        "DYNAMIC_UPDATE_SLICE": Probe([x, y, zeros], [out]),
        "EXPAND_DIMS": Probe([first(*lead[1:], 6), index(0)], [out]),
        "FILL": Probe([sizes, first()], [out]),
        "GATHER": Probe([x, indices(0)], [reduced], ("Gather", {"axis": last})),
        "GATHER_ND": Probe([x, indices(0)], [result(*lead[1:], 6)]),
        "L2_NORMALIZATION": Probe([x], [out], ("L2Norm", {}), _ACTIVATION),
        "LEAKY_RELU": Probe([x], [out], ("LeakyRelu", {"alpha": 0.5})),
        "MIRROR_PAD": Probe([x, pairs(rank)], [out], ("MirrorPad", {})),
        "PACK": Probe([first(*lead), second(*lead)], [result(*lead, 2)], ("Pack", {"valuesCount": 2, "axis": last})),
        "PAD": Probe([x, pairs(rank)], [out]),
        "PADV2": Probe([x, pairs(rank), weights(1)], [out]),
        "RESHAPE": Probe([x, sizes], [out]),
        "REVERSE_V2": Probe([x, indices(last)], [out]),
        "RSQRT": Probe([x._replace(values=_POSITIVE)], [out]),
        "SELECT_V2": Probe([Operand("bool", x.shape), x, y], [out]),
        "SHAPE": Probe([x], [result(rank)], ("Shape", {})),
        "SLICE": Probe([x, zeros, sizes], [out]),
        "SOFTMAX": Probe([x], [out], ("Softmax", {"beta": 1.0})),
        "SPLIT": Probe([index(last), x], halves, ("Split", {"numSplits": 2})),
        "SPLIT_V": Probe([x, indices(3, 3), index(last)], halves, ("SplitV", {"numSplits": 2})),
        "SQUEEZE": Probe([x], [result(6)], ("Squeeze", {})),
        "STRIDED_SLICE": Probe(
            [x, zeros, sizes, ones], [out], ("StridedSlice", {}), {"newAxisMask": 1}, [result(1, *lead, 6)]
        ),
        "TRANSPOSE": Probe([x, indices(*range(rank))], [out]),
        "UNPACK": Probe([first(*lead, 2)], [result(*lead)] * 2, ("Unpack", {"num": 2, "axis": last})),
    }
    return {op: probe._replace(has_any_rank=True) for op, probe in rows.items()}


def _lstm():
    states = [Operand(FIRST, (2, 5), is_state=True), Operand(CELL, (2, 5), is_state=True, scale=2**-11)]
    inputs = [first(2, 3, 4), *[weights(5, 4)] * 4, *[weights(5, 5)] * 4, *[None] * 3, *[bias(5)] * 4, None, None]
    options = ("UnidirectionalSequenceLSTM", {"fusedActivationFunction": 4})
    return Probe([*inputs, *states, *[None] * 4], [result(2, 3, 5)], options)


def probes(rank=4):
    image, same = first(1, 4, 4, 4), result(1, 4, 4, 4)
    window = {"strideW": 1, "strideH": 1}
    pool = Probe([image], [same], ("Pool2D", {**window, "filterWidth": 1, "filterHeight": 1}))
    corners = {"alignCorners": True, "halfPixelCenters": True}
    memory = Operand(CELL, (2, 24), is_state=True)
    return _of_any_rank(rank) | {
        **dict.fromkeys(("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"), pool),
        "BATCH_TO_SPACE_ND": Probe([first(4, 2, 2, 4), indices(2, 2), pairs(2)], [same]),
        "BROADCAST_ARGS": Probe([Operand(FIRST, (1,), 1), Operand(SECOND, (1,), 1)], [result(1)]),
        "CONV_2D": Probe([image, weights(4, 3, 3, 4), bias(4)], [same], ("Conv2D", window)),
        "DEPTHWISE_CONV_2D": Probe(
            [image, weights(1, 3, 3, 4), bias(4)], [same], ("DepthwiseConv2D", {**window, "depthMultiplier": 1})
        ),
        "DEPTH_TO_SPACE": Probe([image], [result(1, 8, 8, 1)], ("DepthToSpace", {"blockSize": 2})),
        "EMBEDDING_LOOKUP": Probe([indices(0, 1), Operand(FIRST, (3, 4), 0)], [result(2, 4)]),
        "FULLY_CONNECTED": Probe([first(2, 8), weights(6, 8), bias(6)], [result(2, 6)], ("FullyConnected", {})),
        "RESIZE_BILINEAR": Probe([image, indices(4, 4)], [same], ("ResizeBilinear", {}), corners),
        "RESIZE_NEAREST_NEIGHBOR": Probe([image, indices(4, 4)], [same], ("ResizeNearestNeighbor", {}), corners),
        "SPACE_TO_BATCH_ND": Probe([image, indices(2, 2), pairs(2)], [result(4, 2, 2, 4)]),
        "SPACE_TO_DEPTH": Probe([image], [result(1, 2, 2, 16)], ("SpaceToDepth", {"blockSize": 2})),
        "SVDF": Probe(
            [first(2, 8), weights(6, 8), Operand(CELL, (6, 4), 0), bias(3), memory],
            [result(2, 3)],
            ("SVDF", {"rank": 2, **_ACTIVATION}),
        ),
        "TRANSPOSE_CONV": Probe(
            [indices(1, 4, 4, 4), weights(4, 3, 3, 4), image, bias(4)], [same], ("TransposeConv", window)
        ),
        "UNIDIRECTIONAL_SEQUENCE_LSTM": _lstm(),
    }
