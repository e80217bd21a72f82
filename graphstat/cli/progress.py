"""A status line on a terminal, for work that takes more than a moment."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_DELAY, _INTERVAL = 0.7, 0.2
_BAR = 20


class Status:
    def __init__(self) -> None:
        self.text = "working"

    def update(self, stage: str, share: float | None = None) -> None:
        self.text = stage if share is None else f"{stage} [{'#' * int(share * _BAR):{_BAR}}] {share:.0%}"

    @contextmanager
    def shown(self) -> Iterator[None]:
        if not sys.stderr.isatty():
            yield
            return
        finished = threading.Event()
        ticker = threading.Thread(target=self._tick, args=[finished], daemon=True)
        ticker.start()
        try:
            yield
        finally:
            finished.set()
            ticker.join()

    def _tick(self, finished: threading.Event) -> None:
        started, width = time.monotonic(), 0
        while not finished.wait(_INTERVAL if width else _DELAY):
            line = f"{self.text} ({time.monotonic() - started:.0f} s)"
            width = max(width, len(line))
            print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)


status = Status()
