"""Text to wire bytes, tuned for text as protobuf's printer writes it.

There, indentation marks the blocks and most blocks repeat. So a message is cut into its fields at their
indentation, and each distinct piece is encoded once. A piece that isn't recognised goes to the library. If that
refuses it too, the indentation misled us, and the library gets the rest of the enclosing message.
"""

import codecs
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import TypeAlias

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message_factory import GetMessageClass

from graphstat.formats.reading import Encoded, NodeRow, Progress, Unreadable
from graphstat.formats.tensorflow import schema, text_library, wire
from graphstat.formats.tensorflow.text_nodes import NodeReader
from graphstat.formats.tensorflow.wire import varint

_MAX_TUNED_DEPTH = 20  # each level can repeat a failed parse, so this bounds the waste
_MAX_REMEMBERED = 4096
_WINDOW = 2**17

_BLANK = re.compile(rb"(?:\s++|#[^\n]*+)*+").fullmatch
_PLAIN_STRING = re.compile(rb'"([^"\\\n]*+)"\s*').fullmatch
_ESCAPED_STRING = re.compile(rb""""((?:[^"\\\n]++|\\[0-3][0-7][0-7]|\\[nrt"'\\]|\\x[0-9a-f]{2})*+)"\s*""").fullmatch
_INTEGER = re.compile(rb"(?:0|-?[1-9]\d{0,18})\s*").fullmatch
_FLOAT = re.compile(rb"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?\s*").fullmatch
_NAME = re.compile(rb"\s*(\w*)")

_INTEGER_RANGES = {
    FieldDescriptor.TYPE_INT32: range(-(2**31), 2**31),
    FieldDescriptor.TYPE_INT64: range(-(2**63), 2**63),
    FieldDescriptor.TYPE_UINT32: range(2**32),
    FieldDescriptor.TYPE_UINT64: range(2**64),
}
_FLOAT_FORMS = {FieldDescriptor.TYPE_FLOAT: (wire.FIXED32, "<f"), FieldDescriptor.TYPE_DOUBLE: (wire.FIXED64, "<d")}

ScalarEncoder: TypeAlias = Callable[[bytes], bytes | None]
"""Encodes a field from the text after its colon, or gives None to leave it to the library."""


def _scalar_encoder(field: schema.Descriptor) -> ScalarEncoder:
    if field.type in (field.TYPE_STRING, field.TYPE_BYTES):
        return _string_encoder(wire.tag(field.number, wire.LENGTH), must_be_utf8=field.type == field.TYPE_STRING)
    if field.type in _FLOAT_FORMS:
        wire_type, code = _FLOAT_FORMS[field.type]
        head = wire.tag(field.number, wire_type)
        return lambda text: head + struct.pack(code, float(text)) if _FLOAT(text) and abs(float(text)) < 3e38 else None
    tag = wire.tag(field.number, wire.VARINT)
    if allowed := _INTEGER_RANGES.get(field.type):
        return lambda text: tag + varint(int(text) % 2**64) if _INTEGER(text) and int(text) in allowed else None
    words = {b"true": 1, b"false": 0} if field.type == field.TYPE_BOOL else {}
    if field.enum_type:
        words = {value.name.encode(): value.number for value in field.enum_type.values}
    return lambda text: tag + varint(words[text.rstrip()]) if text.rstrip() in words else None


def _string_encoder(tag: bytes, must_be_utf8: bool) -> ScalarEncoder:
    def encode(text: bytes) -> bytes | None:
        if match := _PLAIN_STRING(text):
            value = match[1]
        elif match := _ESCAPED_STRING(text):
            value = codecs.escape_decode(match[1])[0]
            if must_be_utf8 and value.decode(errors="replace").encode() != value:
                return None
        else:
            return None
        return b"".join((tag, varint(len(value)), value))

    return encode


def _slot(field: schema.Descriptor) -> str:
    return "" if schema.is_repeated(field) else str((field.containing_oneof or field).name)


