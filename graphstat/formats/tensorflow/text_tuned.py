"""Text to wire bytes, in any layout, and many times faster than the library.

Most fields of a graph repeat, blocks among them, so each distinct one is encoded once. A field in a spelling that
isn't known here goes to the library. If that refuses it, the library reads on from the top level, and says why.
"""

import codecs
import re
import struct
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import NamedTuple, TypeAlias

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message_factory import GetMessageClass

from graphstat.formats.reading import NodeRun, Progress, Unreadable
from graphstat.formats.tensorflow import schema, text_library, wire
from graphstat.formats.tensorflow.text_nodes import NodeReader
from graphstat.formats.tensorflow.text_skim import GAP, STRING, Text, end_of
from graphstat.formats.tensorflow.wire import varint

_MAX_TUNED_DEPTH = 20  # each level can repeat a failed parse, so this bounds the waste
_MAX_REMEMBERED_BYTES, _MAX_REMEMBERED_FIELDS = 2**12, 2**15

_SEPARATOR = re.compile(rb"(?:%b[,;])?" % GAP)
_CLOSER = re.compile(rb"%b\}%b%b" % (GAP, _SEPARATOR.pattern, GAP)).match
_USUAL_STRING = rb""""(?:[^"\\\n]++|\\[0-3][0-7][0-7]|\\[nrt"'\\]|\\x[0-9a-f]{2})*+"(?!%b["'])""" % GAP
_SCALAR = rb"([-+.\w]++|%b)|%b(?:%b%b)*+" % (_USUAL_STRING, STRING, GAP, STRING)  # other strings aren't captured
# The rest of a shallow block. It is blind to strings and comments, so only a guess, by which to look the block up.
_BLOCK = reduce(lambda inner, _: rb"[^{}]*+(?:\{%b[^{}]*+)*+\}" % inner, range(5), rb"[^{}]*+\}")
_VALUE = rb":\s*+(?:%b)|:?\s*+([{<\[])(?:(?<=\{)%b)?" % (_SCALAR, _BLOCK)
_FIELD = re.compile(rb"%b(\w++)\s*+(?:%b)%b%b" % (GAP, _VALUE, _SEPARATOR.pattern, GAP)).match
_INTEGER = re.compile(rb"0|-?[1-9]\d{0,18}").fullmatch
_FLOAT = re.compile(rb"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?").fullmatch

_INTEGER_RANGES = {
    FieldDescriptor.TYPE_INT32: range(-(2**31), 2**31),
    FieldDescriptor.TYPE_INT64: range(-(2**63), 2**63),
    FieldDescriptor.TYPE_UINT32: range(2**32),
    FieldDescriptor.TYPE_UINT64: range(2**64),
}
_FLOAT_FORMS = {FieldDescriptor.TYPE_FLOAT: (wire.FIXED32, "<f"), FieldDescriptor.TYPE_DOUBLE: (wire.FIXED64, "<d")}

Encoded: TypeAlias = tuple[bytes, tuple[str, ...]]
"""A field's wire bytes, and its slots."""
ScalarEncoder: TypeAlias = Callable[[bytes], bytes | None]
"""Encodes a field from the text of its value, or gives None to leave it to the library."""


def _scalar_encoder(field: schema.Descriptor) -> ScalarEncoder:
    if field.type in (field.TYPE_STRING, field.TYPE_BYTES):
        return partial(_encode_string, field)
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
    return lambda text: tag + varint(words[text]) if text in words else None


def _encode_string(field: schema.Descriptor, text: bytes) -> bytes | None:
    if not text.startswith(b'"'):
        return None
    value = codecs.escape_decode(text[1:-1])[0]
    is_valid = field.type == field.TYPE_BYTES or value.decode(errors="replace").encode() == value
    return wire.delimited(field.number, value) if is_valid else None


class _Field(NamedTuple):
    number: int
    slots: tuple[str, ...]
    """What it sets that may be set only once: itself, or its oneof."""
    message: schema.Descriptor | None
    encode_scalar: ScalarEncoder


_UNKNOWN = _Field(0, (), None, lambda text: None)


