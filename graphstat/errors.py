"""The one exception that graphstat raises on purpose."""

from collections.abc import Iterable


class GraphstatError(Exception):
    """An expected failure. The message says where, what, and what to try."""


class TooLarge(GraphstatError):
    """A graph's calls can't be inlined, so it has no view but the file."""


def require_choice(option: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise GraphstatError(f"{option} must be one of {', '.join(choices)}, not {value}.")


def require_depth(depth: int) -> None:
    if depth < 1:
        raise GraphstatError("The depth must be at least 1.")


def shorten(text: str, limit: int = 120) -> str:
    """Cut text that came from a file, so that a message stays short."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def suggestions(name: str, known: Iterable[str]) -> str:
    """A sentence with the nearest names, or nothing."""
    import difflib  # slow to import

    wanted = name.lower()[:200]
    pairs = {wanted[start : start + 2] for start in range(len(wanted))}
    # difflib is too slow for a large graph, so a count of shared letter pairs picks its candidates.
    lowered = {other: other.lower() for other in known}

    def rough_distance(other: str) -> tuple[int, int]:
        return -sum(map(lowered[other].__contains__, pairs)), abs(len(other) - len(wanted))

    def likeness(other: str) -> float:
        return difflib.SequenceMatcher(None, wanted, lowered[other][:200]).ratio() + 0.5 * (wanted in lowered[other])

    candidates = sorted(lowered, key=rough_distance)[:200]
    nearest = [shorten(other) for other in sorted(candidates, key=likeness, reverse=True)[:3] if likeness(other) > 0.5]
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""
