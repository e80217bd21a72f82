"""Does tf2onnx convert it, and at which opset?"""

from collections.abc import Iterator

from graphstat.analyses.targets.converters import Converter, calls_left, translated, varying
from graphstat.analyses.targets.dependence import Source
from graphstat.analyses.targets.live_nodes import Simplifications
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.onnx_limits import LIMITS, follows_an_fft
from graphstat.analyses.targets.site import Obstacle, Site
from graphstat.graph.dataflow import Dataflow
from graphstat.ops.families import LOOP_CONDS
from graphstat.ops.support import support

OPSETS = range(7, 19)
_GIVE_A_RANK = ("Reshape", "MatMul", "ConcatV2", "Shape", "Size")
_ARRAY_OPS = {f"TensorArray{action}V3" for action in ("", "Scatter", "Read", "Write", "Gather", "Size")}


def _is_dropped(site: Site) -> bool:
    """tf2onnx ignores control edges. But it first freezes the variables, which fails on most ops that change one."""
    dtypes = site.flow.operations[site.number].ports.inputs.dtypes or ()
    return support("onnx", site.op).since is not None or all(dtype.name != "resource" for dtype in dtypes)


def obstacles(model: Model) -> Iterator[Obstacle]:
    sites = translated(model, Simplifications(Source.VARIABLE | Source.SEED, drops=_is_dropped))
    for site in sites:
        if _is_array_of_a_tf1_loop(site):
            yield site.obstacle("unsure", "tf2onnx takes a TensorArray only if it can rebuild the loop around it.")
        else:
            yield from _TF2ONNX.obstacles(site)
    yield from calls_left(model, "tf2onnx")
    yield from _outputs_without_rank(model)
    needs = [(_lowest_opset(site), site) for site in sites]
    for opset, site in needs:
        if opset > model.opset:
            yield site.obstacle("needs-newer-opset", f"This {site.op} needs opset {opset}.")
    if needs:
        opset, site = max(needs, key=lambda need: need[0])
        yield site.obstacle("lowest-opset", f"Opset {opset} is the lowest with all the ops that tf2onnx has for this.")


def _is_array_of_a_tf1_loop(site: Site) -> bool:
    return site.op in _ARRAY_OPS and not site.flow.ops.isdisjoint(LOOP_CONDS)


def _lowest_opset(site: Site) -> int:
    own = support("onnx", site.op)
    for_operands = [since for operand, since in own.constant.items() if since and varying(site, operand)]
    return max([own.since or OPSETS[0], *for_operands])


def _outputs_without_rank(model: Model) -> Iterator[Obstacle]:
    """tf2onnx goes by what TensorFlow infers once the model is frozen, which is nothing for a lookup."""
    flow = model.body.flow
    stated = {flow.resolve(own.name): own.shape for own in model.signature.outputs} if model.signature else {}
    after_lookups = _after_lookups(flow)
    for output in model.outputs:
        source = Site(model.trace, output[0]).behind_identities()
        lacks_rank = stated.get(output, model.body.shape(output)) is None or output[0] in after_lookups
        if lacks_rank and flow.operations[source.number].spec:
            message = "This output has an unknown rank, and ONNX's checker refuses that."
            yield source.obstacle("unsupported-shape", message)


def _after_lookups(flow: Dataflow) -> set[int]:
    """The nodes whose rank follows from that of a lookup's result."""
    after = set(flow.numbers_of({"LookupTableFindV2"}))
    for number in flow.order if after else ():
        sources = {source for source, _ in flow.data_inputs(number)}
        if flow.nodes[number].op not in _GIVE_A_RANK and not after.isdisjoint(sources):
            after.add(number)
    return after


def _has_unread_reverse_index(fill: Site) -> bool:
    return all(fill.flow.input_port(*consumer) != 3 for consumer in fill.flow.consumers[fill.number])


def _picks_constant_rows(one_hot: Site) -> bool:
    is_constant = not any(varying(one_hot, operand) for operand in ("depth", "on_value", "off_value"))
    return is_constant and len(one_hot.dims("indices") or ()) == 1 and one_hot.dtype != "bfloat16"


def _has_as_many_values(to_dense: Site) -> bool:
    return to_dense.dims("sparse_values") == (None,)


def _has_unpadded_patches(patches: Site) -> bool:
    (*_, channels) = patches.dims("images") or [None]
    return patches.attr("padding") == b"VALID" and channels is not None


_EXCEPTIONS = {
    "ExtractImagePatches": _has_unpadded_patches,
    "ComplexAbs": follows_an_fft,
    "OneHot": _picks_constant_rows,
    "SparseFillEmptyRows": _has_unread_reverse_index,
    "SparseToDense": _has_as_many_values,
}
_TF2ONNX = Converter("onnx", "tf2onnx", LIMITS, _EXCEPTIONS)
