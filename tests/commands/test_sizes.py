"""Named sizes, as the commands give and take them. The expected formulas are worked out from the ops."""

import pytest

import graphstat
from graphstat import ShapeOptions
from tests.build import BOOL, FLOAT, INT32, floats, graph, ints, meta_graph, node, placeholder, text_of, unary

X = placeholder("x", [None, None, 8])
ATTENTION = X, unary("scores", "BatchMatMulV2", "x", "x", adj_y=True), unary("y", "BatchMatMulV2", "scores", "x")
WIDE_DENSE = X, floats("w", [8, 4096]), unary("y", "BatchMatMulV2", "x", "w")
NAMED = "--input", "x=batch,length,8"


def dims(model, **options):
    return {row.name: row.dims for row in graphstat.list_shapes(model, options=ShapeOptions(**options)).tensors}


def window(size, stride=1):
    kernel = floats("k", [1, size, 1, 1])
    conv = unary("y", "Conv2D", "x", "k", strides=[1, 1, stride, 1], padding="VALID")
    return placeholder("x", [None, 1, None, 1]), kernel, conv


def test_the_default_gives_the_formula_and_the_figure_at_values_beside_it(cli, saved):
    for command in ("summary", "cost"):
        out = cli(command, saved(*ATTENTION)).out
        assert f"{32 * 128**2:,} at batch=1, x_1=128" in out and "32*batch*x_1**2" in out and "at least" not in out


def test_the_keys(cli, saved):
    cost = cli("cost", saved(*ATTENTION), *NAMED, "--size", "length=10", "--json").json
    assert (cost["multiply_adds_formula"], cost["multiply_adds"]) == ("16*batch*length**2", 1600)
    assert [(size["name"], size["value"], size["source"], size["dimensions"]) for size in cost["sizes"]] == [
        ("batch", 1, "assumed", ["x:0"]),
        ("length", 10, "given", ["x:1"]),
    ]
    assert (cost["input_bytes"], cost["peak_bytes"], cost["total_bytes"]) == (320, 400 + 320, 400 + 640)
    assert cost["total_bytes_formula"] == "4*batch*length**2 + 64*batch*length"


def test_shapes_assumes_nothing(cli, saved):
    shapes = cli("shapes", saved(*ATTENTION), "--batch", "2", "--json").json
    assert [(size["value"], size["source"]) for size in shapes["sizes"]] == [(2, "given"), (None, None)]
    assert (shapes["tensors"][1]["shape"], shapes["tensors"][1]["dims"]) == ([2, None, None], [2, "x_1", "x_1"])


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2x3x8", [2, 3, 8]),
        ("[n, max_len, 8]", ["n", "max_len", 8]),
        ("?x5x8", ["batch", 5, 8]),
        ("x,x1,-1", ["x", "x1", 8]),
    ],
)
def test_the_ways_to_write_a_shape(cli, saved, written, expected):
    assert cli("shapes", saved(X), "--input", f"x={written}", "--json").json["tensors"][0]["dims"] == expected


def test_sizes_that_are_added_share_a_name_and_either_name_takes_a_value():
    model = graph(placeholder("ids", [None, None]), placeholder("mask", [None, None]), unary("y", "Mul", "mask", "ids"))
    assert dims(model)["mask:0"] == ("batch", "ids_1")
    assert dims(model, sizes={"mask_1": 7})["ids:0"] == ("batch", 7)


def test_a_size_may_be_the_sum_of_others():
    inputs = (placeholder(name, [1, None]) for name in ("past", "new", "mask"))
    joined = ints("axis", 1), unary("all", "ConcatV2", "past", "new", "axis", N=2)
    assert dims(graph(*inputs, *joined, unary("y", "AddV2", "all", "mask")))["mask:0"] == (1, "new_1+past_1")


def test_a_size_that_the_graph_fixes_is_found():
    model = graph(placeholder("x", [None, None]), floats("w", [32, 4]), unary("y", "MatMul", "x", "w"))
    assert dims(model)["x:0"] == ("batch", 32)


def test_a_batch_that_is_fixed_for_one_input_stays_open_for_another():
    fixed = placeholder("a", [None, 3]), floats("state", [8, 3]), unary("y", "AddV2", "a", "state")
    found = dims(graph(*fixed, placeholder("b", [None, 3])))
    assert (found["a:0"], found["b:0"]) == ((8, 3), ("batch", 3))


