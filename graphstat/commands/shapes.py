"""What dtype and shape has each tensor?"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from graphstat.analyses.shapes.recorded import AttrShape, attr_shapes, recorded_contents, recorded_shapes
from graphstat.commands.findings import Finding, shape_findings
from graphstat.commands.quantization import QUANTIZATION_COLUMNS, Quantized
from graphstat.commands.sizes import NamedSize, input_advice, listed, require_names, require_possible, sizes_table
from graphstat.diagnostics import Diagnosed, Diagnostic
from graphstat.errors import GraphstatError
from graphstat.formats.shardings.attrs import is_sharded, output_sharding
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.dtypes import LAYOUTS
from graphstat.ir.quantization import Quantization
from graphstat.ir.shape import Dims, Formulas, format_dims
from graphstat.ir.sizes import Sizes, to_dims, to_formulas
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import DTYPE, FUNCTION, NAME, OP, SHAPE, SHAPE_AND_DIMS, Column, Report, Table, facts_of


@dataclass(frozen=True, slots=True)
class TensorShape(Quantized):
    name: str
    op: str
    function: str | None
    dtype: str | None
    shape: Dims
    source: str | None
    """`recorded`, `inferred` or `given`; None when nothing is known."""
    type: str | None = None
    """As an MLIR file spells it."""
    sharding: str | None = None
    shard_shape: Dims = None
    holds_data: bool = True
    dims: Formulas = None
    """The shape, with a formula for each size that is open."""
    quantization: Quantization | None = None


@dataclass(frozen=True, slots=True)
class Coverage:
    """Counts of tensors."""

    tensors: int
    rank_known: int
    fully_known: int


@dataclass(frozen=True, slots=True)
class Shapes(Diagnosed):
    tensors: tuple[TensorShape, ...]
    attrs: tuple[AttrShape, ...]
    coverage: Coverage
    lost_at: Mapping[str, int]
    """For each op at which the rank is lost, how many tensors that leaves without one, most first."""
    findings: tuple[Finding, ...]
    diagnostics: tuple[Diagnostic, ...]
    sizes: tuple[NamedSize, ...] = ()


def answer(program: Program, *, recorded: bool = False) -> Shapes:
    if recorded and program.shape_options.sets_inputs:
        raise GraphstatError("Recorded shapes don't follow an input's shape or a batch size. Leave one of them out.")
    given = program.shape_options.values
    require_names(given, [program.sizes])
    require_possible(program.sizes, given)
    tensors, attrs, findings = list[TensorShape](), list[AttrShape](), list[Finding]()
    total, lost_at = 0, Counter[str]()
    for part in program.selected:
        flow = program.flows.of(part.function)
        attrs += attr_shapes(flow, part.numbers)
        total += sum(map(len, map(flow.output_dtypes, part.numbers)))
        if recorded:
            tensors += _with_statements(flow, part.numbers, _recorded(flow, part.numbers))
            continue
        shapes = program.shapes.shapes_of(part.function)
        tensors += _with_statements(
            flow, part.numbers, _inferred(flow, part.numbers, shapes, program.shapes.given.changed)
        )
        lost_at.update(_losses(flow, part.numbers, shapes))
        findings += shape_findings(program.shapes.runs_of(part.function), part.numbers)
    ranked = [tensor.shape for tensor in tensors if tensor.shape is not None]
    total -= sum(not tensor.holds_data for tensor in tensors)
    coverage = Coverage(total, len(ranked), sum(None not in shape for shape in ranked))
    losses = dict(sorted(lost_at.items(), key=lambda item: (-item[1], item[0])))
    diagnostics, named = program.selection_diagnostics(), tuple[NamedSize, ...]()
    if not recorded:
        diagnostics += [*program.shapes.diagnostics, *input_advice(program, program.shapes.main)]
        named = listed(program.sizes.dimensions, given, given)
    return Shapes(tuple(tensors), tuple(attrs), coverage, losses, tuple(findings), tuple(diagnostics), named)


def _with_statements(flow: Dataflow, numbers: Sequence[int], tensors: Iterator[TensorShape]) -> Iterator[TensorShape]:
    """With the types and the shardings that the file states."""
    stating = flow.per_operation(lambda _, number: flow.nodes[number].result_types or is_sharded(flow.nodes[number]))
    nodes = {flow.nodes[number].name: number for number in numbers if stating[number]}
    if not nodes:
        yield from tensors
    for tensor in tensors:
        name, _, written_port = tensor.name.rpartition(":")
        if name in nodes:
            node, port = flow.nodes[nodes[name]], int(written_port)
            if types := node.result_types:
                kind = types[port]
                stated = {"type": kind.written, "holds_data": kind.holds_data, "quantization": kind.quantization}
                tensor = replace(tensor, name=kind.name or tensor.name, **stated)  # type: ignore[arg-type]
            if sharding := output_sharding(node, port):
                held = recorded_contents(flow, nodes[name]) if tensor.dtype == "resource" else None
                shape = tensor.shape if tensor.dtype != "resource" else held and to_dims(held.shapes[0])
                shard = shape if flow.graph.is_partitioned else sharding.shard_shape(shape)
                tensor = replace(tensor, sharding=sharding.text, shard_shape=shard)
        yield tensor


def _recorded(flow: Dataflow, numbers: Sequence[int]) -> Iterator[TensorShape]:
    for number in numbers:
        node, stated = flow.nodes[number], recorded_shapes(flow, number)
        for port, dtype in enumerate(flow.output_dtypes(number)[: len(stated)]):
            dims = stated[port].dims
            yield TensorShape(f"{node.name}:{port}", node.op, flow.name, dtype.name, dims, "recorded", dims=dims)


def _inferred(
    flow: Dataflow, numbers: Sequence[int], shapes: list[tuple[Sizes, ...]], given: set[tuple[str | None, int, int]]
) -> Iterator[TensorShape]:
    stated_shapes = flow.per_operation(recorded_shapes)
    both_forms = cache(lambda sizes: (to_dims(sizes), to_formulas(sizes)))
    for number in numbers:
        node, stated, dtypes = flow.nodes[number], stated_shapes[number], flow.output_dtypes(number)
        for port, (shape, dims) in enumerate(map(both_forms, shapes[number])):
            source = None if shape is None else "inferred"
            if given and (flow.name, number, port) in given:
                source = "given"
            elif port < len(stated) and stated[port].dims == shape:
                source = "recorded"
            yield TensorShape(f"{node.name}:{port}", node.op, flow.name, dtypes[port].name, shape, source, dims=dims)


def _losses(flow: Dataflow, numbers: Sequence[int], shapes: list[tuple[Sizes, ...]]) -> Iterator[str]:
    """For each tensor of unknown rank, the first op upstream of it that had inputs of known rank."""
    blamed: dict[int, str] = {}
    for number in flow.order:
        if None in shapes[number] and flow.nodes[number].result_types is None:
            unranked = (source for source, port in flow.data_inputs(number) if None in shapes[source][port : port + 1])
            blamed[number] = next((blamed[source] for source in unranked if source in blamed), flow.nodes[number].op)
    return (blamed[number] for number in numbers if number in blamed for shape in shapes[number] if shape is None)


def report(answer: Shapes, *, recorded: bool, mlir: bool) -> Report:
    typed, in_attrs = [DTYPE, *SHAPE_AND_DIMS], [DTYPE, SHAPE]
    if mlir:
        spelled = Column("type", value=lambda row: getattr(row, "type", None) or _mlir_type(row.dtype, row.shape))
        typed, in_attrs = (
            [*(column._replace(readers="programs") for column in own if column.readers != "people"), spelled]
            for own in (typed, in_attrs)
        )
    source = Column("source", missing="", readers="programs" if recorded else "all")
    stated = [] if mlir else [Column("type", missing="", optional=True)]
    stated.append(Column("sharding", missing="", optional=True))
    stated.append(Column("shard_shape", "shape", readers="programs"))
    stated.append(Column("shard", value=_shard, readers="people", optional=True))
    tensors = [FUNCTION, NAME, OP, *typed, source, *stated, *QUANTIZATION_COLUMNS]
    with_data = [row for row in answer.tensors if row.holds_data]
    attrs = [FUNCTION, Column("node", missing=""), Column("attr"), Column("index", "count"), *in_attrs]
    findings = [Column("severity"), Column("code"), FUNCTION, Column("node", missing=""), Column("message")]
    tables = [
        Table("tensors", None, tensors, answer.tensors),
        sizes_table(answer.sizes),
        Table("tensors_with_data", "Tensors", tensors, with_data, is_fact=True),
        Table("attrs", "Shapes in attrs" if recorded else None, attrs, answer.attrs),
        Table("findings", "Findings", findings, answer.findings),
    ]
    cover = answer.coverage
    ranked, known = (f"({words.percent(number, cover.tensors)})" for number in (cover.rank_known, cover.fully_known))
    line = f"{words.counted(cover.tensors, 'tensor')}: {cover.rank_known:,} with a known rank {ranked}"
    line += f", {cover.fully_known:,} fully known {known}"
    if losses := [f"{op} ({number:,})" for op, number in list(answer.lost_at.items())[:3]]:
        line += f". Most ranks are lost at {', '.join(losses)}"
    facts = {"coverage": facts_of(cover, "tensors rank_known fully_known"), "lost_at": answer.lost_at}
    return Report("shapes", facts, [("", line)], tables, answer.diagnostics)


def _shard(row: TensorShape) -> str:
    return format_dims(row.shard_shape) if row.sharding else ""


def _mlir_type(dtype: str | None, dims: Dims) -> str:
    sizes = ["*"] if dims is None else ["?" if dim is None else str(dim) for dim in dims]
    return f"tensor<{'x'.join([*sizes, LAYOUTS[dtype].mlir if dtype else '?'])}>"
