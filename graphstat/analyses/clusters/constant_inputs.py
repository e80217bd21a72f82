"""Finds the nodes whose values XLA must know in order to compile others, such as the shape that a Reshape gets."""

from collections.abc import Container, Sequence

from graphstat.analyses.clusters.prediction import structural_fault
from graphstat.graph.calls import Call, Dataflows, calls
from graphstat.graph.dataflow import Dataflow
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
            inputs, operation = flow.inputs[number], flow.operations[number]
            if not inputs or (clusters and clusters[number] is None):
                continue
            if number in needed:
                slots: Container[int] = () if xla_facts(operation.node.op).reads_only_shapes else range(len(inputs))
            else:
                if operation not in self._slots:
                    self._slots[operation] = self._constant_slots(operation, depth)
                slots = self._slots[operation]
            for slot in range(len(inputs)) if slots else ():
                if slot in slots and (source := _producer(flow, number, slot, clusters)) is not None:
                    needed.setdefault(source, needed.get(number, number))
        return needed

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


def _producer(flow: Dataflow, number: int, slot: int, clusters: Sequence[str | None]) -> int | None:
    """The node that computes an input, past those that only hand it on. None if that leaves the cluster."""
    while output := flow.inputs[number][slot]:
        source, port = output[0], output[1] or 0
        if clusters and clusters[source] != clusters[number]:
            break
        if flow.nodes[source].op not in PASS_THROUGH or port >= len(flow.inputs[source]):
            return source
        number, slot = source, port
    return None
