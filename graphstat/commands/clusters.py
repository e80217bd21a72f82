"""Which nodes are compiled together?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from graphstat.analyses.clusters.clustering import ClusterDetail, Clustering, cluster_number, histogram
from graphstat.analyses.clusters.detail import find_boundaries, group_left_out
from graphstat.analyses.clusters.reasons import Reason
from graphstat.ir.shape import Dims
from graphstat.program import Program
from graphstat.reports.report import DTYPE, NAME, NODES, OP, SHAPE, Column, Report, Table, facts_of


def answer(program: Program, *, detail: bool = False) -> Clustering:
    if not detail:
        return program.clustering
    flow, diagnostics = program.entry
    analysis = program.clusters_of(flow)
    clustering, prediction = analysis.with_reasons
    if prediction:
        names = [cluster.name for cluster in clustering.clusters]
        boundaries = find_boundaries(prediction, names, program.imported_shapes.body_of(flow.function).value_shape)
        left_out = group_left_out(prediction, analysis.surroundings)
        clustering = replace(clustering, detail=ClusterDetail(boundaries, left_out, analysis.explained.differences))
    return replace(clustering, diagnostics=(*diagnostics, *clustering.diagnostics))


def report(answer: Clustering) -> Report:
    columns = [NAME, Column("kind"), Column("size"), Column("ops"), Column("nodes")]
    added = [NAME, OP, Column("origin"), Column("pass", value=lambda row: row.added_by)]
    tables = [
        Table("clusters", None, columns, answer.clusters),
        Table("unclustered", None, [NAME, OP, Column("reason")], answer.unclustered),
        Table("added_nodes", None, added, answer.added_nodes),
        *(_detail_tables(answer, answer.detail) if answer.detail else ()),
    ]
    facts = facts_of(answer, "source target stage function clustered_nodes unclustered_nodes")
    return Report("clusters", facts, [], tables, answer.diagnostics, verbatim=golden_lines(answer))


def golden_lines(clustering: Clustering) -> list[str]:
    """The layout of TensorFlow's `.golden_summary` files, byte for byte."""
    lines = [
        f"Clustered nodes: {clustering.clustered_nodes}",
        f"Unclustered nodes: {clustering.unclustered_nodes}",
        f"Number of clusters: {len(clustering.clusters)}",
        "",
    ]
    if clustering.unclustered:
        lines += _block("unclustered", histogram(node.op for node in clustering.unclustered))
    for cluster in clustering.clusters:
        lines += _block(f"cluster {cluster_number(cluster.name) or cluster.name}", cluster.ops)
    return lines


def _block(title: str, ops: Mapping[str, int]) -> list[str]:
    return [f"{title} size {sum(ops.values())}", *(f" {op} {count}" for op, count in ops.items())]


class _Crossing(NamedTuple):
    cluster: str
    direction: str
    tensor: str
    dtype: str | None
    shape: Dims
    recompiles: bool


def _detail_tables(answer: Clustering, detail: ClusterDetail) -> list[Table]:
    sizes = {cluster.name: cluster.size for cluster in answer.clusters}
    overview = [
        Column("cluster"),
        Column("device"),
        Column("size", "count", lambda row: sizes[row.cluster]),
        Column("inputs", "count", lambda row: len(row.inputs)),
        Column("varying_inputs", "count", lambda row: sum(tensor.varies for tensor in row.inputs)),
        Column("outputs", "count", lambda row: len(row.outputs)),
        Column("scope", missing="", optional=True),
    ]
    reasons = [
        *(Column("reason"), OP, NODES, Column("between_clusters", "count")),
        *(Column("example"), Column("meaning", value=lambda row: Reason(row.reason).label)),
    ]
    crossings = [
        _Crossing(row.cluster, direction, tensor.name, tensor.dtype, tensor.shape, direction == "in" and tensor.varies)
        for row in detail.boundaries
        for direction, tensors in (("in", row.inputs), ("out", row.outputs))
        for tensor in tensors
    ]
    boundary = [
        *(Column("cluster"), Column("direction"), Column("tensor"), DTYPE, SHAPE),
        Column("recompiles", readers="programs"),
        Column("note", value=lambda row: "recompiles for each new shape" if row.recompiles else "", readers="people"),
    ]
    tables = [
        Table("cluster_details", "Clusters", overview, detail.boundaries, totals=["size"]),
        Table("reasons", "Unclustered nodes", reasons, detail.left_out, totals=["nodes", "between_clusters"]),
        Table("boundary_tensors", "Boundary tensors", boundary, crossings),
    ]
    if detail.differences is not None:
        columns = [NAME, *(Column(key, missing="unclustered") for key in ("recorded", "predicted"))]
        tables.append(Table("differences", "Where the prediction differs", columns, detail.differences))
    return tables
