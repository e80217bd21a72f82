import base64
import gzip
import json
from types import SimpleNamespace

import pytest
from google.protobuf import json_format, text_format

import graphstat
from graphstat import GraphstatError, load
from graphstat.formats.tensorflow import schema
from graphstat.formats.tensorflow.wire import delimited
from tests.build import CASES, SAMPLES, case, floats, node, sample, text_of
from tests.protos import binary, event, parsed

TEXT = (SAMPLES / "while_loop.pbtxt").read_text()
META = f'meta_info_def {{ tags: "serve" }} graph_def {{ {TEXT} }}'
MODEL = f"saved_model_schema_version: 1 meta_graphs {{ {META} }}"
VERSION_EVENT = event(3, b"brain.Event:2")
FORMS = [
    ("graphdef", TEXT.encode()),
    ("graphdef", binary(TEXT)),
    ("metagraph", META.encode()),
    ("metagraph", binary(META, "MetaGraphDef")),
    ("savedmodel", MODEL.encode()),
    ("savedmodel", binary(MODEL, "SavedModel")),
    ("savedmodel", binary(f"meta_graphs {{ {META} }}", "SavedModel")),
    ("events", VERSION_EVENT + event(4, binary(TEXT))),
    ("events", VERSION_EVENT + event(9, binary(META, "MetaGraphDef"))),
    ("tfjs", json.dumps({"modelTopology": json_format.MessageToDict(parsed(TEXT))}).encode()),
]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("container", "data"), FORMS, ids=[container for container, _ in FORMS])
def test_every_container_gives_the_same_graph_whatever_its_name(saved, container, data, pack):
    loaded, plain = load(saved(pack(data), name="misleading.onnx")), sample("while_loop.pbtxt")
    assert (loaded.container, loaded.nodes, loaded.functions) == (container, plain.nodes, plain.functions)


def test_a_message_loads():
    assert load(parsed(TEXT)) == sample("while_loop.pbtxt")


def test_something_else_is_refused():
    with pytest.raises(GraphstatError, match="Can't load a dict"):
        load({})


def test_binary_that_is_all_ascii():
    assert [(n.name, n.op) for n in case("binary-named-pbtxt").nodes] == [("nop", "NoOp")]


@pytest.mark.parametrize("length", range(1, 140))
def test_binary_is_known_whatever_characters_its_lengths_spell(length):
    data = binary(node("n" * length, "NoOp") + node("b", "NoOp", device="/cpu:0"))
    assert [len(n.name) for n in load(data).nodes] == [length, 1]


def test_text_with_a_raw_control_character_in_a_name_is_text():
    assert load(b'node { name: "a\x1b[31m" op: "NoOp" }').nodes[0].name == "a\x1b[31m"


def test_the_metagraph_tagged_serve_is_the_default():
    loaded = sample("saved_model")
    assert loaded.tags == ("serve",)
    assert [signature.key for signature in loaded.signatures] == ["embed", "serving_default"]
    assert "--tags train or serve" in loaded.notes[0]


def test_tags_pick_a_metagraph():
    assert "loss" in [n.name for n in load(SAMPLES / "saved_model", tags=["train"]).nodes]
    with pytest.raises(GraphstatError, match="no MetaGraph tagged gpu,serve"):
        load(SAMPLES / "saved_model", tags=["serve", "gpu"])


def test_a_saved_model_as_text_with_an_expanded_any():
    message = schema.message_class("SavedModel").FromString((SAMPLES / "saved_model/saved_model.pb").read_bytes())
    extra = 'any_info { [type.googleapis.com/acme.Info] { size: 3 } } tags: "serve"'
    loaded = load(text_format.MessageToString(message).replace('tags: "serve"', extra).encode())
    assert loaded == sample("saved_model")
    assert len(loaded.notes) == 1


def test_sparse_signature_tensors_are_listed_by_their_parts():
    sparse = 'coo_sparse { values_tensor_name: "v:0" indices_tensor_name: "i:0" dense_shape_tensor_name: "s:0" }'
    text = f'{META} signature_def {{ key: "s" value {{ inputs {{ key: "x" value {{ {sparse} dtype: DT_FLOAT }} }} }} }}'
    inputs = load(text.encode()).signatures[0].inputs
    assert [(t.name, t.dtype) for t in inputs] == [("i:0", "int64"), ("v:0", "float32"), ("s:0", "int64")]


