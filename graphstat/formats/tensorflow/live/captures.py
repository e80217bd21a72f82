"""A concrete function's GraphDef has a placeholder for each variable, table and large constant. These are put back."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from graphstat.formats.tensorflow.live.signature import signature_of
from graphstat.formats.tensorflow.live.tracing import Traced
from graphstat.formats.tensorflow.live.variables import function_variables, instances, tensor_of, unused_name
from graphstat.ir.attrs import COLOCATION, Attrs, colocation
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Graph, Node, TensorRef
from graphstat.ir.shape import Shape
from graphstat.ir.weight import Weight

_NOT_IN_A_NODES_NAME = re.compile(r"^[^A-Za-z0-9.]+|[^A-Za-z0-9_./-]")


def completed(graph: Graph, source: Traced) -> Graph:
    """With the function's signature, and with the variables, tables and constants that it has captured."""
    function = source.function
    variables = function_variables(function, source.model)
    tables = _tables()
    placeholders = function.inputs[len(function.inputs) - len(function.captured_inputs) :]
    taken = {node.name for node in graph.nodes}
    replacements = {}
    for captured, placeholder in zip(function.captured_inputs, placeholders, strict=True):
        if variable := variables.get(id(captured)):
            name = unused_name(_NOT_IN_A_NODES_NAME.sub("", variable.name) or "Variable", taken)
            taken.add(name)
            variables[id(captured)] = variable._replace(node=name)
            replacements[placeholder.op.name] = _variable_node(name, variable)
        elif id(captured) in tables:
            replacements[placeholder.op.name] = _table_node(placeholder.op.name, tables[id(captured)])
        elif captured.dtype.name not in ("resource", "variant") and hasattr(captured, "numpy"):
            replacements[placeholder.op.name] = _constant_node(placeholder.op.name, captured)
    names = {old: node.name for old, node in replacements.items()}
    signature = signature_of(function)
    return replace(
        graph,
        nodes=tuple(replacements.get(node.name) or _reading(node, names) for node in graph.nodes),
        signatures=(signature,) if signature.outputs or signature.targets else (),
        trainable_nodes=frozenset(own.node for own in variables.values() if own.node and own.role == "trainable"),
        live_variables=tuple(variables.values()),
    )


def _variable_node(name: str, variable: Weight) -> Node:
    tensor = variable.tensor
    attrs: Attrs = {"dtype": DType(tensor.dtype), "shape": Shape(tensor.shape), "shared_name": name.encode()}
    return Node(name, "VarHandleOp", (), "", attrs)


def _tables() -> dict[int, Any]:
    """By the identity of their handles."""
    static = instances([sys.modules["tensorflow"].lookup.StaticHashTable])
    return {id(table.resource_handle): table for table in static}


def _table_node(name: str, table: Any) -> Node:
    attrs = {"key_dtype": DType(table.key_dtype.name), "value_dtype": DType(table.value_dtype.name)}
    return Node(name, "HashTableV2", (), "", attrs)


def _constant_node(name: str, value: Any) -> Node:
    tensor = tensor_of(value)
    return Node(name, "Const", (), "", {"dtype": DType(tensor.dtype), "value": tensor})


def _reading(node: Node, names: Mapping[str, str]) -> Node:
    """The node, with the new names in its inputs and its colocation."""

    def renamed(written: str) -> str:
        old = TensorRef.parse(written).node
        return written.replace(old, names.get(old, old), 1)

    attrs = node.attrs
    if groups := colocation(attrs):
        others = (group.decode().removeprefix("loc:@") for group in groups)
        attrs = {**attrs, COLOCATION: tuple(f"loc:@{renamed(other)}".encode() for other in others)}
    return replace(node, inputs=tuple(map(renamed, node.inputs)), attrs=attrs)
