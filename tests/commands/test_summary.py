from dataclasses import replace

import graphstat
from graphstat import summarize
from tests.build import (
    FLOAT,
    RESOURCE,
    SAMPLES,
    STRING,
    call,
    case,
    floats,
    function,
    graph,
    node,
    placeholder,
    sample,
    shape,
    unary,
)


def names(terminals):
    return [terminal.name for terminal in terminals]


def test_a_convolutional_model():
    answer = summarize(sample("convnet.pbtxt"))
    assert [(t.name, t.dtype, t.shape) for t in answer.inputs] == [("images:0", "float32", (None, 28, 28, 1))]
    assert [(t.name, t.shape) for t in answer.outputs] == [("probabilities:0", (None, 10))]
    assert answer.variable_parameters == (9 * 8 + 8) + (9 * 8 * 16 + 16) + (784 * 10 + 10)
    assert "--input_layer_shape=-1,28,28,1" in answer.benchmark_flags


def test_a_dump_has_arguments_and_its_variables_are_no_inputs():
    answer = summarize(sample("scorer_marked.pbtxt"))
    assert (names(answer.inputs), names(answer.outputs)) == (["x:0"], ["Softmax:0"])
    assert (answer.variable_parameters, len(answer.clusters)) == (4 * 8 + 8 * 2, 2)


def test_a_queue_feeds_the_graph():
    assert names(summarize(case("queue-fed-no-placeholder")).inputs) == ["batch:0", "batch:1"]


def test_an_output_that_a_summary_reads_comes_first():
    answer = summarize(case("training-graph-outputs"))
    assert (names(answer.outputs), answer.variable_parameters) == (["probs:0"], 16)
    assert answer.folded == {"initializer": 2, "summary": 1}


def test_gradients_and_savers_are_folded():
    answer = summarize(
        graph(
            placeholder("x"),
            unary("loss", "Square", "x"),
            unary("gradients/loss_grad/Mul", "Mul", "loss", "x"),
            unary("clipped", "Tanh", "gradients/loss_grad/Mul"),
            node("save/filename", "PlaceholderWithDefault"),
            node("save/SaveV2", "SaveV2", "save/filename"),
        )
    )
    assert (names(answer.inputs), names(answer.outputs)) == (["x:0"], ["loss:0"])
    assert answer.folded == {"gradient": 2, "saver": 2}


def test_signatures_give_inputs_and_outputs():
    assert [(t.key, t.name) for t in summarize(case("saved-model-text")).outputs] == [("scores", "y:0")]
    assert [t.signature for t in summarize(sample("saved_model")).outputs] == ["serving_default", "embed"]
    assert names(summarize(sample("saved_model"), signature="embed").outputs) == ["embedding:0"]


def test_a_variable_is_sized_by_a_reader_inside_a_call_and_a_slot_by_its_variable():
    read = node("read", "ReadVariableOp", "handle", dtype=FLOAT, _output_shapes=[shape([3, 5])])
    answer = summarize(
        graph(
            *(placeholder(name, [], RESOURCE) for name in ("w", "slot", "table")),
            call("y", "f", "w", Tin=[RESOURCE]),
            unary("step", "ResourceApplyMomentum", "w", "slot"),
            node("size", "LookupTableSizeV2", "table"),
            function("f", {"handle": RESOURCE}, {"read:value:0": FLOAT}, read),
        )
    )
    assert (answer.variable_parameters, names(answer.inputs)) == (30, ["table:0"])


def test_handles_with_one_shared_name_are_one_variable():
    handles = (node(name, "VarHandleOp", dtype=FLOAT, shape=shape([4]), shared_name="w") for name in "ab")
    assert summarize(graph(*handles)).variable_parameters == 4


def test_unknown_is_not_zero():
    answer = summarize(graph(node("v", "VarHandleOp", dtype=FLOAT, shape=shape(None))))
    assert answer.variable_parameters is None
    assert "unknown shape" in answer.notes[0]


def test_constants_are_counted_by_shape():
    answer = summarize(case("short-const-values"))
    assert (answer.constant_elements, answer.constant_bytes) == (13, 52)
    assert summarize(graph(floats("none", [0, 3]), floats("one", []))).constant_elements == 1


