"""What people do about the ops that most often stop a compiler or a converter."""

import re
from collections.abc import Collection
from typing import NamedTuple

from graphstat.analyses.targets.site import Obstacle
from graphstat.ops.kernels import kernels
from graphstat.ops.support import support


class _Advice(NamedTuple):
    ops: str
    """A pattern."""
    text: str
    leads_to: str | None = None
    """The op that it puts in their place. It is no advice for a target that lacks that too."""


_DEVICES = {"xla": "XLA_CPU_JIT", "cpu": "CPU", "gpu": "GPU"}
_OUTSIDE_STRINGS = "Work on strings outside this part, and pass it numbers."
_TO_PREDICT = "To predict there, export a signature without the training step."
_UNSORTED = "Use tf.math.unsorted_segment_{} with a fixed number of segments."
# The first that fits is given.
_ADVICE = [
    _Advice("Erfc", "If it is from GELU, pass approximate=True. Or write 1 - tf.math.erf(x).", "Erf"),
    _Advice("Erfc?", "If it is from GELU, pass approximate=True, and compute it in float32."),
    _Advice(r"Print(V2)?|StringFormat", "Remove tf.print, or format the text outside the model."),
    _Advice(
        r"(Static)?Regex\w+|String\w+|AsString|Substr|Unicode\w+|ReduceJoin", "Prepare the text outside the model."
    ),
    _Advice(r"(Mutable)?HashTable\w*|LookupTable\w+", "Look up outside the model, or use tf.gather on a dense table."),
    _Advice(r"(De|En)code(Jpeg|Png|Gif|Bmp|Image|Wav|Raw)|Parse\w*Example\w*", "Export a signature of plain tensors."),
    _Advice(r"(Eager)?PyFunc\w*", "Write that step with TensorFlow ops."),
    _Advice(r"ResizeBicubic|ResizeArea|ScaleAndTranslate", "Resize with the bilinear method, without antialias."),
    _Advice(
        r"(ResizeNearestNeighbor|ResizeBicubic|ScaleAndTranslate)Grad",
        "Resize with the bilinear method, without antialias, or upsample with tf.repeat.",
        "ResizeBilinearGrad",
    ),
    _Advice(r"(Sparse)?Segment(Sum|Mean)", _UNSORTED.format("sum"), "UnsortedSegmentSum"),
    *(
        _Advice(f"Segment{own}", _UNSORTED.format(own.lower()), f"UnsortedSegment{own}")
        for own in ("Prod", "Min", "Max")
    ),
    _Advice(r"CudnnRNN\w*", "Load the weights into an LSTM or a GRU with use_cudnn=False, and export that."),
    _Advice(r"\w+Dataset\w*|Iterator\w*", "Run the input pipeline outside the model."),
    _Advice(r"(Stateless)?Case", "Use nested tf.cond in place of tf.switch_case.", "StatelessIf"),
    _Advice(
        r"(Ref)?(Switch|Merge|Enter|Exit|NextIteration)|LoopCond", "Export with TF2's control flow, as If and While."
    ),
    _Advice("Bucketize", "Compare with the boundaries, and sum the results."),
    _Advice("BroadcastGradientArgs", "Export the training step with fixed input shapes."),
    _Advice(
        r"\w+Grad(V\d)?|\w+Backprop\w+",
        "To train there, replace the layer that this is the gradient of, or give it a tf.custom_gradient. "
        + _TO_PREDICT,
    ),
    _Advice(
        r"Resource(Sparse)?Apply\w+",
        "To train there, update the variables with assign. " + _TO_PREDICT,
        "AssignVariableOp",
    ),
    _Advice(
        r"\w*Random\w+|\w*TruncatedNormal",
        "Pass the random numbers in as an input. For dropout in a model that only predicts, pass training=False.",
    ),
]


def advice(obstacle: Obstacle, target: str) -> str | None:
    operation = obstacle.flow.operations[obstacle.number]
    if obstacle.code == "unsupported-type" and any(dtype.name == "string" for dtype in operation.ports.dtypes):
        return _OUTSIDE_STRINGS
    if obstacle.code not in ("unsupported-op", "select-tf-op", "cpu-fallback"):
        return None
    fitting = (own for own in _ADVICE if re.fullmatch(own.ops, operation.node.op))
    return next((own.text for own in fitting if own.leads_to is None or _has(target, own.leads_to)), None)


def _has(target: str, op: str) -> bool:
    return bool(kernels(op, _DEVICES[target])) if target in _DEVICES else support(target, op).since is not None


def other_dtype(op: str, refused: str, allowed: Collection[object]) -> str:
    """The remedy for an op that a tool has, but not for this dtype."""
    if refused == "string":
        return _OUTSIDE_STRINGS
    if refused.startswith("complex"):
        return "Cast to complex64 around it." if "complex64" in allowed else "Keep the real and imaginary parts apart."
    likeliest = ("float32", "float64") if "float" in refused else ("int32", "int64", "float32")
    dtype = next((own for own in likeliest if own in allowed), None)
    if dtype is None:
        return "Write that step with other ops, or move it out of the model."
    return f"Use {dtype} in place of {refused}." if op == "Cast" else f"Cast to {dtype} around it."
