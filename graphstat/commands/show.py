"""Everything about one node."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.commands.findings import shape_findings
from graphstat.commands.quantization import QUANTIZATION_COLUMNS, Quantized
from graphstat.diagnostics import Diagnosed, Diagnostic, diagnostic
from graphstat.formats.shardings.attrs import readable_attrs
from graphstat.graph.dataflow import Output
from graphstat.graph.edit import origin_of
from graphstat.graph.lookup import find_nodes, rewrite_in_words, rewrite_of
from graphstat.ir.attrs import Attrs
from graphstat.ir.graph import Origin
from graphstat.ir.quantization import Quantization
from graphstat.ir.shape import Dims, Formulas, format_dims
from graphstat.program import Program
from graphstat.reports.report import DTYPE, NAME, SHAPE, SHAPE_AND_DIMS, Column, Report, Table, facts_of
from graphstat.reports.values import as_data, as_text


@dataclass(frozen=True, slots=True)
class Link(Quantized):
    """An input, an output or a consumer."""

    name: str
    """A tensor; for a consumer or a control input, a node."""
    op: str | None
    """None for an input that names no node."""
    edge: str
    """`data` or `control`."""
    dtype: str | None = None
    shape: Dims = None
    reads: str | None = None
    """The tensor that a consumer reads."""
    dims: Formulas = None
    """The shape, with a formula for each size that is open."""
    tensor: str | None = None
    """Its name, in a format that names tensors and not nodes."""
    quantization: Quantization | None = None


@dataclass(frozen=True, slots=True)
class NodeDetail(Diagnosed):
    name: str
    op: str
    function: str | None
    device: str | None
    cluster: str | None
    """As the file records it."""
    inputs: tuple[Link, ...]
    outputs: tuple[Link, ...]
    consumers: tuple[Link, ...]
    attrs: Attrs
    defaults: Attrs
    """The attrs that the node leaves at their op's default."""
    origin: Origin
    diagnostics: tuple[Diagnostic, ...]
    scope: str | None = None
    """Where the file states one apart from the name."""
    source: str | None = None
    """The file and line of the user's program that made it."""


def answer(program: Program, written: str) -> NodeDetail:
    flow, (number,) = find_nodes(program.flows, [written], program.selection.function, program.needed)
    node, spec = flow.nodes[number], flow.operations[number].spec
    body = replace(
        program.shapes_with_model_names.body_of(flow.function), flow=flow
    )  # with the file's dtypes, not one caller's
    ports = range(len(flow.output_dtypes(number)))
    rewritten = rewrite_of(program.graph, written)
    diagnostics = [diagnostic("rewritten", rewrite_in_words(*rewritten))] if rewritten else []
    diagnostics += [diagnostic("fault", finding.message) for finding in shape_findings([body], [number])]
    if returned := [flow.tensor_name(output) for output in flow.returns if output and output[0] == number]:
        diagnostics.append(diagnostic("returned", returned))
    return NodeDetail(
        name=node.name,
        op=node.op,
        function=flow.name,
        device=node.device or None,
        cluster=program.marks(flow).cluster_of.get(node.name),
        inputs=tuple(_inputs(body, number)),
        outputs=tuple(_data_link(body, f"{node.name}:{port}", node.op, (number, port)) for port in ports),
        consumers=tuple(_consumers(body, number, program.needed_numbers(flow))),
        attrs=dict(sorted(readable_attrs(node).items())),
        defaults={key: value for key, value in sorted(spec.defaults.items() if spec else ()) if key not in node.attrs},
        origin=origin_of(flow, number),
        diagnostics=tuple(diagnostics),
        scope=(program.scope_of(flow.name, node) or None) if node.common and node.common.scope else None,
        source=program.location_of(flow.name, node),
    )


def _data_link(body: BodyShapes, name: str, op: str | None, output: Output | None, reads: str | None = None) -> Link:
    link = Link(name, op, "data", body.flow.output_dtype(output).name, body.shape(output), reads, body.dims(output))
    stated = body.flow.stated_type(output)
    return replace(link, tensor=stated.name, quantization=stated.quantization) if stated else link


def _inputs(body: BodyShapes, number: int) -> Iterator[Link]:
    flow = body.flow
    data, controls = flow.input_names(number)
    for name, output in zip(data, flow.inputs[number], strict=True):
        yield _data_link(body, name, flow.nodes[output[0]].op if output else None, output)
    for name in controls:
        yield Link(name, flow.nodes[flow.index[name]].op if name in flow.index else None, "control")


def _consumers(body: BodyShapes, number: int, among: Container[int]) -> Iterator[Link]:
    flow = body.flow
    for consumer, slot in flow.consumers[number]:
        node, output = flow.nodes[consumer], flow.inputs[consumer][slot]
        if output and consumer in among:
            yield _data_link(body, node.name, node.op, output, flow.tensor_name(output))
    for consumer, node in enumerate(flow.nodes):
        if number in flow.controls[consumer] and consumer in among:
            yield Link(node.name, node.op, "control")


def report(answer: NodeDetail, first_values: int) -> Report:
    op = Column("op", missing="(missing)")
    carried = [
        *(column._replace(readers="programs") for column in (Column("edge"), DTYPE, SHAPE, Column("dims", "shape"))),
        Column("carries", value=_carried, readers="people"),
    ]
    attrs = [(key, as_text(value, first_values)) for key, value in answer.attrs.items()]
    attrs += [(key, f"{as_text(value, first_values)} (default)") for key, value in answer.defaults.items()]
    attr_columns = [Column("attr", value=lambda row: row[0]), Column("value", value=lambda row: row[1])]
    is_named = any(link.tensor is not None for link in answer.outputs)
    stated = [*QUANTIZATION_COLUMNS, Column("tensor", missing="")] if is_named else []
    tables = [
        Table("inputs", "Inputs", [NAME, op, *carried], answer.inputs),
        Table("outputs", "Outputs", [NAME, DTYPE, *SHAPE_AND_DIMS, *stated], answer.outputs),
        Table("consumers", "Consumers", [NAME, op, Column("reads", missing=""), *carried], answer.consumers),
        Table("attrs", "Attrs", attr_columns, attrs, is_fact=True),
    ]
    facts = facts_of(answer, "name op function device cluster scope source")
    headline = [(key.capitalize(), value) for key, value in facts.items() if value is not None]
    if answer.origin[:2] != (answer.name, answer.function):
        headline.append(("In the file", " in ".join(filter(None, answer.origin[:2]))))
    facts["origin"] = facts_of(answer.origin, "name function")
    facts |= {key: as_data(getattr(answer, key), first_values) for key in ("attrs", "defaults")}
    return Report("show", facts, headline, tables, answer.diagnostics)


def _carried(link: Link) -> str:
    return "control" if link.edge == "control" else f"{link.dtype or '?'} {format_dims(link.dims)}"
