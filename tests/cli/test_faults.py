"""What goes wrong around a command: its streams, its output file and its numbers."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.build import SAMPLES, placeholder, unary

CONVNET = SAMPLES / "convnet.pbtxt"


def shell(line, **environment):
    command = line.replace("graphstat", f"{sys.executable} -m graphstat")
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True, env=os.environ | environment)


@pytest.mark.parametrize(
    ("line", "code"),
    [(f"ops {CONVNET} >&-", 2), ("ops - <&-", 2), (f"cost {CONVNET} 2>&-", 0), (f"cost {CONVNET} 2>/dev/full", 0)],
)
def test_a_closed_or_full_stream(line, code):
    result = shell(f"graphstat {line}")
    assert (result.returncode, "Traceback" in result.stderr) == (code, False)
    assert result.stdout.startswith("FLOPs") if code == 0 else result.stderr.startswith("graphstat: ")


def test_output_that_is_cut_short_is_a_failure_without_buffering_too(tmp_path):
    assert shell(f"ulimit -f 1; graphstat nodes {CONVNET} > {tmp_path}/out", PYTHONUNBUFFERED="1").returncode == 2


def test_a_loop_of_links_as_the_output(cli, tmp_path):
    (tmp_path / "loop.dot").symlink_to(tmp_path / "loop.dot")
    result = cli("draw", CONVNET, "-o", tmp_path / "loop.dot")
    assert result.code == 2 and "symbolic links" in result.err


@pytest.mark.parametrize(
    "line",
    [
        *("ops --by scope --depth", "cost --by scope --depth", "draw --depth", "draw --max-boxes", "nodes --top"),
        *(
            "nodes --upstream-of probabilities --hops",
            "clusters --min-size",
            "scan --jobs",
        ),
    ],
)
def test_a_huge_number(cli, line):
    command, *options = line.split()
    assert cli(command, CONVNET, *options, 10**20).code == 0


@pytest.mark.parametrize("source", ["", "saved_model.pb"])
@pytest.mark.parametrize("name", ["saved_model.pb", "fingerprint.pb", "variables/variables.index"])
def test_no_file_of_a_saved_model_is_overwritten(cli, tmp_path, source, name):
    folder = shutil.copytree(SAMPLES / "sentiment", tmp_path / "model")
    assert cli("report", folder / source, "-o", folder / name).code == 2
    assert (folder / name).read_bytes() == (SAMPLES / "sentiment" / name).read_bytes()


@pytest.mark.parametrize("name", ["model.json", "shard.bin"])
def test_no_file_of_a_tfjs_model_is_overwritten(cli, saved, tmp_path, name):
    model = {"modelTopology": {"node": [{"name": "x", "op": "NoOp"}]}, "weightsManifest": [{"paths": ["shard.bin"]}]}
    saved(json.dumps(model).encode(), name="model.json")
    saved(b"weights", name="shard.bin")
    assert cli("report", tmp_path, "-o", tmp_path / name).code == 2
    assert cli("report", tmp_path, "-o", tmp_path / "page.html").code == 0


def test_a_checkpoint_is_not_overwritten(cli, saved):
    assert cli("report", saved(placeholder("x"), name="m.meta"), "-o", saved(b"index", name="m.index")).code == 2


def test_on_a_terminal_names_are_shortened_in_the_middle(cli, saved, monkeypatch):
    name = "first/" + "long/" * 30 + "last"
    path = saved(placeholder("x"), unary(name, "Tanh", "x"), unary("y", "Tanh", name))
    assert name in cli("nodes", path).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "60")
    shown = cli("nodes", path).out
    assert max(map(len, shown.splitlines())) <= 60 and "first/" in shown and "/last" in shown
    assert name in cli("nodes", path, "--all").out


def test_on_a_terminal_a_code_stays_whole(cli, saved, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "100")
    path = saved(placeholder("x", [4]), unary("long/" * 20 + "y", "Erfc", "x"))
    findings, _, _ = cli("check", path, "--for", "onnx").out.partition("Remedies")
    assert " unsupported-op " in findings


@pytest.mark.parametrize("format_", ["text", "markdown"])
def test_one_table_is_printed_alone(cli, format_):
    shown = cli("summary", CONVNET, "--table", "inputs", "--format", format_).out
    assert len(shown.splitlines()) == 3 and "images:0" in shown


def test_markdown_makes_no_link_of_an_address(cli, saved):
    assert "a@<!---->b.co" in cli("nodes", saved(placeholder("a@b.co")), "--format", "markdown").out


def test_a_float_has_the_fewest_digits_that_identify_it(cli, saved):
    paths = (saved(placeholder("x"), unary("y", "LeakyRelu", "x", alpha=alpha)) for alpha in (0.2, 1.0000001))
    assert cli("diff", *paths).out.split()[-2:] == ["0.2", "1.0000001"]


@pytest.mark.parametrize("target", ["/dev/stdout >>", "/dev/fd/1 >>", "/dev/fd/7 7>>", "/dev/stderr 2>>"])
def test_a_log_that_is_open_for_appending_keeps_its_lines(tmp_path, target):
    (tmp_path / "log").write_text("earlier\n")
    assert shell(f"graphstat report {CONVNET} -o {target}{tmp_path}/log").returncode == 0
    text = (tmp_path / "log").read_text()
    assert text.startswith("earlier\n<!") and text.count("</html>") == 1


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_while_a_file_is_written_leaves_no_partial_one(tmp_path, name):
    hook = f"lambda event, _: event == 'os.rename' and os.kill(os.getpid(), signal.{name})"
    program = f"import os, signal, sys, graphstat.__main__ as m; sys.addaudithook({hook}); m.main()"
    done = subprocess.run([sys.executable, "-B", "-c", program, "draw", CONVNET, "-o", tmp_path / "out.dot"])
    assert done.returncode == -getattr(signal, name)
    assert [path.name for path in tmp_path.iterdir()] == ["out.dot"]
