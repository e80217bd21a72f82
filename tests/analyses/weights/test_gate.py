"""`weights` exits 0 only for what it examined. TensorFlow 2.22 saved the files in cases/."""

import shutil
import struct
from pathlib import Path

import pytest

import graphstat
from tests.build import FLOAT, STRING, dtype, floats, graph, node, placeholder, shape, tensor, text_of, unary

CASES = Path(__file__).with_name("cases")
CHECKPOINTS = Path(__file__).with_name("checkpoints")


def errors(source, **options):
    problems = graphstat.read_weights(source, **options).problems
    return {(problem.code, problem.name) for problem in problems if problem.severity == "error"}


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ("fit/variables", set()),
        ("foreign", {("missing", "kernel"), ("missing", "shift")}),
        ("missing", {("missing", "shift")}),
        ("reshaped", {("wrong-shape", "kernel")}),
    ],
)
def test_a_saved_model_needs_its_own_checkpoint(cli, tmp_path, variables, expected):
    shutil.copy(CASES / "fit/saved_model.pb.gz", tmp_path)
    shutil.copytree(CASES / variables, tmp_path / "variables")
    assert errors(tmp_path) == errors(tmp_path / "variables/variables") == expected
    assert cli("weights", tmp_path).code == bool(expected)
    changes = graphstat.diff_graphs(CASES / "fit", tmp_path, weights=True).weights
    assert {row.name for row in changes if row.is_unread} == {name for _, name in expected}


def restore(scope, key, kind=FLOAT, slices="", **attrs):
    def string(name, text):
        return node(f"{scope}/{name}", "Const", dtype=STRING, value=tensor("STRING", [1], f'string_val: "{text}"'))

    reader = node(f"{scope}/read", "RestoreV2", "file", f"{scope}/keys", f"{scope}/slices", dtypes=[kind])
    assign = node(f"{scope}/assign", "Assign", "v", f"{scope}/read", T=kind, **attrs)
    return string("keys", key), string("slices", slices), reader, assign, node(f"{scope}/all", "NoOp")


@pytest.mark.parametrize(
    ("dims", "restored", "expected"),
    [
        ([3], restore("save", "dense/bias"), set()),
        ([4], restore("save", "dense/bias"), {("wrong-shape", "dense/bias")}),
        ([4], restore("save", "dense/bias", validate_shape=False), set()),
        ([3], restore("save", "dense/bias", dtype("DOUBLE")), {("wrong-dtype", "dense/bias")}),
        ([3], restore("save", "v"), {("missing", "v")}),
        ([2, 9], restore("save", "embedding/table", slices="6 9 0,2:-"), set()),
        ([2, 9], restore("save", "embedding/table", slices="8 9 0,2:-"), {("wrong-shape", "embedding/table")}),
    ],
)
def test_a_meta_graph_needs_what_its_own_saver_restores(tmp_path, dims, restored, expected):
    folder = Path(shutil.copytree(CHECKPOINTS / "whole", tmp_path / "copy"))
    variable = node("v", "VariableV2", dtype=FLOAT, shape=shape(dims))
    text = text_of(placeholder("file", [], STRING), variable, *restore("warm_start", "elsewhere"), *restored)
    (folder / "model.meta").write_text(f'graph_def {{ {text} }} saver_def {{ restore_op_name: "save/all" }}')
    assert errors(folder / "model.meta") == errors(folder) == expected


def test_a_hash_table_is_read():
    assert errors(CASES / "table") == {("nan", "state/0/.ATTRIBUTES/table-values")}


@pytest.mark.parametrize("part", [b"cat", b"\x03\x00\xc8\x01", b"Iterator:"])
def test_strings_and_variants_are_held_to_their_checksums(cli, tmp_path, part):
    folder = Path(shutil.copytree(CHECKPOINTS / "fine_tuning", tmp_path / "copy"))
    assert cli("weights", folder / "model").code == 0
    shard = folder / "model.data-00000-of-00001"
    shard.write_bytes(shard.read_bytes().replace(part, b"\x02" + part[1:], 1))
    result = cli("weights", folder / "model")
    assert result.code == 2 and "checksum" in result.err


