"""Text as people have it, and errors that say where."""

import pytest

from graphstat import DType, GraphstatError, load
from tests.build import SAMPLES, case, floats, node, sample, text_of
from tests.protos import printed

TEXT = (SAMPLES / "while_loop.pbtxt").read_text()
SAVED_AS = {
    "crlf": TEXT.replace("\n", "\r\n"),
    "bom": "\ufeff" + TEXT,
    "debugstr": "goo.gle/debugstr   \n" + TEXT,
    "comments": '# a } " comment\n' + TEXT.replace("{\n", "{  # it's open\n").replace("\nnode", "\n# next\nnode"),
    "tabs": TEXT.replace("  ", "\t"),
    "four spaces": TEXT.replace("  ", "    "),
    "no indentation": TEXT.replace("  ", ""),
    "one line": TEXT.replace("\n", " "),
    "angle brackets": TEXT.replace(" {\n", " <\n").replace("}\n", ">\n"),
    "colons": TEXT.replace(" {\n", ": {\n"),
    "separators": TEXT.replace('"\n', '";\n').replace("}\n", "},\n"),
    "single quotes": TEXT.replace('"', "'"),
    "joined strings": TEXT.replace('"Const"', '"Con"\n "st"'),
    "lists": printed(TEXT, use_short_repeated_primitives=True),
    "enum numbers": TEXT.replace("DT_INT32", "3").replace("int_val: 5", "int_val: 0x5"),
    "trailing spaces": TEXT.replace("\n", "  \n") + "\n\n",
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_every_spelling_gives_the_clean_graph(how):
    loaded = load(SAVED_AS[how].encode())
    assert (loaded, loaded.notes) == (sample("while_loop.pbtxt"), ())


def test_newer_fields_are_skipped_with_a_note():
    loaded = load(("novelty: 3\n" + TEXT.replace('  op: "', '  future {\n    a: [1, 2]\n  }\n  op: "')).encode())
    assert loaded == sample("while_loop.pbtxt")
    assert "future, novelty" in loaded.notes[0]


def test_a_newer_enum_name_is_an_unknown_dtype():
    loaded = case("newer-enum-name")
    assert [n.attrs["dtype"] for n in loaded.nodes] == [DType("resource"), DType(None)]
    assert "DT_FLOAT3_FUTURE" in loaded.notes[0]


def test_lists_of_one_stay_lists():
    loaded = case("one-element-repeated")
    assert (len(loaded.nodes), [len(f.nodes) for f in loaded.functions]) == (2, [1])
    assert loaded.nodes[1].attrs["Tin"] == (DType("float32"),)


@pytest.mark.parametrize("text", ["versions { producer: 5 }", "library { }"])
def test_a_graph_with_no_nodes_loads_with_a_note(text):
    assert load(text.encode()).notes == ("The main graph has no nodes.",)


def message_for(data):
    with pytest.raises(GraphstatError) as raised:
        load(data if isinstance(data, bytes) else data.encode())
    return str(raised.value)


def test_an_error_has_its_line_column_and_excerpt():
    message = message_for(TEXT + 'node {\n  name: "é" op: 7\n}\n')
    assert message.startswith(f"<bytes>:{TEXT.count(chr(10)) + 2}:17: ")
    assert message.endswith('\n    name: "é" op: 7\n                  ^')


@pytest.mark.parametrize("one_line", [False, True])
def test_an_error_after_skipped_weights_keeps_its_place(one_line):
    weights = floats("a", [3000], "float_val: 1.5 " * 3000) + floats(
        "b", [3000], 'tensor_content: "%s"' % ("abcd" * 3000)
    )
    text = printed(weights, as_one_line=one_line) + ' node { name: "c" op: @ }'
    line, column = text.count("\n") + 1, len(text.rpartition("\n")[2]) - 2
    assert message_for(text).startswith(f"<bytes>:{line}:{column}: ")


@pytest.mark.parametrize(
    "twice", ['name: "a"\n  name: "b"', 'name: "a"\n  op: "B"\n  op: "C"', "device: \"a\"\n  device: ''"]
)
def test_a_singular_field_written_twice_is_an_error(twice):
    assert "multiple" in message_for(f"node {{\n  {twice}\n}}\n")


def test_a_cut_off_file_says_so():
    text = printed(text_of(node("a", "NoOp"), floats("w", [500], 'tensor_content: "%s"' % ("abcd" * 500))))
    for end in [*range(text.index("node", 5) + 7, 200), *range(1000, text.rindex("}\nversions"), 29)]:
        assert "cut off" in message_for(text[:end])


def test_text_that_is_not_utf8_says_so():
    assert message_for('node {\n  name: "café"\n  op: "NoOp"\n}'.encode("latin-1")).startswith(
        "<bytes>:2:13: the text is not UTF-8"
    )
    assert "not UTF-8" in message_for(TEXT.encode("utf-16"))


def test_an_error_on_a_huge_line_stays_short():
    assert len(message_for('node { name: "' + "x" * 3_000_000 + '" op: ' + "9" * 3_000_000 + " }")) < 500
