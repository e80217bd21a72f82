"""Has every node a kernel on a CPU, or on a GPU?"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graphstat.analyses.targets.coverage import NOT_EXAMINED, unknown_ops
from graphstat.analyses.targets.limits import other_dtype
from graphstat.analyses.targets.model import Model
from graphstat.analyses.targets.placement import placed_bodies
from graphstat.analyses.targets.site import Obstacle
from graphstat.errors import shorten
from graphstat.graph.calls import is_plain_call
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import many, text
from graphstat.ir.graph import Node
from graphstat.ops.kernels import find_kernel, kernels, plain_values, unmet_attrs, unmet_in_words
from graphstat.ops.ops import attr, op_spec

CHANNELS_LAST_ON_CPU = re.compile(
    r"(Max|Avg)Pool(3D)?(Grad)*(V2)?|Conv([23]D(Backprop\w+)?)?|DepthwiseConv2dNative\w*|_FusedConv2D"
)
"""Their CPU kernels take only that, unless oneDNN replaces them."""
_UNDILATED_ON_CPU = re.compile(r"Conv3D\w*|Conv2DBackprop\w+")
_PYTHON_CALLS = ("PyFunc", "PyFuncStateless", "EagerPyFunc")


class Verdict(NamedTuple):
    code: str
    message: str


def obstacles(device: str, model: Model) -> list[Obstacle]:
    """TensorFlow places every node before it folds any."""
    found = [own for flow in placed_bodies(model.flows, [model.body.flow], device) for own in _in_body(flow, device)]
    if model.before_inlining is None or not model.calls_in_file:
        return found
    # A view has inlined the calls, so only the file says which XLA compiles, and which have another form here.
    file, root = model.before_inlining
    in_file = [own for flow in placed_bodies(file, [root], device) for own in _in_body(flow, device)]
    messages, called = {own.message for own in in_file}, {root.name, *file.reachable_functions(root.nodes)}
    return [own for own in found if own.message in messages] + [own for own in in_file if own.flow.name not in called]


def _in_body(flow: Dataflow, device: str) -> Iterator[Obstacle]:
    yield from unknown_ops(flow)
    verdicts = flow.per_operation(lambda body, number: _verdict(body, body.nodes[number], device))
    for number, verdict in enumerate(verdicts[: len(flow.body)]):
        if verdict:
            yield Obstacle(verdict.code, flow, number, verdict.message)


def _verdict(flow: Dataflow, node: Node, device: str) -> Verdict | None:
    if is_plain_call(flow.graph, node) or op_spec(node.op) is None:
        return None
    if node.op in _PYTHON_CALLS and flow.graph.container == "savedmodel":
        return Verdict("unsupported-op", f"{node.op} calls Python code that a SavedModel doesn't hold.")
    if find_kernel(node, device):
        return _without_onednn(node) if device == "CPU" else None
    missing = missing_kernel(node, device, device)
    falls_back = missing.code != NOT_EXAMINED and find_kernel(node, "CPU")
    return Verdict("cpu-fallback", f"{missing.message} It runs on the CPU.") if falls_back else missing


def _without_onednn(node: Node) -> Verdict | None:
    """TensorFlow turns oneDNN on only for some processors, so these run on one machine and fail on the next."""
    if CHANNELS_LAST_ON_CPU.fullmatch(node.op) and (message := layout_fault(node)):
        return Verdict("layout-on-cpu", message)
    if _UNDILATED_ON_CPU.fullmatch(node.op) and set(many(attr(node, "dilations"), int) or ()) - {1}:
        return Verdict("needs-onednn", f"The default CPU kernel of {node.op} takes no dilation.")
    return None


def layout_fault(node: Node) -> str | None:
    layout = text(attr(node, "data_format")) or ""
    if not layout.startswith(("NC", "CHANNELS_FIRST")):
        return None
    return f"This {node.op} is in {shorten(layout)} on a CPU, whose default kernel takes only channels last."


def missing_kernel(node: Node, device: str, name: str) -> Verdict:
    """`name` is what people call the device."""
    if not kernels(node.op, device):
        return Verdict("unsupported-op", f"{node.op} has no {name} kernel.")
    if lacking := [key for kernel in kernels(node.op, device) for key in kernel.needs if attr(node, key) is None]:
        message = f"This {node.op} lacks the attr {lacking[0]}, so its {name} kernel can't be found."
        return Verdict(NOT_EXAMINED, message)
    message = f"{node.op} has no {name} kernel for {shorten(unmet_in_words(node, device))}."
    key = next(iter(unmet_attrs(node, device)), "")
    if key == "data_format":
        return Verdict("unsupported-attr", message)
    allowed = {value for kernel in kernels(node.op, device) for value in kernel.needs.get(key, ())}
    refused = next((value for value in plain_values(attr(node, key)) if value and value not in allowed), None)
    return Verdict("unsupported-type", message + other_dtype(str(refused), allowed))