def test_slices_that_overlap_are_refused(cli):
    result = cli("weights", CASES / "overlap")
    assert result.code == 2 and "the slices of w overlap" in result.err


def test_a_complex_number_with_finite_parts_is_finite():
    row = graphstat.read_weights(CASES / "complex").weights[0]
    assert (row.inf, row.max) == (0, pytest.approx(3e38 * 2**0.5))


def test_a_negative_variance_is_known_by_its_name():
    assert errors(CASES / "negative_variance") == {("negative-variance", "batch_normalization_1/moving_variance")}


@pytest.mark.parametrize(("least", "is_wrong"), [(-0.5, True), (-0.05, False), (0, False)])
def test_a_negative_variance_is_known_by_its_root(least, is_wrong):
    weights = [floats(name, [2], f"float_val: [{least}, 1]") for name in ("mean", "a", "b", "c")]
    model = graph(
        placeholder("x", [1, 1, 1, 2]),
        *weights,
        unary("fused", "FusedBatchNormV3", "x", "mean", "mean", "mean", "a", epsilon=0.1, is_training=False),
        unary("training", "FusedBatchNormV3", "x", "mean", "mean", "mean", "c", epsilon=0.1),
        floats("epsilon", [], "float_val: 0.1"),
        unary("read", "Identity", "b"),
        unary("sum", "AddV2", "read", "epsilon"),
        unary("root", "Rsqrt", "sum"),
    )
    assert errors(model) == {("negative-variance", name) for name in "ab" if is_wrong}


def diff_gate(cli, old, new, *options):
    result = cli("diff", old, new, "--weights", "--limit", "nodes=+10", "--json", *options)
    return result.code, {row["name"]: row["new_errors"] for row in result.json["weights"] if row["new_errors"]}


@pytest.mark.parametrize("match", ["name", "structure"])
@pytest.mark.parametrize(
    ("old", "new", "is_new_error"),
    [
        ((0.5, 0.1), (-0.5, 0.1), True),
        ((-0.05, 0.1), (-0.05, 0.01), True),  # the same values, and an epsilon that no longer makes up for them
        ((-0.5, 0.1), (-0.7, 0.1), False),
        ((-0.5, 0.1), (0.5, 0.1), False),
    ],
)
def test_diff_fails_on_a_newly_negative_variance(cli, tmp_path, match, old, new, is_new_error):
    for file, (least, epsilon) in {"old": old, "new": new}.items():
        weights = floats("mean", [2], "float_val: 1"), floats("v", [2], f"float_val: [{least}, 1]")
        norm = unary("y", "FusedBatchNormV3", "x", "mean", "mean", "mean", "v", epsilon=epsilon, is_training=False)
        (tmp_path / file).write_text(text_of(placeholder("x", [1, 1, 1, 2]), *weights, norm))
    expected = (1, {"v": ["negative-variance"]}) if is_new_error else (0, {})
    assert diff_gate(cli, tmp_path / "old", tmp_path / "new", "--match", match) == expected


@pytest.mark.parametrize(("last", "expected"), [("3", (0, {})), ("nan", (1, {"c": ["nan"]}))])
def test_diff_fails_on_a_new_error_in_a_small_constant_beside_variables(cli, tmp_path, last, expected):
    for side, value in {"old": "2", "new": last}.items():
        folder = Path(shutil.copytree(CHECKPOINTS / "whole", tmp_path / side))
        variable = node("dense/bias", "VariableV2", dtype=FLOAT, shape=shape([3]))
        text = text_of(variable, floats("c", [2], f"float_val: [1, {value}]"))
        (folder / "model.meta").write_text(f"graph_def {{ {text} }}")
    assert diff_gate(cli, tmp_path / "old/model.meta", tmp_path / "new/model.meta") == expected


