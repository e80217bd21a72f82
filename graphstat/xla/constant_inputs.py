"""Finds the nodes whose values XLA must know in order to compile others, such as the shape that a Reshape gets."""

from collections.abc import Callable, Sequence

from graphstat.calls import Call, calls
from graphstat.dataflow import Dataflow, Dataflows
from graphstat.errors import GraphstatError
from graphstat.model.attrs import many
from graphstat.registry.families import CASES, IFS, PARTITIONED_CALLS, WHILES
from graphstat.registry.kernels import xla_facts
from graphstat.xla.compilable import MAX_CALL_DEPTH
from graphstat.xla.work import WorkGraph, WorkNode

OVERRIDE_ATTR = "_XlaCompileTimeConstantInputs"
_PASS_THROUGH = WHILES | {"Identity", "IdentityN"}
_LOOKED_INTO = PARTITIONED_CALLS | IFS | CASES | WHILES


class ConstantInputs:
    def __init__(self, flows: Dataflows) -> None:
        self._flows = flows
        self._arguments: dict[Dataflow, set[int]] = {}
        self._invariant: dict[tuple[Dataflow, int], bool] = {}

    def needed(
        self, nodes: Sequence[WorkNode], follows: Callable[[WorkNode, WorkNode], bool] | None = None, depth: int = 0
    ) -> dict[WorkNode, WorkNode]:
        """Each node that must be constant, and a node that needs it. `follows` picks the edges to go back along."""
        needed: dict[WorkNode, WorkNode] = {}
        for node in reversed(nodes):
            if not node.inputs or xla_facts(node.op).reads_only_shapes:
                continue
            for slot in range(len(node.inputs)) if node in needed else self._slots(node, depth):
                reader, (source, port) = node, node.inputs[slot]
                while not follows or follows(source, reader):
                    if source.op not in _PASS_THROUGH or port >= len(source.inputs):
                        needed.setdefault(source, needed.get(node, node))
                        break
                    reader, (source, port) = source, source.inputs[port]
        return needed

    def _slots(self, node: WorkNode, depth: int) -> list[int]:
        if node.op in _LOOKED_INTO:
            called = calls(self._flows.graph, node.node)
            slots = [call.first_input + slot for call in called for slot in self._constant_arguments(call, depth)]
            if node.op in WHILES:
                slots = [slot for slot in slots if self._is_invariant(called[-1], slot, depth)]
        else:
            names = xla_facts(node.op).constant_inputs
            if (written := many(node.node.attrs.get(OVERRIDE_ATTR), bytes)) is not None:
                names = tuple(name.decode(errors="replace") for name in written)
            slots = [slot for name in names for slot in node.ports.inputs.ranges.get(name, ())[: len(node.inputs)]]
        return [slot for slot in slots if slot < len(node.inputs)]

    def _constant_arguments(self, call: Call, depth: int) -> set[int]:
        flow = self._flows.called(call)
        if flow not in self._arguments and depth < MAX_CALL_DEPTH:
            self._arguments[flow] = set()  # what a recursive call finds
            try:
                body = WorkGraph(flow, "cpu").nodes
            except GraphstatError:  # a broken function is uncompilable anyway
                return set()
            needed = self.needed(body, depth=depth + 1)
            # The arguments have no inputs, so they keep their places at the front.
            self._arguments[flow] = {slot for slot in range(len(flow.arguments)) if body[slot] in needed}
        return self._arguments.get(flow, set())

    def _is_invariant(self, body: Call, slot: int, depth: int) -> bool:
        """Whether a loop's body hands this argument on unchanged."""
        flow = self._flows.called(body)
        if (flow, slot) not in self._invariant:
            self._invariant[flow, slot] = False
            if slot < min(len(flow.returns), len(flow.arguments)) and depth < MAX_CALL_DEPTH and not flow.cycles:
                self._invariant[flow, slot] = self._source_of_result(flow, slot, depth) == flow.arguments[slot]
        return self._invariant[flow, slot]

    def _source_of_result(self, flow: Dataflow, slot: int, depth: int) -> int | None:
        output = flow.returns[slot]
        while output and flow.nodes[output[0]].op in _PASS_THROUGH:
            node, port, inputs = flow.nodes[output[0]], output[1] or 0, flow.inputs[output[0]]
            inner = calls(flow.graph, node)
            if port >= len(inputs) or (inner and not self._is_invariant(inner[-1], port, depth + 1)):
                break
            output = inputs[port]
        return output[0] if output else None
