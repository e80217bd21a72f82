import random
import shutil
from dataclasses import replace
from itertools import pairwise

import pytest

import graphstat
from graphstat.commands.diff import totals
from tests.analyses.clusters.random_graphs import random_graph
from tests.build import (
    FLOAT,
    RESOURCE,
    ROOT,
    SAMPLES,
    STRING,
    call,
    floats,
    function,
    graph,
    meta_graph,
    node,
    placeholder,
    shape,
    tensor,
    text_of,
    unary,
)

CHECKPOINTS = ROOT / "tests/analyses/weights/checkpoints"


def layers(*widths, first=0, rows=1):
    parts, last = [placeholder("x", [rows, 4])], "x"
    for number, (inputs, outputs) in enumerate(zip((4, *widths), widths, strict=False), first):
        scope = f"net/dense_{number}"
        parts.append(node(f"{scope}/w", "VariableV2", dtype=FLOAT, shape=shape([inputs, outputs]), shared_name=scope))
        parts.append(unary(f"{scope}/MatMul", "MatMul", last, f"{scope}/w"))
        last = f"{scope}/MatMul"
    return parts


def test_totals_and_the_scopes_that_moved_them():
    diff = graphstat.diff_graphs(graph(*layers(8, 2)), graph(*layers(16, 2)))
    assert {row.measure: (row.old, row.new) for row in diff.totals} == {
        "nodes": (5, 5),
        "parameters": (4 * 8 + 8 * 2, 4 * 16 + 16 * 2),
        "flops": (2 * 48, 2 * 96),
        "multiply_adds": (48, 96),
        "bytes": (4 * 48, 4 * 96),
        "peak_bytes": (4 * (8 + 2), 4 * (16 + 2)),
        "clusters": (0, 0),
    }
    assert [(row.scope, row.parameters, row.flops) for row in diff.scopes] == [
        ("net/dense_0", 32, 64),
        ("net/dense_1", 16, 32),
    ]


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        *(
            ("flops=+100%", 0),
            ("flops=+99.9%", 1),
            ("flops=100%", 0),
            ("flops=+96", 0),
            ("flops=+95", 1),
            ("flops=-1%", 1),
        ),
        *(("flops=192", 0), ("flops=191", 1), ("flops=0.2k", 0), ("peak_bytes=1KiB", 0), ("clusters=+0", 0)),
        *(("speed=+1%", 2), ("flops", 2), ("flops=lots", 2)),
    ],
)
def test_only_limits_decide_the_exit_code(cli, saved, limit, code):
    result = cli("diff", saved(*layers(8, 2)), saved(*layers(16, 2)), "--limit", limit, "--json")
    assert result.code == code
    assert code == 2 or [row["passed"] for row in result.json["totals"] if row["limit"]] == [code == 0]


def test_a_limit_on_what_is_unknown_is_an_error(cli, saved):
    path = saved(placeholder("x"), unary("y", "Tanh", "x"))
    result = cli("diff", path, path, "--limit", "flops=+5%")
    assert result.code == 2 and "--input x=" in result.err
    assert cli("diff", path, path, "--limit", "flops=+5%", "--input", "x=1,3").code == 0


def test_a_large_model_has_totals_only_when_asked(monkeypatch):
    monkeypatch.setattr(totals, "MAX_NODES", 3)
    model = graph(*layers(8, 2))
    plain = graphstat.diff_graphs(model, model)
    assert {row.new for row in plain.totals} == {None} and "--totals" in plain.notes[-1]
    for options in ({"totals": True}, {"limits": {"nodes": "+0"}}):
        assert graphstat.diff_graphs(model, model, **options).totals[0].new == 5


def test_a_rebuild_whose_numbers_overlap_is_only_renamed():
    old, new = graph(*layers(4, 4, 4)), graph(*layers(4, 4, 4, first=1))
    assert "--match structure" in " ".join(graphstat.diff_graphs(old, new).notes)
    diff = graphstat.diff_graphs(old, new, match="structure")
    assert not diff.differs and diff.scopes == ()
    assert ("net/dense_0/MatMul", "net/dense_1/MatMul") in [(row.old, row.new) for row in diff.renamed]


