"""The ops that the TF.js converter makes and TensorFlow can't run, as the ops of TensorFlow that they stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphstat.ir.attrs import AttrValue, many
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Function, Graph, Node, TensorRef

_WINDOW = ("strides", "padding", "explicit_paddings", "data_format", "dilations")
# Each fused op: the op that it starts with, and the attrs that are that op's.
_FUSED = {
    "FusedDepthwiseConv2dNative": ("DepthwiseConv2dNative", _WINDOW),
    "_FusedConv2D": ("Conv2D", _WINDOW),
    "_FusedMatMul": ("MatMul", ("transpose_a", "transpose_b")),
}
_ACTIVATIONS = ("Relu", "Relu6", "Elu", "LeakyRelu")
_OUTPUTS = {**dict.fromkeys(_ACTIVATIONS, "activations"), "MatMul": "product", "Mul": "z", "Sub": "z"}
_OUTPUTS |= dict.fromkeys(("Neg", "Sigmoid", "Tanh"), "y")
_STEPS = {"NoOp", "BiasAdd", "Prelu", "Sigmoid", "Tanh", *_ACTIVATIONS}


def without_tfjs_ops(graph: Graph) -> Graph:
    if "Prelu" in graph.function_by_name:
        return graph
    functions = tuple(map(_function, graph.functions))
    return replace(graph, nodes=_body(graph.nodes, in_function=False), functions=functions)


def _function(function: Function) -> Function:
    """An input names its producer's output, which is that of an Identity now."""
    replaced = {node.name for node in function.nodes if _needs_replacing(node)}
    if not replaced:
        return function

    def renamed(written: str) -> str:
        ref = TensorRef.parse(written)
        return f"{ref.node}:output:0" if ref.output and ref.node in replaced else written

    nodes = [replace(node, inputs=tuple(map(renamed, node.inputs))) for node in function.nodes]
    returns = {name: renamed(written) for name, written in function.returns.items()}
    return replace(function, nodes=_body(nodes, in_function=True), returns=returns)


def _body(nodes: Sequence[Node], *, in_function: bool) -> tuple[Node, ...]:
    by_name, body = {node.name: node for node in nodes}, []
    for node in nodes:
        body += _Expansion(node, by_name, in_function=in_function).nodes if _needs_replacing(node) else [node]
    return tuple(body)


def _steps(node: Node) -> list[str]:
    names = many(node.attrs.get("fused_ops"), bytes) or ()
    return ["Prelu"] if node.op == "Prelu" else [name.decode(errors="replace") for name in names]


def _needs_replacing(node: Node) -> bool:
    """TensorFlow has two of the fused ops, though not with Prelu, and its convolution now needs TArgs."""
    if node.op != "Prelu" and node.op not in _FUSED:
        return False
    steps = _steps(node)
    operands = (2 if node.op in _FUSED else 1) + steps.count("BiasAdd") + steps.count("Prelu")
    if not _STEPS.issuperset(steps) or len(node.data_inputs) != operands:
        return False
    is_outdated = node.op == "_FusedConv2D" and "TArgs" not in node.attrs
    return "Prelu" in steps or is_outdated or node.op == "FusedDepthwiseConv2dNative"


class _Expansion:
    """The nodes that do the work of one. The last is an Identity with its name."""

    def __init__(self, node: Node, others: Mapping[str, Node], *, in_function: bool) -> None:
        self._node, self._others, self._in_function = node, others, in_function
        self.nodes: list[Node] = []
        value, *operands = node.data_inputs
        last = others.get(TensorRef.parse(operands[-1]).node)  # Prelu states no type, but its slopes do
        self._dtype = node.attrs.get("T") or (last and last.attrs.get("dtype")) or DType("float32")
        if node.op in _FUSED:
            op, keys = _FUSED[node.op]
            value = self._add(op, value, operands.pop(0), **self._attrs(*keys))
        for step in _steps(node):
            if step == "BiasAdd":
                value = self._add(step, value, operands.pop(0), **self._attrs("data_format"))
            elif step == "Prelu":
                below_zero = self._add("Relu", self._add("Neg", value))
                value = self._add("Sub", self._add("Relu", value), self._add("Mul", below_zero, operands.pop(0)))
            elif step == "LeakyRelu":
                value = self._add(step, value, alpha=node.attrs.get("leakyrelu_alpha", 0.2))
            elif step != "NoOp":
                value = self._add(step, value)
        inputs = value, *node.control_inputs
        self.nodes.append(Node(node.name, "Identity", inputs, node.device, {"T": self._dtype}))

    def _attrs(self, *keys: str) -> dict[str, AttrValue]:
        return {key: self._node.attrs[key] for key in keys if key in self._node.attrs}

    def _add(self, op: str, *inputs: str, **attrs: AttrValue) -> str:
        """Gives its result, written as an input."""
        name = f"{self._node.name}/{op}_{len(self.nodes)}"
        while name in self._others:
            name += "_"
        self.nodes.append(Node(name, op, inputs, self._node.device, {"T": self._dtype, **attrs}))
        return f"{name}:{_OUTPUTS.get(op, 'output')}:0" if self._in_function else name
