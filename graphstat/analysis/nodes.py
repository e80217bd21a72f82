"""Which nodes match?"""

from dataclasses import dataclass

from graphstat.analysis.groups import cluster_grouper
from graphstat.analysis.selection import EVERYTHING, Selection, select
from graphstat.dataflow import Dataflows
from graphstat.model.graph import Graph
from graphstat.xla.recorded import recorded_cluster_of


@dataclass(frozen=True, slots=True)
class NodeRow:
    name: str
    op: str
    function: str | None
    device: str | None
    cluster: str | None
    inputs: tuple[str, ...]
    """Tensors as `node:port`, then control inputs as `^node`."""


@dataclass(frozen=True, slots=True)
class Nodes:
    nodes: tuple[NodeRow, ...]
    notes: tuple[str, ...]


def list_nodes(graph: Graph, selection: Selection = EVERYTHING) -> Nodes:
    """In the file's order. A cluster is a recorded one, or a predicted one where the selection asks for clusters."""
    flows = Dataflows(graph)
    parts, notes = select(flows, selection)
    selected_cluster = cluster_grouper(flows, selection, notes)[0] if selection.clusters else None
    rows = []
    for part in parts:
        flow = flows.of(part.function)
        marks = recorded_cluster_of(flow)
        for number in part.numbers:
            if number not in flow.arguments:
                node = flow.nodes[number]
                cluster = selected_cluster(flow.name, node) if selected_cluster else marks.get(node.name)
                data, controls = flow.input_names(number)
                inputs = (*data, *(f"^{name}" for name in controls))
                rows.append(NodeRow(node.name, node.op, flow.name, node.device or None, cluster, inputs))
    return Nodes(tuple(rows), tuple(notes))