def test_a_change_is_found_among_renamed_nodes():
    diff = graphstat.diff_graphs(graph(*layers(8, 5, 2)), graph(*layers(8, 6, 2, first=7)), match="structure")
    assert (diff.added, diff.removed) == ((), ())
    assert {(row.name, row.field) for row in diff.changed} == {(f"net/dense_{n}/w", "attr:shape") for n in (8, 9)}
    assert [row.scope for row in diff.scopes] == ["net/dense_8", "net/dense_9"]


def test_swapped_inputs_are_no_renaming():
    inputs = placeholder("x", [2]), floats("c", [2])
    old, new = graph(*inputs, unary("a", "Sub", "x", "c")), graph(*inputs, unary("b", "Sub", "c", "x"))
    assert graphstat.diff_graphs(old, new, match="structure").differs


def exported(first, *, is_swapped=False):
    """Subtracts one input from another. As in TensorFlow's exports, the wrapper takes them sorted as text."""
    names = [f"input_{first}", f"input_{first + 1}"]
    keys, two = sorted(names), (FLOAT, FLOAT)
    inner = call("c", "model", *(names[::-1] if is_swapped else names), Tin=two)
    parts = [
        *map(placeholder, keys),
        call("y", "__inference_signature_wrapper_7", *keys, Tin=two),
        function("__inference_signature_wrapper_7", dict.fromkeys(keys, FLOAT), {"c:output:0": FLOAT}, inner),
        function("model", {"a": FLOAT, "b": FLOAT}, {"d:z:0": FLOAT}, unary("d", "Sub", "a", "b")),
    ]
    return graphstat.load(meta_graph(parts, serving_default=({key: key for key in keys}, {"y": "y"})))


@pytest.mark.parametrize("is_swapped", [False, True])
@pytest.mark.parametrize(("old", "new"), [(1, 3), (1, 9), (9, 11), (9, 10), (9, 9), (9, 99)])
def test_counters_that_gain_a_digit_do_not_reorder_inputs(old, new, is_swapped):
    diff = graphstat.diff_graphs(exported(old), exported(new, is_swapped=is_swapped), match="structure")
    assert diff.differs == is_swapped


def exported_with_two_outputs(first, *, is_swapped=False, returns_a_dict=True):
    """As in Keras's exports, the wrapper gives them sorted as text. So does a model that returns a dict.

    Each is a layer on a variable of its own, and those are captured in the order of the model's results.
    """
    names = [f"dense_{first}", f"dense_{first + 1}"]
    keys = sorted(names)
    ops = dict(zip(names, ("Sigmoid", "Tanh") if is_swapped else ("Tanh", "Sigmoid"), strict=True))
    returned = keys if returns_a_dict else names
    captured = [f"{name}_kernel" for name in returned]
    arguments, types = dict.fromkeys(captured, RESOURCE), {"Tin": (RESOURCE, RESOURCE), "Tout": (FLOAT, FLOAT)}
    reads = [node(f"{name}/read", "ReadVariableOp", f"{name}_kernel", dtype=FLOAT) for name in names]
    layers = [unary(name, op, f"{name}/read:value:0") for name, op in ops.items()]
    identities = [unary(f"Identity_{n}", "Identity", f"c:output:{returned.index(key)}") for n, key in enumerate(keys)]
    results = {f"Identity_{n}:output:0": FLOAT for n in range(2)}
    inner = call("c", "model", *captured, **types)
    parts = [
        *(node(name, "VarHandleOp", dtype=FLOAT, shape=shape([3])) for name in captured),
        call("y", "__inference_signature_wrapper_7", *captured, **types),
        function("__inference_signature_wrapper_7", arguments, results, inner, *identities),
        function("model", arguments, {f"{name}:y:0": FLOAT for name in returned}, *reads, *layers),
    ]
    text = meta_graph(parts, serving_default=({}, {keys[0]: "y", keys[1]: "second"}))
    return graphstat.load(text.replace(b"second:0", b"y:1"))


@pytest.mark.parametrize("returns_a_dict", [False, True])
@pytest.mark.parametrize("is_swapped", [False, True])
@pytest.mark.parametrize("view", ["file", "model"])
@pytest.mark.parametrize(("old", "new"), [(1, 3), (1, 9), (9, 11), (9, 10), (9, 9), (9, 99)])
def test_counters_that_gain_a_digit_do_not_reorder_outputs(old, new, is_swapped, returns_a_dict, view):
    before = exported_with_two_outputs(old, returns_a_dict=returns_a_dict)
    after = exported_with_two_outputs(new, is_swapped=is_swapped, returns_a_dict=returns_a_dict)
    assert graphstat.diff_graphs(before, after, match="structure", view=view).differs == is_swapped


