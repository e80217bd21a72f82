"""Stand-ins have as much of TensorFlow's objects as graphstat uses. `make compare-live` uses the real ones."""

import subprocess
import sys
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest

import graphstat
from graphstat import GraphstatError, load
from tests.build import FLOAT, RESOURCE, ROOT, SAMPLES, node, placeholder, text_of, unary
from tests.protos import parsed


def dims(sizes):
    return SimpleNamespace(rank=len(sizes), as_list=lambda: list(sizes))


def eager(values):
    array = np.array(values, np.float32)
    return SimpleNamespace(numpy=lambda: array, dtype=array.dtype, shape=dims(array.shape))


def symbolic(name, sizes=(None, 2)):
    return SimpleNamespace(name=f"{name}:0", op=SimpleNamespace(name=name), shape=dims(sizes), dtype=np.dtype("f4"))


def spec(name):
    return SimpleNamespace(name=name, dtype="float32")


class Variable:
    def __init__(self, name, values):
        self.name, self.array = f"{name}:0", np.array(values, np.float32)
        self.handle = SimpleNamespace(dtype=SimpleNamespace(name="resource"))

    def read_value(self):
        return eager(self.array)


def concrete(nodes, inputs=(), outputs=(), captured=None, effects=(), **structures):
    """`captured` has a variable or a tensor for each of the last placeholders."""
    captured = captured or {}
    variables = [own for own in captured.values() if isinstance(own, Variable)]
    control_outputs = [SimpleNamespace(name=name) for name in effects]
    graph = SimpleNamespace(as_graph_def=lambda add_shapes: parsed(text_of(*nodes)), control_outputs=control_outputs)
    return SimpleNamespace(
        graph=graph,
        inputs=[symbolic(name) for name in (*inputs, *captured)],
        outputs=[symbolic(name) for name in outputs],
        captured_inputs=[getattr(own, "handle", own) for own in captured.values()],
        variables=variables,
        trainable_variables=variables,
        structured_input_signature=structures.get("takes"),
        structured_outputs=structures.get("gives"),
    )


def reading(*variables):
    """A function that returns each variable."""
    captured = {f"unknown_{index}": variable for index, variable in enumerate(variables)}
    nodes = [placeholder(name, [], RESOURCE) for name in captured]
    nodes += [node(f"read_{name}", "ReadVariableOp", name, dtype=FLOAT, _class=[f"loc:@{name}"]) for name in captured]
    return concrete(nodes, outputs=[f"read_{name}" for name in captured], captured=captured)


def of_one_op(op):
    return concrete([placeholder("x", [-1, 2]), unary("y", op, "x")], ["x"], ["y"])


class Function:
    """Its Python function returns the trace."""

    def __init__(self, python_function, traces=(), input_signature=None):
        self.python_function = self.get_concrete_function = python_function
        self.input_signature = input_signature
        self._list_all_concrete_functions = lambda: traces


class Module:
    pass


class Table:
    key_dtype, value_dtype = SimpleNamespace(name="string"), SimpleNamespace(name="int64")

    def __init__(self):
        self.resource_handle = SimpleNamespace(dtype=SimpleNamespace(name="resource"))


class Layer(Module):
    built, dtype, trainable_weights, non_trainable_weights = True, "float32", (), ()

    def __call__(self, *args, **kwargs):
        return self.call(*args, **kwargs)


class Optimizer:
    def __init__(self, *variables):
        self.variables = list(variables)


def map_structure(function, value):
    if isinstance(value, dict):
        return {key: map_structure(function, item) for key, item in value.items()}
    return function(value)


@pytest.fixture(autouse=True)
def tensorflow(monkeypatch):
    tf = SimpleNamespace(
        function=Function,
        Module=Module,
        TensorSpec=lambda shape, dtype, name: (name, shape),
        nest=SimpleNamespace(flatten=lambda value, expand_composites: [value], map_structure=map_structure),
        lookup=SimpleNamespace(StaticHashTable=Table),
        __internal__=SimpleNamespace(tracking=SimpleNamespace(Trackable=Module)),
    )
    keras = SimpleNamespace(layers=SimpleNamespace(Layer=Layer), optimizers=SimpleNamespace(Optimizer=Optimizer))
    monkeypatch.setitem(sys.modules, "tensorflow", tf)
    monkeypatch.setitem(sys.modules, "keras", keras)


def roles(source):
    return {row.name: row.role for row in graphstat.read_weights(source).weights}


