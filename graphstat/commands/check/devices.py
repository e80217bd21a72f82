"""Each node's device."""

import re
from collections.abc import Iterator

from graphstat.commands.findings import Finding, finding
from graphstat.errors import shorten
from graphstat.graph.dataflow import Dataflow
from graphstat.model.attrs import text
from graphstat.registry.kernels import kernels
from graphstat.registry.ops import attr

# As the importer reads it, which is more lenient than the canonical /job:a/replica:0/task:0/device:GPU:0.
_TASK_PART = r"(?:job:[^:/]*|(?:replica|task):-?\d+)?"
_DEVICE_PART = r"(?i:cpu|gpu|tpu|epu|custom)(?::(?:-?\d+|\*))?|device:[^:/]*:(?:-?\d+|\*)"
_DEVICE = re.compile(rf"(?:{_TASK_PART}/)*+(?:{_DEVICE_PART}|{_TASK_PART})(?:/{_TASK_PART})*+")
_ON_CPU = re.compile(r"\bcpu\b", re.IGNORECASE)
# Their CPU kernels take only channels last, unless oneDNN replaces them.
_CHANNELS_LAST_ON_CPU = re.compile(r"(Max|Avg)Pool(Grad)?(V2)?|Conv[23]D(Backprop\w+)?|DepthwiseConv2dNative\w*")


def devices(flow: Dataflow) -> Iterator[Finding]:
    """One finding for each malformed device, at its first node. The importer reads only the main graph's."""
    first_on = {} if flow.function else {node.device: n for n, node in reversed(list(enumerate(flow.body)))}
    for device, number in sorted(first_on.items(), key=lambda item: item[1]):
        if not _DEVICE.fullmatch(device):
            yield finding("malformed-device", flow, number, f"TensorFlow can't parse the device {shorten(device)}.")
    for number in flow.numbers_of(set(filter(_CHANNELS_LAST_ON_CPU.fullmatch, flow.ops))):
        node = flow.nodes[number]
        layout = text(attr(node, "data_format")) or ""
        if layout.startswith("NC") and _ON_CPU.search(node.device):
            message = f"This {node.op} is in {shorten(layout)} on a CPU, whose default kernel takes only channels last."
            yield finding("layout-on-cpu", flow, number, message)


def cpu_kernels(flow: Dataflow) -> Iterator[Finding]:
    """One finding for each op that only a GPU can run, at its first node."""
    gpu_only = {op for op in flow.ops if kernels(op, "GPU") and not kernels(op, "CPU")}
    first = {flow.nodes[number].op: number for number in reversed(flow.numbers_of(gpu_only))}
    for op, number in reversed(first.items()):
        yield finding("no-cpu-kernel", flow, number, f"{op} has no CPU kernel, so this runs only on a GPU.")
