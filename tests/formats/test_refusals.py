import bz2
import gzip
import pickle
import re
import tarfile

import pytest

from graphstat import GraphstatError, load
from graphstat.formats.signs import _SIGNS
from graphstat.formats.tensorflow import wire
from tests.build import CASES, SAMPLES
from tests.protos import binary, event

TEXT = (SAMPLES / "convnet.pbtxt").read_bytes()
WRONG_FILES = [
    ("label map", (CASES / "label-map.pbtxt").read_bytes()),
    ("is empty", (CASES / "empty.pbtxt").read_bytes()),
    ("is empty", b"# only\n\n# comments\n"),
    ("is empty", gzip.compress(b"")),
    ("pipeline config", b"model {\n  ssd {\n    num_classes: 3\n  }\n}\n"),
    ("MediaPipe", b'node {\n  calculator: "Blur"\n  input_stream: "video"\n}\n'),
    ("Triton", b'name: "m"\nplatform: "tensorflow_graphdef"\ninput [ { name: "x" } ]\n'),
    ("Caffe", b'name: "net"\nlayer {\n  name: "data"\n  type: "Input"\n}\n'),
    ("ONNX model", b"\x08\x07\x12\x04acme\x3a\x02\x12\x00"),
    ("TFLite", b"\x1c\0\0\0TFL3\0\0\x12\0"),
    ("Keras HDF5", b"\x89HDF\r\n\x1a\n\0\0\0\0"),
    (".keras", b"PK\x03\x04\x14\0\0\0metadata.json"),
    ("Keras model", b'{"modelTopology": {"class_name": "Sequential"}}'),
    ("checkpoint state", b'model_checkpoint_path: "model.ckpt-1"\n'),
    ("checkpoint's index", b"\0\0\x06\x08\x01" + bytes(70_000) + bytes.fromhex("57fb808b247547db")),
    ("MLIR with other text", b"I0101 dumping\nmodule attributes {tf.versions = {}} {\n  func.func @main() {}\n}\n"),
    ("Git LFS", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n"),
    ("chunked", bytes.fromhex("83af70d10d884a3f") + bytes(56)),
    ("web page", b"<!DOCTYPE html>\n<html></html>"),
    ("UTF-16", TEXT.decode().encode("utf-16")),
    ("pickle", pickle.dumps({"weight": 1.0}, protocol=2)),
    ("zip archive", b"PK\x03\x04\x14\0\0\0saved_model.pb"),
    ("tar archive", tarfile.TarInfo("saved_model.pb").tobuf()),
    ("compressed file", bz2.compress(TEXT)),
    ("fingerprint.pb", b"\x08" + wire.varint(2**63 + 5) + b"\x10" + wire.varint(2**62)),
    ("layers model", b'{"format": "layers-model", "modelTopology": {"class_name": "Sequential"}}'),
    ("ONNX tensor", b"\x08\x01\x08\x02\x10\x01\x4a\x08" + bytes(8)),  # float32[1, 2], with raw_data
    ("ONNX model as text", b'ir_version: 7\nproducer_name: "acme"\n'),
    ("Serving config", b'model_config_list {\n  config {\n    name: "m"\n  }\n}\n'),
    ("tfcompile", b'feed {\n  id { node_name: "x" }\n}\n'),
    ("RunMetadata", b'step_stats {\n  dev_stats { device: "/cpu:0" }\n}\n'),
    ("OpList", b'op {\n  name: "Abs"\n}\n'),
    ("HLO with other text", b"The module:\nHloModule jit_f\n\nENTRY main {\n  ROOT x = f32[] parameter(0)\n}\n"),
    ("MLIR bytecode", b"ML\xefR\x0dStableHLO_v1.0.0\0"),
    ("no graph", event(3, b"brain.Event:2")),
    ("none of its nodes has an op", b'node { name: "a" }'),
    ("no nodes, only colour", b'colour: "red"'),
    ("not a TF.js graph model", b'{"a": 1}'),
    ("cut off", b'{"modelTopology": {"node": ['),
    ("cut off", gzip.compress(TEXT)[:-100]),
    ("cut off", binary(TEXT)[:-100]),
]


@pytest.mark.parametrize(("cause", "data"), WRONG_FILES, ids=[cause for cause, _ in WRONG_FILES])
def test_the_wrong_file_is_named(cause, data):
    with pytest.raises(GraphstatError, match=cause):
        load(data)


def test_every_sign_is_the_first_that_some_file_shows():
    assert {next((own for own in _SIGNS if re.search(own.pattern, data)), None) for _, data in WRONG_FILES} >= {*_SIGNS}


def test_the_data_of_a_checkpoint_is_known_by_its_name(saved):
    with pytest.raises(GraphstatError, match="a checkpoint's data"):
        load(saved(b"\0\0\x80\x3f", name="model.data-00000-of-00001"))


def test_a_missing_file(tmp_path):
    with pytest.raises(GraphstatError, match=r"nothing.pb: No such file"):
        load(tmp_path / "nothing.pb")


def nested_text(depth):
    """Messages `depth` deep: a node, and types within types."""
    lines = ["node {", '  name: "a"', '  op: "NoOp"', "  experimental_type {"]
    lines += ["  " * level + "args {" for level in range(2, depth)]
    return "\n".join(lines + ["  " * level + "}" for level in reversed(range(depth))]).encode()


def nested_binary(depth):
    data = b""
    for number in [2] * (depth - 2) + [7]:
        data = wire.tag(number, wire.LENGTH) + wire.varint(len(data)) + data
    data = b"\x0a\x01a\x12\x04NoOp" + data
    return b"\x0a" + wire.varint(len(data)) + data


@pytest.mark.parametrize("nested", [nested_text, nested_binary])
def test_nesting_over_100_is_refused(nested):
    assert len(load(nested(99)).nodes) == 1
    for depth in (101, 3000):
        with pytest.raises(GraphstatError, match="nested more than 100"):
            load(nested(depth))


def test_deep_json_is_refused():
    with pytest.raises(GraphstatError, match="nested more than 100"):
        load(b'{"a":' * 100_000)


def test_binary_of_2_gib_is_refused_unread(tmp_path):
    with open(tmp_path / "big.pb", "wb") as file:
        file.write(binary(TEXT))
        file.truncate(2**31)
    with pytest.raises(GraphstatError, match="2 GiB"):
        load(tmp_path / "big.pb")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_can_be_set(pack):
    assert load(pack(TEXT), max_bytes=len(TEXT)).nodes
    with pytest.raises(GraphstatError, match="--max-size"):
        load(pack(TEXT), max_bytes=len(TEXT) - 1)


def test_an_mlir_type_whose_bracket_is_an_operator():
    with pytest.raises(GraphstatError, match="expected an opening bracket"):
        load(b"func.func @main(%x: tensor<=f32) {\n}\n")