def test_functions_and_their_arguments_may_be_renamed():
    def model(name):
        body = function(f"{name}_fn", {name: FLOAT}, {f"{name}_out:y:0": FLOAT}, unary(f"{name}_out", "Tanh", name))
        return graph(placeholder("x", [2]), call(f"{name}_call", f"{name}_fn", "x"), body)

    assert not graphstat.diff_graphs(model("one"), model("other"), match="structure").differs


@pytest.mark.parametrize("seed", range(12))
def test_any_renaming_of_a_random_graph_is_seen_through(seed):
    old = graphstat.load(random_graph(seed, "gpu").encode())
    rng = random.Random(seed)
    names = {own.name: f"n{rng.getrandbits(40)}" for own in old.nodes}

    def renamed(written):
        name, colon, port = written.lstrip("^").partition(":")
        return "^" * written.startswith("^") + names[name] + colon + port

    nodes = tuple(replace(own, name=names[own.name], inputs=tuple(map(renamed, own.inputs))) for own in old.nodes)
    diff = graphstat.diff_graphs(old, replace(old, nodes=nodes), match="structure")
    assert not diff.differs and len(diff.renamed) == len(nodes)


def test_the_savers_list_of_objects_is_no_difference():
    def model(objects):
        saver = function("__inference__traced_save_1", {"file": STRING, "a": STRING}, {"file": STRING})
        constant = node("Const", "Const", dtype=STRING, value=tensor("STRING", [], f'string_val: "{objects}"'))
        save = call("save", "__inference__traced_save_1", "file", "Const", Tin=[STRING] * 2, Tout=[STRING])
        return graph(placeholder("file", [], STRING), constant, save, saver)

    assert not graphstat.diff_graphs(model("a, b"), model("b, a")).differs


def with_checkpoint(folder, prefix):
    """A MetaGraph with a variable, beside a copy of that checkpoint."""
    folder.mkdir()
    for path in prefix.parent.glob(f"{prefix.name}.[id]*"):
        shutil.copy(path, folder / path.name.replace(prefix.name, "model"))
    (folder / "model.meta").write_text(f"graph_def {{ {text_of(*layers(2))} }}")
    return folder / "model.meta"


def test_weights_are_compared_only_when_asked(cli, tmp_path):
    old, new = (with_checkpoint(tmp_path / name, CHECKPOINTS / "training" / name) for name in ("ckpt-1", "ckpt-2"))
    plain = cli("diff", old, new)
    assert plain.code == 0 and "weren't compared" in plain.out
    result = cli("diff", old, new, "--weights", "--json")
    changes = {row["name"]: (row["change"], row["max_difference"]) for row in result.json["weights"]}
    assert (result.code, changes) == (1, {"net/dense/bias": ("values", 0.5), "save_counter": ("values", 1)})
    assert cli("diff", SAMPLES / "sentiment", SAMPLES / "sentiment", "--weights").out.startswith("No difference.")


@pytest.mark.parametrize("layout", ["by_rows", "by_columns"])
def test_partitions_are_the_same_tensor(tmp_path, layout):
    old, new = (with_checkpoint(tmp_path / name, CHECKPOINTS / name / "model") for name in ("whole", layout))
    found = graphstat.diff_graphs(old, new, weights=True).weights
    assert not found


@pytest.mark.parametrize(("values", "gap"), [("nan, 1, 1", []), ("nan, 1, 4", [3]), ("0, 1", [float("inf")])])
def test_constants_are_compared_by_value(values, gap):
    old, new = (graph(floats("w", [10**12], f"float_val: [{own}]")) for own in ("nan, 1", values))
    assert [row.max_difference for row in graphstat.diff_graphs(old, new, weights=True).weights] == gap


def test_markdown_opens_with_the_totals_and_folds_long_lists(cli, saved):
    text = cli("diff", saved(*layers(4)), saved(*layers(*[4] * 9)), "--format", "markdown").out
    assert text.index("### Totals") < text.index("<details><summary>Added: 16</summary>")
    assert "| parameters | 16 | 144 | +128 (+800.0%) |" in text


