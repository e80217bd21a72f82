"""A binary GraphDef, MetaGraph, SavedModel or function."""

from typing import IO

from google.protobuf.message import DecodeError

from graphstat.formats.reading import CONTAINERS, MAX_BINARY_BYTES, Parsed, Refused, Unreadable
from graphstat.formats.source import Source
from graphstat.formats.tensorflow import schema, wire

# Any of these messages parses as any other, so each is known by the field numbers on the way to an op or a name.
_PATHS = (
    ("SavedModel", (2, 2, 1, 2)),  # meta_graphs.graph_def.node.op
    ("MetaGraphDef", (2, 1, 2)),  # graph_def.node.op
    ("MetaGraphDef", (2, 2, 1, 1, 1)),  # graph_def.library.function.signature.name
    ("FunctionDef", (1, 3, 1), (3, 2)),  # signature.output_arg.name and node_def.op
    ("FunctionDef", (1, 2, 1), (3, 2)),  # the same with input_arg
    ("FunctionDefLibrary", (1, 1, 1), (1, 3, 1), (1, 3, 2)),  # function.signature.name, and a node's name and op
)


def read(source: Source) -> Parsed:
    _require_parseable_size(source.size)
    with source.open() as file:
        name = _message_name(file, source.size)
    return read_message(source, 0, source.size, name)


def _require_parseable_size(size: int) -> None:
    if size > MAX_BINARY_BYTES:
        raise Refused(f"is {size:,} bytes of binary data, and a binary graph must be under protobuf's limit of 2 GiB")


def _message_name(file: IO[bytes], size: int) -> str:
    if file.read(1) == wire.tag(1, wire.VARINT):  # saved_model_schema_version
        return "SavedModel"
    firsts = {field.number: field for field in reversed([*wire.fields(file, 0, size)])}

    def has(path: tuple[int, ...]) -> bool:
        return path[0] in firsts and wire.has_path(file, firsts[path[0]].start, firsts[path[0]].end, path)

    return next((name for name, *paths in _PATHS if all(map(has, paths))), "GraphDef")


def read_message(source: Source, start: int, end: int, name: str) -> Parsed:
    _require_parseable_size(end - start)
    with source.open() as file:
        data = wire.without_weights(file, start, end, schema.descriptor(name))
        try:
            message = schema.message_class(name).FromString(data)
        except DecodeError:
            # The library doesn't say why. A walk through every message does, if it is the framing or the depth.
            wire.without_weights(file, start, end, schema.descriptor(name), large=-1)
            raise Unreadable("is not a binary graph, or is damaged") from None
    size = message.ByteSize()
    message.DiscardUnknownFields()
    unknown = size - message.ByteSize()
    skipped = frozenset([f"{unknown:,} bytes of unknown fields"] if unknown else [])
    return Parsed(CONTAINERS[name], name, data, source.read, skipped)
