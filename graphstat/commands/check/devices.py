"""Each node's device."""

import re
from collections.abc import Iterator, Sequence

from graphstat.analyses.targets.kernels import CHANNELS_LAST_ON_CPU, layout_fault
from graphstat.analyses.targets.placement import implementation_on, placed_bodies
from graphstat.commands.findings import Finding, finding
from graphstat.errors import shorten
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.selection import Part
from graphstat.ops.kernels import kernels
from graphstat.program import Program

# As the importer reads it, which is more lenient than the canonical /job:a/replica:0/task:0/device:GPU:0.
_TASK_PART = r"(?:job:[^:/]*|(?:replica|task):-?\d+)?"
_DEVICE_PART = r"(?i:cpu|gpu|tpu|epu|custom)(?::(?:-?\d+|\*))?|device:[^:/]*:(?:-?\d+|\*)"
_DEVICE = re.compile(rf"(?:{_TASK_PART}/)*+(?:{_DEVICE_PART}|{_TASK_PART})(?:/{_TASK_PART})*+")
_ON_CPU = re.compile(r"\bcpu\b", re.IGNORECASE)


def devices(flow: Dataflow) -> Iterator[Finding]:
    """One finding for each malformed device, at its first node. The importer reads only the main graph's."""
    first_on = {} if flow.function else {node.device: n for n, node in reversed(list(enumerate(flow.body)))}
    for device, number in sorted(first_on.items(), key=lambda item: item[1]):
        if not _DEVICE.fullmatch(device):
            yield finding("malformed-device", flow, number, f"TensorFlow can't parse the device {shorten(device)}.")
    for number in flow.numbers_of(set(filter(CHANNELS_LAST_ON_CPU.fullmatch, flow.ops))):
        if _ON_CPU.search(flow.nodes[number].device) and (message := layout_fault(flow.nodes[number])):
            yield finding("layout-on-cpu", flow, number, message)


def cpu_kernels(program: Program, parts: Sequence[Part]) -> Iterator[Finding]:
    """One finding for each body and each op that only a GPU can run, at its first node."""
    flows = program.flows
    ops = {node.op for part in parts for node in part.nodes}
    gpu_only = {op for op in ops if kernels(op, "GPU") and not kernels(op, "CPU")}
    if not gpu_only:
        return
    entries = [flows[program.selection.function]] if program.selection.function else _entries(flows)
    placed = {flow.name for flow in placed_bodies(flows, entries, "CPU")}
    for part in (part for part in parts if part.name in placed):
        first = {part.all_nodes[number].op: number for number in reversed(part.numbers)}
        for op in sorted(gpu_only & first.keys(), key=first.__getitem__):
            message = f"{op} has no CPU kernel, so this runs only on a GPU."
            yield finding("no-cpu-kernel", flows.of(part.function), first[op], message)


def _entries(flows: Dataflows) -> list[Dataflow]:
    """The main graph, and the functions that nothing calls, unless they stand by for a GPU."""
    graph = flows.graph
    called = {name for _, nodes in graph.bodies() for name in flows.count_calls(nodes)}
    uncalled = [function for function in graph.functions if function.name not in called]
    return [flows[None], *(flows[own.name] for own in uncalled if implementation_on(graph, own, "CPU") is own)]
