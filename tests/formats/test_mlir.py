"""`make conformance` compares the reader with MLIR's own parser on real files."""

import math
import random

import pytest

import graphstat
from graphstat import GraphstatError, Selection, ShapeOptions
from tests.mlir_texts import ALL, BLOCKS, DEVICE, EXECUTOR, LOOP, TFG, TFLITE, respaced


def read(text, **options):
    return graphstat.load(text.encode(), **options)


def ops_of(graph):
    return {row.op: row.count for row in graphstat.count_ops(graph).ops}


def tensors_of(text):
    return {row.name: row for row in graphstat.list_shapes(read(text)).tensors}


def test_the_ops_are_those_that_are_written():
    assert ops_of(read(EXECUTOR)) == {
        **dict.fromkeys(("func.func", "func.return", "tf.ReadVariableOp", "tf.MatMul", "tf.Const"), 1),
        **{f"tf_executor.{name}": 1 for name in ("graph", "Switch", "Merge", "fetch")},
        "tf_executor.island": 3,
    }
    loop = read(LOOP)
    assert (ops_of(loop)["stablehlo.add"], ops_of(loop)["stablehlo.return"]) == (1, 2)
    assert graphstat.summarize(loop).functions == len(graphstat.list_functions(loop).functions) == 2


@pytest.mark.parametrize("text", ALL)
def test_the_layout_of_the_text_does_not_matter(text):
    def nodes(written):
        return graphstat.list_nodes(read(written)).nodes

    one_line = " ".join(line for line in text.splitlines() if not line.startswith("//"))
    assert nodes(one_line.replace("// ", "")) == nodes("\ufeff" + text.replace("\n", "\r\n")) == nodes(text)


@pytest.mark.parametrize("text", ALL, ids=range(len(ALL)))
def test_white_space_and_comments_between_tokens_change_nothing(text):
    rng, graph = random.Random(0), read(text)
    for _ in range(10):
        assert read(respaced(text, rng)).all_functions == graph.all_functions
        assert read(respaced(text, rng)).nodes == graph.nodes


def test_a_line_that_starts_like_an_earlier_one_may_go_on():
    first = 'func.func @f(%a: i32) {\n%0 = arith.addi %a, %a : i32 loc("x")\nreturn\n}\n'
    second = first.replace('"x")', '"x") %1 = arith.muli %0, %a : i32').replace("return", "return\n%1 : i32")
    assert read(first + second).functions[1].returns == {"result_0": "%1"}


def test_aliases_stand_for_what_they_name():
    tensors = tensors_of(BLOCKS)
    assert [(tensors[name].dtype, tensors[name].shape) for name in ("%w:0", "%ten:0")] == [
        ("float32", (4, 8)),
        ("int32", ()),
    ]
    aliased = tensors_of("//\n#twos = dense<2.0> : tensor<4x8xf32>\n%y = stablehlo.constant #twos")["%y:0"]
    assert (aliased.dtype, aliased.shape) == ("float32", (4, 8))


@pytest.mark.parametrize("view", ["file", "model"])
def test_blocks_make_a_loop_and_a_conditional(view):
    cost = graphstat.count_cost(read(BLOCKS), Selection(view=view))
    assert {row.group: row.flops for row in cost.costs if row.flops} == {
        "stablehlo.negate": 2 * 32,  # and not the cheaper block's abs
        "stablehlo.tanh": 32,
        "arith.cmpi": 1,
        "arith.addi": 1,
    }
    assert ([loop.turns for loop in cost.loops], cost.constant_elements) == ([None], 3)
    assert [row.name for row in graphstat.summarize(read(BLOCKS)).inputs] == ["%x:0"]


def test_a_repeated_line_is_read_like_the_first():
    lines = (f'%{n + 1} = "a.b"(%{n}) {{text = "%{n}"}} : (i32) -> i32 loc("n{n}")\n' for n in range(3))
    repeats = (f'%{n + 1} = arith.addi %{n}, %0 : i32 loc("n{n}")\n' for n in range(3, 6))
    (function,) = read(f"func.func @f(%0: i32) {{\n{''.join([*lines, *repeats])}return\n}}").functions
    assert [(node.name, node.inputs[0]) for node in function.nodes[1:6]] == [
        (f"n{n}", f"n{n - 1}") for n in range(1, 6)
    ]
    assert [node.attrs["text"] for node in function.nodes[:3]] == [b"%0", b"%1", b"%2"]


@pytest.mark.parametrize("start", ["", "tf_executor.island wraps "])
def test_repeated_lines_keep_their_own_colocation(start):
    lines = "".join(f'{start}"tf.NoOp"() {{_class = ["loc:@{name}"]}} : () -> ()\n' for name in "abc")
    (function,) = read(f"func.func @f() {{\n{lines}return\n}}").functions
    groups = [node.attrs["_class"] for node in function.nodes if node.op == "tf.NoOp"]
    assert groups == [(b"loc:@a",), (b"loc:@b",), (b"loc:@c",)]


