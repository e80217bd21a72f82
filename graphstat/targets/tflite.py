"""Does it convert to TFLite with builtin ops alone?"""

import math
from collections.abc import Iterator

from graphstat.model.attrs import one, text
from graphstat.registry.families import WHILES
from graphstat.registry.support import support
from graphstat.shapes.facts import Fact, InputChange, ListData
from graphstat.shapes.sizes import known
from graphstat.targets.converters import FIX_SIZES, Converter, fft_of_real, varying
from graphstat.targets.dependence import Source
from graphstat.targets.model import Model
from graphstat.targets.remaining import Simplifications
from graphstat.targets.site import Obstacle, Site

_SIMPLIFICATIONS = Simplifications(Source.VARIABLE, drops=lambda site: site.op == "Assert", picks_branches=True)


def obstacles(model: Model) -> Iterator[Obstacle]:
    for site in model.remaining(_SIMPLIFICATIONS):
        for obstacle in _TFLITE.obstacles(site):
            if obstacle.code == "unsure":
                yield obstacle
            elif support("tflite", site.op).has_fallback:
                yield obstacle._replace(code="select-tf-op")
            else:
                yield obstacle._replace(message=f"{obstacle.message} It isn't among the Select TF ops either.")


def _new_list(site: Site) -> Iterator[Obstacle]:
    """A TensorList becomes one tensor. Where the shape of its elements is left open, the loop that fills it says."""
    if varying(site, "element_shape"):
        return
    handles = [site.result()]
    for consumer, slot in site.flow.consumers[site.number]:
        op = site.flow.nodes[consumer].op
        handles.append(site.trace.shapes.fact((consumer, slot if op in WHILES else 0)))
    if not any(map(_has_fixed_elements, handles)):
        remedy = "Export the model with a fixed batch size, or build the recurrent layer with unroll=True."
        yield site.obstacle("unsupported-shape", "TFLite needs a fixed shape for a TensorList's elements.", remedy)


def _has_fixed_elements(handle: Fact) -> bool:
    """An export with the shapes that the user gave would declare them too."""
    items = handle.contents
    if not isinstance(items, ListData):
        return False
    goes_by_items = items.declared is None or handle.input_change != InputChange.NONE
    return known(items.declared) is not None or (goes_by_items and known(items.written) is not None)


def _set_item(site: Site) -> Iterator[Obstacle]:
    if one(site.node.attrs.get("resize_if_index_out_of_bounds"), bool):
        remedy = "Give the TensorArray a fixed size."
        yield site.obstacle("unsupported-attr", "TFLite has no TensorList that grows when it is written to.", remedy)


def _einsum(site: Site) -> Iterator[Obstacle]:
    """It becomes transposes, sums and a batch MatMul, none of which takes a diagonal."""
    operands = (text(site.node.attrs.get("equation")) or "").partition("->")[0].replace(".", "").split(",")
    if any(len(set(labels)) < len(labels) for labels in operands):
        yield site.obstacle("unsupported-attr", "TFLite has no Einsum with an index repeated in one operand.")


def _strided_slice(site: Site) -> Iterator[Obstacle]:
    """A new axis becomes a Reshape, which can leave only one size open."""
    dims, new_axes = site.dims("input"), (one(site.node.attrs.get("new_axis_mask"), int) or 0).bit_count()
    only_adds_axes = site.dims("begin") == (new_axes,)
    if new_axes and not only_adds_axes and (dims is None or dims.count(None) > 1):
        message = "TFLite adds no axis by indexing to a tensor with more than one unknown size."
        yield site.obstacle("unsupported-shape", message, f"Use tf.expand_dims. Or: {FIX_SIZES}")


def _lookup(site: Site) -> Iterator[Obstacle]:
    dtypes = {site.flow.output_dtype(output).name for output in site.flow.inputs[site.number][1:]}
    if dtypes != {"string", "int64"}:
        yield site.obstacle("unsupported-type", "TFLite has only tables between string and int64.")


def _is_in_gelu(site: Site) -> bool:
    """TFLite has the whole of x/2 * erfc(-x/√2) and of x/2 * (1 + erf(x/√2)) as one op."""
    scaled = site.producer(0)
    if not scaled or site.flow.output_dtype((site.number, 0)).name != "float32":
        return False
    factor = {"Mul": math.sqrt(0.5), "RealDiv": math.sqrt(2)}.get(scaled.op, math.nan)
    constants = [fact.values[0] for fact in scaled.inputs if fact.values]
    is_scaled = any(isinstance(value, float) and math.isclose(value, factor, rel_tol=1e-4) for value in constants)
    return is_scaled and [consumer.op for consumer in site.consumers()] == ["Mul" if site.op == "Erfc" else "AddV2"]


def _gathers_rows_of_strings(site: Site) -> bool:
    return site.flow.output_dtype((site.number, 0)).name == "string" and site.fact("axis").values == (0,)


_RULES = {
    **dict.fromkeys(("TensorListReserve", "EmptyTensorList"), _new_list),
    "TensorListSetItem": _set_item,
    "Einsum": _einsum,
    "FFT": fft_of_real,
    "StridedSlice": _strided_slice,
    "LookupTableFindV2": _lookup,
}
_TFLITE = Converter(
    "tflite", "TFLite", _RULES, {"Erf": _is_in_gelu, "Erfc": _is_in_gelu, "GatherV2": _gathers_rows_of_strings}
)
