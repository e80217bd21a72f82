"""The messages that XLA's ops keep in string attrs."""

import re
from collections.abc import Iterable
from functools import lru_cache

from google.protobuf.message import DecodeError

from graphstat.formats import schema
from graphstat.model.sharding import Sharding

_MAXIMAL, _TUPLE, _TILED = 1, 2, 3
_KINDS = {0: "replicated", _MAXIMAL: "maximal", 4: "manual", 5: "unknown", 6: "unreduced"}
_METADATA = re.compile(r' metadata=\{(?:[^{}"]++|"(?:[^"\\]|\\.)*+"|\{(?:[^{}"]++|"(?:[^"\\]|\\.)*+")*+\})*+\}')
_ELEMENT = re.compile(r"\{[a-z](?:[^{}]++|\{[^{}]*+\})*+\}")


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
    order = list(message.iota_transpose_perm)
    return f"<=[{_joined(message.iota_reshape_dims)}]" + ("" if order == sorted(order) else f"T({_joined(order)})")


def _joined(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))


def _from_text(written: str) -> Sharding:
    text = _METADATA.sub("", written)
    if not _ELEMENT.match(text):
        return Sharding(text, elements=tuple(map(_from_text, _ELEMENT.findall(text))))
    tiled = re.match(r"\{devices=\[(.*?)\]", text)
    if tiled is None:
        return Sharding(text)
    tiles = [int(parts) for parts in tiled[1].split(",")]
    if min(tiles) < 1:
        raise ValueError(text)
    # The last axes of the devices may hold copies, and cut nothing.
    last = re.search(r"last_tile_dims=\{(.*?)\}", text)
    copying = last[1].count(",") + 1 if last else int("last_tile_dim_replicate" in text)
    return Sharding(text, tuple(tiles[: len(tiles) - copying]))