def test_what_only_a_branch_needs_fixes_nothing():
    switch = placeholder("p", [], BOOL), unary("s", "Switch", "x", "p")
    model = graph(placeholder("x", [None, None]), *switch, unary("y", "Squeeze", "s:1", squeeze_dims=[1]))
    assert dims(model)["x:0"] == ("batch", "x_1")


def test_the_first_axis_of_an_image_is_no_batch():
    image = placeholder("x", [None, None, 3]), ints("zero", 0), unary("one", "ExpandDims", "x", "zero")
    conv = floats("k", [1, 1, 3, 2]), unary("y", "Conv2D", "one", "k", strides=[1, 1, 1, 1], padding="SAME")
    assert dims(graph(*image, *conv))["y:0"] == (1, "x_0", "x_1", 2)
    sequences = image[0], floats("w", [3, 2]), unary("y", "BatchMatMulV2", "x", "w")
    assert dims(graph(*sequences))["y:0"] == ("batch", "x_1", 2)


def test_a_size_that_depends_on_data_says_where_it_starts_and_stays_within_its_input():
    model = graph(placeholder("x", [5, 4]), unary("picked", "Where", "x"), unary("y", "Neg", "picked"))
    (size,) = graphstat.count_cost(model).sizes
    assert (size.name, size.value, size.dimensions, size.depends_on) == ("picked_size", 20, ("picked:0",), "data")
    assert dims(model)["y:0"] == ("picked_size", 2)


def test_the_assumed_value_is_the_nearest_that_the_graph_allows():
    assert [size.value for size in graphstat.count_cost(graph(*window(400, 160))).sizes] == [1, 400]
    chunks = placeholder("x", [1, None]), ints("to", [-1, 50]), unary("y", "Reshape", "x", "to")
    assert [size.value for size in graphstat.count_cost(graph(*chunks)).sizes] == [150]


def test_a_name_opens_a_size_that_the_file_fixes():
    model = graph(placeholder("x", [1, 4]), unary("y", "Tanh", "x"))
    assert graphstat.count_cost(model, options=ShapeOptions(inputs={"x": ("batch", 4)})).flops_formula == "4*batch"


def test_every_command_knows_an_input_by_its_key(cli, saved):
    path = saved(meta_graph([placeholder("p", [None, None]), unary("y", "Neg", "p")], serve=({"ids": "p"}, {"y": "y"})))
    for command in ("summary", "shapes", "cost"):
        assert cli(command, path, "--json").json["sizes"][1]["dimensions"] == ["ids:1"]


@pytest.mark.parametrize("command", ["summary", "shapes", "cost", "diff"])
@pytest.mark.parametrize(
    ("option", "cause"),
    [("lenght=9", "The names are batch, x_2."), ("x_2=3", "At y: Conv2D can't take"), ("x_2", "a name and a value")],
)
def test_a_bad_size_is_refused(cli, saved, command, option, cause):
    path = saved(*window(10))
    result = cli(command, *[path] * (1 + (command == "diff")), "--size", option)
    assert result.code == 2 and cause in result.err


def test_a_sweep_has_a_row_for_each_value(cli, saved):
    path = saved(*ATTENTION)
    rows = cli("cost", path, *NAMED, "--size", "length=2,4", "--size", "batch=3", "--json").json["sweep"]
    assert [(row["batch"], row["length"], row["flops"]) for row in rows] == [(3, 2, 96 * 4), (3, 4, 96 * 16)]
    assert "Only cost" in cli("shapes", path, "--size", "x_1=2,4").err


