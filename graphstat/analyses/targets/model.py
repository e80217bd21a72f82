"""What a target is asked about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.analyses.shapes.infer import Inference
from graphstat.analyses.targets.dependence import Trace, Tracer
from graphstat.analyses.targets.live_nodes import Simplifications, live_nodes
from graphstat.analyses.targets.site import Site
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.ir.graph import Signature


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
    before_inlining: tuple[Dataflows, Dataflow] | None = None
    """For a view: the file, and the part of it that the view was made from."""
    open_sizes: Callable[[], Sequence[str]] = tuple
    """The names of the sizes that its inputs leave open. No verdict needs them, and they take a while to find."""

    @cached_property
    def trace(self) -> Trace:
        return Tracer(self.flows).trace(self.body)

    def live_nodes(self, tool: Simplifications) -> list[Site]:
        return list(live_nodes(self.trace, [number for number, _ in self.outputs], tool))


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
