"""Does it convert to TFLite with TFLITE_BUILTINS_INT8 alone, and what is then left in float?"""

from collections.abc import Iterator

from graphstat.analyses.targets import patterns, tflite
from graphstat.analyses.targets.advice import advice
from graphstat.analyses.targets.converters import translated
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.site import Obstacle, Site
from graphstat.analyses.targets.tflite_calibration import calibration_obstacles
from graphstat.analyses.targets.tflite_fusions import FUSIONS
from graphstat.ops.support import support

_TRIED_AS = {"bfloat16": "float16"}  # which no graph of one op can be fed
_OF_ONE_SCALE = {"Split": "SPLIT", "SplitV": "SPLIT_V", "Unpack": "UNPACK", "TopKV2": "TOPK_V2", "Unique": "UNIQUE"}
_IN_FLOAT32 = "Compute it in float32, the only dtype that the converter quantizes."
_MAGNITUDES = "Compute the spectrum before the model, and pass it in."
_NOISE = "Pass the random numbers in as an input. For dropout, pass training=False."
# By TensorFlow op.
_REMEDIES = {
    "Square": "Write x * x. In a normalization layer, that takes a subclass.",
    "Pow": "Write a whole power as a product, and another of a positive x as tf.exp(y * tf.math.log(x)).",
    "Neg": "Write x * -1.",
    "AddN": "Add the tensors with +.",
    "Cast": "Pass the tensor in as float32. For a mask, use tf.where(mask, x, 0.0).",
    "ZerosLike": "Use tf.fill(tf.shape(x), 0.0), or a plain 0.0.",
    "Elu": "Write tf.where(x > 0, x, tf.exp(x) - 1), or train with another activation.",
    "Cumsum": "Multiply by a triangular matrix of ones.",
    "MatrixBandPart": "Multiply by a constant mask.",
    "LRN": "Train with batch normalization in its place.",
    "Conv3D": "Train with 2D convolutions in its place.",
    **dict.fromkeys(("Sin", "Cos"), "If it encodes positions, gather from a constant table."),
    **dict.fromkeys(("ComplexAbs", "Real", "Imag"), _MAGNITUDES),
    **dict.fromkeys(("RandomUniform", "RandomStandardNormal"), _NOISE),
}


def obstacles(model: Model) -> Iterator[Obstacle]:
    of_any_conversion = list(tflite.obstacles(model))
    yield from (own._replace(remedy=own.remedy or advice(own, "tflite")) for own in of_any_conversion)
    refused = {(own.flow, own.number) for own in of_any_conversion if own.code != "unsure"}
    sites = translated(model, tflite.SIMPLIFICATIONS)
    fused = patterns.replaced(sites, FUSIONS)
    for site in sites:
        if (site.flow, site.number) not in refused:
            yield from calibration_obstacles(model, site)
            if site not in fused:
                yield from _left_in_float(site)


def _left_in_float(site: Site) -> Iterator[Obstacle]:
    floats = support("tflite-int8", site.op).floats
    for dtype in dict.fromkeys(own.name or "" for own in site.flow.output_dtypes(site.number)):
        if ops := floats.get(_TRIED_AS.get(dtype, dtype)):
            message = f"{site.op} stays in {dtype}, as TFLite's {', '.join(ops)}."
            yield site.obstacle("stays-float", message, _REMEDIES.get(site.op) if dtype == "float32" else _IN_FLOAT32)
    if site.op in _OF_ONE_SCALE and _has_unread_floats(site):
        builtin = _OF_ONE_SCALE[site.op]
        message = f"With an output that nothing reads, {site.op} mostly stays in float32, as TFLite's {builtin}."
        yield site.obstacle(
            "stays-float", message, "Return that output too, or slice out only the parts that you need."
        )


def _has_unread_floats(site: Site) -> bool:
    """Such an output keeps a scale of its own, where the op needs one for all. By chance, they may be equal."""
    read = {site.flow.input_port(*consumer) for consumer in site.flow.consumers[site.number]}
    dtypes = site.flow.output_dtypes(site.number)
    return bool(read) and any(dtype.name == "float32" and port not in read for port, dtype in enumerate(dtypes))
