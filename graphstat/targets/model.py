"""What a target is asked about."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.model.graph import Signature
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

    @cached_property
    def trace(self) -> Trace:
        return Tracer(self.flows).trace(self.body)

    def remaining(self, tool: Simplifications) -> list[Site]:
        return list(remaining_nodes(self.trace, [number for number, _ in self.outputs], tool))
