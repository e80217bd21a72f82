"""Each verdict and arena here is also the real runtime's, apart from where it can't plan at all."""

import numpy as np
import pytest

import graphstat
from tests.build import node
from tests.tflite_build import model, op, subgraph, tensor


@pytest.fixture
def lite(saved):
    return lambda *subgraphs, **others: saved(model(*subgraphs, **others), name="model.tflite")


def found(path):
    return [(own.code, own.op) for own in graphstat.check(path, target="micro") if own.code != "resolver"]


def vectors(dtype="float32", scale=None, **sizes):
    return [tensor(name, [size], dtype, scale=scale) for name, size in sizes.items()]


def integers(name, values, dtype="int32"):
    return tensor(name, values=values, dtype=dtype)


def unary(code, dtype="float32", scale=None):
    return subgraph(vectors(dtype, scale, x=4, y=4), [op(code, ["x"], ["y"])])


def unary_model(*arguments):
    return model(unary(*arguments))


def dense(weights, dtype="float32", scale=None):
    tensors = [tensor("x", [1, 64], dtype, scale=scale), weights, tensor("y", [1, 32], dtype, scale=scale)]
    return subgraph(tensors, [op("FULLY_CONNECTED", ["x", "w", None], ["y"], keep_num_dims=False)])


WEIGHTS = tensor("w", values=np.ones((32, 64), "float32"))


def test_a_model_that_loads_has_only_its_resolver(cli, lite):
    ops = [op("TANH", ["x"], ["y"]), op("LOG_SOFTMAX", ["y"], ["z"]), op("TANH", ["z"], ["w"])]
    path = lite(subgraph(vectors(x=4, y=4, z=4, w=4), ops))
    result = cli("check", path, "--for", "micro", "--strict", "--json")
    (resolver,) = result.json["findings"]
    assert (result.code, resolver["severity"], resolver["code"]) == (0, "info", "resolver")
    assert resolver["message"] == "Register LOG_SOFTMAX with AddLogSoftmax(), TANH with AddTanh()."
    statements = "tflite::MicroMutableOpResolver<2> resolver;\nresolver.AddLogSoftmax();\nresolver.AddTanh();"
    assert resolver["remedy"] == statements
    assert statements in cli("check", path, "--for", "micro").out


def test_every_refusal_comes_at_once_in_any_subgraph(cli, lite):
    codes = ["GELU", "GELU", "FlexErf", "Mine", "EXP"]
    tensors = vectors("int8", 0.5, a=4, b=4, c=4, d=4, e=4, f=4)
    ops = [op(code, [x], [y]) for code, x, y in zip(codes, "abcde", "bcdef", strict=True)]
    path = lite(subgraph(tensors, ops), unary("SIGN") | {"name": "other"})
    findings = [own for own in graphstat.check(path, target="micro") if own.severity == "error"]
    assert [(own.code, own.op, own.nodes, own.function) for own in findings] == [
        ("unsupported-op", "GELU", 2, None),
        ("unsupported-op", "FlexErf", 1, None),
        ("unsupported-op", "Mine", 1, None),
        ("unsupported-type", "EXP", 1, None),
        ("unsupported-op", "SIGN", 1, "other"),
    ]
    assert "SELECT_TF_OPS" in findings[1].remedy
    assert "AddCustom" in findings[2].remedy
    assert findings[3].message.endswith("It runs on float32.")
    assert cli("check", path, "--for", "micro").code == 1


def test_dynamic_range_is_refused(lite):
    path = lite(dense(tensor("w", values=np.ones((32, 64), "int8"), scale=0.5)))
    assert found(path) == [("unsupported-type", "FULLY_CONNECTED")]
    assert "representative_dataset" in graphstat.check(path, target="micro")[0].remedy


@pytest.mark.parametrize(("scale", "refusals"), [(0.5, []), ([0.5] * 32, [("unsupported-type", "FULLY_CONNECTED")])])
def test_int4_weights_of_a_dense_layer_need_one_scale(lite, scale, refusals):
    assert found(lite(dense(tensor("w", [32, 64], "int4", bytes(1024), scale), "int8", 0.5))) == refusals


@pytest.mark.parametrize(("scale", "refusals"), [(0.5, []), (None, [("unsupported-type", "ADD")])])
def test_a_sum_of_int8_needs_scales(lite, scale, refusals):
    assert found(lite(subgraph(vectors("int8", scale, x=4, y=4), [op("ADD", ["x", "x"], ["y"])]))) == refusals


def test_a_dtype_that_only_fails_later_is_a_warning(cli, lite):
    path = lite(unary("SQRT", "int8", 0.5))
    assert found(path) == [("fails-to-run", "SQRT")]
    assert [cli("check", path, "--for", "micro", *more).code for more in ([], ["--strict"])] == [0, 1]


def test_a_string_is_refused_even_if_unused(lite):
    path = lite(subgraph([*vectors(x=4, y=4), tensor("s", [1], "string")], [op("TANH", ["x"], ["y"])], ["x"]))
    assert found(path) == [("unsupported-type", None)]
    cost = graphstat.count_cost(path)
    assert (cost.arena_bytes, cost.loads_on_micro) == (None, None)
    assert "no-arena" in [own.code for own in cost.diagnostics]


@pytest.mark.parametrize(
    ("order", "rank", "code"),
    [
        (integers("p", range(5)), 5, None),
        (integers("p", range(6)), 6, "unsupported-shape"),
        (tensor("p", [2], "int32"), 2, "not-constant"),
    ],
)
def test_a_transpose_needs_a_short_constant_order(lite, order, rank, code):
    tensors = [tensor("x", [1] * rank), order, tensor("y", [1] * rank)]
    refusals = found(lite(subgraph(tensors, [op("TRANSPOSE", ["x", "p"], ["y"])])))
    assert refusals == ([(code, "TRANSPOSE")] if code else [])