def last_op(*args, **kwargs):
    return load(*args, **kwargs).nodes[-1].op


def test_a_live_model_is_read_without_being_traced():
    frozen, kernel = (SimpleNamespace(value=Variable(name, [1, np.nan])) for name in ("frozen", "kernel"))
    solver = SimpleNamespace(apply_gradients=None, variables=[Variable("momentum", [0, 0, 0])])
    model = SimpleNamespace(variables=[frozen, kernel], trainable_variables=[kernel], solver=solver)
    assert roles(model) == {"frozen": "other", "kernel": "trainable", "momentum": "optimizer"}
    problems = graphstat.read_weights(model).problems
    assert {(row.severity, row.name) for row in problems} == {("error", "frozen"), ("error", "kernel")}
    with pytest.raises(GraphstatError, match="no variables yet"):
        graphstat.read_weights(SimpleNamespace(variables=[], trainable_variables=[]))


def test_a_module_has_the_variables_of_the_layers_in_it():
    layer = Layer()
    layer.variables = layer.non_trainable_weights = [Variable("frozen", [1])]
    module = SimpleNamespace(trainable_variables=[Variable("own", [1])], _flatten=lambda predicate: [layer])
    assert roles(module) == {"own": "trainable", "frozen": "other"}


def test_a_loaded_function_keeps_the_values_that_it_had():
    kernel = Variable("kernel", [1, 2])
    function = reading(kernel)
    before = load(function)
    kernel.array[0] = np.nan
    assert [len(graphstat.read_weights(own).problems) for own in (before, function)] == [0, 1]
    (change,) = graphstat.diff_graphs(before, function, weights=True).weights
    assert (change.name, change.new_nan) == ("kernel", 1)


def test_variables_of_one_name_stay_apart():
    graph = load(reading(Variable("bias", [1, 2]), Variable("bias", [3, 4, 5])))
    assert {own.name: own.shape for own in graphstat.summarize(graph).variables} == {"bias": (2,), "bias_1": (3,)}
    assert graphstat.count_cost(graph).variable_parameters == 5
    assert {row.name: row.max for row in graphstat.read_weights(graph).weights} == {"bias (1)": 2, "bias (2)": 5}
    assert (graph.nodes[-1].inputs, graph.nodes[-1].attrs["_class"]) == (("bias_1",), (b"loc:@bias_1",))


def test_keras_knows_the_paths_and_roles_of_a_functions_variables():
    paths = {"net/head/kernel": "trainable", "net/base/kernel": "other", "solver/momentum": "optimizer"}
    head, base, slot = (SimpleNamespace(path=path, value=Variable("net/kernel", [1, 2])) for path in paths)
    layer = Layer()
    layer.trainable_weights, layer.non_trainable_weights, layer.solver = [head], [base], Optimizer(slot)
    graph = load(reading(head.value, base.value, slot.value))
    summary = graphstat.summarize(graph)
    assert roles(graph) == paths
    assert {own.name for own in summary.variables} == paths.keys()
    assert (summary.variable_parameters, summary.trainable_parameters, summary.optimizer_parameters) == (6, 2, 2)


def test_a_captured_tensor_is_a_constant_and_a_table_is_a_table():
    table = Table()
    nodes = [placeholder("table", [], RESOURCE), placeholder("mask", [1, 2]), unary("y", "Tanh", "mask")]
    graph = load(concrete(nodes, outputs=["y"], captured={"table": table.resource_handle, "mask": eager([[3, 4]])}))
    assert [own.op for own in graph.nodes] == ["HashTableV2", "Const", "Tanh"]
    assert [(row.name, row.max) for row in graphstat.read_weights(graph).weights] == [("mask", 4)]


def test_inputs_and_outputs_have_their_keys():
    inputs, outputs = ["d", "d_1", "mask", "Other"], ["o0", "o1", "o2", "o3"]
    nodes = [*map(placeholder, inputs), *(unary(name, "Identity", "d") for name in outputs)]
    takes = ({"words": spec("d_words"), "Ids": spec("d_ids")}, True, spec("mask")), {"Other": spec("other")}
    pair = namedtuple("pair", "low high")
    gives = {"range": pair(spec(None), spec(None)), "none": None, "logits": spec(None), "score": spec(None)}
    (signature,) = load(concrete(nodes, inputs, outputs, takes=takes, gives=gives)).signatures
    assert [own.key for own in signature.inputs] == ["Ids", "words", "mask", "Other"]
    assert [own.key for own in signature.outputs] == ["logits", "range_low", "range_high", "score"]
    (signature,) = load(concrete(nodes, inputs, outputs[:2], gives=[spec(None), spec(None)])).signatures
    assert [own.key for own in (*signature.inputs, *signature.outputs)] == [*inputs, "output_0", "output_1"]