@cache
def _fields(message: schema.Descriptor) -> dict[bytes, _Field]:
    fields = {}
    for field in message.fields:
        slots = () if schema.is_repeated(field) else ((field.containing_oneof or field).name,)
        fields[field.name.encode()] = _Field(field.number, slots, field.message_type, _scalar_encoder(field))
    return fields


class _MessageEncoder:
    """Encodes one type of message at one depth."""

    def __init__(self, owner: "TextEncoder", message: schema.Descriptor, depth: int) -> None:
        self.owner, self.message, self.depth = owner, message, depth
        self.fields = _fields(message)
        self.remembered: dict[bytes, Encoded] = {}
        self.by_library = cache(self._by_library)
        self.node_readers = {
            name: NodeReader(name, field.number, owner.node_runs, owner.encoder(field.message, depth + 1).encode_tail)
            for name, field in self.fields.items()
            if field.message and field.message.name == "NodeDef"
        }

    def encode(self, text: Text, start: int, slots: tuple[str, ...] = ()) -> tuple[bytes, int]:
        """The fields that follow each other from the start, and where they end. None are read if two conflict."""
        parts, position = [], start
        while found := _FIELD(text, position):
            if encoded := self.remembered.get(found[0]):
                position = found.end()
            else:
                try:
                    encoded, position = self._field(text, found)
                except Unreadable:
                    if self.depth:
                        raise
                    break
            parts.append(encoded[0])
            for slot in encoded[1]:
                if slot in slots:  # on the wire the second value would win, where in text it is an error
                    return b"", start
                slots += (slot,)
        return b"".join(parts), position

    def encode_tail(self, tail: bytes) -> bytes | None:
        """What follows a node's inputs. None unless it ends with that node's closing brace."""
        try:
            encoded, end = self.encode(tail, 0, ("name", "op"))
        except Unreadable:
            return None
        closer = _CLOSER(tail, end)
        return encoded if closer and closer.end() == len(tail) else None

    def _field(self, text: Text, found: re.Match[bytes]) -> tuple[Encoded, int]:
        """Its encoding, and where the next field starts."""
        name, value, bracket = found.groups(b"")
        if name in self.node_readers and (run := self.node_readers[name].read(text, found.start(1))):
            self.owner.progress("parsing", found.start() / len(text))
            return (run[0], ()), run[1]
        field = self.fields.get(name, _UNKNOWN)
        part, end = self._block(text, field, found) if bracket else (field.encode_scalar(value), found.end())
        if part is None:
            part = self.by_library(bytes(text[found.start() : end]))
        has_room = end - found.start() < _MAX_REMEMBERED_BYTES and len(self.remembered) < _MAX_REMEMBERED_FIELDS
        if has_room and end == found.end():
            self.remembered[found[0]] = part, field.slots
        return (part, field.slots), end

    def _block(self, text: Text, field: _Field, found: re.Match[bytes]) -> tuple[bytes | None, int]:
        if field.message and found[3] == b"{" and self.depth < _MAX_TUNED_DEPTH:
            inner, end = self.owner.encoder(field.message, self.depth + 1).encode(text, found.end(3))
            if closer := _CLOSER(text, end):
                return wire.delimited(field.number, inner), closer.end()
        return None, end_of(_SEPARATOR, text, text_library.end_of_brackets(text, found.start(3)))

    def _by_library(self, piece: bytes) -> bytes:
        message = GetMessageClass(self.message)()
        self.owner.skipped |= text_library.parse(piece, message, self.depth)
        return bytes(message.SerializeToString(deterministic=True))


class TextEncoder:
    def __init__(self, progress: Progress = lambda stage, share: None) -> None:
        self.progress = progress
        self.skipped: set[str] = set()
        self.node_runs: list[NodeRun] = []
        self.encoder = cache(partial(_MessageEncoder, self))

    def encode(self, text: Text, message_name: str) -> bytes:
        """`text` must be valid UTF-8."""
        encoded, end = self.encoder(schema.descriptor(message_name), 0).encode(text, 0)
        self.encoder.cache_clear()  # they refer back to this, so their memory would wait for the cycle collector
        if end == len(text):
            return encoded
        message = schema.message_class(message_name).FromString(encoded)
        self.skipped |= text_library.parse(bytes(text[end:]), message, 0, end)
        return bytes(message.SerializeToString(deterministic=True))
