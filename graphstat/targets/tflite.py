"""Does it convert to TFLite with builtin ops alone?"""

from collections.abc import Iterator

from graphstat.registry.support import support
from graphstat.targets.converters import Converter, translated
from graphstat.targets.dependence import Source
from graphstat.targets.model import Model
from graphstat.targets.remaining import Simplifications
from graphstat.targets.site import Obstacle, Site
from graphstat.targets.tflite_gelu import is_in_gelu
from graphstat.targets.tflite_limits import LIMITS

_SIMPLIFICATIONS = Simplifications(Source.VARIABLE, drops=lambda site: site.op == "Assert", picks_branches=True)


def obstacles(model: Model) -> Iterator[Obstacle]:
    for site in translated(model, _SIMPLIFICATIONS):
        for obstacle in _TFLITE.obstacles(site):
            if obstacle.code == "unsure":
                yield obstacle
            elif support("tflite", site.op).has_fallback:
                yield obstacle._replace(code="select-tf-op")
            else:
                yield obstacle._replace(message=f"{obstacle.message} It isn't among the Select TF ops either.")


def _gathers_rows_of_strings(site: Site) -> bool:
    return site.dtype == "string" and site.fact("axis").values == (0,)


def _has_operands_alike(site: Site) -> bool:
    return site.dtype in ("float32", "float64") and site.dims("x") == site.dims("y")


_EXCEPTIONS = {
    "Erf": is_in_gelu,
    "Erfc": is_in_gelu,
    "GatherV2": _gathers_rows_of_strings,
    "Atan2": _has_operands_alike,
}
_TFLITE = Converter("tflite", "TFLite", LIMITS, _EXCEPTIONS)
