"""The first step of marking: turns down each node that can't be in any cluster."""

from graphstat.dataflow import Dataflows
from graphstat.errors import shorten
from graphstat.model.attrs import one
from graphstat.model.graph import Graph
from graphstat.registry.families import CONSTANTS, IDENTITIES, SWITCHES
from graphstat.xla.compilable import Compilability
from graphstat.xla.constant_inputs import ConstantInputs
from graphstat.xla.reasons import Reason, Verdict
from graphstat.xla.work import WorkGraph, WorkNode

_TPU_PROGRAMS = ("TPUExecute", "TPUExecuteAndUpdateVariables")


def find_candidates(flows: Dataflows, work: WorkGraph) -> list[WorkNode]:
    """Every other node gets its verdict."""
    compilability = Compilability(flows)
    must_be_constant = ConstantInputs(flows).needed(work.nodes)
    before_constants = {source for node in work.nodes if node.op in CONSTANTS for source in node.controls}
    tpu_program = next((node for node in work.nodes if node.op in _TPU_PROGRAMS), None)

    def verdict(node: WorkNode) -> Verdict | None:
        if next(iter(_flags(flows.graph, node, "_XlaCompile")), None) is False:
            return Verdict(Reason.OPTED_OUT)
        if node.device.kind not in ("CPU", "GPU"):
            return Verdict(Reason.UNSUPPORTED_DEVICE, shorten(node.device.kind))
        # What moving the node wouldn't cure comes first.
        if objection := compilability.objection(node.node, node.device.kind):
            return objection
        if node.op in IDENTITIES and (variable := _ref_source(node)):
            return Verdict(Reason.REF_VARIABLE, evidence=(variable.name,))
        if node in must_be_constant and (spec := flows.catalog.spec(node.op)) and spec.is_stateful:
            user = must_be_constant[node]
            return Verdict(Reason.MUST_BE_CONSTANT, f"it is needed by {shorten(user.name)}", (user.name,))
        if node in before_constants and _is_loop_pivot(node):
            return Verdict(Reason.LOOP_PIVOT)
        if node.device.kind == "CPU" and work.target != "cpu" and not is_requested(flows.graph, node):
            return Verdict(Reason.ON_CPU, "" if node.node.device else "it has no GPU kernel for its types")
        return Verdict(Reason.TPU_GRAPH, evidence=(tpu_program.name,)) if tpu_program else None

    for node in work.nodes:
        node.verdict = verdict(node)
    return [node for node in work.nodes if node.verdict is None]


def is_requested(graph: Graph, node: WorkNode) -> bool:
    """Whether the user asked for XLA here, as with a jit_scope or jit_compile."""
    return True in _flags(graph, node, "_XlaCompile") or True in _flags(graph, node, "_XlaMustCompile")


def _flags(graph: Graph, node: WorkNode, key: str) -> list[bool]:
    """The node's own value, then that of the function that is its op."""
    function = graph.function_by_name.get(node.op)
    if function is None and key not in node.node.attrs:
        return []
    values = (one(holder.attrs.get(key), bool) for holder in (node.node, function) if holder)
    return [value for value in values if value is not None]


def _ref_source(node: WorkNode) -> WorkNode | None:
    return next((source for source, port in node.inputs if source.output_dtype(port).is_ref), None)


def _is_loop_pivot(node: WorkNode) -> bool:
    return node.op in IDENTITIES and any(
        switch.op in SWITCHES and port == 1 and switch.inputs[1:] and switch.inputs[1][0].op == "LoopCond"
        for switch, port in node.inputs
    )
