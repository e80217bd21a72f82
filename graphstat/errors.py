"""The one exception that graphstat raises on purpose."""

from collections.abc import Iterable


class GraphstatError(Exception):
    """An expected failure. The message says where, what, and what to try."""


def shorten(text: str, limit: int = 120) -> str:
    """Cut text that came from a file, so that a message stays short."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def suggestions(name: str, known: Iterable[str]) -> str:
    """A sentence with the nearest names, or nothing."""
    import difflib  # slow to import

    wanted = name.lower()[:200]
    pairs = {wanted[start : start + 2] for start in range(len(wanted))}
    # difflib is too slow for a large graph, so a count of shared letter pairs picks its candidates.
    lowered = [(other.lower(), other) for other in known]
    ranked = sorted(lowered, key=lambda both: (-sum(map(both[0].__contains__, pairs)), abs(len(both[0]) - len(wanted))))
    scored = [
        (difflib.SequenceMatcher(None, wanted, lower[:200]).ratio() + 0.5 * (wanted in lower), other)
        for lower, other in ranked[:200]
    ]
    nearest = [shorten(other) for score, other in sorted(scored, key=lambda both: -both[0])[:3] if score > 0.5]
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""
