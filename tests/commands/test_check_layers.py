"""A finding's layer, pattern and source."""

import pytest

import graphstat
from graphstat.formats.tensorflow import schema
from graphstat.graph.layers import layer_in
from tests.build import FLOAT, call, floats, function, graph, placeholder, text_of, unary
from tests.commands.test_check_fixed_sizes import errors, file_of

X = placeholder("x", [4, 8])


def refused(*parts):
    return [own for own in graphstat.check(graph(*parts), target="onnx") if own.severity == "error"]


@pytest.mark.parametrize(
    ("scope", "outer", "layer"),
    [
        ("model/dense/Gelu", "", "model/dense"),
        ("StatefulPartitionedCall/model/gru/PartitionedCall_1/while", "", "model/gru"),
        ("decoder/while/attention", "", "decoder/attention"),
        ("model/lstm/while/lstm_cell", "model/lstm", "model/lstm"),
        ("while", "model/lstm", "model/lstm"),
        ("block/dense", "encoder", "encoder/block/dense"),
        ("gradient_tape/model/rnn/while/gradients/model/rnn/while/mul_grad", "", "model/rnn"),
        ("gradient_tape/model/rnn/while/model/rnn", "", "model/rnn"),
        ("model/body/while/body/_1/norm", "", "model/body/norm"),
        ("model/rnn/model/rnn/while/cell/Tanh_0", "", "model/rnn"),
        ("stft/frame", "", "stft"),
        ("StatefulPartitionedCall", "", ""),
    ],
)
def test_a_layer_is_a_scope_without_tensorflows_parts(scope, outer, layer):
    assert layer_in(scope, outer) == layer


def test_a_node_of_a_function_is_in_the_layer_that_calls_it():
    body = function("__inference_f_12", {"a": FLOAT}, {"b:y:0": FLOAT}, unary("b", "Digamma", "a"))
    (found,) = refused(X, call("model/mine/StatefulPartitionedCall", "__inference_f_12", "x"), body)
    assert (found.layer, found.origin[:2]) == ("model/mine", ("b", "__inference_f_12"))


def test_a_function_that_two_layers_call_is_in_both():
    body = function("f", {"a": FLOAT}, {"b:y:0": FLOAT}, unary("b", "Digamma", "a"))
    (found,) = refused(X, call("one/PartitionedCall", "f", "x"), call("two/PartitionedCall", "f", "x"), body)
    assert sorted(found.layers) == ["one", "two"]


@pytest.mark.parametrize(
    ("model", "target", "pattern", "layers"),
    [
        ("gelu", "onnx", "exact GELU", {"sequential/dense", "sequential/dense_1", "sequential/dense_2"}),
        ("grouped", "onnx", "grouped convolution", {"conv1d"}),
        ("stacked", "tflite", "recurrent layer with an open batch", {"sequential/gru", "sequential/lstm"}),
        ("conv_lstm", "tflite", "recurrent layer with an open batch", {"conv_lstm1d"}),
        ("lstm_step", "xla", "gradient of a recurrent layer", {"sequential/lstm"}),
        ("map", "tflite", None, set()),
        ("scan", "tflite", None, set()),
    ],
)
def test_the_patterns_and_layers_of_real_exports(model, target, pattern, layers):
    assert {(own.pattern, frozenset(own.layers)) for own in errors(model, target)} == {(pattern, frozenset(layers))}


def test_a_recurrent_layer_with_a_fixed_batch_is_not_said_to_have_an_open_one():
    assert {own.pattern for own in errors("gru", "tflite-int8", {"batch": 1})} == {"recurrent layer"}


@pytest.mark.parametrize(
    ("factor", "multiplied", "pattern"), [(0.7071, "x", "exact GELU"), (0.5, "x", None), (0.7071, "other", None)]
)
def test_gelu_is_told_by_its_structure_and_not_by_names(factor, multiplied, pattern):
    scaled = floats("c", [], f"float_val: {factor}"), unary("minus", "Neg", "x"), unary("scaled", "Mul", "c", "minus")
    product = unary("Gelu/Erfc", "Erfc", "scaled"), unary("y", "Mul", multiplied, "Gelu/Erfc")
    assert [own.pattern for own in refused(X, placeholder("other", [4, 8]), *scaled, *product)] == [pattern]


