"""What a target is asked about."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.model.graph import Signature
from graphstat.rewrites.views import View
from graphstat.shapes.engine import BodyShapes
from graphstat.shapes.infer import Inference
from graphstat.targets.dependence import Trace, Tracer
from graphstat.targets.remaining import Simplifications, remaining_nodes
from graphstat.targets.site import Site


@dataclass
class Model:
    flows: Dataflows
    shapes: Inference
    body: BodyShapes
    outputs: Sequence[Output]
    signature: Signature | None = None
    calls_in_file: Sequence[tuple[Dataflow, int]] = ()
    """The plain calls that the model makes, which a view has inlined."""
    opset: int = 0
    view: View | None = None

    @cached_property
    def trace(self) -> Trace:
        return Tracer(self.flows).trace(self.body)

    def remaining(self, tool: Simplifications) -> list[Site]:
        return list(remaining_nodes(self.trace, [number for number, _ in self.outputs], tool))


def function_model(flows: Dataflows, shapes: Inference, name: str) -> Model:
    flow = flows[name]
    return Model(flows, shapes, shapes.body_of(flow.function), list(filter(None, flow.returns)))


def find_outputs(main: Dataflow, signature: Signature | None, fetched: Sequence[str] | None) -> list[Output]:
    """The signature's, else those of the fetched nodes, else those of the nodes that nothing needs."""
    if signature:
        return [output for tensor in signature.outputs if (output := main.resolve(tensor.name))]
    if fetched is None:
        numbers = [number for number, successors in enumerate(main.successors) if not successors]
    else:
        numbers = [main.index[name] for name in fetched if name in main.index]
    return [(number, port) for number in numbers for port in range(len(main.output_dtypes(number)))]
