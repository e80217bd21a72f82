import struct

import pytest

import graphstat
from graphstat import Selection
from tests.build import (
    CASES,
    FLOAT,
    INT32,
    SAMPLES,
    STRING,
    Raw,
    call,
    dtype,
    floats,
    function,
    graph,
    ints,
    node,
    placeholder,
    sample,
    tensor,
    unary,
)

FILE = Selection(view="file")


def rewritten(model, **options):
    return graphstat.load(graphstat.to_graph_def(model, **options))


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    "path",
    [
        SAMPLES / "convnet.pbtxt",
        SAMPLES / "while_loop.pbtxt",
        CASES / "inf-nan.pbtxt",
        CASES / "short-const-values.pbtxt",
    ],
)
def test_a_written_graph_reads_back_the_same(path, as_text):
    model = graphstat.load(path)
    assert not graphstat.diff_graphs(model, rewritten(model, as_text=as_text)).differs


def test_a_cut_edge_becomes_a_placeholder_with_its_dtype_and_shape():
    part = rewritten(graphstat.extract(sample("convnet.pbtxt"), Selection(names="conv2/*")))
    (fed,) = graphstat.summarize(part).inputs
    assert (fed.op, fed.dtype, fed.shape) == ("Placeholder", "float32", (None, 14, 14, 8))
    assert not graphstat.check(part)


def test_only_the_functions_that_it_calls_come_along():
    functions = [function(name, {"a": FLOAT}, {"a": FLOAT}) for name in "fg"]
    model = graph(placeholder("x"), call("y", "f", "x"), call("z", "g", "x"), *functions)
    assert [own.name for own in graphstat.extract(model, Selection(view="file", upstream_of="y")).functions] == ["f"]


SECRET = "Wq7AZr3A" * 2  # four float32 values
SECRET_TENSOR = tensor("FLOAT", [4], f'tensor_content: "{SECRET}"')
IN_A_FUNCTION_ATTR = Raw(f'func {{ name: "f" attr {{ key: "w" value {{ {SECRET_TENSOR} }} }} }}')
HOLDERS = {
    "small constant": node("k", "Const", dtype=FLOAT, value=SECRET_TENSOR),
    "int8 constant": node("k", "Const", dtype=dtype("INT8"), value=tensor("INT8", [16], f'tensor_content: "{SECRET}"')),
    "serialized string": node("k", "Const", dtype=STRING, value=tensor("STRING", [], f'string_val: "{SECRET}"')),
    "StableHLO module": node("k", "XlaCallModule", module=SECRET),
    "TensorRT engine": node("k", "TRTEngineOp", serialized_segment=SECRET, calibration_data=SECRET),
    "tensor attr": node("k", "Custom", kernel=SECRET_TENSOR),
    "list of tensors": node("k", "Custom", kernels=[SECRET_TENSOR]),
    "list of strings": node("k", "Custom", parts=["a", SECRET]),
    "list of floats": node("k", "Custom", weights=list(struct.unpack("<4f", SECRET.encode()))),
    "attr of a function": node("k", "Custom", f=IN_A_FUNCTION_ATTR),
}


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("is_in_function", [False, True])
def test_no_weights_leave_with_strip_or_in_the_page(holder, is_in_function):
    in_function = placeholder("x"), call("y", "g", "x"), function("g", {"a": FLOAT}, {"a": FLOAT}, holder)
    model = graph(*in_function) if is_in_function else graph(holder)
    whole, stripped = (graphstat.to_graph_def(graphstat.extract(model, FILE, strip=own)) for own in (False, True))
    assert SECRET[:4].encode() in whole and SECRET[:4].encode() not in stripped
    assert graphstat.count_ops(graphstat.load(stripped)).ops == graphstat.count_ops(model).ops
    page = graphstat.html_report(model, view="file")
    assert SECRET[:4] not in page and "11.46" not in page  # the first of the floats


def test_strip_keeps_what_decides_shapes_and_drops_other_integers():
    sizes, table = [1, 2] * 33, list(range(100, 199))
    model = graph(
        *(placeholder("x", [99]), ints("sizes", sizes), ints("table", table), ints("axis", 0)),
        node("passed", "Identity", "sizes", T=INT32),
        unary("parts", "SplitV", "x", "passed", "axis", Tlen=INT32, num_split=66),
        floats("epsilon", [], "float_val: 0.5"),
        unary("product", "Einsum", "x", "x", N=2, equation="a,b->ab"),
    )
    nodes = {node.name: node for node in rewritten(graphstat.extract(model, FILE, strip=True)).nodes}
    values = [nodes[name].attrs["value"].values(99) for name in ("sizes", "table", "epsilon")]
    assert values == [sizes, [0] * 99, [0.5]]
    assert nodes["product"].attrs["equation"] == b"a,b->ab"


@pytest.mark.parametrize("view", ["model", "optimized"])
def test_an_extracted_export_has_no_fault_and_the_same_products(cli, tmp_path, view):
    assert cli("extract", SAMPLES / "sentiment", "--view", view, "-o", tmp_path / "out.pb").code == 0
    part = graphstat.load(tmp_path / "out.pb")
    assert not [finding for finding in graphstat.check(part) if finding.severity == "error"]
    # 20 steps of two products of [1,8] and [8,32], then one of [1,8] and [8,3].
    assert graphstat.count_cost(part, Selection(ops="MatMul")).flops == 20 * 2 * (2 * 8 * 32) + 2 * 8 * 3


def test_it_never_writes_over_its_input_and_leaves_nothing_when_it_fails(cli, saved, tmp_path):
    path = saved(placeholder("x"), unary("y", "Tanh", "x"))
    before = path.read_bytes()
    assert cli("extract", path, "-o", path).code == 2
    assert cli("extract", path, "--op", "Nothing", "-o", tmp_path / "out.pb").code == 2
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_strip_drops_a_table_that_a_shape_is_only_computed_from():
    lookup = ints("table", list(range(100, 199))), placeholder("ids", [1], INT32), ints("axis", 0)
    size = node("size", "GatherV2", "table", "ids", "axis", Tparams=INT32, Tindices=INT32, Taxis=INT32)
    text = node("text", "StringFormat", "y", T=[FLOAT], template="v={} 0.5", placeholder="{}")
    model = graph(*lookup, size, placeholder("x", [4]), unary("y", "Tile", "x", "size"), text)
    nodes = {node.name: node for node in rewritten(graphstat.extract(model, FILE, strip=True)).nodes}
    assert (nodes["table"].attrs["value"].values(2), nodes["text"].attrs["template"]) == ([0, 0], b"v={} 0.5")