def test_an_op_is_named_by_its_location_and_wired_past_its_island():
    shown = graphstat.show_node(read(EXECUTOR), "dense/MatMul")
    assert (shown.op, shown.device, shown.attrs["note"]) == ("tf.MatMul", "/gpu:0", b'// "%1 = tf.Add')
    assert [(link.name, link.edge) for link in shown.inputs] == [("x:0", "data"), ("%w:0", "data"), ("%w", "control")]
    assert [step.name for step in graphstat.find_path(read(EXECUTOR), "x", "%m").path] == [
        "x",
        "dense/MatMul",
        "%s",
        "%m",
    ]


def test_result_types_that_are_not_written():
    types = {name: row.type for name, row in tensors_of(EXECUTOR).items()}
    assert [types[f"%s:{port}"] for port in range(3)] == ["tensor<?x2xf32>", "tensor<?x2xf32>", "!tf_executor.control"]
    assert (types["%m:1"], types["%0:0"]) == ("tensor<i32>", "tensor<?x2xf32>")
    assert [tensors_of(DEVICE)[f"%0:{port}"].shape for port in range(2)] == [(8,), (8,)]


def test_quantized_types():
    tensors = tensors_of(TFLITE)
    assert [(tensors[name].dtype, tensors[name].shape) for name in ("%arg0:0", "%k:0")] == [
        ("quint8", (None, 8, 8, 3)),
        ("qint8", (4, 3, 3, 3)),
    ]


def test_a_tfg_graph_is_the_main_graph_and_may_read_ahead():
    summary = graphstat.summarize(read(TFG))
    assert (summary.producer, summary.model.flops) == (42, 4)
    assert [(row.name, row.shape) for row in (*summary.inputs, *summary.outputs)][:2] == [
        ("x:0", (None, 4)),
        ("y:0", (None, 4)),
    ]


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("dense<[[1, -2]]> : tensor<1x2xi8>", [1, -2]),
        ("dense<1.5> : tensor<2xbf16>", [1.5, 1.5]),
        ("dense<[0xFF800000, 2.5e-01]> : tensor<2xf32>", [-math.inf, 0.25]),
        ('dense<"0x01000200"> : tensor<2xi16>', [1, 2]),
        ('dense<["a", "\\0A"]> : tensor<2x!tf_type.string>', [b"a", b"\n"]),
        ("dense<(1.0,2.0)> : tensor<complex<f32>>", [1 + 2j]),
        ("dense<[0.5, -2.0, 448.0, 0.3]> : tensor<4xf8E4M3FN>", [0.5, -2.0, 448.0, 0.3125]),
        ("dense<[-8, 7]> : tensor<2xi4>", [-8, 7]),
        ("sparse<[[0, 1], [1, 0]], [2.5, -4.5]> : tensor<2x2xf32>", [0, 2.5, -4.5, 0]),
        ("sparse<[0, 2], 7> : tensor<3xi8>", [7, 0, 7]),
        ('sparse<1, "0x0000803F"> : tensor<2x2xf32>', [0, 0, 0, 1]),
        ("sparse<> : tensor<2xf32>", [0, 0]),
        ("sparse<[0, 1, 1], [1.0, 2.0]> : tensor<2x2xf32>", None),
        ("sparse<[[2]], [1.0]> : tensor<2xf32>", None),
        ("sparse<[[0, 0]], [1.0]> : tensor<999999x999999xf32>", None),
        ("-3 : i32", [-3]),
        ("-1.5 : f16", [-1.5]),
        ("0x7F80 : bf16", [math.inf]),
        ("dense<[1, 2, 3]> : tensor<2xi32>", None),
        ("dense_resource<__elided__> : tensor<2xf32>", None),
    ],
)
def test_the_values_of_constants(written, values):
    (node,) = read(f"%0 = arith.constant {written}").nodes
    assert (node.attrs["value"].values(9), node.result_types[0].written) == (values, written.rpartition(" : ")[2])


@pytest.mark.parametrize(
    ("digits", "bits"),
    [("0502", "1010000001"), ("85", "10100001"), ("0601", "011000001"), ("010001", "101"), ("FF", "1" * 10)],
)
def test_booleans_in_hexadecimal_take_a_byte_each_or_a_bit_from_the_lowest(digits, bits):
    (node,) = read(f'%0 = arith.constant dense<"0x{digits}"> : tensor<{len(bits)}xi1>').nodes
    assert node.attrs["value"].values(99) == [bit == "1" for bit in bits]


def test_a_constant_in_a_resource():
    assert graphstat.show_node(read(LOOP), "%cst").attrs["value"].values(1) == [1.5]


def test_an_op_of_an_unknown_dialect_is_counted_and_wired():
    graph = read("func.func @f(%a: f32) {\n %0 = acme.blend %a with [%a] fast : f32\n return %0 : f32\n}")
    shown = graphstat.show_node(graph, "%0")
    assert ([link.name for link in shown.inputs], shown.outputs[0].dtype) == (["%a:0", "%a:0"], None)
    assert "acme.blend" in graph.notes[0]


