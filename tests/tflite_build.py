"""Builds a .tflite in memory. Tensors are called by their names, and the fields are those of schema.json.

model(subgraph(
    [tensor("x", [None, 4]), tensor("w", values=np.ones((2, 4), "int8"), scale=0.5), tensor("y", [None, 2])],
    [op("FULLY_CONNECTED", ["x", "w", None], ["y"], keep_num_dims=True)],
))
"""

import json
import struct
from pathlib import Path

import flatbuffers
import numpy as np

SCHEMA = json.loads((Path(__file__).parent.parent / "graphstat/formats/tflite/schema.json").read_text())
TABLES, ENUMS = SCHEMA["tables"], SCHEMA["enums"]
BUILTINS = ENUMS["BuiltinOperator"]

# The table of an op's options, where that isn't named after the op.
_OPTIONS = {
    **dict.fromkeys(("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"), "Pool2D"),
    **dict.fromkeys(("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "REDUCE_ANY", "REDUCE_ALL"), "Reducer"),
    "CONV_3D_TRANSPOSE": "Conv3D",
    "L2_NORMALIZATION": "L2Norm",
    "UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNN",
}
_UNIONS = {
    name.lower(): (field, ENUMS[union].index(name), name)
    for field, union in (("builtin_options", "BuiltinOptions"), ("builtin_options2", "BuiltinOptions2"))
    for name in ENUMS[union]
}
_LABELS = {
    name: number
    for enum in ("Padding", "ActivationFunctionType", "LSTMKernelType", "MirrorPadMode", "TensorType")
    for number, name in enumerate(ENUMS[enum])
}


def tensor(name, shape=None, dtype=None, values=None, scale=None, zero_point=0, axis=0, **fields):
    """A size of None is open. `values` are an array, a list, or the bytes as stored. Several scales are per channel."""
    if values is not None and not isinstance(values, bytes):
        array = np.asarray(values, dtype or getattr(values, "dtype", "float32"))
        shape, dtype, values = array.shape if shape is None else shape, array.dtype.name, array.tobytes()
    own = {"name": name, "type": _LABELS[(dtype or "float32").upper()], "has_rank": shape is not None, "data": values}
    own["shape"] = [1 if size is None else size for size in shape or ()]
    if None in (shape or ()):
        own["shape_signature"] = [-1 if size is None else size for size in shape]
    if scale is not None:
        scales = np.atleast_1d(scale)
        zero_points = np.broadcast_to(zero_point, scales.shape)
        own["quantization"] = {"scale": scales, "zero_point": zero_points, "quantized_dimension": axis}
    return own | fields


def op(code, inputs, outputs, version=1, custom_options=None, **options):
    """`code` is a builtin's name or number, or else a custom code. An input of None is left out."""
    own = {"code": (code, version), "inputs": inputs, "outputs": outputs, "custom_options": custom_options}
    if options:
        field, number, table = _UNIONS[_OPTIONS.get(code, code).replace("_", "").lower() + "options"]
        own |= {f"{field}_type": number, field: (table, options)}
    return own


def subgraph(tensors, operators, inputs=None, outputs=None, name=None):
    """By default, the inputs are the tensors that nothing gives a value, and the outputs are the last operator's."""
    written = {output for own in operators for output in own["outputs"]}
    if inputs is None:
        unset = (own for own in tensors if own["data"] is None and not own.get("is_variable"))
        inputs = [own["name"] for own in unset if own["name"] not in written]
    outputs = operators[-1]["outputs"] if outputs is None else outputs
    return {"tensors": tensors, "operators": operators, "inputs": inputs, "outputs": outputs, "name": name}


def signature(key, inputs, outputs, subgraph_index=0):
    """`inputs` and `outputs` give each key its tensor's name."""
    return {"signature_key": key, "inputs": inputs, "outputs": outputs, "subgraph_index": subgraph_index}


def model(*subgraphs, signatures=(), metadata=None, separate=False):
    """With `separate`, the buffers follow the flatbuffer, as they do in a model of over 2 GB."""
    buffers, codes = [b""], {}

    def stored(content):
        buffers.append(content)
        return len(buffers) - 1

    def numbered(own):
        tensors = [{**one, "buffer": 0 if one["data"] is None else stored(one["data"])} | one for one in own["tensors"]]
        operators = [
            _with_indices(one, own) | {"opcode_index": codes.setdefault(one["code"], len(codes))}
            for one in own["operators"]
        ]
        return _with_indices(own, own) | {"tensors": tensors, "operators": operators}

    root = {"version": 3, "subgraphs": list(map(numbered, subgraphs))}
    root["operator_codes"] = [_code(*code) for code in codes]
    root["signature_defs"] = [_signature(own, subgraphs) for own in signatures]
    root["metadata"] = [{"name": name, "buffer": stored(content)} for name, content in (metadata or {}).items()]
    if not separate:
        return packed(root | {"buffers": [{"data": content or None} for content in buffers]})
    start = len(packed(root | {"buffers": _located(buffers, 2)}))
    return packed(root | {"buffers": _located(buffers, start)}) + b"".join(buffers)


def strings(*items):
    """The bytes of a tensor of strings."""
    offsets = np.cumsum([4 * (len(items) + 2), *map(len, items)])
    return struct.pack(f"<{len(items) + 2}i", len(items), *offsets) + b"".join(items)


def packed(root):
    """A Model from dicts. A union's value is the name of its table, and that table."""
    builder = flatbuffers.Builder()
    builder.Finish(_table(builder, "Model", root), b"TFL3")
    return bytes(builder.Output())


def _index(name, own):
    """A number stays as it is, so that a test can give a wrong one."""
    if isinstance(name, str):
        return [one["name"] for one in own["tensors"]].index(name)
    return -1 if name is None else name


def _with_indices(table, own):
    return table | {side: [_index(name, own) for name in table[side]] for side in ("inputs", "outputs")}


def _signature(table, subgraphs):
    own = subgraphs[min(table["subgraph_index"], len(subgraphs) - 1)]
    return table | {
        side: [{"name": key, "tensor_index": _index(name, own)} for key, name in table[side].items()]
        for side in ("inputs", "outputs")
    }


def _code(code, version):
    if isinstance(code, str) and code not in BUILTINS:
        return _code("CUSTOM", version) | {"custom_code": code}
    number = BUILTINS.index(code) if isinstance(code, str) else code
    return {"builtin_code": number, "deprecated_builtin_code": min(number, 127), "version": version}


def _located(buffers, start):
    offsets = np.cumsum([start, *map(len, buffers)]).tolist()
    return [{"offset": offset, "size": len(own)} if own else {} for offset, own in zip(offsets, buffers, strict=False)]


def _table(builder, kind, given):
    fields = {name: facts for name, facts in TABLES[kind].items() if given.get(name) is not None}
    if kind.endswith("Options") and given.keys() - TABLES[kind].keys():
        raise KeyError(f"{kind} has only {list(TABLES[kind])}")
    offsets = {name: _item(builder, own, given[name]) for name, (_, own, _) in fields.items() if not _is_number(own)}
    builder.StartObject(max((slot // 2 - 1 for slot, _, _ in fields.values()), default=0))
    for name, (slot, own, default) in fields.items():
        if name in offsets:
            builder.PrependUOffsetTRelativeSlot(slot // 2 - 2, offsets[name], 0)
        else:
            value = _LABELS[given[name]] if isinstance(given[name], str) else given[name]
            getattr(builder, f"Prepend{own}Slot")(slot // 2 - 2, value, default)
    return builder.EndObject()


def _is_number(kind):
    return hasattr(flatbuffers.number_types, f"{kind}Flags")


def _item(builder, kind, value):
    if kind == "string":
        return builder.CreateString(value)
    if kind == "union":
        return _table(builder, *value)
    if not kind.startswith("["):
        return _table(builder, kind, value)
    if isinstance(value, bytes):
        builder.Prep(16, len(value))  # the runtimes want their numbers aligned
        return builder.CreateByteVector(value)
    if _is_number(kind[1:-1]):
        return builder.CreateNumpyVector(np.array(value, kind[1:-1].lower()))
    offsets = [_table(builder, kind[1:-1], own) for own in value]
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return builder.EndVector()
