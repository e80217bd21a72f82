"""The shardings that a node's attrs state."""

from collections.abc import Mapping, Sequence

from graphstat.formats.shardings import read_sharding
from graphstat.formats.shardings.named import in_shardy, over_mesh
from graphstat.ir.attrs import Attrs, AttrValue, many, one
from graphstat.ir.graph import MESHES, RESULT_SHARDINGS, Node
from graphstat.ir.sharding import Sharding
from graphstat.ops.families import MANUAL_COMPUTATION

_OF_THE_OUTPUT = ("_XlaSharding", "mhlo.sharding", "sharding")  # the first counts
_OF_INPUTS, _OF_OUTPUTS = "input_sharding_configuration", "output_sharding_configuration"
_XLA_KEYS = frozenset({*_OF_THE_OUTPUT, _OF_INPUTS, _OF_OUTPUTS, "_XlaShardingV2", "manual_sharding"})
_SHARDY_OF_OUTPUTS = ("sdy.sharding", "sharding", "out_sharding", "out_shardings")
_KEYS = _XLA_KEYS | {*_SHARDY_OF_OUTPUTS, "in_shardings", RESULT_SHARDINGS}


def is_sharded(node: Node) -> bool:
    return not _KEYS.isdisjoint(node.attrs)


def output_sharding(node: Node, port: int) -> Sharding | None:
    """The node's own, else the one with which its function returns the tensor."""
    if node.result_types and node.result_types[port].is_control:
        return None
    in_attrs = (_shardy_at(node, node.attrs.get(key), port) for key in _SHARDY_OF_OUTPUTS)
    return next(filter(None, in_attrs), None) or _xla_output_sharding(node, port) or _as_result(node, port)


def _xla_output_sharding(node: Node, port: int) -> Sharding | None:
    stated = next((data for key in _OF_THE_OUTPUT if (data := _stated(node, key)) is not None), None)
    whole = None if stated is None else read_sharding(stated)
    is_one_tuple = node.result_types and (node.result_types[port].written or "").startswith("tuple")
    return (whole if is_one_tuple else whole.of_output(port)) if whole else _listed(node, _OF_OUTPUTS, port)


def _as_result(node: Node, port: int) -> Sharding | None:
    stated = b"".join((many(node.attrs.get(RESULT_SHARDINGS), bytes) or ())[port : port + 1])
    return _shardy_at(node, stated, 0) or read_sharding(stated) if stated else None


def input_sharding(node: Node, slot: int) -> Sharding | None:
    is_manual = node.kind == MANUAL_COMPUTATION
    return _shardy_at(node, node.attrs.get("in_shardings"), slot) if is_manual else _listed(node, _OF_INPUTS, slot)


def _shardy(node: Node, value: AttrValue) -> Sequence[tuple[str, Mapping[str, int]]]:
    return in_shardy(value, many(node.attrs.get(MESHES), bytes) or ()) if isinstance(value, bytes) else ()


def _shardy_at(node: Node, value: AttrValue, position: int) -> Sharding | None:
    listed = _shardy(node, value)
    return over_mesh(*listed[position]) if position < len(listed) else None


def _stated(node: Node, key: str) -> bytes | None:
    """The empty string means replicated. Another op may mean something else by `sharding`."""
    data = one(node.attrs.get(key), bytes)
    is_other = _shardy(node, data) or not (data or node.kind == "XlaSharding")
    return None if key == "sharding" and is_other else data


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

    keys = [key for key in _XLA_KEYS.intersection(node.attrs) if key != "sharding" or _stated(node, key) is not None]
    return {**node.attrs, **{key: readable(node.attrs[key]) for key in keys}} if keys else node.attrs
