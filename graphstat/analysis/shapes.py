"""What dtype and shape has each tensor?"""

from dataclasses import dataclass

from graphstat.analysis.selection import EVERYTHING, Selection, select
from graphstat.dataflow import Dataflows
from graphstat.model.graph import Graph
from graphstat.model.shape import Dims
from graphstat.shapes.recorded import AttrShape, attr_shapes, function_attr_shapes, recorded_shapes


@dataclass(frozen=True, slots=True)
class TensorShape:
    name: str
    op: str
    function: str | None
    dtype: str | None
    shape: Dims
    source: str | None
    """`recorded`, `inferred` or `given`; None when nothing is known."""


@dataclass(frozen=True, slots=True)
class Coverage:
    """Counts of tensors."""

    tensors: int
    rank_known: int
    fully_known: int


@dataclass(frozen=True, slots=True)
class Shapes:
    tensors: tuple[TensorShape, ...]
    attrs: tuple[AttrShape, ...]
    coverage: Coverage
    notes: tuple[str, ...]


def list_shapes(graph: Graph, selection: Selection = EVERYTHING, *, recorded: bool = False) -> Shapes:
    """With `recorded`, only the tensors whose shape the file states."""
    flows = Dataflows(graph)
    tensors, attrs, total = [], list[AttrShape](), 0
    for part in select(flows, selection):
        flow = flows.of(part.function)
        attrs += function_attr_shapes(flow)
        for number in part.numbers:
            node, dtypes, shapes = flow.nodes[number], flow.output_dtypes(number), recorded_shapes(flow, number)
            total += len(dtypes)
            attrs += attr_shapes(flow, number)
            for port, dtype in enumerate(dtypes[: len(shapes)] if recorded else dtypes):
                known = (shapes[port].dims, "recorded") if port < len(shapes) else (None, None)
                tensors.append(TensorShape(f"{node.name}:{port}", node.op, flow.name, dtype.name, *known))
    ranked = [tensor.shape for tensor in tensors if tensor.shape is not None]
    return Shapes(tuple(tensors), tuple(attrs), Coverage(total, len(ranked), sum(None not in s for s in ranked)), ())
