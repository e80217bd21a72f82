"""A .tflite that is cut off or damaged is refused by name, or else read. No command ends in a traceback."""

import random
import struct

import pytest

import graphstat
from tests.build import SAMPLES
from tests.tflite_build import model, op, packed, signature, strings, subgraph, tensor
from tests.tflite_models import ALL, compressed_axis, dense, ones, sparse

FILES = ALL | {"convnet": (SAMPLES / "convnet_int8.tflite").read_bytes()}
COMMANDS = ["summary", "ops", "shapes", "cost", "weights", "nodes", "functions", "check"]
PAIR = [tensor("x", [2]), tensor("y", [2])]
NEGATE = subgraph(PAIR, [op("NEG", ["x"], ["y"])])


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_off_is_refused(name):
    content = FILES[name]
    ends = range(8, len(content.rstrip(b"\0")))  # the last zeros may be padding
    for end in [*random.Random(name).sample(ends, 100), *ends[-20:]]:
        with pytest.raises(graphstat.GraphstatError, match="TFLite model that is cut off or damaged"):
            graphstat.load(content[:end])


@pytest.mark.parametrize(
    "words", [*COMMANDS, "draw", "show y", "path x y", "clusters", "why y", "report -o -", "extract -o -"]
)
def test_every_command_names_the_file(cli, saved, words):
    path, (command, *rest) = saved(ALL["loop"][:300], name="model.tflite"), words.split()
    result = cli(command, path, *rest)
    assert result.code == 2
    assert "model.tflite: is a TFLite model that is cut off or damaged" in result.err


def flipped(content, chance):
    changed = bytearray(content)
    for _ in range(chance.choice([1, 1, 3])):
        place = chance.randrange(8, len(content))
        changed[place] = chance.choice([0, 1, 2, 127, 255, changed[place] ^ 1 << chance.randrange(8)])
    return bytes(changed)


@pytest.mark.parametrize("name", FILES)
def test_flipped_bytes_give_an_answer_or_a_refusal(cli, saved, name):
    chance, codes = random.Random(name), set()
    for _ in range(60):
        path = saved(flipped(FILES[name], chance), name="model.tflite")
        for command in chance.sample(COMMANDS, 2):
            codes.add(cli(command, path, *chance.choice([[], ["--json"]])).code)
    assert {0, 2} <= codes <= {0, 1, 2}


def with_operator(**fields):
    operator = {"inputs": [0], "outputs": [1]} | fields
    return packed({"operator_codes": [{}], "subgraphs": [{"tensors": PAIR, "operators": [operator]}]})


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (packed({}), "lacks a subgraph"),
        (model(NEGATE, signatures=[signature("s", {}, {}, 4)]), "lacks a subgraph"),
        (with_operator(inputs=[7]), "tensor 7 of 2"),
        (with_operator(outputs=[-2]), "tensor -2 of 2"),
        (with_operator(opcode_index=3), "code 3 of 1"),
        (with_operator(large_custom_options_offset=50, large_custom_options_size=10**6), "byte 1,000,050"),
        (model(subgraph(PAIR, [op("CALL_ONCE", [], [], init_subgraph_index=5)])), "subgraph 5 of 1"),
        (model(dense(tensor("w", [3, 4], buffer=9))), "buffer 9 of 1"),
        (model(subgraph([tensor("x", [1] * 300)], [], outputs=["x"])), "axes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_number_that_leads_nowhere(content, reason):
    with pytest.raises(graphstat.GraphstatError, match=reason):
        graphstat.load(content)


def test_offsets_that_all_lead_to_one_table_are_refused():
    count = 2000
    content = bytearray(packed({"subgraphs": [{"tensors": [{"name": "n" * 10_000}, *[{}] * (count - 1)]}]}))
    first = content.index(struct.pack("<I", count)) + 4
    (offset,) = struct.unpack_from("<I", content, first)
    struct.pack_into(f"<{count}I", content, first, *range(offset, offset - 4 * count, -4))
    with pytest.raises(graphstat.GraphstatError, match="more than it can hold"):
        graphstat.load(bytes(content))


def test_large_weights_do_not_pay_for_a_damaged_length():
    content = bytearray(model(dense(tensor("w", [1234, 5678], "int8", bytes(2**23))), separate=True))
    struct.pack_into("<I", content, content.index(struct.pack("<3i", 2, 1234, 5678)), 2**20 + 1)
    with pytest.raises(graphstat.GraphstatError, match="claims a list"):
        graphstat.load(bytes(content))


def test_a_subgraph_that_runs_itself():
    again = subgraph(PAIR, [op("STABLEHLO_COMPOSITE", ["x"], ["y"], decomposition_subgraph_index=1)])
    assert graphstat.count_cost(model(again, again)).uncounted[0].reason == "call-not-followed"


@pytest.mark.parametrize(
    ("starts", "indices"), [([0, 1, 2], [0, 2]), ([0, 1, 2], [0, -1]), ([0, 3, 2], [0, 1]), ([0, 2], [0, 1])]
)
def test_damaged_sparse_indices_are_refused_when_they_are_read(cli, saved, starts, indices):
    result = cli("weights", saved(sparse([1, 2], [2, 2], [0, 1], [2, compressed_axis(starts, indices)])))
    assert result.code == 2
    assert "indices of a sparse tensor are damaged" in result.err


def test_damaged_strings_are_refused_when_they_are_read():
    tensors = [tensor("words", [2], "string", strings(b"one", b"two")[:-1]), *PAIR]
    graph = graphstat.load(model(subgraph(tensors, [op("GATHER", ["words", "x"], ["y"])])))
    with pytest.raises(graphstat.GraphstatError, match="strings is damaged"):
        graph.tensors()[0].values(2)


@pytest.mark.parametrize(
    "content",
    [
        model(dense(ones("w", 3, 4) | {"shape": [2**30, 4]})),
        sparse([1], [1, 2**30], [0, 1], [1, compressed_axis([0, 1], [0])]),
    ],
    ids=["dense", "sparse"],
)
def test_a_shape_that_claims_far_more_than_is_stored_is_not_read(cli, saved, content):
    result = cli("weights", saved(content))
    assert result.code == 1
    assert "The values of these constants" in result.err
