"""A GraphDef, MetaGraph, SavedModel or function in text format."""

import re
from itertools import chain

from graphstat.formats.reading import CONTAINERS, Parsed, Progress, Unreadable
from graphstat.formats.source import Source
from graphstat.formats.tensorflow import schema, text_skim
from graphstat.formats.tensorflow.text_tuned import TextEncoder

_FIRST_NAME = re.compile(rb"(?:\s++|#[^\n]*+)*+(\w{0,99})")
_TOP_LEVEL_NAME = re.compile(rb"^\w+", re.MULTILINE)


def read(source: Source, progress: Progress) -> Parsed:
    with source.open() as file:
        skimmed = text_skim.skim(file, source.size, progress)
    encoder = TextEncoder(progress)
    name = _message_name(skimmed.text)
    try:
        data = encoder.encode(_checked_utf8(skimmed.text), name)
    except Unreadable as error:
        error.offset = skimmed.file_offset(error.offset or 0)
        raise

    def read_span(offset: int, size: int) -> bytes:
        try:
            return TextEncoder().encode(_checked_utf8(source.read(offset, size)), "TensorProto")
        except Unreadable as error:
            raise Unreadable(f"this constant's values are damaged: {error.reason}", offset) from None

    return Parsed(CONTAINERS[name], name, data, read_span, frozenset(encoder.skipped), node_runs=encoder.node_runs)


def _message_name(text: bytearray) -> str:
    """The containers share no field name, so the first known one decides."""
    containers = {field.name.encode(): name for name in CONTAINERS for field in schema.descriptor(name).fields}
    del containers[b"attr"]  # many other messages have one
    first = _FIRST_NAME.match(text)
    names = chain([first[1]] if first else [], (match[0] for match in _TOP_LEVEL_NAME.finditer(text)))
    return next((containers[name] for name in map(bytes, names) if name in containers), "GraphDef")


def _checked_utf8(text: text_skim.Text) -> text_skim.Text:
    try:
        if not text.isascii():
            text.decode()
    except UnicodeDecodeError as error:
        raise Unreadable("the text is not UTF-8; save it as UTF-8", error.start) from None
    return text