def test_the_cost_of_a_loop_a_call_and_a_reduction():
    cost = graphstat.count_cost(read(LOOP))
    flops = {row.group: row.flops for row in cost.costs}
    assert (flops["stablehlo.dot_general"], flops["stablehlo.reduce"]) == (5 * 2 * 4**3, 16 - 4)
    assert ([loop.turns for loop in cost.loops], cost.uncounted) == ([5], ())


@pytest.mark.parametrize("view", ["file", "model"])
def test_a_batch_size_reaches_the_cost(view):
    cost = graphstat.count_cost(read(TFLITE), Selection(view=view), ShapeOptions(batch=2))
    assert {row.group: row.flops for row in cost.costs if row.flops} == {
        "tfl.conv_2d": 2 * 256 * (2 * 27 + 1 + 1),  # with its bias and its activation
        "tfl.mean": 2 * 256,
        "tfl.fully_connected": 2 * 2 * 5 * 4,
        "tfl.add": 2 * 2 * 5,
    }
    assert graphstat.count_cost(read(EXECUTOR)).variable_parameters == 6


@pytest.mark.parametrize("view", ["file", None])
def test_recorded_clusters(view):
    found = graphstat.find_clusters(read(DEVICE), view=view)
    assert [(own.name, own.kind, own.ops) for own in found.clusters] == [
        ("body", "xla", {"tf.Neg": 1}),
        ("tpu0", "tpu", {"tf.Exp": 1, "tf.Tanh": 1}),
    ]
    assert found.unclustered_nodes == 0


@pytest.mark.parametrize("line", ["clusters --predict", "why %2", "ops --view optimized", "extract -o -"])
def test_what_does_not_apply_says_so(cli, saved, line):
    command, *options = line.split()
    result = cli(command, saved(DEVICE.encode()), *options)
    assert result.code == 2 and "MLIR" in result.err


def test_diff_sees_a_changed_type():
    (change,) = graphstat.diff_graphs(
        read(TFG), read(TFG.replace("-> (tensor<*xf32>)", "-> (tensor<1x4xf32>)", 1))
    ).changed
    assert (change.name, change.field) == ("y", "types")


def section(op):
    return f'func.func @main() {{\n"{op}"() : () -> ()\nreturn\n}}\n'


LOG = "".join(
    f"// -----// IR Dump After {name} (x) //----- //\n{section(op)}" for name, op in (("A", "tf.X"), ("B", "tfl.x"))
)


def test_a_split_file_is_read_whole_and_a_log_by_its_last_dump():
    split = read(f"// RUN: x\n// -----\n{section('a.x')}// -----\n{section('b.x')}")
    assert [function.name for function in split.functions] == ["main", "main_1"]
    assert "tf.X" not in ops_of(read(LOG)) and "After B" in read(LOG).notes[0]
    assert "tf.X" in ops_of(read(LOG, section=1)) and ops_of(read(LOG, section="all"))["func.func"] == 2
    with pytest.raises(GraphstatError, match="sections 1 to 2"):
        read(LOG, section=3)


def test_ops_by_section_and_by_dialect(cli, saved):
    path = saved(LOG.encode())
    rows = cli("ops", path, "--by", "section", "--op", "tf*", "--json").json["ops"]
    assert [(row["section"], row["pass"], row["op"]) for row in rows] == [
        (1, "After A", "tf.X"),
        (2, "After B", "tfl.x"),
    ]
    assert ["2", "After", "B", "tf.X", "0", "-1"] in map(
        str.split, cli("ops", path, "--by", "section").out.splitlines()
    )
    assert {row["dialect"] for row in cli("ops", path, "--by", "dialect", "--json").json["ops"]} == {"func", "tfl"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('module {\n  %0 = "a.b"() : () -> tensor<2xf32\n}', ":3:1: expected '>'"),
        ('module {\n  "a.b"() {x = "open} : () -> ()\n}', ":2:16: this string has no closing quote"),
        ("module {\n  func.func @f() {\n", "cut off"),
        ("module {" * 200, "nested more than 100 deep"),
        ('%0:999999999 = "a.b"() : () -> ()', "more results than"),
        ("ML\xefR\x01StableHLO", "MLIR bytecode. Print it"),
    ],
)
def test_what_cannot_be_read(text, message):
    with pytest.raises(GraphstatError, match=message):
        graphstat.load(text.encode("latin-1"))


@pytest.mark.parametrize(("stray", "name"), [("\xa0", "no-break space"), ("\x1b[32m", "colour code"), ("\x01", "x01")])
def test_an_invisible_character_is_named(stray, name):
    with pytest.raises(GraphstatError, match=f":2:10: expected .* and found .*{name}"):
        read(f"module {{\nfunc.func{stray}@f() {{\nreturn\n}}\n}}")


def test_damaged_text_is_read_or_refused():
    rng = random.Random(0)
    read_whole = 0
    for _ in range(400):
        text = rng.choice(ALL)
        start, source = rng.randrange(len(text)), rng.randrange(len(text))
        try:
            graph = read(text[:start] + text[source : source + rng.randrange(9)] + text[start + rng.randrange(9) :])
            read_whole += bool(graphstat.summarize(graph) and graphstat.list_shapes(graph))
        except GraphstatError:
            continue
    assert read_whole > 50
