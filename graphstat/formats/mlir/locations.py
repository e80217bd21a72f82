"""The name that a location gives an op."""

import re
from collections.abc import Mapping

from graphstat.formats.mlir.scanner import GAP, STRING, as_name

# A string that a line number follows is a file's name. What `fused` has in angle brackets is no location.
_PART = re.compile(rf"//.*|{STRING}{GAP}:{GAP}\d|<[^>]*>|({STRING})|(#[\w$.-]+)")
_MAX_ALIAS_DEPTH = 50


class LocationNames:
    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._of_alias: dict[str, str] = {}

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
