"""What a file looks like, once it has turned out not to be a graph."""

import re
from typing import NamedTuple


class Sign(NamedTuple):
    pattern: bytes
    looks_like: str
    advice: str


def _field(names: bytes) -> bytes:
    """One of these fields, at the top level of a text proto."""
    return rb"(?m)^(?:\xef\xbb\xbf)?(?:%s)\s*[:{\[]" % names


_EXPORT_KERAS = "Export it with model.export(FOLDER) and open that folder."
_OPEN_META = "Open the .meta, graph.pbtxt or saved_model.pb that goes with it, or try graphstat weights."
_TRY_NETRON = "Netron opens these. graphstat reads the TensorFlow graph that it was converted from, if any."
_OPEN_MODEL = "Open the model that it describes: a saved_model.pb or a frozen graph."
_UNPACK = "Unpack it and open the graph inside."

# The first match wins.
_SIGNS = (
    Sign(rb"\A(?:\xff\xfe|\xfe\xff|(?:[\t-~]\0){8}|(?:\0[\t-~]){8})", "UTF-16 text, not UTF-8", "Save it as UTF-8."),
    Sign(rb"\Aversion https://git-lfs", "a Git LFS pointer", "Run `git lfs pull` to get the real file."),
    Sign(rb"\A\x89HDF\r\n", "a Keras HDF5 file", _EXPORT_KERAS),
    Sign(rb"(?s)\APK\x03\x04.*(?:metadata|config)\.json", "a Keras .keras archive", _EXPORT_KERAS),
    Sign(rb"(?s)\APK\x03\x04.*data\.pkl|\A\x80[\x02-\x05]", "a PyTorch model or a pickle", "Netron opens these."),
    Sign(rb"\APK\x03\x04", "a zip archive", _UNPACK),
    Sign(rb"(?s)\A.{257}ustar", "a tar archive", _UNPACK),
    Sign(rb"\A(?:\x1f\x8b|BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd)", "a compressed file (one layer of gzip is read)", _UNPACK),
    Sign(
        rb"\A\x83\xaf\x70\xd1\x0d\x88\x4a\x3f",
        "a chunked SavedModel (.cpb)",
        "Save the model again without experimental_image_format.",
    ),
    Sign(rb"\x57\xfb\x80\x8b\x24\x75\x47\xdb\Z", "a checkpoint's index, which has no graph", _OPEN_META),
    Sign(_field(rb"(?:all_)?model_checkpoint_paths?"), "a checkpoint state file, which has no graph", _OPEN_META),
    Sign(rb"\A\x08[\x80-\xff]{6,9}[\0-\x7f]\x10", "a SavedModel's fingerprint.pb", "Open the folder that it is in."),
    Sign(rb"layers-model", "a TF.js layers model", "Make a tfjs_graph_model of it with tensorflowjs_converter."),
    Sign(rb"_tf_keras_|\"keras_version\"|\"class_name\"", "a Keras model or its metadata", _EXPORT_KERAS),
    Sign(rb"\A\x08[\x03-\x14][\x12\x1a\x22\x28\x32\x3a]", "an ONNX model", _TRY_NETRON),
    Sign(rb"(?s)\A(?:\x08[\x80-\xff]*[\0-\x7f])+\x10[\x01-\x18][\x22-\x52]", "an ONNX tensor", _OPEN_MODEL),
    Sign(_field(rb"ir_version|opset_import"), "an ONNX model as text", _TRY_NETRON),
    Sign(_field(rb"item"), "an object detection label map", _OPEN_MODEL),
    Sign(
        _field(rb"train_config|train_input_reader|eval_config") + rb"|^model\s*\{\s*(?:ssd|faster_rcnn|center_net)",
        "an object detection pipeline config",
        _OPEN_MODEL,
    ),
    Sign(rb"(?m)^[ \t]*(?:calculator|input_stream)\s*:", "a MediaPipe graph config", "Try MediaPipe's visualizer."),
    Sign(_field(rb"platform|backend|max_batch_size|instance_group"), "a Triton model config", _OPEN_MODEL),
    Sign(_field(rb"layers?|input_dim|base_lr"), "a Caffe prototxt", "Netron opens these."),
    Sign(_field(rb"model_config_list"), "a TensorFlow Serving config", _OPEN_MODEL),
    Sign(_field(rb"feed|fetch"), "a tfcompile config", _OPEN_MODEL),
    Sign(_field(rb"step_stats|partition_graphs"), "a RunMetadata trace", "Open the graph of the same run."),
    Sign(rb"(?m)^op\s*\{", "a list of op definitions (OpList)", _OPEN_MODEL),
    Sign(rb"(?m)^[ \t]*HloModule\s", "HLO with other text before it", "Remove the lines before HloModule."),
    Sign(rb"\AML\xefR", "MLIR bytecode", "Print it as text with stablehlo-opt, tf-opt or mlir-opt, and open that."),
    Sign(
        rb'(?m)^[ \t]*(?:(?:"?builtin\.)?module\b[^\n]*[{(]|(?:func\.|tfg\.)func @|// -----// IR Dump)',
        "MLIR with other text before it",
        "Remove the lines that are no MLIR.",
    ),
    Sign(rb"(?i)\A\s*<(?:!doctype html|html)", "a web page", "Download the raw file, not the page that shows it."),
)


def describe(sample: bytes, name: str) -> str | None:
    """`sample` is the start of the file and its end."""
    if re.search(r"\.data-\d{5}-of-\d{5}$", name):  # bare numbers, with nothing else to know them by
        return f"looks like a checkpoint's data, which has no graph. {_OPEN_META}"
    sign = next((sign for sign in _SIGNS if re.search(sign.pattern, sample)), None)
    return sign and f"looks like {sign.looks_like}. {sign.advice}"
