"""Does it convert to TFLite with TFLITE_BUILTINS_INT8 alone, and what is then left in float?"""

from collections.abc import Iterator

from graphstat.analyses.targets import patterns, tflite
from graphstat.analyses.targets.converters import translated
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.site import Obstacle, Site
from graphstat.analyses.targets.tflite_calibration import calibration_obstacles
from graphstat.analyses.targets.tflite_fusions import FUSIONS
from graphstat.ops.support import support

_TRIED_AS = {"bfloat16": "float16"}  # which no graph of one op can be fed
_OF_ONE_SCALE = {"Split": "SPLIT", "SplitV": "SPLIT_V", "Unpack": "UNPACK", "TopKV2": "TOPK_V2", "Unique": "UNIQUE"}


def obstacles(model: Model) -> Iterator[Obstacle]:
    of_any_conversion = list(tflite.obstacles(model))
    yield from of_any_conversion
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
            yield site.obstacle("stays-float", message)
    if site.op in _OF_ONE_SCALE and _has_unread_floats(site):
        builtin = _OF_ONE_SCALE[site.op]
        message = f"With an output that nothing reads, {site.op} mostly stays in float32, as TFLite's {builtin}."
        yield site.obstacle("stays-float", message)


def _has_unread_floats(site: Site) -> bool:
    """Such an output keeps a scale of its own, where the op needs one for all. By chance, they may be equal."""
    read = {site.flow.input_port(*consumer) for consumer in site.flow.consumers[site.number]}
    dtypes = site.flow.output_dtypes(site.number)
    return bool(read) and any(dtype.name == "float32" and port not in read for port, dtype in enumerate(dtypes))
