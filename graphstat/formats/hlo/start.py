"""Knows HLO by how a file starts. The readers are slow to import, so that is left until one is needed."""

import re

from graphstat.formats.source import Source
from graphstat.ir.graph import Graph

# After any comments, a header, or a computation with the start of its first instruction.
_TEXT = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s++|//.*+|/\*(?s:.*?)\*/)*+(?:HloModule\s|ENTRY\s|%?[\w.-]++\s*+(?:\((?>.*?\)\s*+->).*?)?\{"
    rb"(?:\s++|//.*+)*+(?:ROOT\s++)?%?[\w.-]++\s*+=\s*+[(\s]*+\w++\[)"
)
_SIZE = rb"[\x80-\xff]*+[\0-\x7f]"
_NAME = _SIZE + rb"[ -~\x80-\xff]++"
# In both protos, the groups are the messages around the module. It starts with its name and that of its entry.
_BINARY = re.compile(rb"(\n%b)?(\n%b)?\n%b\x12%b\x1a%b\n%b\x12" % (_SIZE, _SIZE, _NAME, _NAME, _SIZE, _NAME))
_TEXT_PROTO = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s++|#.*+)*+(hlo\s*+:?\s*+\{\s*+)?"
    rb'(?:(hlo_module)\s*+:?\s*+\{|name\s*+:\s*+"[^"]*+"\s*+entry_computation_name\b)'
)


def read_if_hlo(source: Source, head: bytes) -> Graph | None:
    binary = _BINARY.match(head)
    if found := binary or _TEXT_PROTO.match(head):
        from graphstat.formats.hlo import proto

        wrappers = sum(map(bool, found.groups()))
        return proto.read(source.read(0, source.size), wrappers) if binary else proto.read_text(source.text(), wrappers)
    if _TEXT.match(head):
        from graphstat.formats.hlo import text

        return text.read(source.text())
    return None
