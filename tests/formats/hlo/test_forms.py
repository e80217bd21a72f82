"""Each form of the text gives what XLA's parser makes of it, which is recorded as a proto and as XLA prints it."""

import math

import pytest

import graphstat
from tests.hlo_texts import ANSWERS, FORMS, proto_of

WITH_ONE_PRODUCT = """short; long; comments; one line; no shapes; nested instructions; inline computations; conditional;
    asynchronous computation; asynchronous op"""


def load(name):
    return graphstat.load(FORMS[name].encode())


def tensors(graph):
    return {row.name: row for row in graphstat.list_shapes(graph).tensors if row.function is None}


def facts(graph):
    cost = graphstat.count_cost(graph)
    return (
        {row.op: row.count for row in graphstat.count_ops(graph).ops},
        sorted((str(row.dtype), str(row.shape), str(row.sharding)) for row in tensors(graph).values()),
        (cost.multiply_adds, cost.flops),
    )


@pytest.mark.parametrize("name", FORMS)
def test_a_text_is_what_xla_makes_of_it(name):
    graph, answer = load(name), ANSWERS[name]
    assert graphstat.count_ops(graph).nodes == answer["instructions"]
    assert len(graph.functions) + 1 == answer["computations"]
    assert facts(graph) == facts(graphstat.load(proto_of(name))) == facts(graphstat.load(answer["printed"].encode()))
    assert not graph.notes
    assert not graphstat.check(graph)


@pytest.mark.parametrize("name", FORMS)
def test_line_ends_and_a_bom_change_nothing(name):
    assert facts(graphstat.load(("\ufeff" + FORMS[name].replace("\n", "\r\n")).encode())) == facts(load(name))


@pytest.mark.parametrize("name", [name.strip() for name in WITH_ONE_PRODUCT.split(";")])
def test_a_product_counts_once_however_it_is_written(name):
    assert graphstat.count_cost(load(name)).multiply_adds == 2 * 3 * 4


@pytest.fixture(params=["text", "proto"])
def either(request):
    return load if request.param == "text" else lambda name: graphstat.load(proto_of(name))


def test_layouts_and_sizes(either):
    found = tensors(either("layouts and sizes"))
    assert (found["tiled:0"].type, found["tiled:0"].shape) == ("bf16[8,256]{1,0:T(8,128)(2,1)S(1)}", (8, 256))
    assert (found["packed:0"].type, found["packed:0"].dtype) == ("s4[16]{0:E(4)}", "int4")
    assert (found["bounded:0"].type, found["bounded:0"].shape) == ("f32[<=8,2]{1,0}", (8, 2))
    assert found["open:0"].shape == (None, 2)
    assert found["scalar:0"].type == "s32[]{:T(128)}"


def test_a_tuples_arrays_are_its_ports(either):
    inputs = {node.name: node.inputs for node in either("layouts and sizes").nodes}
    assert (inputs["inner"], inputs["flag"], inputs["nothing"]) == (("deep:0", "deep:1", "deep:2"), ("deep:3",), ())


def test_element_types(either):
    names = """bool - - int2 uint2 int4 uint4 int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32
        float64 complex64 complex128 float4_e2m1fn float8_e5m2 float8_e4m3 float8_e4m3fn float8_e4m3b11fnuz float8_e3m4
        float8_e5m2fnuz float8_e4m3fnuz float8_e8m0fnu - -"""
    assert [row.dtype or "-" for row in tensors(either("element types")).values()] == names.split()


def test_the_values_of_constants(either):
    values = {node.name: list(node.attrs["value"].values(9)) for node in either("constants").nodes if node.attrs}
    assert math.isnan(*values.pop("not_a_number"))
    assert values == {
        "columns": [1, 2, 3, 4, 5, -6],
        "special": [-math.inf, 1e6, -0.5, math.inf],
        "complex": [1 - 2j, 0.5],
        "flags": [True, False],
        "small": [-4, 7],
        "half": [1.5, -2],
        "eighth": [0.25],
        "large": [2**64 - 1],
        "none": [],
    }


def test_shardings(either):
    shards = {name: row.shard_shape for name, row in tensors(either("shardings")).items()}
    assert shards == {"a:0": (2, 4), "b:0": (4, 1), "c:0": (4, 4), "t:0": (4, 4), "t:1": (1, 4)}


def test_the_end_of_a_pair_takes_its_starts_result(either):
    inputs = {node.name: node.inputs for node in either("asynchronous pairs").nodes}
    assert (inputs["gd"], inputs["rd"], inputs["pd"]) == (("gs:1",), ("rs",), ("ps:1",))
    assert inputs["cd"][-2:] == ("^gs", "^rd")


def test_metadata_is_the_instructions_own(either):
    common = {node.name: node.common for name in ("comments", "shardings") for node in either(name).nodes[:2]}
    assert common["a"].scope == "own"
    assert next(node for node in either("comments").nodes if node.name == "b").common.location == "f.py:3"
    assert either("inline computations").nodes[-1].common.scope is None