@pytest.mark.parametrize(("factor", "pattern"), [(0.044715, "approximate GELU"), (0.5, None)])
def test_a_cube_is_in_approximate_gelu_only_with_its_factor(factor, pattern):
    constants = floats("three", [], "float_val: 3"), floats("c", [], f"float_val: {factor}")
    model = graph(X, *constants, unary("cube", "Pow", "x", "three"), unary("y", "Mul", "c", "cube"))
    assert [own.pattern for own in graphstat.check(model, target="tflite-int8") if own.op == "Pow"] == [pattern]


def test_ten_layers_with_one_cause_are_one_row(cli, saved):
    blocks = [unary(f"net/block_{n}/norm/y", "Square", f"net/block_{n - 1}/norm/y" if n else "x") for n in range(10)]
    arguments = "check", saved(X, *blocks), "--for", "tflite-int8"
    (row,) = [line for line in cli(*arguments).out.splitlines() if "stays in float32" in line]
    assert row.startswith("net/{block_0, block_1, block_2, block_3 and 6 more}/norm ") and " 10 " in row
    layers = [own["layer"] for own in cli(*arguments, "--json").json["findings"]]
    assert layers == [f"net/block_{n}/norm" for n in range(10)]


def test_the_ops_of_one_pattern_are_one_row(cli):
    (row,) = [line for line in cli("check", file_of("lstm_step"), "--for", "xla").out.splitlines() if " error " in line]
    assert row.startswith("sequential/lstm ") and "Gradient of a recurrent layer: " in row
    assert all(op in row for op in ("BroadcastGradientArgs", "Sum", "Reshape"))


# The outermost comes first, as TensorFlow records them.
FILES = ["/home/me/train.py", "/home/me/keras/mine.py", "/env/site-packages/keras/src/ops/nn.py"]
FILES += ["C:\\env\\tensorflow\\python\\ops\\math_ops.py"]


def debug_info(key, files=FILES, *, is_numbered=True):
    info = schema.message_class("GraphDebugInfo")(files=files)
    for index in range(len(files)):
        if is_numbered:
            info.traces_by_id[7].frame_id.append(index)
            info.name_to_trace_id[key] = 7
        frame = info.frames_by_id[index] if is_numbered else info.traces[key].file_line_cols.add()
        frame.file_index, frame.line = index, 10 + index
    return info


@pytest.mark.parametrize("is_numbered", [True, False])
@pytest.mark.parametrize(("files", "source"), [(FILES, "/home/me/keras/mine.py:11"), (FILES[2:], None)])
def test_the_source_is_the_users_innermost_frame(files, source, is_numbered):
    info = debug_info("y@", files, is_numbered=is_numbered)
    text = text_of(X, unary("y", "Digamma", "x")) + f"\ndebug_info {{ {info} }}"
    assert graphstat.check(graphstat.load(text.encode()), target="onnx")[0].source == source


@pytest.fixture
def saved_model(tmp_path):
    body = function("f", {"a": FLOAT}, {"b:y:0": FLOAT}, unary("b", "Digamma", "a"))
    meta = f"graph_def {{ {text_of(X, call('y', 'f', 'x'), body)} }}"
    (tmp_path / "saved_model.pbtxt").write_text(f"meta_graphs {{ {meta} }}")
    (tmp_path / "debug").mkdir()
    return tmp_path


def test_a_saved_model_has_its_sources_in_another_file(cli, saved_model):
    (saved_model / "debug/saved_model_debug_info.pb").write_bytes(debug_info("b@f").SerializeToString())
    assert "/home/me/keras/mine.py:11" in cli("check", saved_model, "--for", "onnx").out
    assert cli("show", saved_model, "b", "--json").json["source"] == "/home/me/keras/mine.py:11"


def test_damaged_debug_info_changes_no_verdict(cli, saved_model):
    (saved_model / "debug/saved_model_debug_info.pb").write_bytes(b"\xff\xff\xff")
    first = cli("check", saved_model, "--for", "onnx", "--json").json["findings"][0]
    assert (first["op"], first["source"]) == ("Digamma", None)


def test_a_fault_in_mlir_has_the_users_line():
    text = """
    func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
      %0 = "tf.AddV2"(%a, %gone) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32> loc("net/sum/add"(#stack))
      return %0 : tensor<2xf32>
    }
    #inner = loc("tensorflow/python/ops/math_ops.py":5:1)
    #stack = loc(callsite(#inner at callsite("model.py":12:3 at "train.py":40:1)))
    """
    (found,) = graphstat.check(graphstat.load(text.encode()))
    assert (found.code, found.layer, found.source) == ("missing-input", "net/sum", "model.py:12")
