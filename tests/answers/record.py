"""What graphstat answers on the samples, as text. `make answers` writes it beside this file."""

import contextlib
import dataclasses
import inspect
import io
import re
import shlex
import typing
from pathlib import Path

import graphstat
from graphstat.cli.main import run
from tests.build import ROOT

FOLDER = Path(__file__).parent
# For each sample: an input, a node in the middle, an output, and a file to compare it with.
SAMPLES = {
    "convnet.pbtxt": "images conv1/Conv2D probabilities scorer.pbtxt",
    "convnet.tflite": "images conv1/MaxPool2d probabilities convnet.pbtxt",
    "convnet_int8.tflite": "images conv1/MaxPool2d probabilities convnet.tflite",
    "convnet_stablehlo.mlir": "%arg0 %5 %37 convnet_tf.mlir",
    "convnet_tf.mlir": "%arg0 %3 %12 convnet_stablehlo.mlir",
    "jax": "signal.1 while.5 ynn_fusion.1 jax/tagger.mlir",
    "saved_model": "features matmul scores sentiment",
    "scorer.pbtxt": "x Tanh Softmax scorer_marked.pbtxt",
    "scorer_marked.pbtxt": "x Tanh Softmax scorer.pbtxt",
    "sentiment": "serving_default_words scores/kernel StatefulPartitionedCall_1 saved_model",
    "transformer": "serving_default_tokens scores/bias StatefulPartitionedCall_1 sentiment",
    "while_loop.pbtxt": "x while Identity scorer.pbtxt",
}
AS_TEXT_AND_JSON = """
    summary FILE
    ops FILE
    clusters FILE
    why FILE
    why FILE MIDDLE
    shapes FILE
    cost FILE
    weights FILE
    nodes FILE
    show FILE MIDDLE
    path FILE FIRST LAST
    functions FILE
    diff FILE OTHER
    check FILE
    scan FILE
"""
AS_TEXT = """
    clusters FILE --detail
    cost FILE --by scope
    cost FILE --batch 8
    diff FILE FILE
    diff FILE OTHER --limit flops=+5%
    check FILE --for xla
    check FILE --for cpu
    check FILE --for tflite
    check FILE --for tflite-int8
    check FILE --for micro
    check FILE --for onnx
    check FILE --for tfjs
    draw FILE
"""


def command_lines(sample):
    first, middle, last, other = SAMPLES[sample].split()
    names = {"FILE": f"samples/{sample}", "OTHER": f"samples/{other}", "FIRST": first, "MIDDLE": middle, "LAST": last}
    # The text has every row, so JSON needs only enough to show its keys.
    as_json = [f"{line} --json --top 1" for line in AS_TEXT_AND_JSON.strip().splitlines()]
    lines = [*AS_TEXT_AND_JSON.strip().splitlines(), *as_json, *AS_TEXT.strip().splitlines()]
    return [[names.get(word, word) for word in line.split()] for line in lines]


def transcript(arguments):
    screen = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="\n", write_through=True)
    with contextlib.chdir(ROOT), contextlib.redirect_stdout(screen), contextlib.redirect_stderr(screen):
        code = run(arguments)
    # Without the padding, one longer name changes one line and not its whole table.
    output = re.sub(r"([ -])\1{2,}", r"\1\1", screen.buffer.getvalue().decode())
    return f"$ graphstat {shlex.join(arguments)}\n{output}[exit {code}]\n"


def record_types(annotation):
    if dataclasses.is_dataclass(annotation):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from record_types(argument)


def python_interface():
    """The exported functions with their arguments, and the attributes of each record that the exports lead to."""
    exports = [getattr(graphstat, name) for name in graphstat.__all__]
    for function in filter(inspect.isfunction, exports):
        yield f"{function.__name__}({', '.join(inspect.signature(function).parameters)})"
    records = list(filter(dataclasses.is_dataclass, exports))
    for record in records:  # which grow
        fields = dataclasses.fields(record)
        attributes = {field.name for field in fields} | set(dir(record))
        yield f"{record.__name__}: {', '.join(sorted(name for name in attributes if not name.startswith('_')))}"
        records += {inner for field in fields for inner in record_types(field.type) if inner not in records}


def answers(name):
    if name == "python":
        return "".join(f"{line}\n" for line in sorted(python_interface()))
    return "\n".join(map(transcript, command_lines(name)))


NAMES = [*SAMPLES, "python"]

if __name__ == "__main__":
    for name in NAMES:
        (FOLDER / f"{name}.txt").write_bytes(answers(name).encode())
