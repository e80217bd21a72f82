import pytest

import graphstat
from graphstat import Selection
from tests.build import CASES, FLOAT, SAMPLES, call, floats, function, graph, placeholder, sample, unary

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


def test_strip_drops_large_constants_and_keeps_small_ones():
    constants = floats("small", [2], "float_val: [1, 2]"), floats("large", [100], "float_val: [3, 4]")
    stripped = rewritten(graphstat.extract(graph(*constants), FILE, strip=True))
    assert [node.attrs["value"].values(2) for node in stripped.nodes] == [[1, 2], [0, 0]]
    assert stripped.nodes[1].attrs["value"].shape == (100,)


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
