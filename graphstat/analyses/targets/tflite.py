"""Does it convert to TFLite with builtin ops alone?"""

from collections.abc import Iterator

from graphstat.analyses.targets.converters import Converter, translated, varying
from graphstat.analyses.targets.dependence import Source
from graphstat.analyses.targets.live_nodes import Simplifications
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.site import Obstacle, Site
from graphstat.analyses.targets.tflite_gelu import is_in_gelu
from graphstat.analyses.targets.tflite_limits import LIMITS
from graphstat.graph.calls import MUST_COMPILE, is_marked
from graphstat.ops.support import support

SIMPLIFICATIONS = Simplifications(Source.VARIABLE, drops=lambda site: site.op == "Assert", picks_branches=True)


def obstacles(model: Model) -> Iterator[Obstacle]:
    yield from _calls_left(model)
    for site in translated(model, SIMPLIFICATIONS):
        for obstacle in _TFLITE.obstacles(site):
            if obstacle.code == "unsure":
                yield obstacle
            elif support("tflite", site.op).has_fallback:
                yield obstacle._replace(code="select-tf-op")
            else:
                yield obstacle._replace(message=f"{obstacle.message} It isn't among the Select TF ops either.")


def _calls_left(model: Model) -> Iterator[Obstacle]:
    """jit_compile=True sets _noinline too, and that one the converter overrules."""
    for flow, number in model.calls_in_file:
        call = flow.nodes[number]
        if is_marked(flow.graph, call, "_noinline") and not is_marked(flow.graph, call, MUST_COMPILE):
            message = "TFLite has no calls, and doesn't inline a function that is marked _noinline."
            yield Obstacle("unsupported-op", flow, number, message)


def _gathers_from_a_list_of_strings(site: Site) -> bool:
    return site.dtype == "string" and len(site.dims("params") or ()) == 1 and not varying(site, "axis")


def _has_operands_alike(site: Site) -> bool:
    return site.dtype in ("float32", "float64") and site.dims("x") == site.dims("y")


def _multiplies_narrow_numbers(site: Site) -> bool:
    """The three dtypes go together, so the table, which changes one at a time, lacks these."""
    dtypes = [*site.input_dtypes, site.dtype]
    return dtypes in (["int8", "int8", "int32"], ["float16"] * 3) and len(site.result().shape or ()) <= 5


_EXCEPTIONS = {
    "BatchMatMulV3": _multiplies_narrow_numbers,
    "Erf": is_in_gelu,
    "Erfc": is_in_gelu,
    "GatherV2": _gathers_from_a_list_of_strings,
    "Atan2": _has_operands_alike,
    **dict.fromkeys(("Case", "StatelessCase"), lambda site: not varying(site, "branch_index")),
}
_TFLITE = Converter("tflite", "TFLite", LIMITS, _EXCEPTIONS)
