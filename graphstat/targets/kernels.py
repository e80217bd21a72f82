"""Has every node a kernel on a CPU, or on a GPU?"""

from collections.abc import Iterator

from graphstat.errors import shorten
from graphstat.graph.calls import Dataflows, is_plain_call
from graphstat.graph.dataflow import Dataflow
from graphstat.model.graph import Node
from graphstat.registry.kernels import find_kernel, kernels, unmet_in_words
from graphstat.registry.ops import attr, op_spec
from graphstat.targets.model import Model
from graphstat.targets.site import Obstacle


def on_cpu(model: Model) -> Iterator[Obstacle]:
    return _on_device(model, "CPU")


def on_gpu(model: Model) -> Iterator[Obstacle]:
    return _on_device(model, "GPU")


def _on_device(model: Model, device: str) -> Iterator[Obstacle]:
    """TensorFlow places every node before it folds any."""
    for flow in _bodies(model.flows, model.body.flow):
        verdicts = flow.per_operation(lambda body, number: _verdict(body, body.nodes[number], device))
        yield from (
            Obstacle(own[0], flow, number, own[1]) for number, own in enumerate(verdicts[: len(flow.body)]) if own
        )


def _bodies(flows: Dataflows, root: Dataflow) -> list[Dataflow]:
    called = [flows[name] for name in sorted(flows.reachable_functions(root.nodes) - {root.name})]
    return [root, *(flow for flow in called if flow.function and not flow.function.spec.attrs)]


def _verdict(flow: Dataflow, node: Node, device: str) -> tuple[str, str] | None:
    if is_plain_call(flow.graph, node) or find_kernel(node, device):
        return None
    if op_spec(node.op) is None:
        return "unsure", f"{shorten(node.op)} isn't an op of TensorFlow's own, so its kernels are unknown."
    code, message = missing_kernel(node, device, device)
    falls_back = code != "unsure" and find_kernel(node, "CPU")
    return ("cpu-fallback", f"{message} It runs on the CPU.") if falls_back else (code, message)


def missing_kernel(node: Node, device: str, name: str) -> tuple[str, str]:
    """A code and a message. `name` is what people call the device."""
    if not kernels(node.op, device):
        return "unsupported-op", f"{node.op} has no {name} kernel."
    if lacking := [key for kernel in kernels(node.op, device) for key in kernel.needs if attr(node, key) is None]:
        return "unsure", f"This {node.op} lacks the attr {lacking[0]}, so its {name} kernel can't be found."
    return "unsupported-type", f"{node.op} has no {name} kernel for {shorten(unmet_in_words(node, device))}."
