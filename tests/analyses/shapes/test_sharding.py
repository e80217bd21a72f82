"""The texts and the shard shapes are as XLA gives them."""

import pytest

import graphstat
from tests.build import Raw, graph, placeholder, unary
from tests.mlir_texts import DEVICE, LOOP, SHARD_MAP, SHARDY

MESH = "120e0a050a016110040a050a01621002"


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
        (f"721e{MESH}1a040a0010011a060a0208011001", "{mesh['a'=4,'b'=2], [{'a'}, {'b'}]}", (2, 8)),
        (f"721e{MESH}1a080a000a02080110011a021001", "{mesh['a'=4,'b'=2], [{'a', 'b'}, {}]}", (1, 16)),
        (
            f"7220{MESH}1a080a061204080110021a0022020801",
            "{mesh['a'=4,'b'=2], [{'a':(1)2, ?}, {?}], replicated={'b'}}",
            (4, 16),
        ),
        (f"7210{MESH}", "{mesh['a'=4,'b'=2], replicated}", (8, 16)),
        (f"7216{MESH}3a003a020801", "{mesh['a'=4,'b'=2], manual}", (8, 16)),
        ("72051203120103", "{maximal_mesh[device_id=3]}", (8, 16)),
        (
            "722812180a050a016110020a050a016210021a080a020202120201001a040a0010011a060a0208011001",
            "{mesh['a'=2,'b'=2], device_ids=([2,2]T(1,0)), [{'a'}, {'b'}]}",
            (4, 8),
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


def shards_of(text, **options):
    tensors = graphstat.list_shapes(graphstat.load(text.encode()), options=graphstat.ShapeOptions(**options)).tensors
    return {row.name.removesuffix(":0"): row.shard_shape for row in tensors if row.sharding}


def test_the_shardings_of_shardy():
    assert shards_of(SHARDY) == {
        **dict.fromkeys(("%x", "%2", "%3"), (2, 8)),
        **dict.fromkeys(("%u", "%0", "%6", "%11"), (8, 8)),
        **dict.fromkeys(("%1", "%5"), (8, 2)),
        "%4": (8, 4),
        "%8": (4, 8),
        "%9": (16, 1),
        "%10": (16, 4),
        "%12": (16, 8),
    }
    assert graphstat.check(graphstat.load(SHARDY.encode())) == ()


def test_a_manual_computation_and_a_result_have_shards():
    assert shards_of(SHARD_MAP, batch=32) == {"%y": (8, 6), "%w": (4, 6)}


def test_a_function_in_generic_form_has_them_too():
    text = """
        "sdy.mesh"() <{mesh = #sdy.mesh<["a"=2]>, sym_name = "m"}> : () -> ()
        "func.func"() <{
          arg_attrs = [{sdy.sharding = #sdy.sharding<@m, [{"a"}]>}],
          res_attrs = [{mhlo.sharding = "{devices=[4]<=[4]}"}],
          function_type = (tensor<8xf32>) -> tensor<8xf32>, sym_name = "main"
        }> ({
        ^bb0(%x: tensor<8xf32>):
          %y = "stablehlo.abs"(%x) : (tensor<8xf32>) -> tensor<8xf32>
          "func.return"(%y) : (tensor<8xf32>) -> ()
        }) : () -> ()
    """
    assert shards_of(text) == {"%x": (4,), "%y": (2,)}


@pytest.mark.parametrize("attr", ['sdy.sharding = #sdy.sharding<@absent, [{"a"}]>', 'mhlo.sharding = "{spiral}"'])
def test_a_sharding_that_is_not_understood_has_no_shard_shape(attr):
    text = f"func.func private @f(%x: tensor<8xf32> {{{attr}}})"
    assert shards_of(text) == {"%x": None}
    assert [finding.code for finding in graphstat.check(graphstat.load(text.encode()))] == ["malformed-attr"]
