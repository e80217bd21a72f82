"""What dtype and shape has each tensor?"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce

from graphstat.analysis.selection import EVERYTHING, Part, Selection, select
from graphstat.checks.findings import Finding, shape_findings
from graphstat.dataflow import Dataflow, Dataflows
from graphstat.errors import GraphstatError
from graphstat.model.graph import Graph
from graphstat.model.shape import Dims
from graphstat.shapes.engine import Body
from graphstat.shapes.given import NO_OPTIONS, ShapeOptions
from graphstat.shapes.infer import Inference
from graphstat.shapes.recorded import AttrShape, attr_shapes, function_attr_shapes, recorded_shapes
from graphstat.shapes.sizes import either, plain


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
    lost_at: Mapping[str, int]
    """For each op at which the rank is lost, how many tensors that leaves without one, most first."""
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def list_shapes(
    graph: Graph, selection: Selection = EVERYTHING, options: ShapeOptions = NO_OPTIONS, *, recorded: bool = False
) -> Shapes:
    """With `recorded`, only the tensors whose shape the file states. A function has what holds for all its calls."""
    if recorded and (options.inputs or options.batch is not None):
        raise GraphstatError("Recorded shapes don't follow an input's shape or a batch size. Leave one of them out.")
    flows = Dataflows(graph)
    parts, notes = select(flows, selection)
    inference = Inference(flows, options, selection.function)
    tensors, attrs, findings = list[TensorShape](), list[AttrShape](), list[Finding]()
    total, lost_at = 0, Counter[str]()
    for part in parts:
        flow = flows.of(part.function)
        attrs += function_attr_shapes(flow)
        attrs += (row for number in part.numbers for row in attr_shapes(flow, number))
        total += sum(len(flow.output_dtypes(number)) for number in part.numbers)
        if recorded:
            tensors += _recorded(flow, part)
            continue
        runs = inference.runs_of(part.function)
        shapes = _common_shapes(runs)
        tensors += _inferred(flow, part, shapes, inference.given.changed)
        lost_at.update(_losses(flow, part, shapes))
        findings += shape_findings(runs, part.numbers)
    ranked = [tensor.shape for tensor in tensors if tensor.shape is not None]
    coverage = Coverage(total, len(ranked), sum(None not in shape for shape in ranked))
    losses = dict(sorted(lost_at.items(), key=lambda item: (-item[1], item[0])))
    return Shapes(tuple(tensors), tuple(attrs), coverage, losses, tuple(findings), (*notes, *inference.notes))


def _recorded(flow: Dataflow, part: Part) -> Iterator[TensorShape]:
    for number in part.numbers:
        node = flow.nodes[number]
        for port, (dtype, shape) in enumerate(
            zip(flow.output_dtypes(number), recorded_shapes(flow, number), strict=False)
        ):
            yield TensorShape(f"{node.name}:{port}", node.op, flow.name, dtype.name, shape.dims, "recorded")


def _common_shapes(runs: list[Body]) -> list[list[Dims]]:
    if len(runs) == 1:
        return [[plain(fact.shape) for fact in facts] for facts in runs[0].facts]
    return [
        [plain(reduce(either, (fact.shape for fact in facts))) for facts in zip(*outputs, strict=False)]
        for outputs in zip(*(run.facts for run in runs), strict=True)
    ]


def _inferred(
    flow: Dataflow, part: Part, shapes: list[list[Dims]], given: set[tuple[str | None, int, int]]
) -> Iterator[TensorShape]:
    for number in part.numbers:
        node, stated = flow.nodes[number], recorded_shapes(flow, number)
        for port, (dtype, shape) in enumerate(zip(flow.output_dtypes(number), shapes[number], strict=False)):
            source = None if shape is None else "inferred"
            if given and (flow.name, number, port) in given:
                source = "given"
            elif port < len(stated) and stated[port].dims == shape:
                source = "recorded"
            yield TensorShape(f"{node.name}:{port}", node.op, flow.name, dtype.name, shape, source)


def _losses(flow: Dataflow, part: Part, shapes: list[list[Dims]]) -> Iterator[str]:
    """For each tensor of unknown rank, the first op upstream of it that had inputs of known rank."""
    blamed: dict[int, str] = {}
    for number in flow.order:
        if None in shapes[number]:
            sources = (o[0] for o in flow.inputs[number] if o and shapes[o[0]][o[1] or 0 :][:1] == [None])
            blamed[number] = next((blamed[source] for source in sources if source in blamed), flow.nodes[number].op)
    return (blamed[number] for number in part.numbers if number in blamed for shape in shapes[number] if shape is None)
