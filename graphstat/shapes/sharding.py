"""The shardings that a node's attrs state."""

from graphstat.formats.xla_attrs import read_sharding
from graphstat.model.attrs import Attrs, AttrValue, many, one
from graphstat.model.graph import Node
from graphstat.model.sharding import Sharding

_OF_THE_OUTPUT = ("_XlaSharding", "mhlo.sharding", "sharding")  # the first counts
_OF_INPUTS, _OF_OUTPUTS = "input_sharding_configuration", "output_sharding_configuration"
_KEYS = frozenset({*_OF_THE_OUTPUT, _OF_INPUTS, _OF_OUTPUTS, "_XlaShardingV2", "manual_sharding"})


def is_sharded(node: Node) -> bool:
    return not _KEYS.isdisjoint(node.attrs)


def output_sharding(node: Node, port: int) -> Sharding | None:
    if node.result_types and node.result_types[port].is_control:
        return None
    stated = next((data for key in _OF_THE_OUTPUT if (data := _stated(node, key)) is not None), None)
    whole = None if stated is None else read_sharding(stated)
    is_one_tuple = node.result_types and (node.result_types[port].written or "").startswith("tuple")
    return (whole if is_one_tuple else whole.of_output(port)) if whole else _listed(node, _OF_OUTPUTS, port)


def input_sharding(node: Node, slot: int) -> Sharding | None:
    return _listed(node, _OF_INPUTS, slot)


def _stated(node: Node, key: str) -> bytes | None:
    """The empty string means replicated. Another op may mean something else by `sharding`."""
    data = one(node.attrs.get(key), bytes)
    return None if key == "sharding" and not data and not node.op.endswith("XlaSharding") else data


def _listed(node: Node, key: str, position: int) -> Sharding | None:
    listed = many(node.attrs.get(key), bytes) or ()
    return read_sharding(listed[position]) if position < len(listed) else None


def readable_attrs(node: Node) -> Attrs:
    """With each sharding in XLA's text form."""

    def readable(value: AttrValue) -> AttrValue:
        if isinstance(value, tuple):
            return tuple(map(readable, value))  # type: ignore[arg-type]
        sharding = read_sharding(value) if isinstance(value, bytes) else None
        return sharding.text.encode() if sharding else value

    keys = [key for key in _KEYS.intersection(node.attrs) if key != "sharding" or _stated(node, key) is not None]
    return {**node.attrs, **{key: readable(node.attrs[key]) for key in keys}} if keys else node.attrs
