"""What only a real process shows: pipes, terminals and signals."""

import contextlib
import gzip
import json
import os
import signal
import subprocess
import sys

import pytest

from tests.build import SAMPLES, node, placeholder

pty = pytest.importorskip("pty")
GRAPHSTAT = [sys.executable, "-m", "graphstat"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def test_gzip_on_standard_input():
    data = gzip.compress((SAMPLES / "convnet.pbtxt").read_bytes())
    assert json.loads(subprocess.check_output([*GRAPHSTAT, "-", "--json"], input=data))["variable_parameters"] == 9098


def test_the_same_input_gives_the_same_bytes():
    command = [*GRAPHSTAT, "shapes", SAMPLES / "while_loop.pbtxt", "--json"]
    assert len({subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "123"}) == 1


def test_a_closed_pipe_ends_quietly(saved):
    path = saved(*(placeholder(f"x{number}", [1]) for number in range(5000)))
    with subprocess.Popen([*GRAPHSTAT, "shapes", path, "--json"], **PIPES) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_terminal_shows_progress_and_ctrl_c_ends_quietly():
    ours, theirs = pty.openpty()
    with subprocess.Popen([*GRAPHSTAT, "-"], stdin=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        assert b" s)" in os.read(ours, 100)
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert b"Traceback" not in read_all(ours)


def read_all(terminal):
    data = b""
    with contextlib.suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(terminal, 2**16):
            data += chunk
    os.close(terminal)
    return data


def on_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*GRAPHSTAT, *arguments], stdout=theirs, stderr=theirs, env=os.environ | environment):
        os.close(theirs)
        return read_all(ours).decode()


def test_only_a_terminal_cuts_long_tables(saved):
    path = saved(*(node(f"n{number}", f"Op{number}") for number in range(100)))
    assert "(60 more)" in on_terminal("ops", path)
    assert "more)" not in on_terminal("ops", path, "--all") + subprocess.check_output(
        [*GRAPHSTAT, "ops", path], text=True
    )


def test_no_color():
    assert "\x1b[1m" in on_terminal(SAMPLES / "convnet.pbtxt", NO_COLOR="")
    assert "\x1b" not in on_terminal(SAMPLES / "convnet.pbtxt", NO_COLOR="1")
