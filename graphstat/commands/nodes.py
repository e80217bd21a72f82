"""Which nodes match?"""

from dataclasses import dataclass

from graphstat.analyses.clusters.options import DEFAULT_CLUSTERING
from graphstat.diagnostics import Diagnosed, Diagnostic
from graphstat.graph.edit import origin_of
from graphstat.ir.graph import Origin
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import FUNCTION, NAME, OP, Column, Report, Table, facts_of


@dataclass(frozen=True, slots=True)
class NodeRow:
    name: str
    op: str
    function: str | None
    device: str | None
    cluster: str | None
    inputs: tuple[str, ...]
    """Tensors as `node:port`, then control inputs as `^node`."""
    origin: Origin


@dataclass(frozen=True, slots=True)
class Nodes(Diagnosed):
    nodes: tuple[NodeRow, ...]
    diagnostics: tuple[Diagnostic, ...]


def answer(program: Program) -> Nodes:
    asks_for_clusters = bool(program.selection.clusters) or program.cluster_options != DEFAULT_CLUSTERING
    rows = []
    for part in program.selected:
        flow = program.flows.of(part.function)
        marks = program.marks(flow).cluster_of
        for number in part.listed_numbers:
            node = flow.nodes[number]
            cluster = program.cluster_of(flow.name, node) if asks_for_clusters else marks.get(node.name)
            data, controls = flow.input_names(number)
            inputs = (*data, *(f"^{name}" for name in controls))
            origin = origin_of(flow, number)
            rows.append(NodeRow(node.name, node.op, flow.name, node.device or None, cluster, inputs, origin))
    return Nodes(tuple(rows), tuple(program.selection_diagnostics(shows_clusters=asks_for_clusters)))


def report(answer: Nodes) -> Report:
    where = [Column(key, missing="", optional=True) for key in ("device", "cluster")]
    origin = Column("origin", value=lambda row: facts_of(row.origin, "name function"), readers="programs")
    table = Table("nodes", "", [NAME, OP, FUNCTION, *where, Column("inputs"), origin], answer.nodes)
    return Report("nodes", {}, [("", words.counted(len(answer.nodes), "node"))], [table], answer.diagnostics)
