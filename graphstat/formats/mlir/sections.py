"""The parts of an MLIR file: the chunks of a test, or the dumps of a log."""

import re
from typing import NamedTuple

from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.formats.mlir.scanner import GAP
from graphstat.formats.reading import Refused, Unreadable

_DIVIDER = re.compile(r"// (?:-----|\*\*\* IR Dump)[^\n]*+")
_PASS = re.compile(r"IR Dump ((?:After|Before) [^\s:({]*)")
_BLANK = re.compile(GAP)


class Part(NamedTuple):
    number: int
    """From 1."""
    title: str | None
    """In a log, the pass that it comes before or after."""
    start: int
    end: int


def find_parts(text: str) -> list[Part]:
    dividers = [found for found in _DIVIDER.finditer(text) if _starts_line(text, found.start())]
    starts = [int(text.startswith("\ufeff")), *(found.end() for found in dividers)]
    ends = [*(found.start() for found in dividers), len(text)]
    titles = [None, *((title := _PASS.search(found[0])) and title[1] for found in dividers)]
    stretches = [own for own in zip(titles, starts, ends, strict=True) if not _BLANK.fullmatch(text, own[1], own[2])]
    return [Part(number, *stretch) for number, stretch in enumerate(stretches, start=1)]


def _starts_line(text: str, position: int) -> bool:
    return not text[max(position - 80, 0) : position].rpartition("\n")[2].strip(" \t\ufeff")


def choose(parts: list[Part], section: int | str | None) -> tuple[list[Part], list[Diagnostic]]:
    """With a note on what was chosen. A log repeats the program, so by default only its last dump is read."""
    if not parts:
        raise Unreadable("is empty: it has only comments")
    if isinstance(section, int):
        if not 1 <= section <= len(parts):
            raise Refused(f"has sections 1 to {len(parts):,}, and no section {section}")
        return [parts[section - 1]], []
    if section or len(parts) == 1:
        return parts, []
    if title := parts[-1].title:
        return parts[-1:], [diagnostic("last-section", len(parts), title)]
    return parts, [diagnostic("all-sections", len(parts))]
