"""The messages that XLA's ops keep in string attrs."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from google.protobuf.message import DecodeError

from graphstat.formats.shardings.named import mesh_sizes, over_mesh
from graphstat.formats.tensorflow import schema
from graphstat.ir.sharding import Sharding

_MAXIMAL, _TUPLE, _TILED = 1, 2, 3
_KINDS = {0: "replicated", _MAXIMAL: "maximal", 4: "manual", 5: "unknown", 6: "unreduced"}
_METADATA = re.compile(r' metadata=\{(?:[^{}"]++|"(?:[^"\\]|\\.)*+"|\{(?:[^{}"]++|"(?:[^"\\]|\\.)*+")*+\})*+\}')
_ELEMENT = re.compile(r"\{\s*+[a-z](?:[^{}]++|\{[^{}]*+\})*+\}")


def parsed(message_name: str, data: bytes) -> schema.Message:
    """Raises ValueError if it is no such message."""
    try:
        return schema.message_class(message_name).FromString(data)
    except DecodeError:
        raise ValueError(f"not a {message_name}") from None


@lru_cache(1024)
def read_sharding(data: bytes) -> Sharding | None:
    """From a serialized OpSharding, or from XLA's text. None if it is neither."""
    try:
        return _from_text(data.decode()) if data.startswith(b"{") else _from_message(parsed("OpSharding", data))
    except (ValueError, LookupError):
        return None


def _from_message(message: schema.Message) -> Sharding:
    if message.HasField("named_sharding"):
        return _from_text("{" + ", ".join(_named_parts(message.named_sharding)) + "}")
    if message.type == _TUPLE:
        elements = tuple(map(_from_message, message.tuple_shardings))
        return Sharding("{" + ", ".join(element.text for element in elements) + "}", elements=elements)
    if message.type == _TILED:
        words = [f"devices=[{_joined(message.tile_assignment_dimensions)}]{_devices(message)}"]
    else:
        words = [_KINDS[message.type]]
    if message.type == _MAXIMAL:
        words.append(f"device={message.tile_assignment_devices[0]}")
    kinds = [_KINDS[kind] for kind in message.last_tile_dims]
    if message.replicate_on_last_tile_dim or kinds == ["replicated"]:
        words.append("last_tile_dim_replicate")
    elif kinds:
        words.append("last_tile_dims={" + ", ".join(kinds) + "}")
    if message.is_shard_group:
        words.append(f"shard_{'like' if message.shard_group_type else 'as'} {message.shard_group_id}")
    return _from_text("{" + " ".join(words) + "}")


def _devices(message: schema.Message) -> str:
    """Listed, or as the numbers from 0 up in an array of some shape, transposed."""
    if not message.iota_reshape_dims:
        return _joined(message.tile_assignment_devices)
    return "<=" + iota_text(message.iota_reshape_dims, message.iota_transpose_perm)


def iota_text(shape: Iterable[int], order: Sequence[int]) -> str:
    return f"[{_joined(shape)}]" + ("" if list(order) == sorted(order) else f"T({_joined(order)})")


def _named_parts(named: schema.Message) -> Iterator[str]:
    mesh = named.mesh

    def braced(axes: Iterable[schema.Message], *more: str) -> str:
        return "{" + ", ".join([*(axis_name(mesh, axis) for axis in axes), *more]) + "}"

    if not mesh.axes and len(mesh.device_ids) == 1:
        yield f"maximal_mesh[device_id={mesh.device_ids[0]}]"
        return
    yield from mesh_parts(mesh)
    uses = {"replicated": named.replicated_axes, "unreduced": named.unreduced_axes, "manual": named.manual_axes}
    if not named.dim_shardings and (whole := [use for use, axes in uses.items() if len(axes) == len(mesh.axes)]):
        yield whole[0]
    elif not (named.dim_shardings or named.unreduced_axes or named.manual_axes):
        yield "replicated"
    else:
        dimensions = [braced(own.axes) if own.is_closed else braced(own.axes, "?") for own in named.dim_shardings]
        yield f"[{', '.join(dimensions)}]"
        yield from (f"{use}={braced(axes)}" for use, axes in uses.items() if axes)


def mesh_parts(mesh: schema.Message) -> Iterator[str]:
    yield "mesh[" + ",".join(f"'{axis.name}'={axis.size}" for axis in mesh.axes) + "]"
    iota = mesh.iota_transform
    if mesh.device_ids or iota.reshape_dims:
        yield f"device_ids=({_joined(mesh.device_ids) or iota_text(iota.reshape_dims, iota.transpose_perm)})"


def axis_name(mesh: schema.Message, axis: schema.Message) -> str:
    part = axis.sub_axis_info
    return f"'{mesh.axes[axis.mesh_axis_index].name}'" + (f":({part.pre_size}){part.size}" if part.size else "")


def _joined(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))


def _from_text(written: str) -> Sharding:
    text = _METADATA.sub("", written)
    if not _ELEMENT.match(text):
        return Sharding(text, elements=tuple(map(_from_text, _ELEMENT.findall(text))))
    if re.match(r"\{\s*+mesh\b", text):
        return over_mesh(text, mesh_sizes(text))
    tiled = re.match(r"\{\s*+devices\s*+=\s*+\[(.*?)\]", text)
    if tiled is None:
        kind = re.findall("[a-z]+", text)[0]
        return Sharding(text, is_understood=kind in _KINDS.values(), manual_devices=None if kind == "manual" else 1)
    tiles = [int(parts) for parts in tiled[1].split(",")]
    if min(tiles) < 1:
        raise ValueError(text)
    # The last axes of the devices may hold copies, and cut nothing.
    last = re.search(r"last_tile_dims=\{(.*?)\}", text)
    uses = last[1].replace(" ", "").split(",") if last else ["replicated"] * ("last_tile_dim_replicate" in text)
    rank = len(tiles) - len(uses)
    manual = [parts for parts, use in zip(tiles[rank:], uses, strict=True) if use == "manual"]
    return Sharding(text, tuple(tiles[:rank]), devices=math.prod(tiles), manual_devices=math.prod(manual))
