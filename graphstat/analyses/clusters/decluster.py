"""Pass 4. Takes out of clusters the nodes that cost more there than they save."""

from collections import defaultdict

from graphstat.analyses.clusters.constant_inputs import ConstantInputs
from graphstat.analyses.clusters.groups import takes_or_gives_resource
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Exclusion, Reason
from graphstat.errors import shorten
from graphstat.graph.calls import Dataflows
from graphstat.graph.edit import Editor
from graphstat.ir.attrs import many
from graphstat.ops.families import CONSTANTS, PARTITIONED_CALLS, SHAPE_READERS, WHILES
from graphstat.ops.kernels import find_kernel
from graphstat.ops.ports import Operation

_CALLS = PARTITIONED_CALLS | WHILES | {"SymbolicGradient"}


def partially_decluster(flows: Dataflows, prediction: Prediction) -> None:
    _avoid_host_copies(prediction)
    _avoid_recompilation(flows, prediction)
    flow = prediction.flow
    for number in flow.numbers_of(SHAPE_READERS):
        if _starts_cluster(prediction, number):
            sources = tuple(flow.nodes[source].name for source, _ in flow.data_inputs(number))
            prediction.exclude(flow.nodes[number].name, Exclusion(Reason.SHAPE_ONLY, evidence=sources))


def _starts_cluster(prediction: Prediction, number: int) -> bool:
    nodes, cluster_of = prediction.flow.nodes, prediction.cluster_of
    cluster = cluster_of.get(nodes[number].name)
    sources = prediction.flow.predecessors[number]
    return cluster is not None and all(cluster_of.get(nodes[source].name) != cluster for source in sources)


def _avoid_host_copies(prediction: Prediction) -> None:
    """A cluster leaves its results on the device. One that is wanted on the host is computed again outside."""
    flow, clusters = prediction.flow, prediction.clusters_by_number()
    editor = Editor(flow)
    leaving = defaultdict(list)  # the data edges from a clustered node to another cluster or to none
    for number, inputs in enumerate(flow.inputs):
        for slot, output in enumerate(inputs):
            if output and clusters[output[0]] != clusters[number]:
                leaving[output[0]].append((number, slot))
    original_of: dict[int, int] = {}
    removed: set[int] = set()

    def is_host_edge(source: int, consumer: int, slot: int) -> bool:
        consumer = original_of.get(consumer, consumer)
        kind = prediction.device_of(source).kind  # TensorFlow looks up both ends on the source's kind of device
        is_made_on_host = _is_on_host(flow.operations[source], kind, "output", flow.input_port(consumer, slot))
        return is_made_on_host and _is_on_host(flow.operations[consumer], kind, "input", slot)

    for number in reversed(range(len(flow.nodes))):
        if number not in leaving or clusters[number] is None or flow.nodes[number].op in SHAPE_READERS:
            continue
        outside = [(consumer, slot) for consumer, slot in leaving[number] if consumer not in removed]
        on_host = [editor.nodes[consumer].name for consumer, slot in outside if is_host_edge(number, consumer, slot)]
        if not on_host or takes_or_gives_resource(flow.operations[number]):
            continue
        copy = editor.copy(number, "/declustered", "decluster")
        original_of[copy] = number
        name, copy_name = flow.nodes[number].name, editor.nodes[copy].name
        detail = f"{shorten(on_host[0])} reads it there"
        prediction.exclude(copy_name, Exclusion(Reason.HOST_COPY, detail, (on_host[0],)))
        prediction.group_of[copy_name] = prediction.group_of[name]
        if name in prediction.index_lengths:
            prediction.index_lengths[copy_name] = prediction.index_lengths[name]
        for slot, (source, _) in enumerate(flow.data_inputs(number)):
            leaving[source].append((copy, slot))
        for consumer, slot in outside:
            editor.set_source(consumer, slot, copy)
        consumers = [consumer for consumer, _ in flow.consumers[number]]
        is_read_inside = any(clusters[other] == clusters[number] and other not in removed for other in consumers)
        is_waited_for = len(flow.successors[number]) > len(consumers)
        if not (is_read_inside or is_waited_for):
            removed.add(number)
            prediction.replaced_by[name] = copy_name
    if original_of:
        editor.remove(removed)
        prediction.apply(editor)


def _is_on_host(operation: Operation, device_kind: str, direction: str, position: int) -> bool:
    node = operation.node
    side = operation.ports.inputs if direction == "input" else operation.ports.outputs
    dtype = side.dtypes[position].name if side.dtypes and position < len(side.dtypes) else None
    if dtype in ("string", "resource") or position in (many(node.attrs.get(f"_{direction}_hostmem"), int) or ()):
        return True
    if node.op not in _CALLS and (kernel := find_kernel(node, device_kind)):
        return any(position in side.ranges.get(name, ()) for name in kernel.on_host)
    return dtype == "int32" and node.attrs.get("_XlaMustCompile") is not True


def _avoid_recompilation(flows: Dataflows, prediction: Prediction) -> None:
    """XLA compiles again for each new value of an input that it needs as a constant.

    What is computed from such an input varies no more than the input does, so it is better computed outside.
    """
    flow = prediction.flow
    needed = ConstantInputs(flows).needed(flow, prediction.clusters_by_number())
    for number in sorted(needed):
        node, device = flow.nodes[number], prediction.device_of(number)
        if node.op in CONSTANTS and all(prediction.device_of(source) == device for source in flow.controls[number]):
            continue
        if _starts_cluster(prediction, number) and find_kernel(node, device.kind):
            consumer = flow.nodes[needed[number]].name
            detail = f"{shorten(consumer)} needs it as a constant"
            prediction.exclude(node.name, Exclusion(Reason.RECOMPILATION, detail, (consumer,)))
