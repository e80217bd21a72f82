"""The tuned path and the library give the same graph, or both refuse."""

import random
import re

import pytest
from google.protobuf import text_format

import graphstat
from graphstat import GraphstatError, load
from graphstat.formats.reading import Unreadable
from graphstat.formats.tensorflow import schema, text_library, text_nodes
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
AWKWARD_STRINGS = ["v", "", "{", "}", "} }", "} node {", 'node { name: "x" op: "Y" }', "# x", "loc:@v"]
LAYOUTS = {
    "printed": lambda text: text,
    "a node on each line": lambda text: re.sub(r"\n +|\n(?=\})", " ", text),
    "one line": lambda text: re.sub(r"\n *", " ", text),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: re.sub(r"\n *", "\n\n\t", text),
    "tight": lambda text: re.sub(r' ?(\{)\n *|(["}])\n *', r"\1\2", text),
    "colons": lambda text: text.replace(" {\n", " : {\n"),
    "comments": lambda text: text.replace("}\n", '} # } node { name: "c" op: "C" key: "k" value { s: "loc:@c" }\n'),
    "commas": lambda text: re.sub(r"(?<!\{)\n", ",\n", text),
}


def random_text(rng):
    message = parsed((SAMPLES / rng.choice(["while_loop.pbtxt", "scorer_marked.pbtxt"])).read_text())
    del message.node[rng.randrange(1, 5) :]
    del message.library.function[rng.randrange(2) :]
    for function in message.library.function:
        del function.node_def[2:]
        function.arg_attr.clear()
    attrs = message.node[0].attr
    attrs["s"].s = rng.randbytes(rng.randrange(9))
    attrs["f"].list.f.extend(rng.choice([0.1, -0.0, 1e-42, 3.4e38, float("inf"), rng.random()]) for _ in range(2))
    attrs["i"].i = rng.choice([0, -1, 2**63 - 1, -(2**63), 300])
    attrs["shared_name"].s = rng.choice(AWKWARD_STRINGS).encode()
    attrs["_class"].list.s[:] = [b"loc:@" + own.encode() for own in rng.sample(AWKWARD_STRINGS, rng.randrange(3))]
    rng.choice(message.node).name = "".join(rng.choices('a/é"\\\n 日', k=rng.randrange(1, 5)))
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
    return rng.choice(list(LAYOUTS.values()))(text).encode()


def by_library(text):
    message = schema.message_class("GraphDef")()
    text_library.parse(text, message, 0)
    return message


def serialized_node(name, op, inputs, tail):
    (shared, strings), colocation = tail
    node = schema.message_class("NodeDef")(name=name, op=op, input=inputs)
    node.MergeFromString(shared)
    for key, string in strings:
        node.attr[key].s = string
    if colocation:
        node.attr["_class"].list.s[:] = [colocation]
    return node.SerializeToString()


def by_tuned_path(text):
    """With each run of nodes put back in the place of its stand-in."""
    encoder = TextEncoder()
    message = schema.message_class("GraphDef", raw_attrs=True).FromString(encoder.encode(text, "GraphDef"))
    for nodes in (message.node, *(function.node_def for function in message.library.function)):
        expanded = []
        for node in nodes:
            run = encoder.node_runs[node.graphstat_run - 1] if node.graphstat_run else ()
            expanded += map(serialized_node, *run) if run else [node.SerializeToString()]
        del nodes[:]
        for serialized in expanded:
            nodes.add().MergeFromString(serialized)
    return schema.message_class("GraphDef").FromString(message.SerializeToString())


def outcome(parse, text):
    try:
        return parse(text).SerializeToString(deterministic=True)
    except Unreadable as error:
        # The library gives no place for this one, so it is wherever the library began to read.
        return error.reason, None if error.reason.startswith("Invalid field value") else error.offset


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@pytest.mark.parametrize("seed", range(10))
def test_both_paths_agree_on_damaged_text(monkeypatch, seed):
    monkeypatch.setattr(text_nodes, "_MIN_WINDOW", 100 << seed)
    rng = random.Random(seed)
    refused = 0
    for _ in range(60):
        text = mutated(rng, random_text(rng))
        expected = outcome(by_library, text)
        assert outcome(by_tuned_path, text) == expected, text.decode()
        refused += isinstance(expected, tuple)
    assert 0 < refused < 60


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_graph_without_the_library(monkeypatch, layout):
    if layout != "comments":  # which look like nodes, so the library is asked about what comes before them
        monkeypatch.setattr(text_library, "parse", lambda *arguments: pytest.fail(str(arguments[0])))
    for path in SAMPLES.glob("*.pbtxt"):
        text = text_format.MessageToString(parsed(path.read_text()))
        graph, expected = load(LAYOUTS[layout](text).encode()), load(parsed(text))
        assert (graph.nodes, graph.functions) == (expected.nodes, expected.functions)


