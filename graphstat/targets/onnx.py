"""Does tf2onnx convert it, and at which opset?"""

from collections.abc import Iterator

from graphstat.errors import shorten
from graphstat.graph.calls import MUST_COMPILE, is_marked
from graphstat.graph.dataflow import Dataflow
from graphstat.registry.families import WHILES
from graphstat.registry.support import support
from graphstat.targets.converters import Converter, fft_of_real, varying
from graphstat.targets.dependence import Source
from graphstat.targets.model import Model
from graphstat.targets.remaining import Simplifications
from graphstat.targets.site import Obstacle, Site

OPSETS = range(7, 19)
_GIVE_A_RANK = ("Reshape", "MatMul", "ConcatV2", "Shape", "Size")
_FFTS = ("RFFT", "RFFT2D", "FFT")


def _is_dropped(site: Site) -> bool:
    """tf2onnx ignores control edges. But it first freezes the variables, which fails on most ops that change one."""
    dtypes = site.flow.operations[site.number].ports.inputs.dtypes or ()
    return support("onnx", site.op).since is not None or all(dtype.name != "resource" for dtype in dtypes)


def obstacles(model: Model) -> Iterator[Obstacle]:
    sites = model.remaining(Simplifications(Source.VARIABLE | Source.SEED, drops=_is_dropped))
    for site in sites:
        yield from _TF2ONNX.obstacles(site)
    yield from _calls_left(model)
    yield from _outputs_without_rank(model)
    needs = [(_lowest_opset(site), site) for site in sites]
    for opset, site in needs:
        if opset > model.opset:
            yield site.obstacle("needs-newer-opset", f"This {site.op} needs opset {opset}.")
    if needs:
        opset, site = max(needs, key=lambda need: need[0])
        yield site.obstacle("lowest-opset", f"Opset {opset} is the lowest with all the ops that tf2onnx has for this.")


def _lowest_opset(site: Site) -> int:
    own = support("onnx", site.op)
    for_operands = [since for operand, since in own.constant.items() if since and varying(site, operand)]
    return max([own.since or OPSETS[0], *for_operands])


def _calls_left(model: Model) -> Iterator[Obstacle]:
    for flow, number in model.calls_in_file:
        for key in (MUST_COMPILE, "_noinline"):
            if is_marked(flow.graph, flow.nodes[number], key):
                message = f"tf2onnx has no calls, and TensorFlow doesn't inline a function that is marked {key}."
                remedy = "Export without jit_compile=True. Keras sets it on a convolution with groups."
                yield Obstacle("unsupported-op", flow, number, message, remedy)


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
            yield source.obstacle("unsupported-shape", message, "Reshape it before you return it.")


def _after_lookups(flow: Dataflow) -> set[int]:
    """The nodes whose rank follows from that of a lookup's result."""
    after = set(flow.numbers_of({"LookupTableFindV2"}))
    for number in flow.order if after else ():
        sources = {source for source, _ in flow.data_inputs(number)}
        if flow.nodes[number].op not in _GIVE_A_RANK and not after.isdisjoint(sources):
            after.add(number)
    return after


def _fft(site: Site) -> Iterator[Obstacle]:
    """ONNX has no complex numbers, so they may live only from an FFT to its magnitude."""
    if others := sorted({consumer.op for consumer in site.consumers()} - {"ComplexAbs"}):
        message = f"tf2onnx takes {site.op} only right before tf.abs, and here {shorten(others[0])} reads it."
        yield site.obstacle("unsupported-op", message)
    if site.op == "FFT":
        yield from fft_of_real(site)


def _magnitude(site: Site) -> Iterator[Obstacle]:
    producer = site.producer(0)
    if not producer or producer.op not in _FFTS:
        yield site.obstacle("unsupported-op", "tf2onnx takes ComplexAbs only right after an FFT.")


def _lookup(site: Site) -> Iterator[Obstacle]:
    dtypes = [site.flow.output_dtype(output).name for output in site.flow.inputs[site.number][1:]]
    if dtypes != ["string", "int64"]:
        yield site.obstacle("unsupported-type", "tf2onnx takes only tables from string to int64.")


def _stack(site: Site) -> Iterator[Obstacle]:
    loop = site.origin(0)
    entering = map(loop.origin, range(len(loop.inputs))) if loop and loop.op in WHILES else None
    if entering is None or any(own and own.op == "TensorListSetItem" for own in entering):
        yield site.obstacle("unsupported-op", "tf2onnx takes a TensorList only where one loop fills all of it.")


def _to_number(site: Site) -> Iterator[Obstacle]:
    results = {Site(site.trace, output[0]).behind_identities() for output in site.flow.returns if output}
    if site in results:
        remedy = "Convert the text after the conditional or the loop."
        yield site.obstacle("unsupported-op", "tf2onnx fails on a StringToNumber that a branch returns.", remedy)


def _has_constant_values(one_hot: Site) -> bool:
    is_exact = one_hot.flow.output_dtype((one_hot.number, 0)).name in ("bool", "int32", "int64")
    return is_exact and not (varying(one_hot, "on_value") or varying(one_hot, "off_value"))


def _has_as_many_values(to_dense: Site) -> bool:
    return to_dense.dims("sparse_values") == (None,)


_RULES = dict.fromkeys(_FFTS, _fft) | {
    "ComplexAbs": _magnitude,
    "LookupTableFindV2": _lookup,
    "TensorListStack": _stack,
    "StringToNumber": _to_number,
}
_TF2ONNX = Converter("onnx", "tf2onnx", _RULES, {"OneHot": _has_constant_values, "SparseToDense": _has_as_many_values})
