"""The texts and the shard shapes are as XLA gives them."""

import pytest

import graphstat
from tests.build import Raw, graph, placeholder, unary
from tests.mlir_texts import DEVICE, LOOP


def sharded(shape, serialized):
    escaped = "".join(f"\\{byte:03o}" for byte in bytes.fromhex(serialized))
    return graph(placeholder("x", shape), unary("y", "XlaSharding", "x", _XlaSharding=Raw(f's: "{escaped}"')))


@pytest.mark.parametrize(
    ("serialized", "text", "shard"),
    [
        ("", "{replicated}", (8, 16)),
        ("0801220103", "{maximal device=3}", (8, 16)),
        ("0804", "{manual}", (8, 16)),
        ("08031a020202220400020103", "{devices=[2,2]0,2,1,3}", (4, 8)),
        ("08031a0203022206000102030405", "{devices=[3,2]0,1,2,3,4,5}", (3, 8)),
        ("08031a0301020430014a02040252020100", "{devices=[1,2,4]<=[4,2]T(1,0) last_tile_dim_replicate}", (8, 8)),
        (
            "08031a0402010202420204004a0108520100",
            "{devices=[2,1,2,2]<=[8] last_tile_dims={manual, replicated}}",
            (4, 16),
        ),
    ],
)
def test_a_sharding_in_a_graph_def(serialized, text, shard):
    model = sharded([8, 16], serialized)
    x, y = graphstat.list_shapes(model).tensors
    assert (x.sharding, y.sharding, y.shard_shape) == (None, text, shard)
    assert graphstat.show_node(model, "y").attrs["_XlaSharding"] == text.encode()


def test_a_tuple_has_a_sharding_for_each_output():
    tiling = Raw('s: "{{replicated}, {devices=[2]0,1 metadata={op_name=\\"a\\"}}}"')
    model = graph(placeholder("x", [2, 4]), unary("y", "Unpack", "x", num=2, _XlaSharding=tiling))
    assert [(row.sharding, row.shard_shape) for row in graphstat.list_shapes(model).tensors[1:]] == [
        ("{replicated}", (4,)),
        ("{devices=[2]0,1}", (2,)),
    ]


def test_check_finds_a_wrong_rank_and_notes_padding():
    def found(model):
        return [(finding.severity, finding.code, finding.node) for finding in graphstat.check(model)]

    assert found(sharded([8, 16], "08031a020202220400020103")) == []
    assert found(sharded([8], "08031a020202220400020103")) == [("error", "sharding-rank", "y")]
    assert found(graphstat.load(DEVICE.encode())) == [("error", "sharding-rank", "%2")]
    assert found(graphstat.load(LOOP.encode())) == [("info", "uneven-sharding", "%arg0")]
