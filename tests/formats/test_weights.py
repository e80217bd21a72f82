"""Constants in every encoding, and large ones that stay in the file until they are asked for."""

import gzip
import math
import random
import struct
import tracemalloc

import pytest
from google.protobuf import text_format

from graphstat import GraphstatError, load, to_graph_def
from graphstat.formats.tensorflow import text_skim
from tests.build import case, floats, graph, node, tensor, text_of
from tests.protos import binary, parsed, printed


def constant(type_name, dims, values):
    return graph(node("c", "Const", value=tensor(type_name, dims, values))).nodes[0].attrs["value"]


ENCODINGS = [
    ("FLOAT", "float_val: [1.5, -2]", r"\000\000\300?\000\000\000\300", [1.5, -2.0]),
    ("HALF", "half_val: [15360, 49152]", r"\000<\000\300", [1.0, -2.0]),
    ("BFLOAT16", "half_val: [16256, 32640]", r"\200?\200\177", [1.0, math.inf]),
    ("INT8", "int_val: [-1, 2]", r"\377\002", [-1, 2]),
    ("UINT16", "int_val: [65535, 2]", r"\377\377\002\000", [65535, 2]),
    ("INT64", "int64_val: -1", r"\377" * 16, [-1, -1]),
    ("UINT32", "uint32_val: [4294967295, 0]", r"\377" * 4 + r"\000" * 4, [2**32 - 1, 0]),
    ("BOOL", "bool_val: [true, false]", r"\001\000", [True, False]),
    ("COMPLEX64", "scomplex_val: [0, 2]", r"\000\000\000\000\000\000\000@" * 2, [2j, 2j]),
    ("STRING", 'string_val: ["ab", ""]', r"\002\000ab", [b"ab", b""]),
    ("FLOAT8_E4M3FN", r'float8_val: "8\376"', r"8\376", [1.0, -448.0]),
    ("FLOAT8_E5M2", r'float8_val: "<\001"', r"<\001", [1.0, 2**-16]),
    ("INT4", "int_val: [7, -8]", r"\007\370", [7, -8]),
    ("DOUBLE", "", r"\000" * 16, [0.0, 0.0]),
]


@pytest.mark.parametrize(("type_name", "listed", "content", "values"), ENCODINGS, ids=[row[0] for row in ENCODINGS])
def test_both_encodings_give_the_same_values(type_name, listed, content, values):
    first, second = constant(type_name, [2], listed), constant(type_name, [2], f'tensor_content: "{content}"')
    assert first.values(5) == second.values(5) == values
    assert first == second


def test_short_lists_repeat_their_last_value():
    filled, tail, zeros = (n.attrs["value"] for n in case("short-const-values").nodes)
    assert (filled.values(9), tail.values(9), zeros.values(9)) == ([0.25] * 6, [9, 8, 8, 8], [0, 0, 0])
    assert tail == constant("INT32", [4], "int_val: [9, 8, 8, 8]") != constant("INT32", [4], "int_val: [9, 8, 8, 9]")


def test_a_huge_claimed_shape_is_never_expanded():
    huge = constant("FLOAT", [10**6, 10**6], "float_val: 1")
    assert (huge.values(2), huge.nbytes) == ([1, 1], 4 * 10**12)
    assert huge != constant("FLOAT", [10**6, 10**6], "float_val: 2")


@pytest.mark.parametrize("content", ["<stripped 400 bytes>", "abc"])
def test_stripped_or_short_content_is_unknown(content):
    stripped = constant("FLOAT", [5], f'tensor_content: "{content}"')
    assert (stripped.size, stripped.values(1)) == (5, None)


NUMBERS = [float(number) for number in range(200_000)]
MESSAGE = parsed(text_of(floats("w", [len(NUMBERS)]), node("after", "NoOp")))
MESSAGE.node[0].attr["value"].tensor.tensor_content = struct.pack(f"<{len(NUMBERS)}f", *NUMBERS)
CONTENT = text_format.MessageToString(MESSAGE)
LAYOUTS = {
    "printed": CONTENT.encode(),
    "one line": CONTENT.replace("\n", " ").encode(),
    "crlf, tabs": CONTENT.replace("\n", "\r\n").replace("tensor_content: ", "tensor_content\t:\n\t").encode(),
    "a value a line": text_of(floats("w", [len(NUMBERS)], "".join(f"float_val: {n}\n" for n in NUMBERS))).encode(),
    "binary": MESSAGE.SerializeToString(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_weights_stay_in_the_file_until_asked_for(saved, monkeypatch, layout):
    monkeypatch.setattr(text_skim, "_CHUNK", 2**14)
    path = saved(LAYOUTS[layout])
    load(path)  # so that imports and caches don't count
    tracemalloc.start()
    loaded = load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(NUMBERS) * 4 / 2
    assert loaded.nodes[0].attrs["value"].values(len(NUMBERS)) == NUMBERS


def test_weights_are_found_again_in_a_gzipped_file(saved):
    assert load(saved(gzip.compress(LAYOUTS["printed"], 1))).nodes[0].attrs["value"].values(3) == NUMBERS[:3]


def test_a_file_that_has_changed_is_not_misread(saved):
    path = saved(LAYOUTS["printed"])
    value = load(path).nodes[0].attrs["value"]
    path.write_bytes(LAYOUTS["one line"] + b" ")
    with pytest.raises(GraphstatError, match="has changed"):
        value.values(1)


def test_damaged_weights_surface_when_they_are_read():
    value = constant("FLOAT", [200], "float_val: 1 " * 199 + "float_val: 1.2.3")
    with pytest.raises(GraphstatError, match="values are damaged"):
        value.values(1)


def test_values_keep_their_order_around_another_field():
    values = "int_val: 1 version_number: 0 " + "int_val: 2 " * 98 + "variant_val { } int_val: 3"
    assert constant("INT32", [100], values).values(100) == [1, *[2] * 98, 3]


def test_text_that_only_looks_like_weights_is_kept():
    embedded = "float_val: 1 " * 100
    loaded = load(f"# {embedded}\n{node('a', 'NoOp', note=embedded)}".encode())
    assert loaded.nodes[0].attrs["note"] == embedded.encode()


@pytest.mark.parametrize("seed", range(20))
def test_quotes_and_backslashes_at_the_edges_of_chunks(monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(text_skim, "_CHUNK", rng.randrange(50, 3000))
    message = parsed(text_of(*(node(name, "Const", value=tensor("UINT8", [3000])) for name in "abc")))
    for const in message.node:
        const.attr["value"].tensor.tensor_content = bytes(rng.choices(b"\\\\\"'#}a\n", k=3000))
    text = printed(text_format.MessageToString(message), as_one_line=seed % 2 == 0)
    assert load(text.encode()) == load(binary(text))


@pytest.mark.parametrize(("type_name", "nbytes"), [("INT8", 5), ("INT4", 3), ("UINT2", 2), ("FLOAT4_E2M1FN", 3)])
def test_narrow_types_are_counted_packed_and_stored_in_a_byte_each(type_name, nbytes):
    model = graph(node("c", "Const", value=tensor(type_name, [5], r'tensor_content: "\0\1\0\1\1"')))
    value, written = (own.nodes[0].attrs["value"] for own in (model, load(to_graph_def(model))))
    assert (value.nbytes, value.stored_bytes) == (nbytes, 5)
    assert written == value and written.stored_bytes == 5
