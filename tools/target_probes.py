"""Graphs of one op, and the ways in which make_target_facts.py varies them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.python.framework import op_def_registry

from tests.analyses.shapes import random_ops

v1 = tf.compat.v1
random_ops.DRAWS = 16
_KEPT_DRAWS = 3
# For the ops that converters limit in rank: their inputs at a rank, as in the shape cases.
_AT_RANK = {
    "Transpose": "[2] * R, C([*range(1, R, 2), *range(0, R, 2)][::-1])",
    "Slice": "[3] * R, C([1] * R), C([2] * R)",
    "StridedSlice": "[3] * R, C([0] * R), C([3] * R), C([2] * R)",
    "Pad PadV2 MirrorPad": "[3] * R, C([[1, 1]] * R), []",
    "BatchMatMulV2 BatchMatMulV3 BatchMatMul": "[2] * R, [2] * R",
    "AddV2 Add Sub Mul RealDiv Maximum Minimum Pow SquaredDifference Less Greater Equal": "[2] * R, ([2, 1] * R)[:R]",
    "SelectV2": "([2, 1] * R)[:R], [2] * R, [2] * R",
    "Softmax LogSoftmax": "[2] * R",
    "BroadcastTo": "([2, 1] * R)[:R], C([2] * R)",
    "ReverseV2 Sum Mean Max Min Prod": "[2] * R, C([1])",
}


class Operand(NamedTuple):
    argument: str
    type_attr: str
    dtype: tf.DType
    shape: tuple
    values: np.ndarray
    is_constant: bool


@dataclass(frozen=True)
class Probe:
    op: str
    attrs: dict
    operands: tuple
    first_output_only: bool = False

    def __str__(self):
        return str((self.op, sorted(self.attrs.items()), self.operands))

    @property
    def op_def(self):
        return op_def_registry.get(self.op)

    def varying(self, arguments):
        """These arguments are inputs of the graph, and the others constants."""
        return replace(self, operands=tuple(o._replace(is_constant=o.argument not in arguments) for o in self.operands))

    def with_attr(self, name, **value):
        dtype = tf.as_dtype(value["type"]) if "type" in value else None
        operands = tuple(o._replace(dtype=dtype) if o.type_attr == name else o for o in self.operands)
        attrs = self.attrs | {name: v1.AttrValue(**value)}
        if value.get("s") == b"EXPLICIT" and "explicit_paddings" in attrs:
            layout = attrs["data_format"].s.decode()
            attrs["explicit_paddings"] = v1.AttrValue(list={"i": [int(axis in "HW") for axis in layout for _ in "ab"]})
        return replace(self, attrs=attrs, operands=operands)

    def with_default_flags(self):
        flags = (
            attr for attr in self.op_def.attr if attr.type in ("bool", "string") and attr.HasField("default_value")
        )
        return replace(self, attrs=self.attrs | {attr.name: attr.default_value for attr in flags})

    def with_unknown_sizes(self, argument, axes):
        def blurred(operand):
            return operand._replace(shape=tuple(None if n in axes else size for n, size in enumerate(operand.shape)))

        return replace(self, operands=tuple(blurred(o) if o.argument == argument else o for o in self.operands))

    def graph(self, cast_to=()):
        """With its outputs. None if TensorFlow refuses it. An input of a dtype in `cast_to` is fed as float32."""
        with tf.Graph().as_default() as graph:
            try:
                inputs = [_tensor(operand, cast_to) for operand in self.operands]
                node = graph.create_op(self.op, inputs, attrs=self.attrs, name="op")
            except (ValueError, TypeError, tf.errors.OpError):
                return None
            if all(operand.is_constant for operand in self.operands):
                v1.placeholder(tf.float32, [1])  # the converters want an input
            return graph, list(map(tf.identity, node.outputs[:1] if self.first_output_only else node.outputs))

    def compile(self):
        """With XLA. An operand that is no constant is random, so that XLA can't know it."""

        @tf.function(jit_compile=True, autograph=False)
        def run():
            inputs = [_constant(o) if o.is_constant else _constant(o) + _random_zeros(o) for o in self.operands]
            return v1.get_default_graph().create_op(self.op, inputs, attrs=self.attrs).outputs

        run()

    def compile_as_size(self):
        """The operands are the function's arguments, and the result decides a size, so XLA must compute it first."""

        @tf.function(jit_compile=True, autograph=False)
        def run(*inputs):
            result = v1.get_default_graph().create_op(self.op, inputs, attrs=self.attrs).outputs[0]
            return tf.range(tf.cast(tf.reshape(result, [-1])[-1], tf.int32) % 3)

        run(*map(_constant, self.operands))


