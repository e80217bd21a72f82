"""The hot loop of the text reader: nodes as protobuf's printer writes them.

A node's name and inputs are its own, but its tail of device and attrs mostly repeats. So only the distinct tails are
encoded. The nodes themselves are kept as rows, and in the wire bytes one stand-in takes the place of each run of them.
The name in a colocation attr would make most tails differ, so it is left blank there and kept in the row.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from sys import intern

from graphstat.formats.reading import Encoded, NodeRow
from graphstat.formats.tensorflow import schema, wire

_NOTHING: Encoded = (b"", "")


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
        line = rb"\r?\n" + b"  " * (depth + 1)
        head = rb'%b \{%bname: "[^"]*+"%bop: "[^"]*+"(?:%binput: "[^"]*+")*+' % (field.name.encode(), line, line, line)
        self._match_head = re.compile(head).match
        attr_lines = [b"attr {", b'  key: "_class"', b"  value {", b"    list {", b'      s: "']
        self._colocation_start = b"".join(b"\n" + b"  " * (depth + 1) + line for line in attr_lines)
        # A plain name that is the only one in its list, with no second such attr after it.
        self._match_colocation = re.compile(rb'([^"\\\n]++)(?="\n +\}(?!.*"_class"))', re.DOTALL).match

    def __missing__(self, tail: bytes) -> bytes | None:
        self[tail] = encoded = self._encode_tail(tail)
        return encoded

    def encode(self, pieces: Iterable[bytes], encode_other: Callable[[bytes], Encoded]) -> Iterator[Encoded]:
        """One encoding for each piece."""
        run: list[NodeRow] = []
        match_head = self._match_head
        for piece in pieces:
            match = match_head(piece)
            head = match[0].decode() if match else ""
            strings = head.split('"')[1::2]
            written, colocation = self._without_colocation(piece[match.end() :]) if match else (b"", None)
            # To look for escapes and line breaks afterwards is much quicker than to keep them out of the pattern.
            if not match or "\\" in head or head.count("\n") != len(strings) or (tail := self[written]) is None:
                run = []
                yield encode_other(piece)
                continue
            run.append((strings[0], intern(strings[1]), tuple(strings[2:]), tail, colocation))
            yield self._stand_in(run) if len(run) == 1 else _NOTHING

    def _without_colocation(self, tail: bytes) -> tuple[bytes, bytes | None]:
        before, start, after = tail.partition(self._colocation_start)
        name = self._match_colocation(after) if start else None
        return (before + start + after[name.end() :], name[1]) if name else (tail, None)

    def _stand_in(self, run: list[NodeRow]) -> Encoded:
        self._runs.append(run)
        node = wire.tag(schema.RUN_NUMBER, wire.VARINT) + wire.varint(len(self._runs))
        return wire.delimited(self._field_number, node), ""
