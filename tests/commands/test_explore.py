"""show, path, functions and scan."""

from concurrent import futures

import pytest

import graphstat
from graphstat.commands import scan
from graphstat.reports.values import as_text
from tests.build import CASES, FLOAT, SAMPLES, call, case, function, graph, node, placeholder, tensor, unary


def test_show_gives_ports_shapes_and_consumers(cli):
    result = cli("show", CASES / "two-ports-one-producer.pbtxt", "join:0", "--json").json
    assert [(row["name"], row["shape"]) for row in result["inputs"][:2]] == [("cut:1", [5]), ("cut:0", [2])]
    assert (result["outputs"][0]["shape"], result["attrs"]["N"]) == ([7], 2)
    consumers = graphstat.show_node(case("two-ports-one-producer"), "^cut").consumers
    assert [(row.name, row.reads) for row in consumers] == [("join", "cut:1"), ("join", "cut:0")]


def test_show_finds_a_node_in_its_one_function():
    detail = graphstat.show_node(case("named-output-refs"), "top")
    assert (detail.function, detail.outputs[1].dtype, detail.outputs[1].shape) == ("best", "int32", (2,))
    assert detail.defaults["sorted"] is True


@pytest.mark.parametrize(
    ("type_name", "written", "expected"),
    [
        ("FLOAT", "float_val: [inf, -inf, nan]", ["Infinity", "-Infinity", "NaN"]),
        ("FLOAT", "", [0, 0, 0]),
        ("INT64", "int64_val: [9, 8]", [9, 8, 8]),
        ("INT8", r'tensor_content: "\001\377\002"', [1, -1, 2]),
        ("HALF", "half_val: [15360, 49152]", [1, -2, -2]),
        ("BFLOAT16", "half_val: 16256", [1, 1, 1]),
        ("BOOL", "bool_val: [true, false]", [True, False, False]),
        ("COMPLEX64", "scomplex_val: [1, 2]", [{"real": 1, "imag": 2}] * 3),
        ("STRING", r'string_val: ["a", "\377"]', ["a", {"base64": "/w=="}, {"base64": "/w=="}]),
    ],
)
def test_show_decodes_a_constant(cli, saved, type_name, written, expected):
    path = saved(node("k", "Const", value=tensor(type_name, [3], written)))
    assert cli("show", path, "k", "--json").json["attrs"]["value"]["values"] == expected
    assert cli("show", path, "k").code == 0


def test_show_never_expands_a_huge_constant(cli, saved):
    result = cli(
        "show", saved(node("k", "Const", value=tensor("INT32", [10**6, 10**6], "int_val: 7"))), "k", "--values", 2
    )
    assert "int32 [1000000,1000000]: 7, 7, ..." in result.out
    assert cli("show", CASES / "short-const-values.pbtxt", "tail", "--json").json["attrs"]["value"]["values"] == [
        9,
        8,
        8,
        8,
    ]


def test_a_path_prefers_data_edges(cli, saved):
    path = saved(placeholder("x"), unary("a", "Relu", "x"), unary("b", "Relu", "a", "^x"), node("n", "NoOp", "^b"))

    def hops(start, end):
        return [(row["name"], row["edge"]) for row in cli("path", path, start, end, "--json").json["path"]]

    assert hops("x", "b") == [("x", None), ("a", "data"), ("b", "data")]
    assert hops("x", "n") == [("x", None), ("b", "control"), ("n", "control")]
    assert hops("x", "x") == [("x", None)]
    backwards = cli("path", path, "b", "x")
    assert (backwards.code, backwards.err) == (1, "note: There is a path the other way.\n")


def test_functions_gives_the_call_tree_and_what_never_runs(cli):
    path = CASES / "ops-inside-functions.pbtxt"
    rows = {row["name"]: row for row in cli("functions", path, "--json").json["functions"]}
    assert [
        (row["callers"], row["callees"], row["reachable"]) for row in map(rows.get, ("outer", "inner", "spare"))
    ] == [
        ([None], ["inner"], True),
        (["outer"], [], True),
        ([], [], False),
    ]
    assert "· inner" in cli("functions", path).out


def test_the_call_tree_of_a_recursive_function_ends():
    model = graph(
        placeholder("x"), call("c", "f", "x"), function("f", {"a": FLOAT}, {"c:r0:0": FLOAT}, node("c", "f", "a"))
    )
    assert [(row.depth, row.is_repeat) for row in graphstat.list_functions(model).tree] == [(0, False), (1, True)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_scan_lists_every_graph_with_the_largest_first(cli, saved, tmp_path, jobs):
    for number in range(8):
        saved(placeholder("x"), name=f"dumps/small_{number}.pbtxt")
    saved((SAMPLES / "scorer_marked.pbtxt").read_bytes(), name="dumps/deep/no_suffix")
    saved(b"node {", name="dumps/broken.pbtxt")
    saved(b"notes", name="dumps/README.md")
    result = cli("scan", tmp_path, SAMPLES / "saved_model", "--jobs", jobs, "--json")
    first, second, *_, last = result.json["files"]
    assert (result.code, len(result.json["files"]), "file" in result.json) == (0, 11, False)
    assert (first["nodes"], first["clusters"], first["clustered_nodes"], second["container"]) == (
        15,
        2,
        9,
        "savedmodel",
    )
    assert (last["file"].endswith("broken.pbtxt"), last["nodes"], bool(last["error"])) == (True, None, True)


def test_other_commands_point_to_scan_and_scan_needs_a_real_path(cli, saved, tmp_path):
    saved(placeholder("x"))
    assert "graphstat scan" in cli("ops", tmp_path).err
    assert cli("scan", tmp_path / "nowhere").code == 2


def test_a_long_chain_breaks_nothing():
    """Longer than any recursion could follow. `make bench` runs one of 100,000 nodes."""
    length = 3000
    model = graph(placeholder("n0", [2]), *(unary(f"n{n + 1}", "Tanh", f"n{n}") for n in range(length)))
    assert len(graphstat.find_path(model, "n0", f"n{length}").path) == length + 1
    assert len(graphstat.list_nodes(model, graphstat.Selection(upstream_of=f"n{length}")).nodes) == length + 1
    assert graphstat.show_node(model, f"n{length}").outputs[0].shape == (2,)
    assert (graphstat.check(model), graphstat.diff_graphs(model, model).differs) == ((), False)
    assert (graphstat.count_cost(model).flops, graphstat.find_clusters(model).clustered_nodes) == (2 * length, length)


def test_a_complex_number_has_one_sign_between_its_parts():
    assert [as_text(complex(1, part)) for part in (2.0, -2.0, -0.0)] == ["1+2j", "1-2j", "1-0j"]


def test_scan_asks_for_no_more_processes_than_windows_allows(monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr(
        futures, "ProcessPoolExecutor", lambda count: asked.append(count) or futures.ThreadPoolExecutor(1)
    )
    monkeypatch.setattr(scan, "_FILES_PER_PROCESS", 1)
    for number in range(70):
        (tmp_path / f"{number}.pbtxt").write_text(placeholder("x"))
    assert (len(graphstat.scan(tmp_path, processes=128).files), asked) == (70, [61])
