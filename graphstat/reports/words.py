"""Numbers as people read them."""

import re
from itertools import accumulate

from graphstat.errors import shorten

_LONGEST_FORMULA = 100


def count(number: int | None) -> str:
    return "?" if number is None else f"{number:,}"


def counted(number: int | None, noun: str) -> str:
    if number is None:
        return f"an unknown number of {noun}s"
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(nbytes: int | None) -> str:
    if nbytes is None:
        return "?"
    for power, unit in ((4, "TiB"), (3, "GiB"), (2, "MiB"), (1, "KiB")):
        if nbytes >= 1024**power:
            return f"{nbytes / 1024**power:,.1f} {unit}"
    return f"{nbytes} B"


def percent(part: float, whole: float) -> str:
    """Never 0% for something, nor 100% for less than everything."""
    share = part / whole if whole else 0
    return "<0.1%" if 0 < share < 0.0005 else ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def formula(text: str) -> str:
    """Cut to its leading terms, if it is too long to read."""
    terms = re.split(r" (?=[-+] )", text)
    lengths = accumulate(len(term) + 1 for term in terms)
    kept = [term for term, length in zip(terms, lengths, strict=True) if length <= _LONGEST_FORMULA]
    return text if kept == terms else f"{' '.join(kept)} + ..." if kept else shorten(terms[0], _LONGEST_FORMULA)
