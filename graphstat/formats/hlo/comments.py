"""The comments of HLO's text."""

import re

from graphstat.formats.hlo.grammar import STRING

_OPENER = re.compile("/[/*]")
_WHOLE_STRINGS = re.compile(rf'(?:[^"]++|{STRING})*+')
_STRING_OR_COMMENT = re.compile(rf"{STRING}|//[^\n]*+|/\*(?s:.*?)\*/|(?s:.*+)")


def without_comments(content: str) -> str:
    """Each becomes spaces, as does a BOM, so that every offset stays as it is in the file."""
    position = int(content.startswith("\ufeff"))
    parts = [" " * position]
    while opener := _OPENER.search(content, position):
        start = _end_of(_WHOLE_STRINGS.match(content, position, opener.start()))
        end = _end_of(_STRING_OR_COMMENT.match(content, start))
        is_comment = start == opener.start()
        parts.append(content[position:start] + " " * (end - start) if is_comment else content[position:end])
        position = end
    return "".join([*parts, content[position:]])


def _end_of(found: re.Match[str] | None) -> int:
    assert found  # both patterns match the empty text
    return found.end()