def test_csv_still_gives_the_ops(cli, saved):
    assert cli("diff", saved(*layers(4)), saved(*layers(4, 4)), "--format", "csv").out.startswith("op,old,new")


def test_an_inserted_layer_is_blamed_where_the_names_stay():
    def model(*names):
        chain = [
            part
            for source, name in pairwise(["x", *names])
            for part in (floats(f"{name}w", [4, 4]), unary(name, "MatMul", source, f"{name}w"))
        ]
        return graph(placeholder("x", [1, 4]), *chain)

    diff = graphstat.diff_graphs(model("a", "b"), model("a", "new", "b"), match="structure")
    assert ({row.name for row in diff.added}, diff.removed, diff.renamed) == ({"new", "neww"}, (), ())


def test_values_are_paired_as_their_nodes_are():
    def model(first, second):
        weights = floats("p", [2, 2], "float_val: 1"), floats("q", [2, 2], "float_val: 3")
        return graph(
            placeholder("x", [1, 2]), *weights, unary("a", "MatMul", "x", first), unary("b", "MatMul", "a", second)
        )

    found = graphstat.diff_graphs(model("p", "q"), model("q", "p"), match="structure", weights=True).weights
    assert {(row.name, row.max_difference) for row in found} == {("p", 2), ("q", 2)}


def test_two_checkpoints_are_compared_by_their_values(cli):
    old, new = (CHECKPOINTS / "training" / name for name in ("ckpt-1", "ckpt-2"))
    assert cli("diff", old, new, "--weights", "--json").json["weights"][-1]["name"] == "net/dense/bias"
    assert "--weights" in cli("diff", old, new).err


def test_weights_that_cannot_be_read_are_an_error(cli):
    assert cli("diff", SAMPLES / "convnet.pbtxt", SAMPLES / "convnet.pbtxt", "--weights").code == 2


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        (layers(8, rows=32), layers(32, rows=None), 1),
        (layers(8, rows=None), layers(32, rows=32), 1),
        (layers(8, rows=None), layers(8, rows=32), 0),
        (layers(8, rows=32), layers(8, rows=None), 0),
        (layers(8, rows=32), layers(32, rows=4), 2),
    ],
)
@pytest.mark.parametrize("measure", ["flops", "peak_bytes"])
def test_growth_is_judged_at_one_batch_size(cli, saved, old, new, measure, code):
    result = cli("diff", saved(*old), saved(*new), "--limit", f"{measure}=+5%")
    assert result.code == code and "batch size" in result.err


def test_a_dump_is_compared_with_the_whole_of_the_other_file(cli, saved):
    def training(width, **marks):
        return saved(*layers(width), unary("gradients/Tanh", "Tanh", "net/dense_0/MatMul", **marks))

    result = cli("diff", training(8, _XlaCluster="cluster_0"), training(9), "--limit", "flops=+5%", "--json")
    assert result.code == 1 and [(row["old"], row["new"]) for row in result.json["totals"]][2] == (9 * 8, 9 * 9)
    assert "--predict" in cli("diff", training(8, _XlaCluster="cluster_0"), training(8), "--limit", "clusters=+0").err


def two_signatures(width, second="embed"):
    parts = [*layers(2), placeholder("z", [1, width]), unary("e", "Tanh", "z")]
    signatures = {"serving_default": ({"x": "x"}, {"y": "net/dense_0/MatMul"}), second: ({"z": "z"}, {"e": "e"})}
    return meta_graph(parts, **signatures)


def test_a_limit_holds_for_every_signature(cli, saved):
    old, new = saved(two_signatures(4)), saved(two_signatures(8))
    result = cli("diff", old, new, "--limit", "flops=+5%", "--json")
    (row,) = result.json["signature_totals"]
    assert (result.code, row["signature"], row["old"], row["new"]) == (1, "embed", 4, 8)
    assert cli("diff", old, new, "--limit", "flops=+5%", "--signature", "serving_default").code == 0


def test_an_input_may_belong_to_one_signature_only(cli, saved):
    path = saved(two_signatures(None))
    assert cli("diff", path, path, "--limit", "flops=+0", "--size", "z_1=3").code == 0
    assert cli("diff", path, path, "--limit", "flops=+0", "--input", "z=1,3", "--input", "x=2,4").code == 0


