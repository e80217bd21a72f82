"""Remembers what a real tool said of each input, and goes on after an input that makes the tool abort.

The answers are kept in build/*.sqlite. Delete those after a change to how a tool is called.
"""

import hashlib
import os
import pickle
import sqlite3
import tempfile
import traceback
from pathlib import Path

BUILD = Path(__file__).parent.parent / "build"


class Refusals:
    def __init__(self, tool):
        BUILD.mkdir(exist_ok=True)
        self._database = sqlite3.connect(BUILD / f"{tool}.sqlite", isolation_level=None, timeout=60)
        self._database.executescript(
            "pragma synchronous = 0; create table if not exists tries (key primary key, error)"
        )

    def of(self, text, attempt):
        """The error, or "" if there is none. `text` stands for the input."""
        key = hashlib.sha256(text).hexdigest()
        if known := self._database.execute("select error from tries where key = ?", [key]).fetchone():
            return known[0]
        self._database.execute("insert into tries values (?, 'The process died.')", [key])
        try:
            attempt()
            error = ""
        except Exception as raised:
            error = f"{type(raised).__name__}: {raised}"[:3000]
        self._database.execute("update tries set error = ? where key = ?", [error, key])
        return error


def in_processes(work, jobs):
    """work(job) for each, in a process of its own, and again if that dies. What they print goes to build/tools.log."""
    BUILD.mkdir(exist_ok=True)
    waiting, running, results = list(enumerate(jobs))[::-1], {}, {}
    with open(BUILD / "tools.log", "w") as log, tempfile.TemporaryDirectory() as folder:
        while waiting or running:
            if waiting and len(running) < os.cpu_count():
                number, job = waiting.pop()
                running[_start(work, job, log, Path(folder, str(number)))] = number, job
                continue
            child, status = os.wait()
            number, job = running.pop(child)
            if os.WIFSIGNALED(status):
                waiting.append((number, job))
            elif status:
                raise SystemExit("See the end of build/tools.log.")
            else:
                results[number] = pickle.loads(Path(folder, str(number)).read_bytes())
    return [results[number] for number in sorted(results)]


def _start(work, job, log, result):
    if child := os.fork():
        return child
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    try:
        result.write_bytes(pickle.dumps(work(job)))
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def batches(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]
