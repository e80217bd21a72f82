"""The fields of a proto's instruction, as the attrs that the text has for them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from graphstat.formats.hlo.grammar import joined, listed, quoted
from graphstat.formats.shardings import axis_name, iota_text, mesh_parts, read_sharding
from graphstat.formats.tensorflow.schema import Message

_Spelled: TypeAlias = dict[str, str]

# The fields that hold a number, a flag, a word or a list of numbers, and their keys.
_PLAIN = {
    name: name
    for name in """
    channel_id custom_call_has_side_effect dimensions dynamic_slice_sizes exponent_bits feature_index fft_length
    indices_are_sorted is_stable k largest mantissa_bits unique_indices use_global_device_ids
    """.split()  # noqa: SIM905
}
_PLAIN |= {"fusion_kind": "kind", "tuple_index": "index", "gather_slice_sizes": "slice_sizes"}
_PLAIN |= {"comparison_direction": "direction"}
# A proto leaves out what is 0 or empty. The text states these all the same.
_ALWAYS_STATED: dict[str, _Spelled] = {
    **{opcode: {"dimensions": "{}"} for opcode in ("broadcast", "map", "reduce", "reverse", "transpose")},
    **{f"batch-norm-{part}": {"feature_index": "0"} for part in ("grad", "inference", "training")},
    "dot": {"lhs_contracting_dims": "{}", "rhs_contracting_dims": "{}"},
    "dynamic-slice": {"dynamic_slice_sizes": "{}"},
    "fft": {"fft_type": "FFT"},
    "gather": {"offset_dims": "{}", "collapsed_slice_dims": "{}", "start_index_map": "{}", "index_vector_dim": "0"},
    "get-tuple-element": {"index": "0"},
    "reduce-precision": {"mantissa_bits": "0"},
    "scatter": dict.fromkeys(("update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims"), "{}")
    | {"index_vector_dim": "0"},
    "slice": {"slice": "{}"},
    "topk": {"k": "0", "largest": "false"},
}
_CALLEES = {
    "while": ("body", "condition"),
    "select-and-scatter": ("select", "scatter"),
    **dict.fromkeys(("fusion", "async-start"), ("calls",)),
    **dict.fromkeys(("async-update", "async-done"), ()),
}
_CALLEE_LISTS = {"conditional": "branch_computations", "custom-call": "called_computations"}
_FFT_TYPES = ("FFT", "IFFT", "RFFT", "IRFFT")


def spelled_attrs(instruction: Message, payloads: Sequence[bytes]) -> _Spelled:
    """Raises LookupError."""
    attrs = dict(_ALWAYS_STATED.get(instruction.opcode, {}))
    for field, value in instruction.ListFields():
        if field.name in _PLAIN:
            attrs[_PLAIN[field.name]] = _plain(value)
        elif field.name in _STRUCTURED:
            attrs |= _STRUCTURED[field.name](value)
    payload = instruction.backend_config_payload
    if config := payloads[payload.id] if payload.HasField("id") else payload.value or instruction.backend_config:
        attrs["backend_config"] = quoted(config)
    if instruction.opcode == "iota":
        attrs["iota_dimension"] = attrs.pop("dimensions", "").strip("{}")
    return {key: value for key, value in attrs.items() if value}


def callee_attrs(opcode: str, names: Sequence[str]) -> _Spelled:
    if names and opcode in _CALLEE_LISTS:
        return {_CALLEE_LISTS[opcode]: listed(names)}
    return dict(zip(_CALLEES.get(opcode, ("to_apply",)), names, strict=False))


def spelled_map(attributes: Message) -> str:
    """A value that looks like JSON has no quotes."""
    items = sorted(attributes.map.items())
    return listed(f"{key}={value if value.startswith('{') else quoted(value.encode())}" for key, value in items)


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | str) else listed(value)


def _fields(message: Message) -> _Spelled:
    attrs: _Spelled = {}
    for field, value in message.ListFields():
        attrs |= _fields(value) if field.message_type else {field.name.replace("_dimensions", "_dims"): _plain(value)}
    return attrs


def _window(window: Message) -> _Spelled:
    axes = window.dimensions
    rows = (
        ("size", None, [own.size for own in axes]),
        ("stride", 1, [own.stride for own in axes]),
        ("pad", "0_0", [f"{own.padding_low}_{own.padding_high}" for own in axes]),
        ("lhs_dilate", 1, [own.base_dilation for own in axes]),
        ("rhs_dilate", 1, [own.window_dilation for own in axes]),
        ("rhs_reversal", 0, [int(own.window_reversal) for own in axes]),
    )
    parts = [f"{key}={joined(values, 'x')}" for key, default, values in rows if set(values) - {default}]
    return {"window": listed(parts, " ")} if parts else {}


def _dim_labels(axes: Message) -> _Spelled:
    def labels(spatial: Iterable[int], **others: int) -> str:
        by_axis = {axis: label for label, axis in (*enumerate(spatial), *others.items())}
        return joined((by_axis[axis] for axis in sorted(by_axis)), "")

    image = labels(axes.input_spatial_dimensions, b=axes.input_batch_dimension, f=axes.input_feature_dimension)
    features = {"i": axes.kernel_input_feature_dimension, "o": axes.kernel_output_feature_dimension}
    result = labels(axes.output_spatial_dimensions, b=axes.output_batch_dimension, f=axes.output_feature_dimension)
    return {"dim_labels": f"{image}_{labels(axes.kernel_spatial_dimensions, **features)}->{result}"}


def _slice(axes: Sequence[Message]) -> _Spelled:
    used = 3 if any(own.stride != 1 for own in axes) else 2
    return {"slice": listed((f"[{joined((own.start, own.limit, own.stride)[:used], ':')}]" for own in axes), ", ")}


def _padding(config: Message) -> _Spelled:
    rows = [(own.edge_padding_low, own.edge_padding_high, own.interior_padding) for own in config.dimensions]
    used = 3 if any(interior for *_, interior in rows) else 2
    return {"padding": "x".join(joined(row[:used], "_") for row in rows)}


def _listed_groups(groups: Iterable[Message]) -> _Spelled:
    return {"replica_groups": listed(listed(own.replica_ids) for own in groups)}


def _iota_groups(groups: Message) -> _Spelled:
    devices = iota_text(groups.iota_reshape_dims, groups.iota_transpose_perm)
    return {"replica_groups": f"[{groups.num_replica_groups},{groups.num_devices_per_group}]<={devices}"}


def _mesh_groups(groups: Message) -> _Spelled:
    axes = listed(axis_name(groups.mesh, axis) for axis in groups.axes)
    return {"replica_groups": f"{joined(mesh_parts(groups.mesh), ', ')} {axes}"}


def _sharding(message: Message) -> _Spelled:
    sharding = read_sharding(message.SerializeToString())
    return {"sharding": sharding.text} if sharding else {}


_STRUCTURED: Mapping[str, Callable[[Any], _Spelled]] = {
    **dict.fromkeys(("dot_dimension_numbers", "ragged_dot_dimension_numbers"), _fields),
    **dict.fromkeys(("gather_dimension_numbers", "scatter_dimension_numbers"), _fields),
    **dict.fromkeys(("cholesky_options", "triangular_solve_options"), _fields),
    "batch_group_count": lambda count: {"batch_group_count": str(count)} if count > 1 else {},
    "feature_group_count": lambda count: {"feature_group_count": str(count)} if count > 1 else {},
    "collective_device_list": lambda devices: _listed_groups(devices.replica_groups),
    "convolution_dimension_numbers": _dim_labels,
    "custom_call_target": lambda target: {"custom_call_target": quoted(target.encode())},
    "fft_type": lambda number: {"fft_type": _FFT_TYPES[number]},
    "frontend_attributes": lambda own: {"frontend_attributes": spelled_map(own)} if own.map else {},
    "iota_collective_device_list": _iota_groups,
    "mesh_axes_replica_group_list": _mesh_groups,
    "padding_config": _padding,
    "replica_groups": _listed_groups,
    "sharding": _sharding,
    "slice_dimensions": _slice,
    "source_target_pairs": lambda pairs: {
        "source_target_pairs": listed(listed((own.source, own.target)) for own in pairs)
    },
    "window": _window,
}