def test_a_new_signature_has_no_growth_to_check(cli, saved):
    old, new = saved(two_signatures(4)), saved(two_signatures(20, second="other"))
    assert [cli("diff", old, new, "--limit", f"flops={limit}").code for limit in ("+5%", "20", "19")] == [2, 0, 1]


def frozen(width):
    return [placeholder("x", [1, 4]), floats("w", [4, width]), unary("y", "MatMul", "x", "w")]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        (frozen(8), frozen(9), 1),
        (frozen(8), layers(8), 0),
        (layers(8), frozen(8), 0),
        (layers(8), [*layers(8), floats("shift", [8]), unary("y", "AddV2", "net/dense_0/MatMul", "shift")], 1),
        (layers(8), [*layers(8), floats("epsilon", []), unary("y", "AddV2", "net/dense_0/MatMul", "epsilon")], 0),
        (frozen(8), [placeholder("x", [1, 4]), node("y", "TRTEngineOp", "x")], 2),
    ],
)
def test_a_limit_on_parameters_sees_weights_in_constants(cli, saved, old, new, code):
    assert cli("diff", saved(*old), saved(*new), "--limit", "parameters=+0").code == code


def test_top_never_hides_a_limit(cli, saved):
    result = cli("diff", saved(*layers(8)), saved(*layers(16)), "--limit", "flops=+5%", "--top", "1")
    assert "OVER" in result.out


@pytest.mark.parametrize("has_signature", [False, True])
@pytest.mark.parametrize(
    ("names", "differs"),
    [("a b gate out_1", False), ("b a gate out_1", True), ("a b out_1 gate", True), ("a b gate out_2", False)],
)
def test_inputs_and_outputs_that_change_places_are_a_difference(has_signature, names, differs):
    def model(left, right, first, second):
        parts = [placeholder(left, [2]), placeholder(right, [2]), unary("gap", "Sub", left, right)]
        parts += [unary(first, "Sigmoid", "gap"), unary(second, "Tanh", "gap")]
        signature = {left: left, right: right}, {first: first, second: second}
        return graphstat.load(meta_graph(parts, serve=signature)) if has_signature else graph(*parts)

    diff = graphstat.diff_graphs(model("a", "b", "gate", "out_1"), model(*names.split()), match="structure")
    assert diff.differs == differs


def test_recorded_shapes_differ_only_where_both_have_them():
    bare, two, three = (
        graph(placeholder("x"), unary("y", "Tanh", "x", **attrs))
        for attrs in ({}, {"_output_shapes": [shape([2])]}, {"_output_shapes": [shape([3])]})
    )
    assert not graphstat.diff_graphs(bare, two).differs and graphstat.diff_graphs(two, three).differs


def test_by_structure_another_saver_is_no_difference():
    restored = [node("save/RestoreV2", "RestoreV2", dtypes=[FLOAT]), unary("value", "Identity", "save/RestoreV2")]
    old, new = graph(*layers(2), *restored), graph(*layers(2), *restored, node("save/restore_shard", "NoOp"))
    assert graphstat.diff_graphs(old, new).differs
    assert not graphstat.diff_graphs(old, new, match="structure").differs


@pytest.mark.parametrize(
    ("values", "code"),
    [("float_val: [3, 4]", 0), ("float_val: [3, nan]", 1), ("float_val: [inf, 4]", 1), ('tensor_content: "cut"', 1)],
)
def test_a_gate_that_reads_weights_passes_only_sound_ones(cli, saved, values, code):
    old, new = (saved(floats("w", [2], own)) for own in ("float_val: [1, 2]", values))
    assert cli("diff", old, new, "--weights", "--limit", "nodes=+0").code == code


def test_a_limit_on_flops_that_lack_a_formula_names_the_op_and_a_limit_that_works(cli, saved):
    model = saved(*layers(8), unary("buckets", "Bucketize", "net/dense_0/MatMul", boundaries=[0.5]))
    refused = cli("diff", model, model, "--limit", "flops=+5%")
    assert refused.code == 2 and "no formula for Bucketize. Limit multiply_adds" in refused.err
    assert cli("diff", model, model, "--limit", "multiply_adds=+5%").code == 0
