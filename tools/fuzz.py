"""Fuzzes the loader with atheris: anything but a GraphstatError is a bug. The arguments go to libFuzzer."""

import contextlib
import gzip
import json
import sys
import tempfile
from pathlib import Path

import atheris
from google.protobuf import json_format

with atheris.instrument_imports(include=["graphstat"]):
    from graphstat import GraphstatError, Tensor, check, count_cost, list_shapes, load, read_weights, summarize
    from graphstat.formats import mlir, tfjs  # noqa: F401 (the loader imports them late, where they would not be instrumented)
    from graphstat.formats.hlo import proto as hlo_proto  # noqa: F401
    from graphstat.formats.hlo import text as hlo_text  # noqa: F401
    from graphstat.formats.tflite import reader  # noqa: F401

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests import build, hlo_texts, mlir_texts, protos, tflite_models


def one_input(data):
    with contextlib.suppress(GraphstatError):
        graph = load(data, max_bytes=2**24)
        summarize(graph)
        list_shapes(graph)
        for _, nodes in graph.bodies():
            for value in (value for node in nodes for value in node.attrs.values()):
                if isinstance(value, Tensor):
                    _ = value.values(4), value.digest
        if graph.container == "tflite":  # its readers of values have offsets of their own to follow
            _ = count_cost(graph), check(graph), read_weights(graph)


def seeds():
    yield from (path.read_bytes() for path in [*build.CASES.iterdir(), build.SAMPLES / "saved_model/saved_model.pb"])
    yield from (path.read_bytes() for path in build.SAMPLES.glob("*.mlir"))
    yield from tflite_models.ALL.values()
    yield from (text.encode() for text in mlir_texts.ALL)
    yield from (own.encode() for own in hlo_texts.FORMS.values())
    yield from map(hlo_texts.proto_of, hlo_texts.FORMS)
    yield from (path.read_bytes() for path in build.SAMPLES.glob("jax/*before_optimizations*"))
    weights = build.floats("w", [1100], 'tensor_content: "%s"' % ("a\\000b\\\\" * 1100))
    for text in (
        (build.CASES / "named-output-refs.pbtxt").read_text(),
        weights,
        build.floats("v", [60], "float_val: 1 " * 60),
    ):
        yield from (protos.printed(text).encode(), protos.binary(text), gzip.compress(text.encode()))
        yield protos.event(4, protos.binary(text))
        yield json.dumps({"modelTopology": json_format.MessageToDict(protos.parsed(text))}).encode()


if __name__ == "__main__":
    corpus = Path(tempfile.mkdtemp())
    for number, seed in enumerate(seeds()):
        (corpus / str(number)).write_bytes(seed)
    atheris.Setup([*sys.argv, f"-artifact_prefix={corpus}/", str(corpus)], one_input)
    atheris.Fuzz()
