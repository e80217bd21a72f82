"""The commands' notes and advice, for someone who has the page and no command line."""

import re
from collections.abc import Iterable

from graphstat.render.cells import printable

_ASIDE = re.compile(r" \(here, --[^)]*\)")
_COMMAND_LINE = re.compile(r"(?<![\w-])--[a-z]|\bgraphstat [a-z]+ (?:lists|says)|TF_DUMP_GRAPH_PREFIX")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z-]|graphstat )")


def for_a_reader(text: str) -> str:
    """Without the sentences that name a flag or a command."""
    sentences = _SENTENCE_END.split(_ASIDE.sub("", text))
    return printable(" ".join(sentence for sentence in sentences if not _COMMAND_LINE.search(sentence)))


def notes_for_a_reader(notes: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(for_a_reader, notes))))
