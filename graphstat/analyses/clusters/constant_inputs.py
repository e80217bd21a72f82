"""Finds the nodes whose values XLA must know in order to compile others, such as the shape that a Reshape gets."""

from collections.abc import Container, Sequence

from graphstat.analyses.clusters.prediction import structural_fault
from graphstat.graph.calls import Call, Dataflows, calls
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.invariants import MAX_CALL_DEPTH, PASS_THROUGH, Invariants
from graphstat.ir.attrs import many
from graphstat.ops.families import CASES, IFS, PARTITIONED_CALLS, WHILES
from graphstat.ops.kernels import xla_facts
from graphstat.ops.ports import Operation

OVERRIDE_ATTR = "_XlaCompileTimeConstantInputs"
_LOOKED_INTO = PARTITIONED_CALLS | IFS | CASES | WHILES


class ConstantInputs:
    def __init__(self, flows: Dataflows) -> None:
        self._flows = flows
        self._slots: dict[Operation, set[int]] = {}
        self._arguments: dict[Dataflow, set[int]] = {}
        self._is_invariant = Invariants(flows).is_invariant

    def needed(self, flow: Dataflow, clusters: Sequence[str | None] = (), depth: int = 0) -> dict[int, int]:
        """Each node that must be constant, and a node that needs it. With `clusters`, only from within its cluster."""
        needed: dict[int, int] = {}
        for number in reversed(flow.order):
            if not flow.inputs[number] or (clusters and clusters[number] is None):
                continue
            for source, _ in self._needed_inputs(flow, number, number in needed, clusters, depth):
                if not clusters or clusters[source] == clusters[number]:
                    needed.setdefault(source, needed.get(number, number))
        return needed

    def entering(self, flow: Dataflow, clusters: Sequence[str | None]) -> set[tuple[str, Output]]:
        """Each cluster with each tensor from outside that it needs as a constant."""
        needed = self.needed(flow, clusters)
        return {
            (cluster, output)
            for number, cluster in enumerate(clusters)
            if cluster is not None
            for output in self._needed_inputs(flow, number, number in needed, clusters, 0)
            if clusters[output[0]] != cluster
        }

    def _needed_inputs(
        self, flow: Dataflow, number: int, is_needed: bool, clusters: Sequence[str | None], depth: int
    ) -> list[Output]:
        inputs, operation = flow.inputs[number], flow.operations[number]
        if is_needed:
            slots: Container[int] = () if xla_facts(operation.node.op).reads_only_shapes else range(len(inputs))
        else:
            if operation not in self._slots:
                self._slots[operation] = self._constant_slots(operation, depth)
            slots = self._slots[operation]
        if not slots:
            return []
        producers = (_producer(flow, number, slot, clusters) for slot in range(len(inputs)) if slot in slots)
        return list(filter(None, producers))

    def _constant_slots(self, operation: Operation, depth: int) -> set[int]:
        node = operation.node
        if node.op in _LOOKED_INTO:
            called = calls(self._flows.graph, node)
            slots = [call.first_input + slot for call in called for slot in self._constant_arguments(call, depth)]
            return {slot for slot in slots if node.op not in WHILES or self._is_invariant(called[-1], slot, depth)}
        facts = xla_facts(node.op)
        names = facts.constant_inputs
        if (written := many(node.attrs.get(OVERRIDE_ATTR), bytes)) is not None:
            names = tuple(name.decode(errors="replace") for name in written)
        ranges = {} if facts.reads_only_shapes else operation.ports.inputs.ranges
        return {slot for name in names for slot in ranges.get(name, ())}

    def _constant_arguments(self, call: Call, depth: int) -> set[int]:
        flow = self._flows.called(call)
        if flow not in self._arguments and depth < MAX_CALL_DEPTH:
            self._arguments[flow] = set()  # what a recursive call finds
            if not structural_fault(flow):  # a broken function is uncompilable anyway
                needed = self.needed(flow, depth=depth + 1)
                self._arguments[flow] = {slot for slot, number in enumerate(flow.arguments) if number in needed}
        return self._arguments.get(flow, set())


def _producer(flow: Dataflow, number: int, slot: int, clusters: Sequence[str | None]) -> Output | None:
    """Where an input is computed or enters the cluster, past the nodes that only hand it on."""
    while output := flow.inputs[number][slot]:
        source, port = output[0], output[1] or 0
        is_outside = bool(clusters) and clusters[source] != clusters[number]
        if is_outside or flow.nodes[source].op not in PASS_THROUGH or port >= len(flow.inputs[source]):
            return source, port
        number, slot = source, port
    return None