def test_fit_finds_the_batch_or_else_the_one_other_size(cli, saved):
    """The total is 4*batch*length**2 + 64*batch*length."""
    path = saved(*ATTENTION)

    def fit(*options):
        return tuple(cli("cost", path, *NAMED, "--json", *options).json["fit"].values())[:2]

    assert fit("--fit", "1MiB") == ("batch", 2**20 // (4 * 128**2 + 64 * 128))
    assert fit("--fit", "1040", "--batch", "1") == ("length", 10)
    assert fit("--fit", "1039", "--batch", "1") == ("length", 9)
    assert fit("--fit", "67", "--batch", "1") == ("length", None)
    assert cli("cost", path, "--fit", "1MiB", "--batch", "1", "--size", "x_1=4").code == 2


def test_fit_gives_a_value_that_the_graph_allows():
    chunks = placeholder("x", [1, None]), ints("to", [-1, 50]), unary("y", "Reshape", "x", "to")
    assert graphstat.count_cost(graph(*chunks), fit=4 * 449 + 8).fit.value == 400


def test_diff_warns_of_faster_growth_although_the_new_model_is_smaller(cli, tmp_path):
    paths = [tmp_path / name for name in ("old", "new")]
    for path, parts in zip(paths, (WIDE_DENSE, ATTENTION), strict=True):
        path.write_text(text_of(*parts))
    result = cli("diff", *paths, "--limit", "flops=+0")
    assert result.code == 0 and "Totals at batch=1, x_1=128" in result.out and "FLOPs grow as x_1**2" in result.err
    assert cli("diff", *paths, "--limit", "flops=+0", "--size", "x_1=4096").code == 1
    assert "grow as" not in cli("diff", *reversed(paths)).err


def test_diff_holds_both_models_to_the_same_values():
    def flops(old, new, **options):
        diff = graphstat.diff_graphs(graph(*old), graph(*new), limits={"flops": "+0"}, **options)
        return next((row.old, row.new) for row in diff.totals if row.measure == "flops")

    fixed, renamed = (placeholder("x", [2, 16, 8]), *ATTENTION[1:]), [own.replace('"x"', '"z"') for own in ATTENTION]
    assert flops(fixed, ATTENTION) == flops(ATTENTION, fixed) == (32 * 2 * 16**2,) * 2
    assert flops(ATTENTION, renamed, shape_options=ShapeOptions(sizes={"z_1": 5})) == (32 * 25,) * 2
    assert flops(window(3), window(400)) == (2 * 3 * 398, 2 * 400)
    with pytest.raises(graphstat.GraphstatError, match="went from 16 to 32"):
        flops(fixed, ATTENTION, shape_options=ShapeOptions(sizes={"x_1": 32}))


def test_a_formula_that_grows_past_the_limit_becomes_an_unknown_size():
    parts = [*(placeholder(f"i{n}", [1, None]) for n in range(6)), ints("axis", 1)]
    parts.append(unary("t0", "ConcatV2", *(f"i{n}" for n in range(6)), "axis", N=6))
    for n in range(8):  # each squares the size
        parts += unary(f"s{n}", "Shape", f"t{n}"), node(f"t{n + 1}", "Tile", f"t{n}", f"s{n}", Tmultiples=INT32)
    shapes = graphstat.list_shapes(graph(*parts))
    assert shapes.tensors[-1].dims == (None, None) and "long-formula" in [own.code for own in shapes.diagnostics]


def with_positions(rows, axis=0):
    steps = ints("zero", 0), ints("one", 1), unary("n", "Size", "x"), node("at", "Range", "zero", "n", "one")
    gather = node("y", "GatherV2", "table", "at", "axis", Tparams=FLOAT, Tindices=INT32, Taxis=INT32)
    lookup = floats("table", [rows, 64]), ints("axis", axis), gather
    return placeholder("x", [1, None]), *steps, *lookup


@pytest.mark.parametrize(("length", "axis", "warns"), [(16, 0, False), (17, 0, True), (17, 1, False)])
def test_a_length_past_the_table_of_positions_gets_a_warning(cli, saved, length, axis, warns):
    model = saved(*with_positions(16, axis))
    for values in (f"{length}", f"8,{length}"):
        diagnostics = cli("cost", model, "--size", f"x_1={values}", "--json").json["diagnostics"]
        assert ("overrun-table" in [own["code"] for own in diagnostics]) == warns
    findings = cli("check", model, "--size", f"x_1={length}", "--json").json["findings"]
    assert [own["node"] for own in findings if own["code"] == "overrun-table"] == ["y"] * warns


@pytest.mark.parametrize(("rows", "assumed"), [(16, 16), (512, 128)])
def test_the_assumed_length_is_within_the_table_of_positions(rows, assumed):
    assert [size.value for size in graphstat.count_cost(graph(*with_positions(rows))).sizes] == [assumed]


@pytest.mark.parametrize(("rows", "is_limited"), [(16, True), (2048, False)])
def test_fit_says_where_the_table_of_positions_ends(cli, saved, rows, is_limited):
    # A row takes 256 bytes, so about 4,000 fit beside the short table and 2,000 beside the long one.
    out = cli("cost", saved(*with_positions(rows)), "--fit", "1MiB").out
    assert (f"takes at most {rows:,} positions" in out) == is_limited


def test_the_advice_names_each_input_of_unknown_rank(cli, saved):
    inputs = unary("x", "_Arg", index=0), placeholder("rate", None)
    result = cli("summary", saved(*inputs, unary("y", "Mul", "x", "rate"), unary("out", "_Retval", "y", index=0)))
    assert "unknown, as x has an unknown rank" in result.out and "x, rate." in result.err
