"""The name that a location gives an op, and its line in the user's program."""

import re
from collections.abc import Mapping

from graphstat.formats.mlir.scanner import GAP, STRING, as_name
from graphstat.formats.stack_traces import users_line

# A string that a line number follows is a file's name. What `fused` has in angle brackets is no location.
_PART = re.compile(rf"//.*|{STRING}{GAP}:{GAP}\d|<[^>]*>|({STRING})|(#[\w$.-]+)")
_FRAME = re.compile(rf"//.*|({STRING}){GAP}:{GAP}(\d+)|<[^>]*>|{STRING}|(#[\w$.-]+)")
_MAX_ALIAS_DEPTH = 50


class Locations:
    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._of_alias: dict[str, str] = {}
        self._line_of_alias: dict[str, str | None] = {}

    def line(self, location: str, depth: int = 0) -> str | None:
        """A call site lists the callee first, so the first frame of the user's is the innermost."""
        for part in _FRAME.finditer(location):
            file, number, alias = part.groups()
            if alias and alias not in self._line_of_alias and depth < _MAX_ALIAS_DEPTH:
                self._line_of_alias[alias] = None  # in case it names itself
                self._line_of_alias[alias] = self.line(self._aliases.get(alias, ""), depth + 1)
            if found := users_line([(as_name(file), number)]) if file else self._line_of_alias.get(alias):
                return found
        return None

    def name(self, location: str, depth: int = 0) -> str:
        """The first name in it. Empty if there is none."""
        for part in _PART.finditer(location):
            string, alias = part.groups()
            if alias and alias not in self._of_alias and depth < _MAX_ALIAS_DEPTH:
                self._of_alias[alias] = ""  # in case it names itself
                self._of_alias[alias] = self.name(self._aliases.get(alias, ""), depth + 1)
            name = as_name(string) if string else self._of_alias.get(alias, "")
            # TensorFlow writes the op's type as "Add:", and then the node as "name@function".
            if name and not name.endswith(":"):
                return name.partition("@")[0] or name
        return ""