def test_a_step_that_returns_nothing_is_all_its_side_effects():
    nodes = [placeholder("x", [3]), placeholder("handle", [], RESOURCE), unary("change", "Neg", "x")]
    nodes += [node("update", "AssignAddVariableOp", "handle", "change", dtype=FLOAT), unary("unused", "Neg", "x")]
    step = concrete(nodes, captured={"handle": Variable("kernel", [1, 2, 3])}, effects=["update"])
    listed = graphstat.list_nodes(step, graphstat.Selection(view="model")).nodes
    assert {own.name for own in listed} == {"x", "kernel", "change", "update"}


class Subclassed(Layer):
    def call(self, tokens, training=None):
        self.given = tokens, training
        return of_one_op("Tanh")


def test_a_keras_model_is_called_with_its_examples_for_inference():
    model = Subclassed()
    with pytest.raises(GraphstatError, match=r"load\(model, example\)"):
        load(model)
    assert last_op(model, {"ids": np.ones(2)}) == "Tanh"
    assert (model.given[0]["ids"].dtype, model.given[1]) == (np.float32, False)
    for args, kwargs in ((["x", True], {}), (["x"], {"training": True}), ([], {"tokens": "x", "training": True})):
        load(model, *args, **kwargs)
        assert model.given == ("x", True)
    with pytest.raises(GraphstatError, match=r"(?s)can't trace it.*colour"):
        load(model, "x", colour=1)


def test_a_keras_model_that_knows_its_inputs_needs_no_examples():
    model = Subclassed()
    model.inputs = [SimpleNamespace(name="image", shape=(None, 2), dtype="float32")]
    model.input = {"key": model.inputs[0]}
    load(model, training=True)
    assert model.given == ({"key": ("image", (None, 2))}, True)


def test_a_keras_model_of_another_backend_is_refused(monkeypatch):
    monkeypatch.delitem(sys.modules, "tensorflow")
    with pytest.raises(GraphstatError, match="doesn't run on TensorFlow"):
        load(Subclassed(), "x")


def test_the_layers_of_another_backend_are_not_read():
    other = Layer()
    other.trainable_variables = other.trainable_weights = [SimpleNamespace(value=np.ones(2))]
    assert roles(reading(Variable("kernel", [1]))) == {"kernel": "trainable"}
    with pytest.raises(GraphstatError, match="doesn't run on TensorFlow"):
        graphstat.read_weights(other)


def test_a_function_takes_arguments_unless_it_has_a_signature_or_one_trace():
    tanh, relu = of_one_op("Tanh"), of_one_op("Relu")
    relu.structured_input_signature = (spec("x"),), {}
    assert last_op(Function(of_one_op, [tanh]), "Relu") == last_op(of_one_op, op="Relu") == "Relu"
    assert last_op(Function(of_one_op, [tanh, tanh])) == "Tanh"
    assert last_op(Function(lambda: relu, [tanh], input_signature=())) == last_op(Function(lambda: relu)) == "Relu"
    for traces, words in (([], "not been called"), ([tanh, relu], "2 traces")):
        with pytest.raises(GraphstatError, match=rf"{words}.*load\(function, \.\.\.\)"):
            load(Function(of_one_op, traces))


def test_a_module_stands_for_its_signature_or_its_only_function():
    module = Module()
    module.encode = Function(of_one_op)
    assert last_op(module, "Relu") == "Relu"
    module.decode = Function(of_one_op)
    with pytest.raises(GraphstatError, match=r"model\.decode or model\.encode"):
        load(module)
    module.signatures = {"other": of_one_op("Relu"), "serving_default": of_one_op("Tanh")}
    assert last_op(module) == "Tanh"


def test_a_file_takes_no_examples_and_no_misspelled_option():
    with pytest.raises(GraphstatError, match="got a second argument"):
        load(SAMPLES / "convnet.pbtxt", np.ones(2))
    with pytest.raises(GraphstatError, match="got tag,"):
        load(SAMPLES / "convnet.pbtxt", tag="serve")


def test_tensorflow_is_not_imported(tmp_path):
    for name in ("tensorflow", "keras"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(1)")
    script = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import graphstat\n"
    script += "graphstat.read_weights(graphstat.load('samples/sentiment'))"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
