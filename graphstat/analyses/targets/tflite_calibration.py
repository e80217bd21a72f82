"""The full-integer converter runs the model on the representative dataset. This is what fails there."""

import math
from collections.abc import Iterator

from graphstat.analyses.targets.converters import too_many_dimensions, varying
from graphstat.analyses.targets.expressions import readers
from graphstat.analyses.targets.limits import Limit, limits_passed, refused_attrs
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.patterns import is_constant
from graphstat.analyses.targets.site import Obstacle, Site
from graphstat.graph.calls import calls
from graphstat.graph.invariants import Invariants
from graphstat.ir.attrs import dtype_name, text
from graphstat.ir.graph import Function
from graphstat.ir.sizes import known
from graphstat.ops.families import IFS, INPUTS, RETURNS, WHILES
from graphstat.ops.support import support

_TOOL = "TFLite's calibration"


def calibration_obstacles(model: Model, site: Site) -> Iterator[Obstacle]:
    own = support("tflite-int8", site.op)
    yield from refused_attrs(site, _TOOL, own)
    yield from too_many_dimensions(site, _TOOL, own)
    yield from limits_passed(site, _LIMITS)
    if site.op in WHILES and _reads_floats_from_outside(model, site) and not _is_in_fused_function(model, site):
        message = f"{_TOOL} crashes on a loop that reads a float tensor from outside it, other than a weight."
        yield site.obstacle("unsupported-op", message)


def _reads_floats_from_outside(model: Model, loop: Site) -> bool:
    called, invariants = calls(loop.flow.graph, loop.node), Invariants(model.flows)
    floats = (slot for slot in range(len(loop.inputs)) if _holds_float32(loop, slot) and not is_constant(loop, slot))
    return any(_is_read(loop, slot) and invariants.is_invariant(called[-1], slot) for slot in floats)


def _holds_float32(site: Site, slot: int) -> bool:
    """A TensorList becomes one tensor."""
    origin = site.origin(slot)
    if origin and site.input_dtypes[slot] == "variant":
        return dtype_name(origin.attr("element_dtype")) == "float32"
    return site.input_dtypes[slot] == "float32"


def _is_read(loop: Site, slot: int) -> bool:
    bodies = loop.trace.callees.get(loop.number, ())
    arguments = (Site(body, number) for body in bodies for number in body.flow.arguments[slot : slot + 1])
    return any(reader.op not in {*RETURNS, "Identity"} for argument in arguments for reader in readers(argument))


def _is_in_fused_function(model: Model, loop: Site) -> bool:
    file = model.before_inlining[0] if model.before_inlining else model.flows
    bodies = file.reachable_functions(node for own in file.graph.functions if _is_fused(own) for node in own.nodes)
    return not bodies.isdisjoint(loop.flow.graph.callees(loop.node))


def _is_fused(function: Function) -> bool:
    """The converter replaces the function of a tf_keras LSTM, or of a padded suppression, by one op."""
    interfaces = (text(function.attrs.get(key)) or "" for key in ("api_implements", "_implements"))
    return any(own.startswith(("lstm_", "non_max_suppression_padded")) for own in interfaces)


def _reads_several_strings(site: Site) -> bool:
    slot = 1 if site.op == "LookupTableFindV2" else 0
    if site.input_dtypes[slot : slot + 1] != ["string"] or is_constant(site, slot):
        return False
    return math.prod(known(site.inputs[slot].shape) or ()) > 1


def _may_feed_several_strings(site: Site) -> bool:
    shape = known(site.result().shape)
    return site.dtype == "string" and (shape is None or math.prod(shape) > 1)


def _is_no_power_of_two(transform: Site) -> bool:
    lengths = (transform.dims("input") or ())[-1:] if transform.op == "FFT" else transform.fact("fft_length").values
    return any(isinstance(length, int) and length.bit_count() != 1 for length in lengths or ())


def _picks_floats_by_data(conditional: Site) -> bool:
    dtypes = conditional.flow.output_dtypes(conditional.number)
    return bool(varying(conditional, "cond")) and any(own.name == "float32" for own in dtypes)


_LIMITS = [
    Limit(
        ["RFFT", "RFFT2D", "FFT"],
        _is_no_power_of_two,
        "unsupported-shape",
        f"{_TOOL} has {{op}} only for a length that is a power of two.",
    ),
    Limit(
        ["LookupTableFindV2", "GatherV2", "Tile"],
        _reads_several_strings,
        "unsupported-type",
        f"{_TOOL} reads an input of several strings as one, and then fails in {{op}}.",
    ),
    Limit(
        INPUTS,
        _may_feed_several_strings,
        "unsure",
        f"{_TOOL} reads an input of several strings as one, so it fails or measures wrong ranges.",
    ),
    Limit(
        IFS,
        _picks_floats_by_data,
        "unsure",
        "A branch of this {op} stays in float unless a sample of the representative dataset takes it.",
    ),
]
