from typing import NamedTuple

from graphstat.model.shape import Dims
from graphstat.reports.golden import golden_lines
from graphstat.reports.report import DTYPE, SHAPE, Column, Report, Table, facts_of
from graphstat.xla.clustering import Clustering
from graphstat.xla.detail import ClusterDetail
from graphstat.xla.explain import Explanation
from graphstat.xla.reasons import Reason


class _Crossing(NamedTuple):
    cluster: str
    direction: str
    tensor: str
    dtype: str | None
    shape: Dims
    recompiles: bool


def clusters_report(answer: Clustering) -> Report:
    name, op = Column("name"), Column("op")
    columns = [name, Column("kind"), Column("size"), Column("ops"), Column("nodes")]
    added = [name, op, Column("origin"), Column("pass", value=lambda row: row.added_by)]
    tables = [
        Table("clusters", None, columns, answer.clusters),
        Table("unclustered", None, [name, op, Column("reason")], answer.unclustered),
        Table("added_nodes", None, added, answer.added_nodes),
        *(_detail_tables(answer, answer.detail) if answer.detail else ()),
    ]
    facts = facts_of(answer, "source target stage function clustered_nodes unclustered_nodes")
    return Report("clusters", facts, [], tables, answer.notes, verbatim=golden_lines(answer))


def clusters_headline(answer: Clustering) -> list[tuple[str, str]]:
    """What the golden layout starts with, for a page that doesn't show that layout."""
    return [
        ("Clusters", f"{len(answer.clusters):,}, {answer.source}"),
        ("Clustered nodes", f"{answer.clustered_nodes:,}"),
        ("Unclustered nodes", f"{answer.unclustered_nodes:,}"),
    ]


def _detail_tables(answer: Clustering, detail: ClusterDetail) -> list[Table]:
    sizes = {cluster.name: cluster.size for cluster in answer.clusters}
    overview = [
        Column("cluster"),
        Column("device"),
        Column("size", "count", lambda row: sizes[row.cluster]),
        Column("inputs", "count", lambda row: len(row.inputs)),
        Column("varying_inputs", "count", lambda row: sum(tensor.varies for tensor in row.inputs)),
        Column("outputs", "count", lambda row: len(row.outputs)),
    ]
    reasons = [
        *(Column("reason"), Column("op"), Column("nodes", "count"), Column("between_clusters", "count")),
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
        columns = [Column("name"), *(Column(key, missing="unclustered") for key in ("recorded", "predicted"))]
        tables.append(Table("differences", "Where the prediction differs", columns, detail.differences))
    return tables


def why_report(answer: Explanation) -> Report:
    headline = [("", answer.message), *([("", answer.advice)] if answer.advice else [])]
    columns = [Column("reason", value=lambda _: answer.reason, readers="programs"), Column("node", value=str)]
    table = Table("evidence", "Evidence" if len(answer.evidence) > 1 else None, columns, answer.evidence, is_fact=True)
    return Report("why", facts_of(answer, "reason message evidence advice"), headline, [table], answer.notes)