class _MessageEncoder(dict[bytes, Encoded]):
    """Encodes one type of message at one depth. As a dict, it maps each piece met so far to its encoding."""

    def __init__(self, owner: "TextEncoder", message: schema.Descriptor, depth: int) -> None:
        self.owner, self.message, self.depth = owner, message, depth
        self.separator = re.compile(rb"\n" + b"  " * depth + rb"(?=[a-z])")
        self.closer = b"\n" + b"  " * depth + b"}"
        self.scalars: dict[bytes, tuple[ScalarEncoder, str]] = {}
        self.blocks: dict[bytes, tuple[bytes, schema.Descriptor, str]] = {}
        for field in message.fields:
            name = field.name.encode()
            if not field.message_type:
                self.scalars[name + b":"] = _scalar_encoder(field), _slot(field)
            elif depth < _MAX_TUNED_DEPTH:
                self.blocks[name] = self.blocks[name + b":"] = wire.tag(field.number, wire.LENGTH), field, _slot(field)
        self.inner: dict[bytes, _MessageEncoder] = {}
        node_field = next((f for f in message.fields if f.message_type and f.message_type.name == "NodeDef"), None)
        self.nodes = None
        if node_field:
            encode_tail = owner.encoder(node_field.message_type, depth + 1).encode_tail
            self.nodes = NodeReader(node_field, depth, owner.node_runs, encode_tail)

    def encode(self, body: bytes | bytearray) -> bytes:
        pieces, encode = self._pieces(body), self.__getitem__
        done: list[Encoded] = []
        try:
            done.extend(map(encode, pieces) if self.nodes is None else self.nodes.encode(pieces, encode))
        except Unreadable:
            return self._finish_by_library(body, done)
        parts, layout = zip(*done, strict=True)
        return b"".join(parts) if _is_sound(layout) else self._finish_by_library(body, [])

    def encode_tail(self, tail: bytes) -> bytes | None:
        """What follows a node's inputs, with its closing brace. None if it isn't as the printer writes it."""
        body, closer, after = tail.rpartition(self.closer.replace(b"  ", b"", 1))
        pieces = self.separator.split(body)
        if not closer or after.strip() or pieces[0].strip():
            return None
        try:
            parts, layout = zip(*map(self.__getitem__, pieces), strict=True)
        except Unreadable:
            return None
        return b"".join(parts) if _is_sound(("name op", *layout)) else None

    def _pieces(self, body: bytes | bytearray) -> Iterable[bytes]:
        return self.separator.split(bytes(body)) if len(body) <= _WINDOW else self._pieces_by_window(body)

    def _pieces_by_window(self, body: bytes | bytearray) -> Iterator[bytes]:
        """Splitting it all at once would double the memory, and fresh memory is slow."""
        start = 0
        while cut := self.separator.search(body, start + _WINDOW):
            self.owner.progress("parsing", start / len(body))
            yield from self.separator.split(bytes(body[start : cut.start()]))
            start = cut.end()
        yield from self.separator.split(bytes(body[start:]))

    def _finish_by_library(self, body: bytes | bytearray, done: list[Encoded]) -> bytes:
        if not _is_sound(tuple(slots for _, slots in done)):
            done = []
        offset = sum(len(piece) + len(self.closer) - 1 for piece in islice(self._pieces(body), len(done)))
        message = GetMessageClass(self.message).FromString(b"".join(part for part, _ in done))
        self.owner.skipped |= text_library.parse(bytes(body[offset:]), message, self.depth, offset)
        return bytes(message.SerializeToString(deterministic=True))

    def __missing__(self, piece: bytes) -> Encoded:
        name, _, rest = piece.partition(b" ")
        encoded = None
        if name in self.scalars:
            encoder, slot = self.scalars[name]
            if (part := encoder(rest)) is not None:
                encoded = part, slot
        elif name in self.blocks and rest.startswith((b"{\n", b"{\r\n")):
            encoded = self._block(name, rest)
        if encoded is None:
            encoded = self._by_library(piece)
        if len(piece) < _MAX_REMEMBERED:
            self[piece] = encoded
        return encoded

    def _block(self, name: bytes, rest: bytes) -> Encoded | None:
        body, closer, after = rest[1:].rpartition(self.closer)
        if not closer or (after and not _BLANK(after)):
            return None
        tag, field, slot = self.blocks[name]
        if name not in self.inner:
            self.inner[name] = self.owner.encoder(field.message_type, self.depth + 1)
        inner = self.inner[name].encode(body)
        return b"".join((tag, varint(len(inner)), inner)), slot

    def _by_library(self, piece: bytes) -> Encoded:
        if _BLANK(piece):
            return b"", ""
        message = GetMessageClass(self.message)()
        self.owner.skipped |= text_library.parse(piece, message, self.depth)
        fields = [field for field, _ in message.ListFields()]
        # A field set to its default isn't listed, yet the library refuses it after another value.
        if (name := _NAME.match(piece)) and (first := self.message.fields_by_name.get(name[1].decode())):
            fields.append(first)
        return message.SerializeToString(deterministic=True), " ".join(set(map(_slot, fields)))


@lru_cache(4096)
def _is_sound(layout: tuple[str, ...]) -> bool:
    """On the wire a second value for a singular field wins, where in text it is an error."""
    slots = " ".join(layout).split()
    return len(slots) == len(set(slots))


class TextEncoder:
    def __init__(self, progress: Progress = lambda stage, share: None) -> None:
        self.progress = progress
        self.skipped: set[str] = set()
        self.node_runs: list[list[NodeRow]] = []
        self._encoders: dict[tuple[str, int], _MessageEncoder] = {}

    def encoder(self, message: schema.Descriptor, depth: int) -> _MessageEncoder:
        key = message.full_name, depth
        if key not in self._encoders:
            self._encoders[key] = _MessageEncoder(self, message, depth)
        return self._encoders[key]

    def encode(self, text: bytes | bytearray, message_name: str) -> bytes:
        """`text` must be valid UTF-8."""
        try:
            return self.encoder(schema.descriptor(message_name), 0).encode(text)
        finally:
            # The encoders refer to each other, and hold as much memory as the text.
            for encoder in self._encoders.values():
                encoder.clear()