@pytest.mark.parametrize(
    ("code", "constants", "options", "fitting"),
    [
        ("PAD", [[[1, 2]]], {}, 9),
        ("RESHAPE", [[-1]], {}, 6),
        ("STRIDED_SLICE", [[1], [0], [2]], {"end_mask": 1}, 3),
    ],
)
def test_the_stored_shapes_must_agree(lite, code, constants, options, fitting):
    named = {f"c{place}": values for place, values in enumerate(constants)}
    for size, refusals in (fitting, []), (None, [("unsupported-shape", code)]):
        tensors = [*vectors(x=6, y=size), *map(integers, named, constants)]
        assert found(lite(subgraph(tensors, [op(code, ["x", *named], ["y"], **options)]))) == refusals


def test_an_option_is_refused(lite):
    joined = op("CONCATENATION", ["x", "x"], ["y"], fused_activation_function="RELU")
    assert found(lite(subgraph(vectors(x=2, y=4), [joined]))) == [("unsupported-attr", "CONCATENATION")]


def test_each_target_says_which_files_it_takes(cli, lite, saved):
    before = cli("check", saved(node("x", "NoOp")), "--for", "micro")
    after = cli("check", lite(unary("TANH")), "--for", "onnx")
    assert (before.code, after.code) == (2, 2)
    assert "Convert the model first" in before.err
    assert "A .tflite takes --for micro or tflite-int8" in after.err


# The arena.


def arena(path):
    return graphstat.count_cost(path).arena_bytes


def chain(*sizes, name=None):
    """MAXIMUM looks at no shape when it loads."""
    names = [f"t{place}" for place in range(len(sizes))]
    ops = [op("MAXIMUM", [names[place]] * 2, [result]) for place, result in enumerate(names[1:])]
    return subgraph(vectors(**dict(zip(names, sizes, strict=True))), ops, name=name)


def test_the_arena_holds_the_largest_pair_of_a_chain(cli, lite):
    path = lite(chain(100, 1000, 301, 100))
    answer = cli("cost", path, "--json").json
    assert (answer["arena_bytes"], answer["loads_on_micro"]) == (4000 + 1216, True)
    alive = [(row["name"], row["bytes"], row["offset"]) for row in answer["arena_peak"]]
    assert alive == [("t1", 4000, 0), ("t2", 1216, 4000)]
    assert "Micro's arena  5.1 KiB for tensors\n" in cli("cost", path).out


def test_an_output_lives_to_the_end(lite):
    assert arena(lite(chain(4, 400, 4, 400, 4) | {"outputs": ["t1", "t4"]})) == 1600 + 1600 + 16


def test_a_gap_that_is_too_small_stays_empty(lite):
    """Both ends take the lowest place, and each middle tensor overlaps an end and the other."""
    assert arena(lite(chain(100, 60, 60, 100))) == 400 + 240 + 240


def test_tensors_that_never_run_are_all_alive_together(lite):
    assert arena(lite(chain(4, 4), chain(100, 100, 100))) == 1200


def test_a_branch_adds_to_what_is_alive_around_it(lite):
    choice = op("IF", ["c", "x"], ["y"], then_subgraph_index=1, else_subgraph_index=2)
    main = subgraph([tensor("c", [1], "bool"), *vectors(x=100, y=100)], [choice])
    assert arena(lite(main, chain(100, 1000, 100), chain(100, 3000, 100))) == 16 + 800 + 12000 + 400


def test_a_kernel_has_scratch(lite):
    tensors = [tensor("x", [2, 400], "int8", scale=0.5), integers("axis", [0]), *vectors("int8", 0.5, y=400)]
    cost = graphstat.count_cost(lite(subgraph(tensors, [op("MEAN", ["x", "axis"], ["y"], keep_dims=False)])))
    assert cost.arena_bytes == 800 + 400 + 4 * 400 + 2 * 16
    assert (cost.arena_peak[0].name, cost.arena_peak[0].bytes) == ("scratch of y", 1600)


def test_weights_are_in_the_arena_only_if_micro_cannot_find_them(lite):
    assert arena(lite(dense(WEIGHTS))) == 256 + 128
    path = lite(dense(WEIGHTS), separate=True)
    assert (arena(path), found(path)) == (256 + 128 + 8192, [("fails-to-run", None)])


def test_an_offline_plan_is_followed(lite):
    def plan(*offsets):
        return {"OfflineMemoryAllocation": np.array([1, 0, len(offsets), *offsets], "int32").tobytes()}

    assert arena(lite(dense(WEIGHTS), metadata=plan(-1, -1, 4096))) == 4096 + 128
    path = lite(dense(WEIGHTS), metadata=plan(-1, 0))
    assert (arena(path), found(path)) == (None, [("malformed-attr", None)])


def test_the_line_says_what_the_figure_is_not(cli, lite):
    path = lite(subgraph([tensor("x", [None, 4]), tensor("y", [None, 4])], [op("GELU", ["x"], ["y"])]))
    line = "32 B for tensors at the stored shapes, as it resizes nothing, but it can't load the model"
    assert line in cli("cost", path, "--batch", 8).out


def test_subgraphs_that_call_themselves_have_no_arena(lite):
    again = subgraph([], [op("CALL_ONCE", [], [], init_subgraph_index=1)])
    path = lite(again, again)
    assert (arena(path), found(path)) == (None, [("cycle", None)])


def test_other_formats_have_no_arena(cli, saved):
    path = saved(node("x", "NoOp"))
    assert cli("cost", path, "--json").json["arena_bytes"] is None
    assert "arena" not in cli("cost", path).out
