"""The hot loop of the text reader: nodes as protobuf's printer writes them.

A node's name and inputs are its own, but its tail of device and attrs mostly repeats. So only the distinct tails are
encoded. The nodes themselves are kept as rows, and in the wire bytes one stand-in takes the place of each run of them.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from graphstat.formats import schema, wire
from graphstat.formats.reading import Encoded, NodeRow

_STRING = rb'"([^"\\\n]*+)"'
# The field numbers on the way from a node to a string in an attr.
_ATTR, _KEY, _VALUE, _LIST, _BYTES = 5, 1, 2, 1, 2
_NOTHING: Encoded = (b"", "")


def _line(depth: int) -> bytes:
    return rb"\r?\n" + b"  " * depth


class NodeReader(dict[bytes, bytes | None]):
    """As a dict, it maps each tail met so far to its encoding, or to None if it needs the general path."""

    def __init__(
        self,
        field: schema.Descriptor,
        depth: int,
        runs: list[list[NodeRow]],
        encode_tail: Callable[[bytes], bytes | None],
    ) -> None:
        self._field_number = field.number
        self._runs = runs
        self._encode_tail = encode_tail
        line = _line(depth + 1)
        inputs = rb'((?:%sinput: "[^"\\\n]*+")*+)' % line
        head = [field.name.encode(), rb" \{", line, b"name: ", _STRING, line, b"op: ", _STRING, inputs]
        self._match_head = re.compile(b"".join(head)).match

    def __missing__(self, tail: bytes) -> bytes | None:
        self[tail] = encoded = self._encode_tail(tail)
        return encoded

    def encode(self, pieces: Iterable[bytes], encode_other: Callable[[bytes], Encoded]) -> Iterator[Encoded]:
        """One encoding for each piece."""
        run: list[NodeRow] = []
        match_head = self._match_head
        for piece in pieces:
            head = match_head(piece)
            tail = head and self[piece[head.end() :]]
            if head is None or tail is None:
                run = []
                yield encode_other(piece)
                continue
            name, op, input_lines = head.groups()
            inputs = tuple(input_lines.decode().split('"')[1::2]) if input_lines else ()
            run.append((name.decode(), op, inputs, tail))
            yield self._stand_in(run) if len(run) == 1 else _NOTHING

    def _stand_in(self, run: list[NodeRow]) -> Encoded:
        self._runs.append(run)
        node = wire.tag(schema.RUN_NUMBER, wire.VARINT) + wire.varint(len(self._runs))
        return wire.delimited(self._field_number, node), ""


def string_attr_encoder(depth: int) -> Callable[[bytes], bytes | None]:
    """For an attr that is one string, or a list of one. These name other nodes and variables, so they seldom repeat."""
    outer, middle, inner, innermost = map(_line, range(depth, depth + 4))
    plain = b"s: " + _STRING
    listed = rb"list \{" + innermost + plain + inner + rb"\}"
    value = rb"value \{" + inner + b"(?:" + plain + b"|" + listed + b")" + middle + rb"\}"
    match_attr = re.compile(rb"attr \{" + middle + b"key: " + _STRING + middle + value + outer + rb"\}\r?").fullmatch

    def encode(piece: bytes) -> bytes | None:
        attr = match_attr(piece)
        if attr is None:
            return None
        key, string, item = attr.groups()
        value = wire.delimited(_BYTES, string) if item is None else wire.delimited(_LIST, wire.delimited(_BYTES, item))
        return wire.delimited(_ATTR, wire.delimited(_KEY, key) + wire.delimited(_VALUE, value))

    return encode