def _tensor(operand, cast_to):
    if operand.is_constant:
        return _constant(operand)
    if operand.dtype in cast_to:
        return tf.cast(v1.placeholder(tf.float32, operand.shape), operand.dtype)
    return v1.placeholder(operand.dtype, operand.shape)


def _random_zeros(operand):
    return tf.cast(tf.floor(tf.random.uniform(operand.shape, maxval=0.5)), operand.dtype)


def _constant(operand):
    values = operand.values.astype(bytes if operand.dtype == tf.string else operand.dtype.as_numpy_dtype)
    return tf.constant(values, operand.dtype)


def probes():
    """For each op that takes and gives plain tensors: for each of its lines in the shape cases, a few draws."""
    lines = defaultdict(list)
    for case in random_ops.cases():
        if op_def_registry.get(case.op) and (probe := _from_text(case.whole)):
            lines[case.op, case.key.split("/")[1]].append(probe)
    by_op = defaultdict(list)
    for (op, _), draws in lines.items():
        by_op[op].append(sorted(draws, key=_ones)[:_KEPT_DRAWS])
    return by_op


def at_rank(op, rank):
    """None for an op whose rank isn't tried."""
    arguments = next((arguments for ops, arguments in _AT_RANK.items() if op in ops.split()), None)
    return arguments and _from_text(random_ops._draw(op, op, arguments.replace("R", str(rank))).whole)


def _ones(probe):
    """An op on a size of 1 often does nothing, and then a converter drops it unseen."""
    sizes = [size for operand in probe.operands for size in operand.shape]
    windows = [size for key in ("ksize", "ksizes") if key in probe.attrs for size in probe.attrs[key].list.i]
    return sum(1 if size == 1 else -1 for size in sizes + windows)


def _from_text(text):
    *sources, node = text_format.Parse(text, v1.GraphDef()).node
    op_def = op_def_registry.get(node.op)
    attrs = {attr.name: attr.default_value for attr in op_def.attr if attr.HasField("default_value")} | dict(node.attr)

    def count(arg):
        return len(attrs[arg.type_list_attr].list.type) if arg.type_list_attr else attrs[arg.number_attr].i

    arguments = [a for a in op_def.input_arg for _ in range(count(a) if a.number_attr or a.type_list_attr else 1)]
    handles = tf.resource.as_datatype_enum, tf.variant.as_datatype_enum
    if not op_def.output_arg or any(a.is_ref or a.type in handles for a in (*op_def.input_arg, *op_def.output_arg)):
        return None
    return Probe(node.op, attrs, tuple(map(_operand, arguments, sources, range(len(sources)))))


def _operand(argument, source, slot):
    dtype, is_constant = tf.as_dtype(source.attr["dtype"].type), source.op == "Const"
    if is_constant:
        values = tf.make_ndarray(source.attr["value"].tensor)
    else:  # not 1, which a converter may simplify away; and rising, so that a minimum is below its maximum
        values = np.full([dim.size for dim in source.attr["shape"].shape.dim], 1 if dtype.is_integer else slot + 1.5)
    return Operand(argument.name, argument.type_attr, dtype, values.shape, values, is_constant)
