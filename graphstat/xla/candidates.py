"""The first step of marking: excludes each node that can't be in any cluster."""

from collections.abc import Iterator
from functools import cache

from graphstat.errors import shorten
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.library import Dataflows
from graphstat.model.attrs import one
from graphstat.model.graph import Graph, Node
from graphstat.registry.families import CONSTANTS, IDENTITIES, SWITCHES
from graphstat.registry.ports import Operation
from graphstat.xla.compilable import Compilability, ref_source
from graphstat.xla.constant_inputs import ConstantInputs
from graphstat.xla.devices import Device
from graphstat.xla.prediction import Prediction
from graphstat.xla.reasons import Exclusion, Reason

_TPU_PROGRAMS = ("TPUExecute", "TPUExecuteAndUpdateVariables")


def find_candidates(flows: Dataflows, prediction: Prediction, devices: list[Device]) -> list[int]:
    """Every other node gets its exclusion. Of several, that which moving the node wouldn't cure comes first."""
    flow = prediction.flow
    compilability = Compilability(flows)
    for_edges = dict(_excluded_for_edges(flows, flow))
    tpu_programs = [node.name for node in flow.nodes if node.op in _TPU_PROGRAMS]
    for_tpu = Exclusion(Reason.TPU_GRAPH, evidence=(tpu_programs[0],)) if tpu_programs else None

    @cache
    def for_op(operation: Operation, device_kind: str) -> Exclusion | None:
        if _flags(flows.graph, operation.node, "_XlaCompile")[:1] == [False]:
            return Exclusion(Reason.OPTED_OUT)
        if device_kind not in ("CPU", "GPU"):
            return Exclusion(Reason.UNSUPPORTED_DEVICE, shorten(device_kind))
        return compilability.exclusion(operation, device_kind)

    def for_cpu(node: Node) -> Exclusion | None:
        if is_requested(flows.graph, node):
            return None
        return Exclusion(Reason.ON_CPU, "" if node.device else "it has no GPU kernel for its types")

    candidates = []
    for number, (node, operation, device) in enumerate(zip(flow.nodes, flow.operations, devices, strict=True)):
        exclusion = for_op(operation, device.kind) or for_edges.get(number)
        if exclusion is None and device.kind == "CPU" and prediction.target != "cpu":
            exclusion = for_cpu(node)
        if exclusion := exclusion or for_tpu:
            prediction.exclusions[node.name] = exclusion
        else:
            candidates.append(number)
    return candidates


def _excluded_for_edges(flows: Dataflows, flow: Dataflow) -> Iterator[tuple[int, Exclusion]]:
    """Of two for one node, the later counts."""
    for number, node in enumerate(flow.nodes):
        if node.op in CONSTANTS:
            pivots = [source for source in flow.controls[number] if _is_loop_pivot(flow, source)]
            yield from ((pivot, Exclusion(Reason.LOOP_PIVOT)) for pivot in pivots)
    for number, consumer in ConstantInputs(flows).needed(flow).items():
        spec, name = flow.operations[number].spec, flow.nodes[consumer].name
        if spec and spec.is_stateful:
            yield number, Exclusion(Reason.MUST_BE_CONSTANT, f"it is needed by {shorten(name)}", (name,))
    for number, node in enumerate(flow.nodes):
        if node.op in IDENTITIES and (variable := ref_source(flow, number)):
            yield number, Exclusion(Reason.REF_VARIABLE, evidence=(variable.name,))


def is_requested(graph: Graph, node: Node) -> bool:
    """Whether the user asked for XLA here, as with a jit_scope or jit_compile."""
    return True in _flags(graph, node, "_XlaCompile") or True in _flags(graph, node, "_XlaMustCompile")


def _flags(graph: Graph, node: Node, key: str) -> list[bool]:
    """The node's own value, then that of the function that is its op."""
    holders = (node, graph.function_by_name.get(node.op))
    values = [one(holder.attrs.get(key), bool) for holder in holders if holder]
    return [value for value in values if value is not None]


def _is_loop_pivot(flow: Dataflow, number: int) -> bool:
    """An Identity of the output of a loop's Switch that leads into the body."""
    if flow.nodes[number].op not in IDENTITIES:
        return False
    switches = [source for source, port in flow.data_inputs(number) if flow.nodes[source].op in SWITCHES and port == 1]
    selectors = [output for switch in switches for output in flow.inputs[switch][1:2] if output]
    return any(flow.nodes[source].op == "LoopCond" for source, _ in selectors)