def test_of_an_event_file_being_written_the_last_whole_graph_is_read():
    first, second, third = (event(4, binary(node(name, "NoOp"))) for name in "abc")
    for cut in range(1, len(third)):
        loaded = load(VERSION_EVENT + first + second + third[:cut])
        assert loaded.nodes[0].name == "b"
        assert "unfinished" in loaded.notes[0]


def test_tfjs_weights_are_unknown_and_not_zero():
    model = {"modelTopology": json_format.MessageToDict(parsed(floats("w", [2])))}
    value = load(json.dumps(model).encode()).nodes[0].attrs["value"]
    assert (value.shape, value.values(2)) == ((2,), None)


def test_early_tfjs_strings_and_enums():
    attrs = {"padding": {"s": list(b"SAME")}, "names": {"list": {"s": [list(b"a"), []]}}, "T": {"type": 1}}
    attrs["format"] = {"s": base64.b64encode(b"NHWC").decode()}
    model = {"modelTopology": {"node": [{"name": "c", "op": "Conv2D", "attr": attrs}]}}
    expected = {"padding": b"SAME", "names": (b"a", b""), "T": graphstat.DType("float32"), "format": b"NHWC"}
    assert load(json.dumps(model).encode()).nodes[0].attrs == expected


def test_a_folder_without_a_model_points_to_scan():
    with pytest.raises(GraphstatError, match="graphstat scan"):
        load(CASES)


def test_unknown_binary_fields_get_a_note():
    assert "3 bytes of unknown fields" in load(binary(text_of(node("a", "NoOp"))) + b"\xf8\x01\x01").notes[0]


def test_a_hub_module_has_no_schema_version():
    ops = 'meta_info_def { stripped_op_list { op { name: "Tanh" } } }'
    assert load(binary(f"meta_graphs {{ {ops} graph_def {{ {TEXT} }} }}", "SavedModel")).container == "savedmodel"


def test_a_trace_gives_its_largest_graph():
    small = binary(text_of(node("n", "NoOp")))
    run = b"".join(delimited(4, delimited(2, graph)) for graph in (binary(TEXT), small))
    value = delimited(8, delimited(8, run)) + delimited(9, delimited(1, delimited(1, b"graph_run_metadata_graph")))
    assert load(VERSION_EVENT + event(5, delimited(1, value))).nodes == sample("while_loop.pbtxt").nodes


@pytest.mark.parametrize("is_text", [False, True])
def test_a_function_or_a_library_on_its_own(is_text):
    library = parsed(TEXT).library
    for message, count in ((library, 2), (max(library.function, key=lambda own: len(own.node_def)), 1)):
        loaded = load(text_format.MessageToString(message).encode() if is_text else message)
        assert (loaded.container, len(loaded.functions)) == ("function", count)
        assert "Tanh" in [row.op for row in graphstat.summarize(loaded).model.ops]


def test_a_damaged_hlo_proto_is_not_taken_for_a_graph_def():
    computation = delimited(1, b"main.4") + delimited(2, delimited(1, b"x") + b"\x98\x02\x01")
    module = delimited(1, b"jit_f") + delimited(2, b"main.4") + delimited(3, computation)
    for data in (module, delimited(1, module)):
        with pytest.raises(GraphstatError, match=r"is damaged: main\.4"):
            load(data)


def test_spellings_that_only_the_cpp_parser_takes():
    values = {"s": r's: "a\?\X41\\?"', "i": "i: - 5", "b": "b: 0x1"}
    attrs = " ".join(f'attr {{ key: "{key}" value {{ {text} }} }}' for key, text in values.items())
    assert load(f'node {{ name: "- 0x1" op: "NoOp" {attrs} }}'.encode()).nodes[0].attrs == {
        "s": rb"a?A\?",
        "i": -5,
        "b": True,
    }


def test_a_live_graph():
    live_graph = SimpleNamespace(as_graph_def=lambda add_shapes: parsed(TEXT))
    assert load(live_graph) == sample("while_loop.pbtxt")


def test_a_path_stands_for_a_graph():
    path = SAMPLES / "convnet.pbtxt"
    assert graphstat.count_cost(str(path)) == graphstat.count_cost(load(path))
    assert not graphstat.diff_graphs(path, load(path)).differs
