"""Whether a compiler, a device or a converter takes a model. A target is a row here, and a file of facts."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from graphstat.analyses.targets import kernels, onnx, signatures, tfjs, tflite, tflite_int8, xla
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.site import Obstacle
from graphstat.graph.signatures import public_signatures
from graphstat.ir.graph import Graph, Signature


class Target(NamedTuple):
    obstacles: Callable[[Model], Iterable[Obstacle]]
    facts: str
    """The file in registry/targets that names the tool's version."""
    tool: str
    """With a place for that version."""
    opsets: range = range(1)
    runs_in_tensorflow: bool = False
    """Then a function that is marked _XlaMustCompile has to compile."""
    signatures: Callable[[Graph], list[Signature]] = public_signatures


TARGETS = {
    "xla": Target(xla.obstacles, "xla", "jit_compile=True on a CPU in {}"),
    "cpu": Target(partial(kernels.obstacles, "CPU"), "xla", "the CPU kernels of {}", runs_in_tensorflow=True),
    "gpu": Target(partial(kernels.obstacles, "GPU"), "xla", "the CUDA kernels of {}", runs_in_tensorflow=True),
    "tflite": Target(tflite.obstacles, "tflite", "the TFLite converter of {}, with builtin ops alone"),
    "tflite-int8": Target(tflite_int8.obstacles, "tflite", "the full-integer TFLite converter of {}"),
    "onnx": Target(onnx.obstacles, "onnx", "{}", onnx.OPSETS, signatures=signatures.of_tf2onnx),
    "tfjs": Target(tfjs.obstacles, "tfjs", "{}", signatures=signatures.of_tfjs),
}
