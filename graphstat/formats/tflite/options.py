"""An operator's options, as attrs."""

import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from flatbuffers import flexbuffers
from google.protobuf.message import DecodeError

from graphstat.formats.tensorflow import schema
from graphstat.formats.tensorflow.values import Values
from graphstat.formats.tflite.flatbuffer import Record, label
from graphstat.formats.tflite.tensors import dtype_of
from graphstat.ir.attrs import NO_ATTRS, AttrValue, FunctionRef
from graphstat.ir.dtypes import DType

_LONGEST_CUSTOM = 2**16  # bytes. More are a compiled program, or weights.
_MOST_CUSTOM_ATTRS, _LONGEST_ATTR = 64, 256  # entries may share their bytes, so their number says little of their size
_LONGEST_LIST = 16
_UNREADABLE = (LookupError, ValueError, TypeError, OverflowError, AttributeError, struct.error, DecodeError)
_ENUMS = {
    "padding": "Padding",
    "fused_activation_function": "ActivationFunctionType",
    "weights_format": "FullyConnectedOptionsWeightsFormat",
    "kernel_type": "LSTMKernelType",
    "combiner": "CombinerType",
    "mode": "MirrorPadMode",
    "comparison_direction": "StablehloComparisonDirection",
    "compare_type": "StablehloComparisonType",
    "reduce_function": "ReduceWindowFunction",
}
_DTYPES = {"in_data_type", "out_data_type", "out_type", "output_type", "idx_out_type", "key_dtype", "value_dtype"}
# The fields that number subgraphs, and the attrs that then name the functions.
_FUNCTIONS = {
    "cond_subgraph_index": "cond",
    "body_subgraph_index": "body",
    "then_subgraph_index": "then_branch",
    "else_subgraph_index": "else_branch",
    "init_subgraph_index": "init",
    "decomposition_subgraph_index": "decomposition",
    "branch_subgraph_indices": "branches",
    "comparator_subgraph_index": "comparator",
    "update_computation_subgraph_index": "update_computation",
    "subgraph": "callee",
}


def builtin_options(operator: Record, function_name: Callable[[int], str]) -> dict[str, AttrValue]:
    options = operator.union("builtin_options", "BuiltinOptions") or operator.union(
        "builtin_options2", "BuiltinOptions2"
    )
    attrs: dict[str, AttrValue] = {}
    for field in options.fields if options else ():
        value = options[field]  # type: ignore[index]
        if field in _FUNCTIONS:
            named = tuple(
                FunctionRef(function_name(n), NO_ATTRS) for n in (value if isinstance(value, tuple) else [value])
            )
            attrs[_FUNCTIONS[field]] = named if isinstance(value, tuple) else named[0]
        elif field == "composite_attributes":
            attrs = _flat_map(value) | attrs
        elif field in _ENUMS and isinstance(value, int):
            attrs[field] = (label(_ENUMS[field], value) or str(value)).encode()
        elif value is not None:
            attrs[field] = DType(dtype_of(value)) if field in _DTYPES else value
    return attrs


def custom_options(operator: Record, code: str) -> dict[str, AttrValue]:
    """An op may keep anything there. The usual form is a map, and a Flex op has its TensorFlow node."""
    if not 0 < operator.span("custom_options").length <= _LONGEST_CUSTOM:
        return {}
    content = operator["custom_options"]
    if not code.startswith("Flex"):
        return _flat_map(content)
    with suppress(*_UNREADABLE):
        node = schema.message_class("NodeDef").FromString(flexbuffers.GetRoot(content).AsVector[1].AsStringBytes)
        return dict(Values(lambda tensor: tensor).attrs(node.attr))
    return {}


def _flat_map(content: bytes) -> dict[str, AttrValue]:
    """Its numbers, short strings and lists of integers."""
    attrs: dict[str, AttrValue] = {}
    with suppress(*_UNREADABLE):
        entries = flexbuffers.GetRoot(content).AsMap
        for index in range(min(len(entries), _MOST_CUSTOM_ATTRS)):
            key, value = entries.Keys[index].AsKey, _flat_value(entries.Values[index])
            if len(key) > _LONGEST_ATTR:
                break
            if value is not None:
                attrs[key] = value
    return attrs


def _flat_value(value: Any) -> AttrValue:
    if value.IsNumeric or value.IsBool:
        return cast(float, value.Value)
    if value.IsString:
        return bytes(value.AsStringBytes) if len(value.AsStringBytes) <= _LONGEST_ATTR else None
    if value.IsMap or not (value.IsVector or value.IsTypedVector):
        return None
    vector = value.AsVector if value.IsVector else value.AsTypedVector
    items = [vector[index] for index in range(min(len(vector), _LONGEST_LIST))]
    is_plain = len(items) == len(vector) and all(item.IsInt for item in items)
    return tuple(item.AsInt for item in items) if is_plain else None
