"""The hot loop of the text reader: nodes that start with their name, op and inputs, as protobuf's printers have it.

That head is a node's own, but its tail of device and attrs mostly repeats. So only the distinct tails are encoded.
The nodes themselves are kept in columns, and in the wire bytes one stand-in takes the place of each run of them.
Attrs that hold a name, such as a colocation or a variable's shared_name, would make most tails differ. So a
colocation and the strings are left blank there, and kept beside the tail.
"""

import os
import re
from collections.abc import Callable
from functools import cache
from itertools import takewhile
from sys import intern

from graphstat.formats.reading import NodeRun, NodeTail, SharedTail
from graphstat.formats.tensorflow import schema, wire
from graphstat.formats.tensorflow.text_skim import Text

_MIN_WINDOW, _MAX_WINDOW = 2**13, 2**17

_PLAIN = rb'[^"\\\n]*+'
_HEAD = rb'(NAME\s*+:?\s*+\{\s*+name:\s*+"(%b)"\s*+op:\s*+"(%b)"((?:\s*+input:\s*+"%b")*+))' % ((_PLAIN,) * 3)
_COLOCATION = re.compile(rb'"(loc:@%b)"' % _PLAIN)
_STRING_ATTR = re.compile(rb'("\w++")(\s*+value\s*+:?\s*+\{\s*+s:\s*+")(%b)(?=")' % _PLAIN)
_BLANK = os.urandom(12).hex().encode()  # so that no file has it
_BLANK_STRING = b's: "%b"' % _BLANK
_BLANK_COLOCATION = b"list { %b }" % _BLANK_STRING


class NodeReader(dict[bytes, NodeTail]):
    """As a dict, it maps the text of a tail to its encoding. That is None if the text isn't one whole tail."""

    def __init__(self, name: bytes, number: int, runs: list[NodeRun], encode: Callable[[bytes], bytes | None]) -> None:
        self._head = re.compile(_HEAD.replace(b"NAME", name))
        self._field_number = number
        self._runs = runs
        self._encode = cache(encode)
        self._without_colocation = cache(self._blank_colocation)
        self._has_attr = cache(self._find_attr)
        self._window = _MIN_WINDOW

    def read(self, text: Text, start: int) -> tuple[bytes, int] | None:
        """The stand-in for the run of nodes that starts here, and where it ends. None if this node starts no run."""
        if not self._head.match(text, start):
            return None
        parts = self._head.split(text[start : start + self._window])
        # What looks like the next head is one if the text before it is a whole tail. The window may cut off the last.
        tails = list(takewhile(bool, map(self.__getitem__, parts[5:-1:5])))
        heads, names, ops, inputs, written = (parts[column : 5 * len(tails) + 1 : 5] for column in range(1, 6))
        size = sum(map(len, heads + written))
        self._window = min(max(2 * size, _MIN_WINDOW), _MAX_WINDOW)  # small for small functions
        if not tails:
            return None
        run = NodeRun(
            names=list(map(bytes.decode, names)),
            ops=list(map(intern, map(bytes.decode, ops))),
            inputs=[tuple(own.decode().split('"')[1::2]) for own in inputs],
            tails=tails,
        )
        self._runs.append(run)
        stand_in = wire.tag(schema.RUN_NUMBER, wire.VARINT) + wire.varint(len(self._runs))
        return wire.delimited(self._field_number, stand_in), start + size

    def __missing__(self, written: bytes) -> NodeTail | None:
        parts = _COLOCATION.split(written)
        if len(parts) == 3 and (shared := self._without_colocation(parts[0], parts[2])):
            return shared, parts[1]
        shared = self._without_strings(written)
        return shared and self.setdefault(written, (shared, None))

    def _blank_colocation(self, before: bytes, after: bytes) -> SharedTail | None:
        shared = self._without_strings(before + b'"%b"' % _BLANK + after)
        return shared if shared and self._has_attr(shared[0], b"_class", _BLANK_COLOCATION) else None

    def _without_strings(self, written: bytes) -> SharedTail | None:
        parts = _STRING_ATTR.split(written)
        keys, strings = [quoted[1:-1] for quoted in parts[1::4]], parts[3::4]
        parts[3::4] = [_BLANK] * len(keys)
        encoded = self._encode(b"".join(parts))
        if encoded and len(set(keys)) == len(keys) and all(self._has_attr(encoded, key, _BLANK_STRING) for key in keys):
            return encoded, tuple(zip(map(intern, map(bytes.decode, keys)), strings, strict=True))
        encoded = self._encode(written)
        return None if encoded is None else (encoded, ())

    def _find_attr(self, encoded: bytes, key: bytes, value: bytes) -> bool:
        """A pattern may have found its text in a comment, in a string, in a nested attr or in one that is repeated."""
        attr = self._encode(b'attr { key: "%b" value { %b } } }' % (key, value))
        return attr is not None and attr in encoded and encoded.count(wire.delimited(1, key)) == 1
