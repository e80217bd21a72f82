"""The standard streams, set up so that a fault in one is an OSError with a message, or doesn't matter."""

import io
import os
import sys
from typing import Any


class _Notes(io.FileIO):
    """Notes that can't be written are lost. They must not change the result or the exit code."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def reopen_standard_streams() -> None:
    # A closed one is opened the wrong way round, so that using it fails and no other file gets its number.
    for stream, mode in ((sys.stdin, os.O_WRONLY), (sys.stdout, os.O_RDONLY), (sys.stderr, os.O_RDONLY)):
        if stream is None:
            os.open(os.devnull, mode)
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    # Always with a buffer: without one, a write may stop short and not say so.
    sys.stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    notes = io.BufferedWriter(_Notes(2, "w", closefd=False))
    sys.stderr = io.TextIOWrapper(notes, errors="backslashreplace", line_buffering=True)
