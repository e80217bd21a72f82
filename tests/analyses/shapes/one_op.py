"""A graph of one node named `op`, with its inputs and whatever attrs its signature calls for."""

import math

from graphstat import DType, FunctionRef, Node, Shape
from graphstat.ir.dtypes import LAYOUTS
from graphstat.ir.graph import Graph
from graphstat.ops.ops import op_spec
from graphstat.ops.ports import OpCatalog
from tests import build

_SPELLINGS = {"float32": "FLOAT", "float64": "DOUBLE", "float16": "HALF"}


def _spelled(dtype):
    return _SPELLINGS.get(dtype.name, dtype.name.upper())


def _written(value):
    if isinstance(value, tuple):
        return list(map(_written, value))
    writers = {
        DType: lambda: build.dtype(_spelled(value)),
        Shape: lambda: build.shape(value.dims),
        FunctionRef: lambda: build.func(value.name),
        bytes: lambda: value.decode(),
    }
    return writers.get(type(value), lambda: value)()


class Op:
    dtype, shape = DType, Shape

    def __init__(self, op, attrs):
        self.op, self.attrs = op, attrs
        self.ports = OpCatalog(Graph(())).ports(Node("op", op, (), "", attrs))

    @staticmethod
    def function(name):
        return FunctionRef(name, {})

    def text(self, inputs=None):
        """An input is a shape, a (shape, values) constant, or None for an unknown shape."""
        dtypes = self.ports.inputs.dtypes or ()
        inputs = [*(inputs or ()), *[None] * len(dtypes)][: len(dtypes)]
        nodes = [_source(f"in{n}", dtype, given) for n, (dtype, given) in enumerate(zip(dtypes, inputs, strict=True))]
        attrs = {key: _written(value) for key, value in self.attrs.items()}
        own = build.node("op", self.op, *(f"in{n}" for n in range(len(dtypes))), **attrs)
        removed_in = op_spec(self.op).removed_in
        return "".join(nodes) + own + f"versions {{ producer: {removed_in - 1 if removed_in else 1200} }}\n"


def _source(name, dtype, given):
    type_ = build.dtype(_spelled(dtype))
    if isinstance(given, tuple):
        dims, values = given
        assert math.prod(dims) == len(values)
        listed = f"{LAYOUTS[dtype.name].field}: {[repr(v) if dtype.name == 'string' else v for v in values]!s}"
        return build.node(name, "Const", dtype=type_, value=build.tensor(_spelled(dtype), dims, listed.lower()))
    if dtype.is_ref:
        return build.node(name, "VariableV2", dtype=type_, shape=build.shape(given))
    if dtype.name == "resource" and given is not None:
        return build.node(name, "VarHandleOp", dtype=build.FLOAT, shape=build.shape(given))
    return build.placeholder(name, given, type_)
