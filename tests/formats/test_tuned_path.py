"""The tuned path and the library give the same graph, or both refuse."""

import random
import re

import pytest
from google.protobuf import text_format

import graphstat
from graphstat import GraphstatError, load
from graphstat.formats.reading import Unreadable
from graphstat.formats.tensorflow import schema, text_library, text_tuned
from graphstat.formats.tensorflow.text_tuned import TextEncoder
from tests.build import SAMPLES
from tests.protos import parsed

SCRAPS = [
    *("{", "}", "<", ">", "[", "]", '"', "'", "\\", "#", ":", ",", ";", "\n", "\r\n", " ", "  ", "\t", "-", "0", "é"),
    *(
        'name: "z"',
        "name: ''",
        'op: "Z"',
        'input: "q"',
        "i: 1",
        "b: true",
        "value {",
        "node {",
        "type: DT_NEW",
        "new: 1",
    ),
    *("\\x4", "\\777", "\\u00e9", "\\377", "1e400", "99999999999999999999", ".5f", "nan"),
]


def random_text(rng):
    message = parsed((SAMPLES / rng.choice(["while_loop.pbtxt", "scorer_marked.pbtxt"])).read_text())
    del message.node[rng.randrange(1, 4) :]
    del message.library.function[rng.randrange(2) :]
    for function in message.library.function:
        del function.node_def[1:]
        function.arg_attr.clear()
    attrs = message.node[0].attr
    attrs["s"].s = rng.randbytes(rng.randrange(9))
    attrs["f"].list.f.extend(rng.choice([0.1, -0.0, 1e-42, 3.4e38, float("inf"), rng.random()]) for _ in range(2))
    attrs["i"].i = rng.choice([0, -1, 2**63 - 1, -(2**63), 300])
    message.node[0].name = "".join(rng.choices('a/é"\\\n 日', k=rng.randrange(1, 5)))
    return text_format.MessageToString(message, as_utf8=rng.random() < 0.5)


def mutated(rng, text):
    for _ in range(rng.randrange(3)):
        lines = text.split("\n")
        row = rng.randrange(len(lines))
        column = rng.choice([rng.randrange(len(lines[row]) + 1), len(lines[row])])
        indentation = re.match(" *", lines[row])[0]
        lines[row : row + 1] = rng.choice(
            [
                [],
                [lines[row]] * 2,
                [lines[row].strip()],
                ["  " + lines[row]],
                [indentation + rng.choice(SCRAPS), lines[row]],
                [lines[row][:column] + rng.choice(SCRAPS) + lines[row][column:]],
                [lines[row][:column] + lines[row][column + 1 :]],
            ]
        )
        text = "\n".join(lines)
    return text.encode()


def by_library(text):
    message = schema.message_class("GraphDef")()
    text_library.parse(text, message, 0)
    return message


def serialized_row(row):
    name, op, inputs, tail, colocation = row
    node = schema.message_class("NodeDef")(name=name, op=op, input=inputs)
    node.MergeFromString(tail)
    if colocation:
        assert node.attr["_class"].list.s == [b""]
        node.attr["_class"].list.s[0] = colocation
    return node.SerializeToString()


def by_tuned_path(text):
    """With each run of nodes put back in the place of its stand-in."""
    encoder = TextEncoder()
    message = schema.message_class("GraphDef", raw_attrs=True).FromString(encoder.encode(text, "GraphDef"))
    for nodes in (message.node, *(function.node_def for function in message.library.function)):
        expanded = []
        for node in nodes:
            rows = encoder.node_runs[node.graphstat_run - 1] if node.graphstat_run else ()
            expanded += map(serialized_row, rows) if rows else [node.SerializeToString()]
        del nodes[:]
        for serialized in expanded:
            nodes.add().MergeFromString(serialized)
    return schema.message_class("GraphDef").FromString(message.SerializeToString())


def outcome(parse, text):
    try:
        return parse(text).SerializeToString(deterministic=True)
    except Unreadable as error:
        return error.reason, error.offset


@pytest.mark.parametrize("seed", range(10))
def test_both_paths_agree_on_damaged_text(monkeypatch, seed):
    monkeypatch.setattr(text_tuned, "_WINDOW", 100 << seed)
    rng = random.Random(seed)
    refused = 0
    for _ in range(60):
        text = mutated(rng, random_text(rng))
        expected = outcome(by_library, text)
        assert outcome(by_tuned_path, text) == expected, text.decode()
        refused += isinstance(expected, tuple)
    assert 0 < refused < 60


def test_printed_text_never_reaches_the_library(monkeypatch):
    monkeypatch.setattr(text_library, "parse", lambda *arguments: pytest.fail(str(arguments[0])))
    for path in SAMPLES.glob("*.pbtxt"):
        assert load(path.read_bytes()) == load(path.read_bytes().replace(b"\n", b"\r\n"))


@pytest.mark.parametrize("seed", range(5))
def test_damaged_binary_raises_only_our_error(seed):
    rng = random.Random(seed)
    refused = 0
    for _ in range(100):
        data = bytearray((SAMPLES / "saved_model/saved_model.pb").read_bytes())
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            assert load(data).container == "savedmodel"
        except GraphstatError:
            refused += 1
    assert refused


@pytest.mark.parametrize("lists", [[["loc:@a"]], [["loc:@a", "loc:@b"]], [["loc:@a"], ["loc:@b"]], [[""]], [['a\\"b']]])
def test_colocation_is_read_as_written(lists):
    items = ["".join(f'        s: "{item}"\n' for item in items) for items in lists]
    attrs = [
        f'  attr {{\n    key: "_class"\n    value {{\n      list {{\n{own}      }}\n    }}\n  }}\n' for own in items
    ]
    (node,) = graphstat.load(f'node {{\n  name: "n"\n  op: "NoOp"\n{"".join(attrs)}}}\n'.encode()).nodes
    assert node.attrs == {"_class": tuple(item.replace("\\", "").encode() for item in lists[-1])}