def test_nan_in_a_frozen_weight_is_an_error_and_a_fill_of_nan_is_not():
    kernel, fill = floats("kernel", [2, 2], "float_val: [1, nan, 2, 3]"), floats("fill", [2, 2], "float_val: nan")
    assert errors(graph(kernel, fill, floats("scalar", [], "float_val: nan"))) == {("nan", "kernel")}


def test_a_small_constant_beside_variables_is_listed_only_if_it_is_wrong(tmp_path):
    folder = Path(shutil.copytree(CHECKPOINTS / "whole", tmp_path / "copy"))
    constants = floats("good", [2], "float_val: [1, 2]"), floats("bad", [2], "float_val: [1, nan]")
    text = text_of(node("dense/bias", "VariableV2", dtype=FLOAT, shape=shape([3])), *constants)
    (folder / "model.meta").write_text(f"graph_def {{ {text} }}")
    rows = graphstat.read_weights(folder / "model.meta").weights
    assert [row.name for row in rows if row.role == "constant"] == ["bad"]
    assert errors(folder / "model.meta") == {("nan", "bad")}


def test_what_was_not_read_is_an_error():
    stripped = graph(floats("w", [9], 'tensor_content: "<stripped 36 bytes>"'), floats("b", [2], "float_val: 1"))
    assert (errors(stripped), errors(stripped, names="b")) == ({("unread", "w")}, set())
    assert errors(stripped, names="c") == {("no-match", "c")}


def test_the_variables_in_a_saved_models_mlir():
    variable = '{is_mutable, sym_name = "w", type = tensor<2xf32>, value = dense<[1.0, 0x7FC00000]> : tensor<2xf32>}'
    text = f'module {{\n  "tf_saved_model.global_tensor"() {variable} : () -> ()\n}}\n'
    assert errors(graphstat.load(text.encode())) == {("nan", "w")}


@pytest.mark.parametrize(
    ("kind", "data", "extremes", "nan"),
    [
        ("BFLOAT16", struct.pack("<3H", 0xC000, 0x3FC0, 0x7FC0), (-2, 1.5), 1),
        ("FLOAT8_E4M3FN", bytes([0xC0, 0x7E, 0x7F]), (-2, 448), 1),
        ("FLOAT8_E5M2", bytes([0xC0, 0x7B, 0x7F]), (-2, 57344), 1),
        ("FLOAT8_E4M3FNUZ", bytes([0xC0, 0x7F, 0x80]), (-1, 240), 1),
        ("FLOAT8_E5M2FNUZ", bytes([0xC0, 0x7F, 0x80]), (-1, 57344), 1),
        ("FLOAT8_E4M3B11FNUZ", bytes([0xD8, 0x7F, 0x80]), (-1, 30), 1),
        ("INT4", bytes([0xF8, 0x0F, 7]), (-8, 7), 0),
        ("QINT8", bytes([0x80, 0, 7]), (-128, 7), 0),
    ],
)
def test_narrow_types(kind, data, extremes, nan):
    content = "".join(f"\\{byte:o}" for byte in data)
    value = tensor(kind, [3], f'tensor_content: "{content}"')
    model = graph(node("w", "Const", dtype=dtype(kind), value=value))
    (row,) = graphstat.read_weights(model).weights
    assert ((row.min, row.max), row.nan) == (extremes, nan)
    assert model.nodes[0].attrs["value"].values(1) == [extremes[0]]


@pytest.mark.parametrize("op", ["XlaCallModule", "TRTEngineOp"])
def test_weights_inside_a_compiled_program_are_not_passed(op):
    (problem,) = graphstat.read_weights(graph(placeholder("x"), node("y", op, "x"))).problems
    assert (problem.severity, problem.name) == ("error", "y")
