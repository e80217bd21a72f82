"""What is taken for the model in a training graph."""

import pytest

import graphstat
from tests.build import BOOL, FLOAT, RESOURCE, dtype, floats, graph, node, placeholder, shape, unary

X = placeholder("x", [2, 4])
FORWARD = X, node("w", "VariableV2", dtype=FLOAT, shape=shape([4, 4])), unary("logits", "MatMul", "x", "w")
PRODUCT = 2 * 2 * 4 * 4


def outputs(*parts):
    return [row.name for row in graphstat.summarize(graph(*parts)).outputs]


def plotted(name):
    return unary(f"{name}_curve", "ScalarSummary", "tag", name)


@pytest.mark.parametrize("update", ["AssignSubVariableOp", "AssignVariableOp", "ResourceApplyGradientDescent"])
@pytest.mark.parametrize("returns_loss", [False, True])
def test_a_traced_step_keeps_its_backward_pass(update, returns_loss):
    rate = [floats("rate", [])] * update.startswith("Resource")
    model = graph(
        *(X, placeholder("w", [], RESOURCE), *rate),
        node("read", "ReadVariableOp", "w", dtype=FLOAT, _output_shapes=[shape([4, 4])]),
        *(unary("logits", "MatMul", "x", "read"), unary("loss", "L2Loss", "logits")),
        unary("gradient_tape/MatMul", "MatMul", "x", "logits", transpose_a=True),
        node("update", update, "w", *["rate"] * len(rate), "gradient_tape/MatMul", dtype=FLOAT, T=FLOAT),
        *[unary("Identity", "Identity", "loss")] * returns_loss,
    )
    assert graphstat.count_cost(model, graphstat.Selection(ops="MatMul")).flops == 2 * PRODUCT
    assert [row.name for row in graphstat.summarize(model).outputs] == ["Identity:0"] * returns_loss


def test_a_returned_gradient_is_an_output():
    gradient = unary("gradients/logits_grad/MatMul", "MatMul", "logits", "w")
    assert outputs(*FORWARD, gradient, unary("saliency", "Identity", "gradients/logits_grad/MatMul"))[0] == "saliency:0"


def test_of_the_plotted_numbers_only_the_loss_is_an_output():
    numbers = unary("objective", "L2Loss", "logits"), unary("norm", "L2Loss", "x")
    gradient = unary("gradients/objective_grad/mul", "Mul", "logits", "logits")
    watched = placeholder("tag"), plotted("objective"), plotted("norm")
    found = outputs(*FORWARD, unary("probs", "Softmax", "logits"), *numbers, gradient, *watched)
    assert found == ["probs:0", "objective:0"]


def test_a_prediction_is_found_behind_its_metrics_and_their_assertions():
    attention = unary("attention", "Softmax", "logits"), unary("scores", "MatMul", "attention", "w")
    metric = node("total", "VariableV2", dtype=FLOAT, shape=shape([])), unary("hits", "L2Loss", "probs")
    update = unary("auc/add", "AssignAdd", "total", "hits"), unary("auc/update_op", "Sqrt", "auc/add")
    check = unary("auc/assert_less/Less", "Less", "probs", "x")
    guard = unary("auc/assert_less/Assert/AssertGuard/Identity", "Identity", "auc/assert_less/Less", T=BOOL)
    parts = *FORWARD, *attention, unary("probs", "Softmax", "scores"), *metric, *update, check, guard
    assert outputs(*parts) == ["probs:0"]


def test_a_forward_loop_is_no_gradient_although_it_fills_the_gradients_lists():
    accumulator = node("gradients/while/Tanh_0/accumulator", "EmptyTensorList")
    loop = node("while", "While", "logits", "gradients/while/Tanh_0/accumulator", T=[FLOAT, dtype("VARIANT")])
    assert outputs(*FORWARD, accumulator, loop, unary("probs", "Softmax", "while")) == ["probs:0"]


def test_a_running_state_that_layers_read_is_no_metric():
    state = node("state", "VariableV2", dtype=FLOAT, shape=shape([2, 4])), unary("add", "AssignAdd", "state", "x")
    heads = unary("probs", "Softmax", "logits"), unary("head/scores", "MatMul", "add", "w")
    assert set(outputs(*FORWARD, *state, *heads)) == {"probs:0", "head/scores:0"}


def test_a_named_prediction_is_found_and_a_metrics_own_ranking_is_not():
    ranking = unary("top/TopKV2", "TopKV2", "logits"), unary("top/hits", "L2Loss", "top/TopKV2")
    total = (
        node("total", "VariableV2", dtype=FLOAT, shape=shape([])),
        unary("top/add", "AssignAdd", "total", "top/hits"),
    )
    scored = unary("prediction", "Identity", "logits"), unary("error", "L2Loss", "prediction")
    assert set(outputs(*FORWARD, *ranking, *total, *scored)) == {"prediction:0", "error:0"}
