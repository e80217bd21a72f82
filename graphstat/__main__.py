"""The process around the command line."""

import gc
import io
import os
import signal
import sys
from typing import Any


class _Notes(io.FileIO):
    """Notes that can't be written are lost. They must not change the result or the exit code."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def _reopen_standard_streams() -> None:
    """So that a fault in one is an OSError with a message, or doesn't matter."""
    # A closed one is opened the wrong way round, so that using it fails and no other file gets its number.
    for stream, mode in ((sys.stdin, os.O_WRONLY), (sys.stdout, os.O_RDONLY), (sys.stderr, os.O_RDONLY)):
        if stream is None:
            os.open(os.devnull, mode)
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    # Always with a buffer: without one, a write may stop short and not say so.
    sys.stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    notes = io.BufferedWriter(_Notes(2, "w", closefd=False))
    sys.stderr = io.TextIOWrapper(notes, errors="backslashreplace", line_buffering=True)


def main() -> None:
    # A closed pipe or Ctrl-C ends the process at once and quietly, as it does other Unix tools.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    _reopen_standard_streams()
    # A graph is millions of objects that all live to the end: neither search them for cycles nor free them.
    gc.disable()
    from graphstat.cli.main import run

    code = run(sys.argv[1:])
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    main()
