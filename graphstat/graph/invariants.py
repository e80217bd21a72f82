"""Which of a While's variables stay the same in every turn."""

from graphstat.graph.calls import Call, Dataflows, calls
from graphstat.graph.dataflow import Dataflow
from graphstat.ops.families import WHILES

MAX_CALL_DEPTH = 50
PASS_THROUGH = WHILES | {"Identity", "IdentityN"}


class Invariants:
    def __init__(self, flows: Dataflows) -> None:
        self._flows = flows
        self._known: dict[tuple[Dataflow, int], bool] = {}

    def is_invariant(self, body: Call, slot: int, depth: int = 0) -> bool:
        """Whether a loop's body hands this argument on unchanged."""
        flow = self._flows.called(body)
        if (flow, slot) not in self._known:
            self._known[flow, slot] = False
            if slot < min(len(flow.returns), len(flow.arguments)) and depth < MAX_CALL_DEPTH and not flow.cycles:
                self._known[flow, slot] = self._source_of_result(flow, slot, depth) == flow.arguments[slot]
        return self._known[flow, slot]

    def _source_of_result(self, flow: Dataflow, slot: int, depth: int) -> int | None:
        output = flow.returns[slot]
        while output and flow.nodes[output[0]].kind in PASS_THROUGH:
            number, port = output[0], output[1] or 0
            inner = calls(flow.graph, flow.nodes[number])
            if port >= len(flow.inputs[number]) or (inner and not self.is_invariant(inner[-1], port, depth + 1)):
                break
            output = flow.inputs[number][port]
        return output[0] if output else None
