"""Pass 4. Takes out of clusters the nodes that cost more there than they save."""

from collections import Counter, defaultdict

from graphstat.dataflow import Dataflows
from graphstat.errors import shorten
from graphstat.model.attrs import many
from graphstat.registry.families import CONSTANTS, PARTITIONED_CALLS, SHAPE_READERS, WHILES
from graphstat.registry.kernels import find_kernel
from graphstat.xla.constant_inputs import ConstantInputs
from graphstat.xla.reasons import Reason, Verdict
from graphstat.xla.work import WorkGraph, WorkNode

_CALLS = PARTITIONED_CALLS | WHILES | {"SymbolicGradient"}


def partially_decluster(flows: Dataflows, work: WorkGraph) -> None:
    _avoid_host_copies(work)
    _avoid_recompilation(flows, work)
    for node in work.nodes:
        if node.op in SHAPE_READERS and _starts_cluster(node):
            node.leave_cluster(Verdict(Reason.SHAPE_ONLY, evidence=tuple(source.name for source, _ in node.inputs)))


def _starts_cluster(node: WorkNode) -> bool:
    return node.cluster is not None and all(source.cluster != node.cluster for source in node.sources)


def _avoid_host_copies(work: WorkGraph) -> None:
    """A cluster leaves its results on the device. One that is wanted on the host is computed again outside."""
    readers = defaultdict(list)
    for node in work.nodes:
        for slot, (source, _) in enumerate(node.inputs):
            readers[source].append((node, slot))
    waited_for = Counter(source for node in work.nodes for source in node.controls)
    copies, removed = [], set[WorkNode]()
    for node in reversed(work.nodes):
        if node.cluster is None or node.op in SHAPE_READERS:
            continue
        remaining = [(reader, slot) for reader, slot in readers[node] if reader not in removed]
        outside = [(reader, slot) for reader, slot in remaining if reader.cluster != node.cluster]
        on_host = next((reader for reader, slot in outside if _is_host_edge(node, reader, slot)), None)
        if on_host is None or node.handles("resource"):
            continue
        copy = node.copy(work.claim_name(f"{node.name}/declustered"), "decluster")
        copy.leave_cluster(Verdict(Reason.HOST_COPY, f"{shorten(on_host.name)} reads it there", (on_host.name,)))
        copies.append(copy)
        waited_for.update(copy.controls)
        for slot, (source, _) in enumerate(copy.inputs):
            readers[source].append((copy, slot))
        for reader, slot in outside:
            reader.inputs[slot] = copy, reader.inputs[slot][1]
        if len(outside) == len(remaining) and not waited_for[node]:
            removed.add(node)
            work.successor_of[node.name] = copy
    if copies:
        work.nodes = [node for node in work.nodes if node not in removed] + copies
        work.sort()


def _is_host_edge(source: WorkNode, reader: WorkNode, slot: int) -> bool:
    # TensorFlow looks up both ends on the source's kind of device.
    kind = source.device.kind
    return _is_on_host(source, kind, "output", reader.inputs[slot][1]) and _is_on_host(reader, kind, "input", slot)


def _is_on_host(node: WorkNode, device_kind: str, direction: str, position: int) -> bool:
    side = node.ports.inputs if direction == "input" else node.ports.outputs
    dtype = side.dtypes[position].name if side.dtypes and position < len(side.dtypes) else None
    if dtype in ("string", "resource") or position in (many(node.node.attrs.get(f"_{direction}_hostmem"), int) or ()):
        return True
    if node.op not in _CALLS and (kernel := find_kernel(node.node, device_kind)):
        return any(position in side.ranges.get(name, ()) for name in kernel.on_host)
    return dtype == "int32" and node.node.attrs.get("_XlaMustCompile") is not True


def _avoid_recompilation(flows: Dataflows, work: WorkGraph) -> None:
    """XLA compiles again for each new value of an input that it needs as a constant. What is computed from such an
    input varies no more than the input does, so it is better computed outside."""
    needed = ConstantInputs(flows).needed(
        work.nodes, follows=lambda source, reader: source.cluster is not None and source.cluster == reader.cluster
    )
    for node in work.nodes:
        if node not in needed or not _starts_cluster(node) or not find_kernel(node.node, node.device.kind):
            continue
        if node.op not in CONSTANTS or any(source.device != node.device for source in node.controls):
            user = needed[node].name
            node.leave_cluster(Verdict(Reason.RECOMPILATION, f"{shorten(user)} needs it as a constant", (user,)))