@pytest.mark.parametrize("layout", ["printed", "a node on each line", "one line", "crlf", "tabs", "tight", "colons"])
def test_nodes_are_read_in_a_run_and_share_their_tails(layout):
    message = schema.message_class("GraphDef")()
    for name in "abcd":
        attrs = message.node.add(name=name, op="VarHandleOp").attr
        attrs["shared_name"].s = name.encode()
        attrs["_class"].list.s.append(f"loc:@{name}".encode())
    encoder = TextEncoder()
    encoder.encode(LAYOUTS[layout](text_format.MessageToString(message)).encode(), "GraphDef")
    (run,) = encoder.node_runs
    assert run.names == ["a", "b", "c"]  # no head follows the last
    assert len({shared for (shared, _), _ in run.tails}) == 1


@pytest.mark.parametrize(
    "tail",
    [
        'attr { key: "a" value { s: "x" } }',
        'attr { key: "a" value { s: "x" "y" } }',
        'attr { key: "a" value { s: "}" } } attr { key: "b" value { s: "{" } }',
        'attr { key: "a" value { s: "x" } } attr { key: "a" value { i: 1 } }',
        'attr { key: "a" value { s: "x" } } attr { key: "a" value { s: "y" } }',
        'attr { key: "a" value { s: "x" } } attr { key: "\\141" value { s: "\\171" } }',
        'attr { key: "f" value { func { name: "g" attr { key: "a" value { s: "x" } } } } }',
        'attr { key: "a" value { s: \'z\' } } # "a" value { s: "x"\n',
        'attr { key: "a" value { s: \'} node { name: "x" op: "Y"\' } }',
        'attr { key: "a" value { s: "loc:@x" } }',
        'attr { key: "a" value { list { s: "loc:@x" } } }',
        'attr { key: "_class" value { s: "loc:@x" } }',
        'attr { key: "_class" value { list { s: "loc:@x" } } }',
        'attr { key: "_class" value { list { s: "loc:@x" s: "y" } } }',
        'attr { key: "_class" value { list { s: "loc:@x" } } } attr { key: "_class" value { i: 1 } }',
        'attr { key: "_class" value { list { s: \'z\' } } } # "loc:@x"\n',
        'device: "loc:@x" input: "late"',
        'attr < key: "a" value < s: "x" > >',
    ],
)
def test_awkward_tails_give_the_nodes_of_the_library(tail):
    text = "".join(f'node {{ name: "{name}" op: "NoOp" input: "i" {tail} }}\n' for name in "ab")
    in_run, last = nodes = load(text.encode()).nodes
    assert nodes == load(parsed(text)).nodes
    assert in_run.attrs.fingerprint == last.attrs.fingerprint


def test_attrs_that_differ_in_a_string_are_told_apart():
    text = "".join(f'node {{ name: "n" op: "A" attr {{ key: "a" value {{ s: "{own}" }} }} }}\n' for own in "xyx")
    x, y, x_again = (node.attrs.fingerprint for node in load(text.encode()).nodes)
    assert x == x_again != y


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_fault_among_good_nodes_has_its_line_and_column(layout):
    node = 'node {\n  name: "n"\n  op: "A"\n  attr {\n    key: "a"\n    value {\n      i: %s\n    }\n  }\n}\n'
    text = LAYOUTS[layout](node % 1 * 300 + node % "wrong" + node % 1 * 300)
    lines = text[: text.index("wrong")].split("\n")
    with pytest.raises(GraphstatError, match=f"^<bytes>:{len(lines)}:{len(lines[-1]) + 1}: "):
        load(text.encode())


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