def test_a_broken_graph_is_reported_on():
    answer = summarize(graph(unary("a", "Neg", "gone"), node("a", "Acme", "^a"), unary("b", "Neg", "b", T=3)))
    assert (answer.nodes, answer.data_edges, answer.control_edges) == (3, 2, 1)
    assert [note.split()[0] for note in answer.notes] == ["Duplicate", "Missing", "Ops", "A"]


def test_an_export_leads_with_the_model_and_counts_each_variable_once(cli):
    parameters = 100 * 8 + (8 + 8 + 1) * 32 + (8 + 1) * 3
    result = cli(SAMPLES / "sentiment", "--json").json
    assert (result["model"]["parameters"], result["trainable_parameters"]) == (parameters, parameters)
    assert result["variable_parameters"] == parameters + 2  # the state of the LSTM's random seed
    assert (result["optimizer_parameters"], result["tensorflow_version"]) == (0, "2.22.0")
    assert result["model"]["flops"] == cli("cost", SAMPLES / "sentiment", "--json").json["flops"]
    assert cli(SAMPLES / "sentiment").out.startswith("Model ")


def test_an_export_with_no_signature_is_answered_from_its_saved_function():
    export = sample("sentiment")
    assert summarize(replace(export, signatures=())).model.flops == summarize(export).model.flops


def test_an_input_key_is_that_of_the_chosen_signature():
    for signature in (None, "serve"):
        products = graphstat.Selection(names="sentiment/scores/MatMul", signature=signature)
        cost = graphstat.count_cost(sample("sentiment"), products, graphstat.ShapeOptions(inputs={"words": (5, 20)}))
        assert cost.flops == 5 * 2 * 8 * 3


def test_what_an_optimizer_updates_is_trainable_and_what_it_keeps_is_its_state():
    variables = [node(name, "VariableV2", dtype=FLOAT, shape=shape([6])) for name in ("w", "w/Momentum", "other")]
    update = unary("step", "ApplyMomentum", "w", "w/Momentum", "x", "x", "x")
    summary = summarize(graph(placeholder("x"), *variables, update))
    assert (summary.variable_parameters, summary.trainable_parameters, summary.optimizer_parameters) == (18, 6, 6)
    switches = [unary(f"if_{n}", "RefSwitch", name, "x") for n, name in enumerate(("w", "other"))]
    in_branch = summarize(
        graph(
            placeholder("x"),
            variables[0],
            variables[2],
            *switches,
            unary("step", "ApplyMomentum", "if_0:1", "if_1:1", "x", "x", "x"),
        )
    )
    assert (in_branch.trainable_parameters, in_branch.optimizer_parameters) == (6, 6)
    assert summarize(graph(*variables)).optimizer_parameters == 6  # by its name, as a sparse update has no such op
    assert summarize(graph(variables[0], variables[2])).trainable_parameters is None


def test_the_features_of_a_parsed_example():
    defaults = floats("none", [0]), floats("zero", [1])
    attrs = {"dense_keys": ["age", "height"], "Tdense": [FLOAT, FLOAT], "dense_shapes": [shape([1]), shape([1])]}
    attrs |= {"num_sparse": 1, "sparse_keys": ["tags"], "sparse_types": [STRING]}
    parser = node("parse", "ParseSingleExample", "record", "none", "zero", **attrs)
    features = summarize(graph(placeholder("record", [], STRING), *defaults, parser)).features
    assert [(row.name, row.dtype, row.shape, row.kind, row.required) for row in features] == [
        ("age", "float32", (1,), "dense", True),
        ("height", "float32", (1,), "dense", False),
        ("tags", "string", None, "sparse", False),
    ]


def test_a_node_that_is_only_waited_for_is_no_output():
    model = graph(placeholder("x"), unary("aside", "Exp", "x"), unary("y", "Tanh", "x", "^aside"))
    assert [row.name for row in summarize(model).outputs] == ["y:0"]


def test_flops_that_depend_on_an_unknown_rank_are_unknown_and_not_small(cli, saved):
    path = saved(placeholder("x"), unary("y", "Tanh", "x"), placeholder("k", [3]), unary("z", "Tanh", "k"))
    assert cli("summary", path, "--json").json["model"]["flops"] is None
    result = cli("summary", path)
    assert "x has an unknown rank" in result.out and "--input x=" in result.err
